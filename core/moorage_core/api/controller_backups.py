"""Backups of VMs."""

from moorage_core.api.capabilities import BACK_UP_VMS, MANAGE_BACKUPS, READ
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import backup_catalogue as catalogue
from moorage_core.contracts import backup_jobs as jobs
from moorage_core.contracts.common import Done
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.tasks import Paged, Task


class BackupOperations(Api):
    prefix = "/api/v1"

    list_repositories = Operation(
        "GET /backup-repositories",
        Paged,
        catalogue.Repositories,
        MANAGE_BACKUPS,
        "List the backup repositories",
    )
    add_repository = Operation(
        "POST /backup-repositories",
        catalogue.AddRepository,
        catalogue.RepositoryKey,
        MANAGE_BACKUPS,
        "Create a backup repository, or attach one by its key",
        deadline=Deadline.LONG,
    )
    edit_repository = Operation(
        "PATCH /backup-repositories/{id}",
        catalogue.EditRepository,
        catalogue.Repository,
        MANAGE_BACKUPS,
        "Rename a repository, make it the default, or change its S3 credentials",
        deadline=Deadline.LONG,
    )
    remove_repository = Operation(
        "DELETE /backup-repositories/{id}",
        catalogue.RepositoryRef,
        Done,
        MANAGE_BACKUPS,
        "Forget a repository and its key, and leave its files",
    )
    reveal_repository_key = Operation(
        "POST /backup-repositories/{id}/key",
        catalogue.RepositoryRef,
        catalogue.RepositoryKey,
        MANAGE_BACKUPS,
        "Read a repository's key, on record",
    )
    scan_repository = Operation(
        "POST /backup-repositories/{id}/scan",
        catalogue.TendRepository,
        Task,
        MANAGE_BACKUPS,
        "Read again which restore points a repository holds",
    )
    prune_repository = Operation(
        "POST /backup-repositories/{id}/prune",
        catalogue.TendRepository,
        Task,
        MANAGE_BACKUPS,
        "Remove what the jobs no longer keep, and free all unused room",
    )
    check_backups = Operation(
        "POST /backup-repositories/{id}/check",
        catalogue.CheckBackups,
        Task,
        MANAGE_BACKUPS,
        "Look for damage in a repository",
    )
    list_backup_jobs = Operation(
        "GET /backup-jobs", Paged, jobs.BackupJobs, MANAGE_BACKUPS, "List the backup jobs"
    )
    create_backup_job = Operation(
        "POST /backup-jobs",
        jobs.CreateBackupJob,
        jobs.BackupJob,
        MANAGE_BACKUPS,
        "Back VMs up on a schedule",
    )
    get_backup_job = Operation(
        "GET /backup-jobs/{id}",
        jobs.BackupJobRef,
        jobs.BackupJob,
        MANAGE_BACKUPS,
        "Read a backup job",
    )
    edit_backup_job = Operation(
        "PATCH /backup-jobs/{id}",
        jobs.EditBackupJob,
        jobs.BackupJob,
        MANAGE_BACKUPS,
        "Change a backup job",
    )
    delete_backup_job = Operation(
        "DELETE /backup-jobs/{id}",
        jobs.BackupJobRef,
        Done,
        MANAGE_BACKUPS,
        "Delete a backup job, and keep its restore points",
    )
    run_backup_job = Operation(
        "POST /backup-jobs/{id}/run",
        jobs.RunBackupJob,
        Task,
        MANAGE_BACKUPS,
        "Run a job's backups, or its restore tests, now",
    )
    get_vm_backups = Operation(
        "GET /vms/{id}/backups",
        VmRef,
        catalogue.VmBackupStatus,
        READ,
        "Read a VM's jobs, its failed backups and its latest restore test",
    )
    take_backup = Operation(
        "POST /vms/{id}/backups", catalogue.TakeBackup, Task, BACK_UP_VMS, "Back a VM up now"
    )
    get_boot_screenshot = Operation(
        "GET /vms/{id}/backups/screenshot",
        VmRef,
        catalogue.BootScreenshot,
        BACK_UP_VMS,
        "Read the screenshot of a VM's latest restore test",
    )
    list_backups = Operation(
        "GET /backups", catalogue.ListBackups, catalogue.Backups, BACK_UP_VMS, "List restore points"
    )
    get_backup = Operation(
        "GET /backups/{id}",
        catalogue.BackupRef,
        catalogue.BackupDetails,
        BACK_UP_VMS,
        "Read what a restore point holds",
        deadline=Deadline.LONG,
    )
    delete_backup = Operation(
        "DELETE /backups/{id}",
        catalogue.DeleteBackup,
        Task,
        MANAGE_BACKUPS,
        "Remove a restore point, and free its room",
    )
    restore_backup = Operation(
        "POST /backups/{id}/restore",
        catalogue.RestoreBackup,
        Task,
        BACK_UP_VMS,
        "Restore a point as a new VM",
        deadline=Deadline.LONG,
    )
    restore_backup_in_place = Operation(
        "POST /backups/{id}/restore-in-place",
        catalogue.RestoreBackupInPlace,
        Task,
        BACK_UP_VMS,
        "Take a VM back to a restore point",
        deadline=Deadline.LONG,
    )
    boot_backup = Operation(
        "POST /backups/{id}/test",
        catalogue.BootBackup,
        Task,
        BACK_UP_VMS,
        "Restore a point, boot it with no network, and remove the copy",
    )
