"""Importing and exporting VMs."""

from moorage_core.api.capabilities import MANAGE_VMS
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts.common import Done
from moorage_core.contracts.fleet import StartVm
from moorage_core.contracts.imports import ImportPlan, ImportVms
from moorage_core.contracts.tasks import Task, TaskRef


class ImportOperations(Api):
    prefix = "/api/v1"

    plan_import = Operation(
        "POST /import-plans",
        ImportVms,
        ImportPlan,
        MANAGE_VMS,
        "Show what an import would make, and what it cannot carry over",
        deadline=Deadline.LONG,
    )
    import_vms = Operation(
        "POST /imports",
        ImportVms,
        Task,
        MANAGE_VMS,
        "Make VMs from an OVA, an OVF, a .vmx or a disk",
        deadline=Deadline.LONG,
    )
    send_package = Operation(
        "PUT /imports/{id}",
        TaskRef,
        Done,
        MANAGE_VMS,
        "Send the files that an import's task waits for. The task says how it ends",
        deadline=Deadline.TRANSFER,
        stream="upload",
    )
    export_vm = Operation(
        "POST /vms/{id}/export", StartVm, Task, MANAGE_VMS, "Pack a stopped VM as an OVA"
    )
    fetch_export = Operation(
        "GET /exports/{id}",
        TaskRef,
        Done,
        MANAGE_VMS,
        "Download the OVA of an export's task, as application/x-tar. It breaks off if that fails",
        deadline=Deadline.TRANSFER,
    )
