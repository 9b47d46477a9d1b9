"""Operations on another estate's objects."""

from moorage_core.api.operation import Api


class FarOperations(Api):
    prefix = "/api/v1"
