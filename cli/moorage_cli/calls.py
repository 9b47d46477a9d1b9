"""Runs a command's calls, on a connection that lasts as long as they do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import EstateId

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient

T = TypeVar("T")


class FarEstate(NamedTuple):
    id: EstateId
    name: str


FAR: ContextVar[FarEstate | None] = ContextVar("far", default=None)
"""What `--estate` chose."""


def with_client(work: Callable[["HttpClient"], Awaitable[T]]) -> T:
    from moorage_cli.connection import open_client  # aiohttp would double the time of --help.

    async def connected() -> T:
        async with open_client() as client:
            return await work(client)

    return asyncio.run(connected())


def with_api(work: Callable[[ControllerApi], Awaitable[T]]) -> T:
    return with_client(lambda client: work(ControllerApi(client)))
