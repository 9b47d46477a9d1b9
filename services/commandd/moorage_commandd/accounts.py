"""Signing in: users' passwords, browser sessions and API tokens."""

from collections.abc import Iterable
from typing import Protocol
from uuid import UUID

import msgspec
from psycopg.errors import ForeignKeyViolation

from moorage_commandd.database import Database, Queries, where
from moorage_commandd.people import external, holdings
from moorage_core.api.capabilities import READ
from moorage_core.contracts.access import (
    CreateToken,
    NewToken,
    Scope,
    SignIn,
    Token,
    TokenRef,
    Tokens,
)
from moorage_core.contracts.appliance import ADMIN
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.fleet import ListByName
from moorage_core.contracts.people import Source, Standing
from moorage_core.errors import Conflict, Forbidden, NotFound, Unauthenticated
from moorage_core.passwords import Passwords, hash_secret, new_secret
from moorage_core.public.callers import SESSION_LIFETIME_S, Caller, Credential, User, new_token
from moorage_core.public.rights import Rights

MAX_SESSIONS_A_USER = 100
MAX_TOKENS_A_USER = 1000

_USER = f"SELECT u.id, u.name, u.source, u.disabled, {holdings.OF_USER} AS grants"
_HOLDER = """, coalesce(c.used_at < now() - interval '1 minute', true) AS idle
    FROM {} c JOIN users u ON u.id = c.user_id WHERE c.secret_hash = %(hash)s
    AND NOT u.disabled AND coalesce(c.expires_at > now(), true)"""
_SESSION_HOLDER = _USER + _HOLDER.format("sessions")
_TOKEN_HOLDER = _USER + ", to_jsonb(c) AS token" + _HOLDER.format("api_tokens")


class _Row(msgspec.Struct):
    id: UUID
    name: str
    source: Source
    disabled: bool
    grants: list[holdings.Holding]
    token: Token | None = None
    idle: bool = False

    def user(self) -> User:
        read_only = bool(self.token and self.token.read_only)
        rights, external = holdings.rights_from(self.grants), self.source != "local"
        return User(self.id, self.name, read_only, rights, self.token, external)


async def holder_of(queries: Queries, credential: Credential, source: str = "") -> User:
    sql = _SESSION_HOLDER if credential.from_cookie else _TOKEN_HOLDER
    values = {"hash": credential.hash, "source": source}
    row = await queries.row(_Row, sql, values)
    if row is None:
        raise credential.unknown()
    if source and row.idle:
        await queries.execute(
            f"UPDATE {_table_of(credential)} SET used_at = now(), used_from = %(source)s"
            " WHERE secret_hash = %(hash)s",
            values,
        )
    return row.user()


def _table_of(credential: Credential) -> str:
    return "sessions" if credential.from_cookie else "api_tokens"


class Visitors(Protocol):
    """Other estates' people. They have no account here, and their sessions are not stored."""

    def identify(self, credential: Credential) -> User | None: ...
    def open_session(self, user: User, from_cookie: bool) -> Credential: ...
    def sign_out(self, credential: Credential) -> None: ...


