"""How an estate's records reach its hosts, and from there or from its controller, other estates."""

from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.api.reach import TUNNEL
from moorage_core.contracts import merged, replicas
from moorage_core.contracts.host import ReadInventory

REPLICAS = "estate.replicas"
"""The permission of what an estate may read once both sides consent to replicas."""


class ShelfApi(Api):
    prefix = "/api/v1/agent"

    shelve_records = Operation(
        "PUT /records",
        replicas.ShelveRecords,
        replicas.Shelved,
        "controller",
        "Give the host the estate's newest records, and say who may read them",
    )
    read_shelf = Operation(
        "GET /records",
        replicas.ReadRecords,
        replicas.RecordPage,
        "controller",
        "Read back the records that the host holds",
    )


class ReplicaHostApi(Api):
    prefix = "/api/v1/far"

    read_records = Operation(
        "GET /records",
        replicas.ReadRecords,
        replicas.RecordPage,
        TUNNEL,
        "Read the records that have changed since a version",
        deadline=Deadline.POLL,
    )
    read_sighting = Operation(
        "GET /sighting",
        ReadInventory,
        replicas.Sighting,
        REPLICAS,
        "Read which VMs are on the host, and whether they run",
        deadline=Deadline.POLL,
    )


class ReplicaOwnerApi(Api):
    prefix = "/api/v1/federation"

    read_records = Operation(
        "GET /records",
        replicas.ReadRecords,
        replicas.RecordPage,
        REPLICAS,
        "Read the records that have changed since a version",
    )
    relay_sighting = Operation(
        "GET /sightings/{id}",
        replicas.RelaySighting,
        replicas.Sighting,
        REPLICAS,
        "Ask a host which VMs are on it, for an estate that cannot ask it itself",
        deadline=Deadline.POLL,
    )
    read_activity = Operation(
        "POST /activity",
        replicas.ReadActivity,
        replicas.Activity,
        REPLICAS,
        "Read what is new of tasks and alarms",
    )
    search_logs = Operation(
        "GET /logs",
        merged.SearchFarLogs,
        replicas.NodeLogs,
        REPLICAS,
        "Search the journals of the estate's machines",
    )
