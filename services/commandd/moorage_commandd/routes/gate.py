"""The controller's gate: the shared one, with reads from the database and durable tasks."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace as replace_fields
from functools import partial
from typing import Any
from uuid import UUID

from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from moorage_commandd import audit
from moorage_commandd.database import Database, Queries
from moorage_commandd.people import guard
from moorage_commandd.people.sight import Located, Sight, locate
from moorage_commandd.scheduling.admission import admit
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Step
from moorage_core.api.capabilities import PERSONAL, READ, SESSION
from moorage_core.api.controller import CAPABILITIES, ControllerApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.access import Scope, Session
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.tasks import Target, Task, WaitForTask
from moorage_core.errors import Forbidden
from moorage_core.public.callers import Accounts, Caller, User
from moorage_core.public.gate import Gate, Responder, T
from moorage_core.public.rights import Rights

_NOWHERE = Scope(cluster_id=ClusterId(UUID(int=0)), folder="/")
"""Where a visitor holds their capabilities in this estate: its lists answer, and are empty."""


class _Began(Struct):
    actor: str
    target: Target


class ControllerGate(Gate):
    def __init__(
        self, app: web.Application, database: Database, accounts: Accounts, runner: Runner
    ) -> None:
        super().__init__(app, "controller", CAPABILITIES, accounts, partial(audit.record, database))
        self.database = database
        self._runner = runner
        self._tied = set(guard.TIED)
        self._filtered = set(guard.FILTERED)
        self._handlers: dict[Operation[Any, Any], Responder[Any]] = {}
        self._checks: dict[Operation[Any, Any], Callable[[Any, Caller], Awaitable[None]]] = {}

    def respond(self, operation: Operation[Req, Any], handler: Responder[Req]) -> None:
        self._handlers[operation] = handler
        super().respond(operation, handler)

    async def act_as(
        self,
        caller: Caller,
        operation: Operation[Req, Any],
        read: Callable[[], Req],
        http: web.Request,
    ) -> web.StreamResponse:
        """Answers a request that came by another route, under the same checks and on record."""

        async def admitted() -> Req:
            self.require_capability(operation, caller)
            request = read()
            await self._require_scope(operation, request, caller)
            return request

        handler = self._handlers[operation]
        if operation.changes_something:
            return await self._on_record(operation, caller, admitted, handler, http)
        return await handler(await admitted(), caller, http)

    def tie(self, *operations: Operation[Any, Any]) -> None:
        """Their capability is needed on the object that `id` names, and not on the fleet."""
        self._tied.update(operations)

    def filters(self, *operations: Operation[Any, Any]) -> None:
        """Their capability may be held anywhere, as their handlers mind the caller's scope."""
        self._filtered.update(operations)

    def checks(
        self, operation: Operation[Req, Any], check: Callable[[Req, Caller], Awaitable[None]]
    ) -> None:
        """Its capability may be held anywhere, and `check` says whether that is enough."""
        self.filters(operation)
        self._checks[operation] = check

    async def only(
        self, caller: Caller, items: Iterable[T], id: Callable[[T], UUID | None], may: str = READ
    ) -> list[T]:
        items = list(items)
        if caller.rights.allow(may):
            return items
        found = await locate(self.database, filter(None, map(id, items)))
        allowed = {key for key, each in found.items() if guard.anywhere(caller, may, each)}
        return [each for each in items if id(each) in allowed]

    async def require(self, caller: Caller, capability: str, id: UUID | None) -> None:
        """Raises not-found for an object that the caller cannot see, or else forbidden."""
        found = await locate(self.database, [id] if id else [])
        located = found.get(id, Located()) if id else Located()
        guard.require_seen(caller, capability, id, located)
        guard.require_held(caller, capability, located)

    def session(self, caller: Caller) -> Session:
        held = (op for op in ControllerApi.operations() if op.permission in caller.capabilities)
        beyond = [each.name for each in held if self._needs_fleet(each, caller)]
        if visit := caller.user.visit:
            at_home = replace_fields(caller, rights=visit.rights | Rights.of([SESSION]))
            session = super().session(at_home)
            return replace(session, needs_fleet=beyond, standing_in_for=visit.estate_name)
        return replace(super().session(caller), needs_fleet=beyond)

    def _needs_fleet(self, operation: Operation[Any, Any], caller: Caller) -> bool:
        scoped = operation in self._tied or operation in self._filtered
        return not scoped and not caller.rights.allow(operation.permission)

    async def _is_account(self, name: str) -> bool:
        sql = "SELECT count(*) FROM users WHERE name = %(name)s"
        return bool(await self.database.value(sql, {"name": name}))

    def _rights_of(self, user: User) -> Rights:
        if user.visit:
            return Rights.of(user.visit.rights.capabilities, _NOWHERE) | Rights.of([SESSION])
        return user.rights | Rights.of(PERSONAL)

    def require_capability(self, operation: Operation[Any, Any], caller: Caller) -> None:
        super().require_capability(operation, caller)
        if self._needs_fleet(operation, caller):
            raise Forbidden(f"This needs the capability {operation.permission} on the whole fleet.")
        visit = caller.user.visit
        own = "estate" not in operation.path_fields and operation is not ControllerApi.sign_out
        if visit and own and operation.changes_something:
            raise Forbidden(f"Your roles apply to the objects of {visit.estate_name} alone.")

    async def _require_scope(
        self, operation: Operation[Req, Any], request: Req, caller: Caller
    ) -> None:
        if caller.user.visit and isinstance(request, WaitForTask):
            sql = "SELECT actor, target FROM tasks WHERE id = %(id)s"
            began = await self.database.row(_Began, sql, {"id": request.id})
            if began and caller.began_as_visitor(began.actor, began.target):
                return
        if check := self._checks.get(operation):
            await check(request, caller)
        if operation in self._tied:
            await guard.check(self.database, operation, request, caller)

    def read_visible(
        self,
        operation: Operation[Req, Rep],
        query: Callable[[Queries, Req, Sight], Awaitable[Rep]],
    ) -> None:
        async def answer(request: Req, caller: Caller) -> Rep:
            return await query(self.database, request, Sight.of(caller, operation.permission))

        self.filters(operation)
        self.answer(operation, answer)

    async def admitted(self, plan: Plan[Step]) -> Plan[Step]:
        """For a planner, which alone runs while no other task can be accepted."""
        return await admit(self.database, plan)

    def read(
        self, operation: Operation[Req, Rep], query: Callable[[Queries, Req], Awaitable[Rep]]
    ) -> None:
        self.answer(operation, lambda request, _: query(self.database, request))

    def submit_as(
        self,
        operation: Operation[Req, Task],
        planner: Callable[[Queries, Req, Rights], Awaitable[Plan[Step]]],
    ) -> None:
        """For a planner that chooses among what the caller may use."""

        async def accept(request: Req, caller: Caller) -> Task:
            return await self._runner.submit(
                request, caller.origin, lambda: planner(self.database, request, caller.rights)
            )

        self.answer(operation, accept)

    def submit(
        self,
        operation: Operation[Req, Task],
        planner: Callable[[Queries, Req], Awaitable[Plan[Step]]],
    ) -> None:
        self.submit_as(operation, lambda queries, request, _: planner(queries, request))
