"""All estates' objects in one list."""

from moorage_core.api.operation import Api


class FleetOperations(Api):
    prefix = "/api/v1"
