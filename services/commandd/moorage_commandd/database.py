"""PostgreSQL, with rows read as typed records."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import Any, TypeVar
from weakref import WeakSet

import msgspec
import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import Jsonb, set_json_dumps, set_json_loads
from psycopg_pool import AsyncConnectionPool

from moorage_core.api.operation import Deadline
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Unavailable

T = TypeVar("T")
Connection = psycopg.AsyncConnection[DictRow]
Parameters = Mapping[str, object] | None

ADDRESS = "host=/run/moorage-postgres dbname=moorage"
_ROWS_AT_ONCE = 10


def as_json(value: object) -> Jsonb | None:
    return None if value is None else Jsonb(value)


class Queries:
    """SQL is always text from the source; whatever a user sent travels as a parameter."""

    def __init__(self, connection: Callable[[], AbstractAsyncContextManager[Connection]]) -> None:
        self._connection = connection

    async def execute(self, sql: str, parameters: Parameters = None) -> int:
        async with self._connection() as connection:
            return (await connection.execute(sql, parameters)).rowcount

    async def rows(self, kind: type[T], sql: str, parameters: Parameters = None) -> list[T]:
        async with self._connection() as connection:
            cursor, found = await connection.execute(sql, parameters), list[T]()
            # As dicts, reports take several times the memory, which the process would then keep.
            while rows := await cursor.fetchmany(_ROWS_AT_ONCE):
                found += [msgspec.convert(row, kind) for row in rows]
        return found

    async def row(self, kind: type[T], sql: str, parameters: Parameters = None) -> T | None:
        return next(iter(await self.rows(kind, sql, parameters)), None)

    async def value(self, sql: str, parameters: Parameters = None) -> Any:
        row = await self.row(dict[str, Any], sql, parameters)
        return None if row is None else next(iter(row.values()))

    async def page(
        self, kind: type[T], select: str, order: str, request: Paged, **more: object
    ) -> tuple[list[T], int]:
        """The request's fields are the parameters. Also returns the count of all matches."""
        parameters = msgspec.structs.asdict(request) | more
        sql = f"{select} ORDER BY {order} LIMIT %(limit)s OFFSET %(offset)s"
        items = await self.rows(kind, sql, parameters)
        return items, await self.value(f"SELECT count(*) FROM ({select}) matches", parameters)


def where(request: Paged, **conditions: str) -> str:
    """Joins the conditions whose field the request has set."""
    given = [sql for field, sql in conditions.items() if getattr(request, field) is not None]
    return " WHERE " + " AND ".join(given) if given else ""


class Database(Queries):
    def __init__(self, deadline_scale: float) -> None:
        super().__init__(self._lease)
        set_json_dumps(msgspec.json.encode)
        set_json_loads(msgspec.json.decode)
        patience_s = Deadline.CALL.value * deadline_scale / 2
        self._limit_s = patience_s * 1.5
        self.outages = 0
        """Grows whenever the server fails to answer, and so may have crashed."""
        self._trusted: WeakSet[Connection] = WeakSet()
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            ADDRESS,
            kwargs={
                "autocommit": True,
                "connect_timeout": int(patience_s),
                "row_factory": dict_row,
                "options": f"-c statement_timeout={int(patience_s * 1000)} -c timezone=UTC",
            },
            configure=self._trust,
            min_size=2,
            max_size=10,
            timeout=patience_s,
            # The pool backs off without limit; giving up early lets the next caller try at once.
            reconnect_timeout=2,
            open=False,
        )

    async def open(self) -> None:
        await self._pool.open()

    @asynccontextmanager
    async def transaction(self, *, unbounded: bool = False) -> AsyncIterator[Queries]:
        async with self._lease(unbounded) as connection, connection.transaction():
            if unbounded:
                await connection.execute("SET LOCAL statement_timeout = 0")
            yield Queries(lambda: nullcontext(connection))

    async def _trust(self, connection: Connection) -> None:
        self._trusted.add(connection)

    @asynccontextmanager
    async def _lease(self, unbounded: bool = False) -> AsyncIterator[Connection]:
        try:
            while (connection := await self._pool.getconn()) not in self._trusted:
                await connection.close()
                await self._pool.putconn(connection)
            # A frozen server enforces no statement_timeout, and answers no cancel request.
            timer = asyncio.get_running_loop().call_later(self._limit_s, _sever, connection)
            if unbounded:
                timer.cancel()
            try:
                yield connection
            finally:
                timer.cancel()
                await self._pool.putconn(connection)
        except psycopg.errors.DiskFull as error:
            raise Unavailable("The controller's disk is full, so nothing is stored.") from error
        except psycopg.OperationalError as error:
            self.outages += 1
            self._trusted.clear()  # After a restart, the idle connections are dead too.
            raise Unavailable("The controller's database is not answering.") from error


def _sever(connection: Connection) -> None:
    with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(connection.fileno())) as end:
        end.shutdown(socket.SHUT_RDWR)
