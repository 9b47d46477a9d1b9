"""Signing in at a stand-in. A session lasts while it holds the front door, and is not stored."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID, uuid5

from moorage_commandd.accounts import MAX_SESSIONS_A_USER
from moorage_commandd.doors.post import Post
from moorage_commandd.doors.sharing import People, Person, away_from_home, directory_identity
from moorage_commandd.looping import Loop
from moorage_commandd.sign_in.directory import DirectoryUsers
from moorage_commandd.sign_in.factors import STEP_S, step_of
from moorage_commandd.sign_in.throttle import Throttle
from moorage_core.contracts.access import SignIn
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.sign_in import CODE_NEEDED
from moorage_core.errors import Conflict, Forbidden, TooLarge, Unauthenticated
from moorage_core.passwords import Passwords, new_secret
from moorage_core.public.callers import SESSION_LIFETIME_S, Credential, User, Visit

_RECHECK_S = 60


@dataclass
class _Proven:
    """What a sign-in showed: a `verifier` that matched, or the directory's word."""

    estate: EstateId
    name: str
    verifier: str | None = None
    subject: str | None = None
    groups: frozenset[str] = frozenset()

    @property
    def id(self) -> UUID:
        return uuid5(self.estate, f"{self.subject};{self.name};{self.verifier}")

    def among(self, people: People) -> Person | None:
        """A directory's user need not have signed in at the owner before."""
        if self.subject is None:
            same = (self.name, self.verifier)
            return next((one for one in people.people if (one.name, one.verifier) == same), None)
        if known := next((one for one in people.people if one.subject == self.subject), None):
            return known
        taken = any(each.name == self.name for each in people.people)
        return None if taken else Person(name=self.name)


class Visitors:
    def __init__(
        self, posts: Mapping[EstateId, Post], directory: DirectoryUsers, passwords: Passwords
    ) -> None:
        self._posts = posts
        self._directory = directory
        self._passwords = passwords
        self._throttle = Throttle()
        self._proven: dict[UUID, _Proven] = {}
        self._sessions: dict[tuple[str, bool], tuple[UUID, float]] = {}
        # Codes that were spent before a restart are not known, so none from before it counts.
        self._first_step = int(time.time() // STEP_S)
        self._spent: dict[tuple[EstateId, str], int] = {}
        self.loop = Loop("Visitors", self._recheck)

    async def check(self, estate: EstateId, request: SignIn, source: str) -> User:
        post = self._posts[estate]
        if not post.holds:
            raise Conflict(f"{post.site.name} is with {post.owner}. Try again in a minute.")
        proven = await self._prove(estate, post.people, request, source)
        user, person = self._admitted(proven)
        if person.has_factor:
            self._require_code(estate, person, request.code)
        self._proven[user.id] = proven
        return user

    def open_session(self, user: User, from_cookie: bool) -> Credential:
        credential = Credential(new_secret("mrv"), from_cookie)
        theirs = [key for key, (id, _) in self._sessions.items() if id == user.id]
        if len(theirs) >= MAX_SESSIONS_A_USER:
            del self._sessions[theirs[0]]
        if not self._sessions:
            self.loop.wake()
        until = time.monotonic() + SESSION_LIFETIME_S
        self._sessions[credential.hash, from_cookie] = user.id, until
        return credential

    def identify(self, credential: Credential) -> User | None:
        found = self._sessions.get((credential.hash, credential.from_cookie))
        if found is None or found[0] not in self._proven or time.monotonic() >= found[1]:
            return None
        try:
            return self._admitted(self._proven[found[0]])[0]
        except Forbidden as reason:
            self.sign_out(credential)
            raise Unauthenticated(f"{reason} Sign in again.") from None

    def sign_out(self, credential: Credential) -> None:
        self._sessions.pop((credential.hash, credential.from_cookie), None)

    async def _prove(
        self, estate: EstateId, people: People, request: SignIn, source: str
    ) -> _Proven:
        name = request.username.lower()
        known = next((each for each in people.people if each.name == name), None)
        # A local user's password never goes to the directory.
        in_directory = (known is None or known.subject is not None) and await self._shares(people)
        with self._throttle.password(f"{estate} {name}", source, False, in_directory):
            if in_directory:
                found = await self._directory.authenticate(request.username, request.password)
                groups = frozenset(map(str.lower, found.groups))
                return _Proven(estate, found.name.lower(), subject=found.subject, groups=groups)
            verifier = known.verifier if known else None
            if await self._passwords.matches(verifier, request.password, source):
                return _Proven(estate, name, verifier)
            if any(each.verifier for each in people.people):
                raise Unauthenticated("The user name or the password is wrong.")
            raise Unauthenticated(
                "The user name or the password is wrong, or this stand-in was not given it."
            )

    async def _shares(self, people: People) -> bool:
        own = directory_identity(await self._directory.source.settings())
        return own is not None and own == people.directory

    def _admitted(self, proven: _Proven) -> tuple[User, Person]:
        """By what the owner said last, which may be later than the sign-in."""
        post = self._posts.get(proven.estate)
        if post is None or not post.holds:
            raise Forbidden("The front door is back with its owner.")
        person = proven.among(post.people)
        if person is None or person.disabled:
            raise Forbidden(f"This account is disabled or has changed at {post.owner}.")
        grants = list(person.grants)
        for each in post.people.mappings if proven.groups else ():
            if not proven.groups.isdisjoint(map(str.lower, each.groups)):
                grants += each.grants
        if not (rights := away_from_home(grants)).held:
            raise Forbidden(f"No role is granted to {person.name} at {post.owner}.")
        visit = Visit(proven.estate, post.owner, rights)
        return User(proven.id, f"{person.name}@{post.owner}", external=True, visit=visit), person

    def _require_code(self, estate: EstateId, person: Person, code: str | None) -> None:
        if person.factor_secret is None:
            raise Forbidden("Your second factor was not shared with this stand-in.")
        if not code:
            raise Unauthenticated(CODE_NEEDED)
        with self._throttle.code(uuid5(estate, person.name)):
            step = step_of(person.factor_secret, code, time.time())
            if step is None or step <= self._spent.get((estate, person.name), self._first_step):
                raise Unauthenticated(
                    "That code is wrong, or has been used. A stand-in takes no recovery code."
                )
            self._spent[estate, person.name] = step

    async def _recheck(self) -> float | None:
        """Only the directory's answer shuts a user out, and never its silence."""
        now = time.monotonic()
        self._sessions = {key: each for key, each in self._sessions.items() if now < each[1]}
        signed_in = {id for id, _ in self._sessions.values()}
        for id, proven in list(self._proven.items()):
            if proven.subject and id in signed_in:
                try:
                    found = await self._directory.find(proven.name, proven.subject)
                    proven.groups = frozenset(map(str.lower, found.groups))
                except (Unauthenticated, Forbidden, TooLarge, Conflict):
                    self._sessions = {k: v for k, v in self._sessions.items() if v[0] != id}
        return _RECHECK_S if self._sessions else None
