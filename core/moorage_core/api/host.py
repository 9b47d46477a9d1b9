"""A host's operations: on D-Bus at hostd, and under /api/v1/agent at bridged."""

from moorage_core.api.host_backups import HostBackupOperations
from moorage_core.api.host_imports import HostImportOperations
from moorage_core.api.host_moves import HostMoveOperations
from moorage_core.api.host_networks import HostNetworkOperations
from moorage_core.api.host_objects import (
    CANCEL_JOBS,
    DATASTORE,
    ENTER_GUESTS,
    HOST,
    JOB,
    MANAGE_NETWORKS,
    MANAGE_STORAGE,
    MANAGE_VMS,
    MOVE_VMS,
    POWER_VMS,
    READ,
    SERVICE,
    VM,
)
from moorage_core.api.host_storage import HostStorageOperations
from moorage_core.api.host_vms import HostVmOperations
from moorage_core.api.operation import PUBLIC, Api, Deadline, Operation
from moorage_core.contracts import (
    devices,
    host,
    monitoring,
    recovery,
    succession,
)
from moorage_core.contracts.common import Done, Job, JobRef, Nothing, WaitForJob

__all__ = [
    "CANCEL_JOBS",
    "DATASTORE",
    "ENTER_GUESTS",
    "HOST",
    "JOB",
    "MANAGE_NETWORKS",
    "MANAGE_STORAGE",
    "MANAGE_VMS",
    "MOVE_VMS",
    "POWER_VMS",
    "READ",
    "SERVICE",
    "VM",
    "HostApi",
    "PairingApi",
]


class HostApi(
    HostVmOperations,
    HostStorageOperations,
    HostNetworkOperations,
    HostMoveOperations,
    HostImportOperations,
    HostBackupOperations,
):
    get_facts = Operation(
        "GET /facts",
        Nothing,
        host.HostFacts,
        READ,
        "Read what the host is",
        (HOST, "GetFacts"),
    )
    get_inventory = Operation(
        "GET /inventory",
        host.ReadInventory,
        host.Inventory,
        READ,
        "Read the host's state, with the VMs that changed since a cursor",
        (HOST, "GetInventory"),
        Deadline.POLL,
    )
    get_samples = Operation(
        "GET /samples",
        monitoring.ReadSamples,
        monitoring.Samples,
        READ,
        "Read the host's measurements",
        (HOST, "GetSamples"),
    )
    get_latest_samples = Operation(
        "GET /latest-samples",
        monitoring.ReadLatestSamples,
        monitoring.LatestSamples,
        READ,
        "Read the last few measurements of every VM",
        (HOST, "GetLatestSamples"),
    )
    list_pci = Operation(
        "GET /pci",
        Nothing,
        devices.IommuGroups,
        READ,
        "List PCI devices by IOMMU group",
        (HOST, "ListPci"),
    )
    get_job = Operation(
        "GET /jobs/{id}",
        WaitForJob,
        Job,
        READ,
        "Read a job, waiting up to `wait_s` seconds for it to end",
        (JOB, "Wait"),
    )
    cancel_job = Operation(
        "POST /jobs/{id}/cancel",
        JobRef,
        Job,
        CANCEL_JOBS,
        "Ask a job to stop at its next safe point",
        (JOB, "Cancel"),
    )


class PairingApi(Api):
    """Answered by bridged itself."""

    prefix = HostApi.prefix

    pair = Operation(
        "POST /pairing",
        host.Pair,
        host.Paired,
        PUBLIC,
        "Trade the admin password for a token, which replaces any earlier one",
    )
    unpair = Operation("DELETE /pairing", Nothing, Done, "paired", "Revoke the token")
    get_standing = Operation(
        "GET /pairing/standing",
        Nothing,
        succession.Standing,
        PUBLIC,
        "Read which controller is obeyed",
    )
    enrol = Operation(
        "PUT /pairing/estate",
        succession.Enrol,
        Done,
        "paired",
        "Learn the estate key. An offered token that is used for this replaces all others",
    )
    offer_token = Operation(
        "POST /pairing/tokens",
        succession.OfferToken,
        Done,
        "paired",
        "Take a second token, beside the present one",
    )
    claim = Operation(
        "POST /pairing/claim",
        succession.Claim,
        Done,
        PUBLIC,
        "Obey a restored controller that holds the estate key and has a higher generation",
    )
    list_backups_with_password = Operation(
        "POST /rescue/list",
        recovery.ListWithPassword,
        recovery.StoredBackups,
        PUBLIC,
        "List the controller's backups, for whoever has the host's admin password",
    )
    read_backup_with_password = Operation(
        "POST /rescue/read",
        recovery.ReadWithPassword,
        recovery.Piece,
        PUBLIC,
        "Read a piece of such a backup",
    )
