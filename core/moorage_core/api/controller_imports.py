"""Importing and exporting VMs."""

from moorage_core.api.operation import Api


class ImportOperations(Api):
    prefix = "/api/v1"
