"""The estate to which a command's calls go, if not this one."""

from contextvars import ContextVar
from typing import NamedTuple

from moorage_core.contracts.common import EstateId


class FarEstate(NamedTuple):
    id: EstateId
    name: str


FAR: ContextVar[FarEstate | None] = ContextVar("far", default=None)
"""What `--estate` chose."""
