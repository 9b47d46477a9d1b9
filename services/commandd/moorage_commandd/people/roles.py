"""Roles. One may be granted anywhere, so its editor must hold all of it on the fleet."""

from uuid import UUID

import msgspec

from moorage_commandd.database import Queries, where
from moorage_commandd.people import holdings, tables
from moorage_core.api import capabilities as can
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.fleet import ListByName
from moorage_core.contracts.people import (
    AccessRole,
    AccessRoles,
    Capability,
    CapabilityList,
    CreateRole,
    EditRole,
    Ref,
)
from moorage_core.errors import Conflict, Invalid
from moorage_core.public.callers import Caller, require_grantable
from moorage_core.public.rights import Rights

_SELECT = "SELECT * FROM roles"


class _Row(msgspec.Struct):
    id: UUID
    name: str
    revision: int
    capabilities: list[str] | None

    def role(self) -> AccessRole:
        return AccessRole(
            id=self.id,
            name=self.name,
            revision=self.revision,
            built_in=self.capabilities is None,
            capabilities=sorted(self.capabilities or holdings.BUILT_IN[self.name]),
        )


async def list_capabilities(_: Nothing, __: Caller) -> CapabilityList:
    return CapabilityList(
        items=[
            Capability(
                name=name,
                meaning=meaning,
                scoped=name in can.SCOPED,
                admins_only=name in can.ADMINS_ONLY,
            )
            for name, meaning in can.GRANTABLE.items()
        ]
    )


async def list_roles(queries: Queries, request: ListByName) -> AccessRoles:
    select = _SELECT + where(request, name="name = %(name)s")
    rows, total = await queries.page(_Row, select, "capabilities IS NOT NULL, name", request)
    return AccessRoles(items=[row.role() for row in rows], total=total)


async def get(queries: Queries, id: UUID) -> AccessRole:
    return (await tables.one(queries, "role", _Row, _SELECT, id)).role()


async def create(queries: Queries, request: CreateRole, caller: Caller) -> AccessRole:
    await tables.require_room(queries, "role")
    with tables.naming("role", request.name):
        id = await queries.value(
            "INSERT INTO roles (name, capabilities) VALUES (%(name)s, %(all)s) RETURNING id",
            {"name": request.name, "all": _checked(request.capabilities, caller)},
        )
    return await get(queries, id)


async def edit(queries: Queries, request: EditRole, caller: Caller) -> AccessRole:
    role = await _custom(queries, request.id, caller)
    tables.require_revision(role.name, role.revision, request.revision)
    wanted = role.capabilities if request.capabilities is None else request.capabilities
    with tables.naming("role", request.name):
        await queries.execute(
            "UPDATE roles SET name = %(name)s, capabilities = %(all)s, revision = revision + 1"
            " WHERE id = %(id)s",
            {"id": role.id, "name": request.name or role.name, "all": _checked(wanted, caller)},
        )
    return await get(queries, role.id)


async def delete(queries: Queries, request: Ref, caller: Caller) -> Done:
    role = await _custom(queries, request.id, caller)
    if await queries.value("SELECT count(*) FROM grants WHERE role_id = %(id)s", {"id": role.id}):
        raise Conflict(f"The role {role.name} is granted. Withdraw its grants first.")
    await tables.delete(queries, "role", role.id)
    return Done()


async def _custom(queries: Queries, id: UUID, caller: Caller) -> AccessRole:
    role = await get(queries, id)
    if role.built_in:
        raise Conflict(f"The role {role.name} is built in. Create another instead.")
    holdings.require_as_much(caller, Rights.of(role.capabilities), "That role")
    return role


def _checked(capabilities: list[str], caller: Caller) -> list[str]:
    require_grantable(capabilities)
    if reserved := sorted(can.ADMINS_ONLY.intersection(capabilities)):
        raise Invalid(f"{reserved[0]} is a way to every other capability, so only admin has it.")
    implied = [can.BACK_UP_VMS] if can.MANAGE_BACKUPS in capabilities else []
    complete = sorted({can.READ, *implied, *capabilities})
    holdings.require_as_much(caller, Rights.of(complete), "That role")
    return complete
