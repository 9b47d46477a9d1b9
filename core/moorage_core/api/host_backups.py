"""A host's operations that back up and restore VMs."""

from moorage_core.api.operation import Api


class HostBackupOperations(Api):
    prefix = "/api/v1/agent"
