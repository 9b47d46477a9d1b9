"""Imports `connection` at the first call, since aiohttp would double the time of `--help`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from moorage_core.api.controller import ControllerApi

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient

T = TypeVar("T")


def with_client(work: Callable[["HttpClient"], Awaitable[T]]) -> T:
    from moorage_cli import connection

    return connection.with_client(work)


def with_api(work: Callable[[ControllerApi], Awaitable[T]]) -> T:
    from moorage_cli import connection

    return connection.with_api(work)
