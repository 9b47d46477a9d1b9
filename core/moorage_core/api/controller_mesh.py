"""The mesh, and the doctor's checks."""

from moorage_core.api.capabilities import DIAGNOSE_HOSTS, MANAGE_ESTATES, READ
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import mesh
from moorage_core.contracts.common import Nothing


class MeshOperations(Api):
    prefix = "/api/v1"

    get_mesh = Operation(
        "GET /mesh",
        Nothing,
        mesh.MeshStatus,
        READ,
        "Read the mesh's addresses, and how each node and joined estate stands in it",
    )
    enable_mesh = Operation(
        "PUT /mesh",
        mesh.EnableMesh,
        mesh.MeshStatus,
        MANAGE_ESTATES,
        "Turn the mesh on, or change its base or its packet size",
    )
    disable_mesh = Operation(
        "DELETE /mesh",
        Nothing,
        mesh.MeshStatus,
        MANAGE_ESTATES,
        "Take every node out of the mesh",
    )
    set_mesh_endpoint = Operation(
        "PUT /mesh/nodes/{id}/endpoint",
        mesh.SetMeshEndpoint,
        mesh.MeshStatus,
        MANAGE_ESTATES,
        "Say where other estates reach a node that is behind NAT",
    )
    run_doctor = Operation(
        "GET /doctor",
        Nothing,
        mesh.Diagnosis,
        DIAGNOSE_HOSTS,
        "Check every pair of nodes with real traffic, and their time, DNS and certificates",
        deadline=Deadline.LONG,
    )
