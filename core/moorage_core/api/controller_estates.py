"""Inviting, joining and detaching estates."""

from moorage_core.api.operation import Api


class EstateOperations(Api):
    prefix = "/api/v1"
