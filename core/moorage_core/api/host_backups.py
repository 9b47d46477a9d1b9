"""A host's operations that back up and restore VMs."""

from moorage_core.api.host_objects import HOST, VM
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import restore_points as points
from moorage_core.contracts.common import Job

BACK_UP = "io.moorage.host1.back-up"


class HostBackupOperations(Api):
    prefix = "/api/v1/agent"

    open_repository = Operation(
        "POST /backups/open",
        points.OpenRepository,
        points.OpenedRepository,
        BACK_UP,
        "Open a backup repository, or create it",
        (HOST, "OpenRepository"),
        Deadline.LONG,
    )
    list_points = Operation(
        "POST /backups/list",
        points.ListPoints,
        points.Points,
        BACK_UP,
        "List a repository's restore points",
        (HOST, "ListPoints"),
        Deadline.LONG,
    )
    describe_point = Operation(
        "POST /backups/describe",
        points.PointRef,
        points.PointContents,
        BACK_UP,
        "Read what a restore point holds",
        (HOST, "DescribePoint"),
        Deadline.LONG,
    )
    back_up_vm = Operation(
        "POST /vms/{id}/backups",
        points.BackUpVm,
        Job,
        BACK_UP,
        "Back a VM up",
        (VM, "BackUp"),
    )
    forget_points = Operation(
        "POST /backups/forget",
        points.ForgetPoints,
        Job,
        BACK_UP,
        "Remove restore points, and free their room",
        (HOST, "ForgetPoints"),
    )
    check_repository = Operation(
        "POST /backups/check",
        points.CheckRepository,
        Job,
        BACK_UP,
        "Look for damage in a repository",
        (HOST, "CheckRepository"),
    )
    restore_as_vm = Operation(
        "POST /backups/restore",
        points.RestoreAsVm,
        Job,
        BACK_UP,
        "Make a stopped VM of a restore point",
        (HOST, "RestoreAsVm"),
    )
    restore_in_place = Operation(
        "POST /vms/{id}/restore",
        points.RestoreInPlace,
        Job,
        BACK_UP,
        "Take a stopped VM back to a restore point",
        (VM, "Restore"),
    )
    boot_point = Operation(
        "POST /backups/boot",
        points.BootPoint,
        Job,
        BACK_UP,
        "Restore a point, boot it with no network, and remove it",
        (HOST, "BootPoint"),
    )
    get_backup_outcome = Operation(
        "GET /backups/outcomes/{job_id}",
        points.OutcomeRef,
        points.Outcome,
        BACK_UP,
        "Read the result of a backup or a restore test that has succeeded",
        (HOST, "GetBackupOutcome"),
    )
