"""Who is calling, and what a server must know of its accounts."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol
from uuid import UUID, uuid4

import msgspec

from moorage_core.api.capabilities import GRANTABLE, READ, SESSION
from moorage_core.contracts.access import (
    CreateToken,
    NewToken,
    Scope,
    SignIn,
    Token,
    TokenRef,
    Tokens,
)
from moorage_core.contracts.common import Done, EstateId, Nothing, TokenId
from moorage_core.contracts.fleet import ListByName
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Forbidden, Invalid, Unauthenticated
from moorage_core.passwords import hash_secret
from moorage_core.public.rights import FLEET, Rights

SESSION_LIFETIME_S = 12 * 3600
READ_ONLY = frozenset({SESSION, READ})


class Visit(msgspec.Struct, frozen=True):
    """Of someone from an estate that this controller stands in for, with their `rights` there."""

    estate: EstateId
    estate_name: str
    rights: Rights


class User(msgspec.Struct, frozen=True):
    """`rights` are all that the user is granted. The `token` that they came with may have less."""

    id: UUID
    name: str
    read_only: bool = False
    rights: Rights = Rights()
    token: Token | None = None
    external: bool = False
    visit: Visit | None = None

    def limit(self, rights: Rights) -> Rights:
        if self.read_only:
            rights &= Rights.of(READ_ONLY)
        if token := self.token:
            scope = Scope(cluster_id=token.cluster_id, folder=token.folder)
            if token.capabilities is not None or scope != FLEET:
                # Without `account.manage`, it cannot make itself a wider token.
                named = GRANTABLE if token.capabilities is None else token.capabilities
                rights &= Rights.of(named, scope) | Rights.of([SESSION])
        return rights


def require_grantable(capabilities: list[str]) -> None:
    if unknown := sorted(set(capabilities) - GRANTABLE.keys()):
        raise Invalid(f"{unknown[0]} is not one of the capabilities: {', '.join(GRANTABLE)}.")


def new_token(request: CreateToken, maker: User) -> Token:
    require_grantable(request.capabilities or [])
    now = datetime.now(UTC)
    latest = maker.token.expires_at if maker.token else None
    expires_at = now + timedelta(seconds=request.expires_in_s) if request.expires_in_s else latest
    if latest and expires_at and expires_at > latest:
        raise Forbidden("A token cannot make another that outlives it.")
    return Token(
        id=TokenId(uuid4()),
        name=request.name,
        read_only=request.read_only,
        created_at=now,
        capabilities=request.capabilities,
        cluster_id=request.cluster_id,
        folder=request.folder,
        expires_at=expires_at,
    )


@dataclass(frozen=True)
class Credential:
    secret: str
    from_cookie: bool

    @property
    def hash(self) -> str:
        return hash_secret(self.secret)

    @property
    def csrf_token(self) -> str | None:
        """Derived from the cookie, which no other site can read."""
        return hash_secret(f"csrf:{self.secret}") if self.from_cookie else None

    def unknown(self) -> Unauthenticated:
        if self.from_cookie:
            return Unauthenticated("The session has ended. Sign in again.")
        return Unauthenticated("That API token is not known, has expired, or was revoked.")


@dataclass(frozen=True)
class Origin:
    """Who asked, from where. `request_id` ties a request's entries, and its task's, together."""

    actor: str
    source: str
    request_id: UUID = field(default_factory=uuid4)


@dataclass(frozen=True)
class Arrival(Origin):
    """A sign-in, with the `site` that it was sent to: the request's host, and perhaps a port."""

    site: str = ""


@dataclass(frozen=True)
class Caller:
    """`capabilities` are those held anywhere; `rights` say where."""

    user: User
    credential: Credential
    origin: Origin
    capabilities: frozenset[str]
    rights: Rights = field(default_factory=Rights)

    def began_as_visitor(self, actor: str, target: Target) -> bool:
        """Such a task is ours, and is all that they see of ours."""
        visit = self.user.visit
        return bool(
            visit and actor == self.user.name and target.far_id.startswith(f"{visit.estate}/")
        )

    def rights_in(self, estate: EstateId) -> Rights:
        """On another estate's objects. A cluster of ours is none of theirs, whatever its id."""
        if visit := self.user.visit:
            return visit.rights if visit.estate == estate else Rights()
        return Rights(frozenset(each for each in self.rights.held if not each[1].cluster_id))


class Accounts(Protocol):
    async def identify(self, credential: Credential, source: str = "") -> User: ...
    async def check_password(self, request: SignIn, source: str) -> User: ...
    async def open_session(self, user: User) -> Credential: ...
    async def sign_out(self, request: Nothing, caller: Caller, /) -> Done: ...
    async def set_password(self, password: str, caller: Caller) -> None:
        """Ends the user's other sessions."""

    async def issue_token(self, request: CreateToken, user: User) -> NewToken: ...
    async def list_tokens(self, request: ListByName, caller: Caller) -> Tokens: ...
    async def revoke_token(self, request: TokenRef, caller: Caller) -> Done: ...
