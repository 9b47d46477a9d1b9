"""A host's operations that import and export VMs."""

from moorage_core.api.operation import Api


class HostImportOperations(Api):
    prefix = "/api/v1/agent"
