"""DNS providers, node doors and the front door."""

from moorage_core.api.operation import Api


class DoorOperations(Api):
    prefix = "/api/v1"