class DatabaseAccounts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.passwords = Passwords()
        self.visitors: Visitors | None = None

    async def exist(self) -> bool:
        return bool(await self._database.value("SELECT EXISTS (SELECT FROM users)"))

    async def create_admin(self, password: str | None) -> User | None:
        """Only while there is no account: a password that was changed stays changed."""
        if not password or await self.exist():
            return None
        return await self._make_admin(password, "DO NOTHING")

    async def recover_admin(self, password: str) -> User:
        """Makes `admin` an enabled, local admin of the fleet, and ends its sessions."""
        user = await self._make_admin(
            password,
            """(name) DO UPDATE SET password_hash = excluded.password_hash,
            source = 'local', subject = NULL, disabled = false""",
        )
        assert user is not None
        return user

    async def _make_admin(self, password: str, on_conflict: str) -> User | None:
        values = {"name": ADMIN, "hash": await self.passwords.hash(password)}
        async with self._database.transaction() as queries:
            await holdings.take_turn(queries)
            # A token has its user's rights of the moment, so a lesser account's must not live on.
            await queries.execute(
                f"""DELETE FROM api_tokens WHERE user_id NOT IN ({holdings.ADMINS})
                AND user_id = (SELECT id FROM users WHERE name = %(name)s)""",
                values,
            )
            id = await queries.value(
                "INSERT INTO users (name, password_hash) VALUES (%(name)s, %(hash)s)"
                f" ON CONFLICT {on_conflict} RETURNING id",
                values,
            )
            if id is None:
                return None
            await holdings.make_admin(queries, id)
            await queries.execute("DELETE FROM sessions WHERE user_id = %(id)s", {"id": id})
        return await self.user(id)

    async def user(self, id: UUID) -> User:
        """With their rights, unless they may not sign in."""
        row = await self._database.row(_Row, _USER + " FROM users u WHERE id = %(id)s", {"id": id})
        if row is None or row.disabled:
            raise Forbidden("This account is disabled. Ask an admin.")
        return row.user()

    async def admit_external(
        self, source: Source, subject: str, name: str, external_groups: Iterable[str]
    ) -> User:
        """Groups that the user has left are dropped, even if that leaves them refused."""
        async with self._database.transaction() as queries:
            id = await external.enrol(queries, source, subject, name, external_groups)
        if id and (user := await self.user(id)).rights.held:
            return user
        raise Forbidden(f"No role is granted to {name}, or to any of their groups. Ask an admin.")

    async def explain_external(self, external_groups: Iterable[str]) -> Standing:
        return await external.explain(self._database, external_groups)

    async def identify(self, credential: Credential, source: str = "") -> User:
        if self.visitors and (visitor := self.visitors.identify(credential)):
            return visitor
        return await holder_of(self._database, credential, source)

    async def check_password(self, request: SignIn, source: str) -> User:
        values = {"name": request.username.lower()}
        values["hash"] = stored = await self._database.value(
            "SELECT password_hash FROM users WHERE name = %(name)s", values
        )
        # The password may have been reset while it was being checked.
        still = "SELECT id FROM users WHERE name = %(name)s AND password_hash = %(hash)s"
        if await self.passwords.matches(stored, request.password, source) and (
            id := await self._database.value(still, values)
        ):
            return await self.user(id)
        if not await self.exist():
            raise Conflict(
                "This controller is not set up yet. Open it in a browser, or run `moorage setup`."
            )
        raise Unauthenticated("The user name or the password is wrong.")

    async def open_session(self, user: User) -> Credential:
        if user.visit and self.visitors:
            return self.visitors.open_session(user, from_cookie=True)
        secret = new_secret("mrs")
        await self._database.execute(
            f"""DELETE FROM sessions WHERE expires_at < now() OR id IN (
                SELECT id FROM sessions WHERE user_id = %(user)s
                ORDER BY created_at DESC OFFSET {MAX_SESSIONS_A_USER - 1})""",
            {"user": user.id},
        )
        await self._database.execute(
            "INSERT INTO sessions (secret_hash, user_id, expires_at)"
            " VALUES (%(hash)s, %(user)s, now() + make_interval(secs => %(s)s))",
            {"hash": hash_secret(secret), "user": user.id, "s": SESSION_LIFETIME_S},
        )
        return Credential(secret, from_cookie=True)

    async def sign_out(self, _: Nothing, caller: Caller) -> Done:
        if self.visitors:
            self.visitors.sign_out(caller.credential)
        await self._database.execute(
            f"DELETE FROM {_table_of(caller.credential)} WHERE secret_hash = %(hash)s",
            {"hash": caller.credential.hash},
        )
        return Done()

    async def set_password(self, password: str, caller: Caller) -> None:
        values = {
            "user": caller.user.id,
            "hash": await self.passwords.hash(password),
            "own": caller.credential.hash,
        }
        async with self._database.transaction() as queries:
            await queries.execute(
                "UPDATE users SET password_hash = %(hash)s WHERE id = %(user)s", values
            )
            await queries.execute(
                "DELETE FROM sessions WHERE user_id = %(user)s AND secret_hash <> %(own)s", values
            )

    async def issue_token(self, request: CreateToken, user: User) -> NewToken:
        if user.visit and self.visitors:
            brief = new_token(CreateToken(name=request.name, expires_in_s=SESSION_LIFETIME_S), user)
            secret = self.visitors.open_session(user, from_cookie=False).secret
            return NewToken(**msgspec.structs.asdict(brief), secret=secret)
        secret, token = new_secret("mrt"), new_token(request, user)
        scope = Scope(cluster_id=token.cluster_id, folder=token.folder)
        for each in token.capabilities or ([] if scope == Scope() else [READ]):
            if not (user.rights & Rights.of([each], scope)).held:
                raise Forbidden(f"You do not hold {each} in that scope, so a token cannot.")
        try:
            made = await self._database.execute(
                f"""INSERT INTO api_tokens (id, secret_hash, user_id, name, read_only, created_at,
                    capabilities, cluster_id, folder, expires_at)
                SELECT %(id)s, %(hash)s, %(user)s, %(name)s, %(read_only)s, %(created_at)s,
                    %(capabilities)s, %(cluster_id)s, %(folder)s, %(expires_at)s
                WHERE (SELECT count(*) FROM api_tokens WHERE user_id = %(user)s)
                    < {MAX_TOKENS_A_USER}""",
                msgspec.structs.asdict(token) | {"hash": hash_secret(secret), "user": user.id},
            )
        except ForeignKeyViolation:
            raise NotFound(f"There is no cluster {token.cluster_id}.") from None
        if not made:
            raise Conflict(f"A user has at most {MAX_TOKENS_A_USER} API tokens. Revoke some.")
        return NewToken(**msgspec.structs.asdict(token), secret=secret)

    async def list_tokens(self, request: ListByName, caller: Caller) -> Tokens:
        own = "SELECT * FROM (SELECT * FROM api_tokens WHERE user_id = %(user)s) own"
        items, total = await self._database.page(
            Token,
            own + where(request, name="name = %(name)s"),
            "created_at DESC, id",
            request,
            user=caller.user.id,
        )
        return Tokens(items=items, total=total)

    async def revoke_token(self, request: TokenRef, caller: Caller) -> Done:
        if not await self._database.execute(
            "DELETE FROM api_tokens WHERE id = %(id)s AND user_id = %(user)s",
            {"id": request.id, "user": caller.user.id},
        ):
            raise NotFound(f"There is no API token {request.id}.")
        return Done()
