"""The mesh, and the doctor's checks."""

from moorage_core.api.operation import Api


class MeshOperations(Api):
    prefix = "/api/v1"
