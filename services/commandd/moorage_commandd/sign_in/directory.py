"""The directory's users: signing them in, and noticing that they have left."""

import asyncio
import logging
import math
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING
from uuid import UUID

import msgspec

from moorage_commandd import audit
from moorage_commandd.looping import doze
from moorage_commandd.parts import Parts
from moorage_commandd.people import external, holdings
from moorage_commandd.sign_in.sources import Source, shut_out
from moorage_commandd.sign_in.trial import Trial, some
from moorage_commandd.sign_in.trust import trusting
from moorage_commandd.tasks.store import system_origin
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.people import Grant
from moorage_core.contracts.sign_in import Directory, SetDirectory, TryDirectory
from moorage_core.errors import Busy, Forbidden, TooLarge, Unauthenticated, Unavailable
from moorage_core.failures import as_moorage_error
from moorage_core.public.alarms import alarm
from moorage_core.public.callers import User
from moorage_core.public.wording import THE_CONTROLLER

if TYPE_CHECKING:
    from moorage_commandd.sign_in.ldap import Person

log = logging.getLogger(__name__)

PATIENCE_S = 3
DEADLINE_S = 18
MAX_WAITING = 32
_SIGNED_IN = """
    SELECT id, name, subject FROM users u WHERE source = 'ldap' AND (
        EXISTS (SELECT FROM sessions WHERE user_id = u.id AND expires_at > now())
        OR EXISTS (SELECT FROM api_tokens WHERE user_id = u.id))"""


class _Member(msgspec.Struct):
    id: UUID
    name: str
    subject: str


class DirectoryUsers:
    def __init__(self, parts: Parts) -> None:
        self.source = Source(
            parts.database,
            parts.sealer,
            "ldap",
            Directory,
            "bind_password",
            ("urls", "authorities"),
        )
        self._database = parts.database
        self._gate = parts.gate
        self._accounts = parts.accounts
        self._scale = parts.unit.config.deadline_scale
        # Threads of its own, so that a silent directory holds up no local user's password.
        self._threads = ThreadPoolExecutor(4, "directory")
        self._waiting = 0
        self._answered_last: str | None = None
        self._changed = asyncio.Event()
        self._problem: str | None = None

    async def configure(self, request: SetDirectory) -> None:
        await _load_ldap()
        from moorage_commandd.sign_in.ldap import check

        check(request.directory)
        await asyncio.to_thread(trusting, request.directory.authorities)
        await self.source.store(request.directory, request.bind_password)
        self._changed.set()

    async def remove(self) -> None:
        await self.source.remove()
        self._changed.set()

    async def sign_in(self, name: str, password: str) -> User:
        person = await self.authenticate(name, password)
        return await self._accounts.admit_external(
            "ldap", person.subject, person.name, person.groups
        )

    async def authenticate(self, name: str, password: str) -> "Person":
        """A stranger learns neither who exists nor how the directory is laid out."""
        if self._waiting >= MAX_WAITING:
            raise Busy("Too many sign-ins are waiting for the directory. Try again in a moment.")
        self._waiting += 1
        try:
            return await self._look_up(name, password, Trial())
        except Unauthenticated:
            raise Unauthenticated("The user name or the password is wrong.") from None
        except Unavailable as error:
            log.warning("A sign-in could not be checked: %s", error)
            raise Unavailable("The directory cannot be asked. Local users can sign in.") from None
        finally:
            self._waiting -= 1

    async def find(self, name: str, subject: str) -> "Person":
        person = await self._look_up(name, None, Trial())
        if person.subject != subject:
            raise Unauthenticated("The name is someone else's now.")
        return person

    async def examine(self, request: TryDirectory, trial: Trial) -> None:
        person = await self._look_up(request.username, request.password, trial)
        trial.begin("Account")
        # What a sign-in does, but undone.
        async with self._database.transaction() as queries:
            await queries.execute("SAVEPOINT trial")
            id = await external.enrol(queries, "ldap", person.subject, person.name, person.groups)
            values = {"id": id}
            if await queries.value("SELECT disabled FROM users WHERE id = %(id)s", values):
                raise Forbidden(f"{person.name} is disabled in Moorage.")
            groups = (await external.explain(queries, person.groups)).groups
            held = "g.id IN (SELECT id FROM held_grants WHERE user_id = %(id)s) ORDER BY role"
            grants = await queries.rows(Grant, f"{holdings.GRANTS} WHERE {held}", values)
            await queries.execute("ROLLBACK TO trial")
        trial.passed(
            f"Signs in as {person.name}. Moorage groups that name one of theirs: {some(groups)}."
        )
        trial.begin("Roles")
        if not grants:
            raise Forbidden("None. Name one of their groups in a Moorage group that has a role.")
        trial.passed(f"{some(list(map(_describe, grants)))}.")

    async def _look_up(self, name: str, password: str | None, trial: Trial) -> "Person":
        settings, secret = await self.source.unlocked()
        await _load_ldap()
        from moorage_commandd.sign_in.ldap import Conversation

        talk = Conversation(settings, secret, math.ceil(PATIENCE_S * self._scale), trial)
        deadline_s = DEADLINE_S * self._scale
        try:
            async with asyncio.timeout(deadline_s):
                return await asyncio.get_running_loop().run_in_executor(
                    self._threads, talk.look_up, name, password, self._answered_last
                )
        except TimeoutError:
            talk.sever()
            raise Unavailable(f"The directory did not finish in {deadline_s:g} s.") from None
        finally:
            self._answered_last = talk.url

    async def keep_checking(self) -> None:
        while True:
            self._changed.clear()
            pause_s = 60
            try:
                if settings := await self.source.settings():
                    pause_s = settings.recheck_s
                    for member in await self._database.rows(_Member, _SIGNED_IN):
                        await self._recheck(member)
                self._problem = None
            except Exception as error:
                self._problem = str(as_moorage_error(error))
            await doze(self._changed, pause_s)

    def alarms(self) -> list[Alarm]:
        if self._problem is None:
            return []
        found = alarm(
            "directory-unchecked",
            "warning",
            THE_CONTROLLER,
            f"The directory's users cannot be checked. {self._problem}",
            affects="Its users cannot sign in. Those who are signed in keep the rights they had.",
            remedy="Under Settings, Sign-in, test a sign-in to see which step fails.",
        )
        return [found]

    async def _recheck(self, member: _Member) -> None:
        """Only the directory's answer shuts a user out, and never its silence."""
        try:
            person = await self.find(member.name, member.subject)
            await self._accounts.admit_external("ldap", person.subject, person.name, person.groups)
        except (Unauthenticated, Forbidden, TooLarge) as reason:
            async with self._database.transaction() as queries:
                await shut_out(queries, "id = %(id)s", id=member.id)
                detail = f"{member.name}: {reason}"
                await audit.record(queries, system_origin(), "end_access", "succeeded", detail)
            self._gate.access_changed()


def _describe(grant: Grant) -> str:
    places = [
        f"{kind} {name}"
        for kind, name in (("folder", grant.folder), ("cluster", grant.cluster))
        if name
    ]
    return f"{grant.role} on {' in '.join(places) or 'the fleet'}, granted to {grant.holder}"


async def _load_ldap() -> None:
    """ldap3 is slow to import and large, and many estates have no directory."""
    await asyncio.to_thread(import_module, "moorage_commandd.sign_in.ldap")
