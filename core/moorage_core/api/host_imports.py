"""A host's operations that import and export VMs."""

from moorage_core.api.host_objects import HOST, MANAGE_VMS, VM
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import imports
from moorage_core.contracts.common import Done, Job
from moorage_core.contracts.host import VmJob


class HostImportOperations(Api):
    prefix = "/api/v1/agent"

    survey_package = Operation(
        "POST /package-surveys",
        imports.PackageSource,
        imports.PackageSurvey,
        MANAGE_VMS,
        "Say what a package on a datastore holds",
        (HOST, "SurveyPackage"),
        Deadline.LONG,
    )
    import_vms = Operation(
        "POST /imports",
        imports.ConvertPackage,
        Job,
        MANAGE_VMS,
        "Make VMs from a package",
        (HOST, "ImportVms"),
    )
    send_package = Operation(
        "PUT /imports/{job_id}",
        imports.JobStream,
        Done,
        MANAGE_VMS,
        "Give an import the files that it waits for",
        (HOST, "SendPackage"),
        Deadline.TRANSFER,
        stream="upload",
    )
    export_vm = Operation(
        "POST /vms/{id}/export", VmJob, Job, MANAGE_VMS, "Pack a VM as an OVA", (VM, "Export")
    )
    fetch_export = Operation(
        "GET /exports/{job_id}",
        imports.JobStream,
        Done,
        MANAGE_VMS,
        "Take the OVA of an export",
        (HOST, "FetchExport"),
        stream="socket",
    )
