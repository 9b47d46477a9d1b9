"""What an owner gives its stand-ins: the offer in the reach bundle, and its people."""

import hashlib
from collections.abc import Iterable
from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Meta, field
from msgspec.structs import replace

from moorage_commandd.dns.zones import Zone
from moorage_commandd.parts import Parts
from moorage_commandd.people.holdings import Holding, rights_from
from moorage_commandd.sign_in.directory import DirectoryUsers
from moorage_core.api import capabilities as can
from moorage_core.api.operation import Api, Operation
from moorage_core.contracts.common import Label, Record, Request, Text
from moorage_core.contracts.doors import FrontDoorSettings
from moorage_core.contracts.sign_in import Directory
from moorage_core.errors import TooLarge
from moorage_core.public.rights import Rights

OFFER = "DNS credentials for the front door"
"""Its key among what a bundle shares, which people are shown."""
MAX_PEOPLE = 5000
_AWAY_FROM_HOME = Rights.of(
    [can.READ, can.POWER_VMS, can.USE_CONSOLES, can.RUN_IN_GUESTS, can.MANAGE_VMS]
)

# The stand-in pays for whatever cost a hash names.
_Verifier = Annotated[
    str,
    Meta(
        pattern=r"^\$argon2id\$v=19\$m=[1-6]\d{4},t=[1-4],p=[1-8]"
        r"\$[A-Za-z0-9+/]{22}\$[A-Za-z0-9+/]{43}$"
    ),
]
_Holdings = Annotated[list[Holding], Meta(max_length=1000)]


class Offer(Record, frozen=True, kw_only=True):
    door: FrontDoorSettings
    zone: Zone


class Person(Record, frozen=True, kw_only=True):
    """Only a directory's user has a `subject`. Their groups there add to `grants` at sign-in."""

    name: Label
    subject: str | None = None
    disabled: bool = False
    grants: _Holdings = field(default_factory=list)
    has_factor: bool = False
    verifier: _Verifier | None = None
    factor_secret: Annotated[str, Meta(pattern=r"^[A-Z2-7]{32}$")] | None = None


class Mapping(Record, frozen=True, kw_only=True):
    """What the members of a directory's groups hold."""

    groups: list[str]
    grants: _Holdings


class People(Record, frozen=True, kw_only=True):
    directory: str | None = None
    people: Annotated[list[Person], Meta(max_length=MAX_PEOPLE)] = field(default_factory=list)
    mappings: Annotated[list[Mapping], Meta(max_length=MAX_PEOPLE)] = field(default_factory=list)

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()


class AskPeople(Request, frozen=True, kw_only=True):
    held: Text


class PeopleIfChanged(Record, frozen=True, kw_only=True):
    people: People | None


class StandInApi(Api):
    prefix = "/api/v1/federation"

    read_people = Operation(
        "GET /front-door/people",
        AskPeople,
        PeopleIfChanged,
        "estate",
        "Read who may sign in at the front door, unless that digest still holds",
    )


def away_from_home(grants: Iterable[Holding]) -> Rights:
    """What a stand-in can do for someone. Never more than reach allows it."""
    return rights_from(each for each in grants if each.capabilities is not None) & _AWAY_FROM_HOME


def directory_identity(settings: Directory | None) -> str | None:
    """Without its addresses, since each estate may ask a replica of its own."""
    if settings is None:
        return None
    return f"{settings.kind};{settings.user_base};{settings.group_base}".lower()


class _User(msgspec.Struct):
    id: UUID
    name: str
    subject: str | None
    disabled: bool
    password_hash: str | None
    sealed_secret: bytes | None
    grants: list[Holding]


_HELD = """(SELECT coalesce(jsonb_agg(held ORDER BY held::text), '[]') FROM (
    SELECT r.name AS role, r.capabilities, g.cluster_id, g.folder
    FROM grants g JOIN roles r ON r.id = g.role_id WHERE {}) held) AS grants"""
# The directory is asked again for the groups that it gave.
_THEIRS = """g.user_id = u.id OR g.group_id IN (
    SELECT group_id FROM group_members WHERE user_id = u.id AND mapped_from = '')"""
_USERS = f"""SELECT u.id, u.name, CASE u.source WHEN 'ldap' THEN u.subject END AS subject,
        u.disabled, u.password_hash, f.sealed_secret, {_HELD.format(_THEIRS)}
    FROM users u LEFT JOIN second_factors f ON f.user_id = u.id AND f.enabled_at IS NOT NULL
    ORDER BY u.name LIMIT {MAX_PEOPLE + 1}"""
_GROUPS = f"""SELECT p.external_groups AS groups, {_HELD.format("g.group_id = p.id")}
    FROM groups p WHERE p.external_groups <> '{{}}' ORDER BY p.id LIMIT {MAX_PEOPLE}"""


async def own_people(parts: Parts, directory: DirectoryUsers, verifiers: bool) -> People:
    users = await parts.database.rows(_User, _USERS)
    if len(users) > MAX_PEOPLE:
        raise TooLarge(f"A front door serves at most {MAX_PEOPLE} users.")

    def person(user: _User) -> Person:
        secrets, sealed = verifiers and not user.disabled, user.sealed_secret
        return Person(
            name=user.name,
            subject=user.subject,
            disabled=user.disabled,
            grants=_spelt_out(user.grants),
            has_factor=sealed is not None,
            verifier=user.password_hash if secrets else None,
            factor_secret=parts.sealer.unseal(user.id, sealed) if secrets and sealed else None,
        )

    mappings = await parts.database.rows(Mapping, _GROUPS)
    return People(
        directory=directory_identity(await directory.source.settings()),
        people=[person(each) for each in users],
        mappings=[replace(each, grants=_spelt_out(each.grants)) for each in mappings],
    )


def _spelt_out(grants: list[Holding]) -> list[Holding]:
    """A built-in role may mean something else in the stand-in's release."""
    return [
        replace(each, capabilities=sorted((rights_from([each]) & _AWAY_FROM_HOME).capabilities))
        for each in grants
    ]
