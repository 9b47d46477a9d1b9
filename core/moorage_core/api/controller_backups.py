"""Backups of VMs."""

from moorage_core.api.operation import Api


class BackupOperations(Api):
    prefix = "/api/v1"
