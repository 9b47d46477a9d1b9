"""A node's part in the mesh: on D-Bus at meshd, and under /api/v1/agent at bridged."""

from moorage_core.api.operation import Api, BusObject, Deadline, Operation
from moorage_core.contracts import mesh
from moorage_core.contracts.common import Done, Nothing

SERVICE = "io.moorage.Mesh1"
MESH = BusObject(SERVICE, SERVICE, "/io/moorage/Mesh1", mesh.MeshFacts)

READ = "io.moorage.mesh1.read"
CONFIGURE = "io.moorage.mesh1.configure"
PROBE = "io.moorage.mesh1.probe"


class MeshApi(Api):
    prefix = "/api/v1/agent"

    get_tunnel = Operation(
        "GET /mesh",
        Nothing,
        mesh.TunnelStatus,
        READ,
        "Read the node's public key, and whether its interface is as planned",
        (MESH, "GetStatus"),
    )
    apply_plan = Operation(
        "PUT /mesh",
        mesh.MeshPlan,
        mesh.TunnelStatus,
        CONFIGURE,
        "Take these addresses and peers, and keep them across reboots",
        (MESH, "Apply"),
    )
    leave_mesh = Operation(
        "DELETE /mesh",
        Nothing,
        Done,
        CONFIGURE,
        "Remove the interface, its port and its key",
        (MESH, "Leave"),
    )
    echo = Operation(
        "POST /mesh/echo",
        mesh.Echo,
        mesh.Echo,
        READ,
        "Answer with what was sent, to show that a path carries full segments both ways",
        (MESH, "Echo"),
        Deadline.POLL,
    )
    probe_paths = Operation(
        "POST /mesh/probes",
        mesh.ProbePaths,
        mesh.ProbedPaths,
        PROBE,
        "Connect to other nodes, and find the largest packet that reaches each",
        (MESH, "Probe"),
    )
