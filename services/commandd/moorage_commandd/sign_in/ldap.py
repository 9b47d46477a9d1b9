"""One conversation with a directory. Every call here blocks."""

import socket
import ssl
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ldap3
from ldap3.core.exceptions import LDAPException, LDAPInvalidFilterError
from ldap3.operation.search import parse_filter
from ldap3.utils.conv import escape_filter_chars

from moorage_commandd.sign_in.trial import Trial, some
from moorage_commandd.sign_in.trust import trusting
from moorage_core.contracts.sign_in import Directory
from moorage_core.errors import Invalid, TooLarge, Unauthenticated, Unavailable
from moorage_core.http.fingerprints import describe_os_error

MAX_GROUPS = 1000
MAX_NESTING = 16
_SIZE_LIMIT_EXCEEDED, _REFERRAL, _NO_SUCH_OBJECT, _INVALID_CREDENTIALS = 4, 10, 32, 49
_USERS = {
    "ldap": ("uid", "(objectClass=person)"),
    # The last clause leaves out disabled accounts.
    "active-directory": (
        "sAMAccountName",
        "(&(objectCategory=person)(objectClass=user)"
        "(!(userAccountControl:1.2.840.113556.1.4.803:=2)))",
    ),
}
_LASTING_IDS = ["entryUUID", "objectGUID", "nsUniqueId"]


@dataclass(frozen=True)
class Found:
    dn: str
    values: dict[str, list[bytes]]

    def texts(self, attribute: str) -> list[str]:
        return [each.decode(errors="replace") for each in self.values.get(attribute.lower(), [])]


@dataclass(frozen=True)
class Person:
    """`subject` outlasts a rename, and is not passed on to a new user of the same name."""

    subject: str
    name: str
    groups: list[str]


def check(directory: Directory) -> None:
    try:
        if directory.user_filter:
            parse_filter(directory.user_filter, None, False, False, None, False)
    except (LDAPInvalidFilterError, AttributeError, RecursionError):
        raise Invalid("`directory.user_filter` is not a valid LDAP filter.") from None
    for url in directory.urls:
        try:
            ldap3.Server(url.rstrip("/"))
        except LDAPException as error:
            raise Invalid(f"`directory.urls` holds {url}: {error}.") from None


def equals(attribute: str, value: str) -> str:
    return f"({attribute}={escape_filter_chars(value)})"


def nested_groups(user: str, holding: Callable[[list[str]], Iterable[Found]]) -> list[Found]:
    """`holding` finds the groups that list any of some DNs. Each is asked about once."""
    groups: dict[str, Found] = {}
    newest = [user]
    for _ in range(MAX_NESTING + 1):
        found = {each.dn: each for each in holding(newest) if each.dn not in groups}
        if not found:
            return list(groups.values())
        groups |= found
        newest = list(found)
        if len(groups) > MAX_GROUPS:
            raise TooLarge(f"The user is in more than {MAX_GROUPS} groups.")
    raise TooLarge(f"The user's groups are nested more than {MAX_NESTING} deep.")


class _VerifiedTls(ldap3.Tls):  # type: ignore[misc]
    """ldap3 matches names by rules of its own, and loses the cause of a failure."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__(validate=ssl.CERT_REQUIRED)
        self._context = context
        self.failure = ""

    def wrap_socket(self, connection: Any, do_handshake: bool = False) -> None:
        name = connection.server.host
        try:
            connection.socket = self._context.wrap_socket(connection.socket, server_hostname=name)
        except ssl.SSLCertVerificationError as error:
            self.failure = f"its certificate is not trusted: {error.verify_message.rstrip('.')}"
            raise
        except OSError as error:
            self.failure = describe_os_error(error)
            raise


class Conversation:
    """`Unauthenticated` is the directory's own "no". `Unavailable` says nothing of the user."""

    def __init__(self, directory: Directory, secret: str, patience_s: int, trial: Trial) -> None:
        self._directory = directory
        self._secret = secret
        self._patience_s = patience_s
        self._trial = trial
        self._connection: Any = None
        self.url: str | None = None

    def look_up(self, name: str, password: str | None, first_url: str | None) -> Person:
        try:
            self._connect(sorted(self._directory.urls, key=lambda url: url != first_url))
            self._trial.begin("Service account")
            self._bind_as_service()
            self._trial.passed(f"The directory accepted {self._directory.bind_name}.")
            user, name = self._find_user(name)
            if password is not None:
                self._check_password(user, password)
            ids = [
                value.hex() for each in _LASTING_IDS for value in user.values.get(each.lower(), [])
            ]
            return Person(ids[0] if ids else user.dn, name, self._find_groups(user, name))
        except (LDAPException, OSError) as error:
            raise Unavailable(f"{self.url} stopped answering: {error}.") from None
        finally:
            self._close()

    def sever(self) -> None:
        """From another thread: a server that drips its answer trips no time-out."""
        with suppress(OSError, AttributeError):
            socket.socket.shutdown(self._connection.socket, socket.SHUT_RDWR)

    def _connect(self, urls: list[str]) -> None:
        self._trial.begin("Connection")
        context = trusting(self._directory.authorities)
        failures: list[str] = []
        for url in urls:
            tls = _VerifiedTls(context)
            server = ldap3.Server(
                url.rstrip("/"), tls=tls, get_info=ldap3.NONE, connect_timeout=self._patience_s
            )
            self._connection = ldap3.Connection(
                server,
                authentication=ldap3.SIMPLE,
                auto_referrals=False,
                auto_escape=False,
                check_names=False,
                read_only=True,
                receive_timeout=self._patience_s,
            )
            try:
                self._connection.open(read_server_info=False)
                if server.ssl or self._connection.start_tls(read_server_info=False):
                    self.url, version = url, self._connection.socket.version()
                    verified = f"{url} answered over {version}, with a trusted certificate."
                    self._trial.passed(" ".join([*failures, verified]))
                    return
                failures.append(f"{url}: it refused StartTLS.")
            except (LDAPException, OSError, UnicodeError) as error:
                failures.append(f"{url}: {tls.failure or self._connection.last_error or error}.")
            self._close()
        raise Unavailable(" ".join(failures))

    def _close(self) -> None:
        if self._connection and self._connection.socket:
            self._connection.socket.close()

    def _bind(self, name: str, password: str) -> Any:
        if not password:  # A server may take that as an anonymous bind, and accept it.
            raise Unauthenticated("The password is empty.")
        # As bytes, or ldap3 would normalise it.
        self._connection.user, self._connection.password = name, password.encode()
        self._connection.bind(read_server_info=False)
        return self._connection.result

    def _bind_as_service(self) -> None:
        name = self._directory.bind_name
        if (result := self._bind(name, self._secret))["result"]:
            raise Unavailable(f"The directory refused the service account {name}: {_why(result)}.")

    def _find_user(self, name: str) -> tuple[Found, str]:
        self._trial.begin("User")
        base, (attribute, only) = self._directory.user_base, _USERS[self._directory.kind]
        attribute = self._directory.user_attribute or attribute
        query = f"(&{self._directory.user_filter or only}{equals(attribute, name)})"
        # A directory takes many spellings for one name, and each would get guesses of its own.
        users = [
            each
            for each in self._search(base, query, [attribute, *_LASTING_IDS])
            if name.lower() in map(str.lower, each.texts(attribute))
        ]
        if len(users) != 1:
            count = f"{len(users)} entries" if users else "Nothing"
            raise Unauthenticated(f"{count} under {base} matched {query}.")
        self._trial.passed(f"Found {users[0].dn}.")
        return users[0], name.lower()

    def _check_password(self, user: Found, password: str) -> None:
        self._trial.begin("Password")
        if (result := self._bind(user.dn, password))["result"]:
            raise Unauthenticated(f"The directory refused the password: {_why(result)}.")
        self._bind_as_service()
        self._trial.passed("The directory accepted the password.")

    def _find_groups(self, user: Found, name: str) -> list[str]:
        """By searching the groups, since `memberOf` omits those that are nested."""
        self._trial.begin("Groups")

        def holding(members: list[str]) -> list[Found]:
            tests = [equals(key, dn) for dn in members for key in ("member", "uniqueMember")]
            if members == [user.dn]:
                tests.append(equals("memberUid", name))
            return self._search(self._directory.group_base, f"(|{''.join(tests)})", ["cn"])

        groups = nested_groups(user.dn, holding)
        dns = [each.dn for each in groups]
        self._trial.passed(f"Directly or through other groups: {some(dns)}.")
        # A short name must not pass for another group's DN.
        return dns + [cn for each in groups for cn in each.texts("cn") if "=" not in cn]

    def _search(self, base: str, query: str, attributes: list[str]) -> list[Found]:
        self._connection.search(
            base,
            query,
            attributes=attributes,
            dereference_aliases=ldap3.DEREF_NEVER,
            size_limit=MAX_GROUPS,
            time_limit=self._patience_s,
        )
        result = self._connection.result
        if result["result"] == _SIZE_LIMIT_EXCEEDED:
            raise TooLarge(f"More entries under {base} matched than the directory will return.")
        if result["result"]:
            raise Unavailable(f"The search under {base} failed: {_why(result)}.")
        return [
            Found(
                each["dn"],
                {key.lower(): list(got or []) for key, got in each["raw_attributes"].items()},
            )
            for each in self._connection.response
            if each["type"] == "searchResEntry"
        ]


def _why(result: Any) -> str:
    meaning = {
        _REFERRAL: "it referred to another server, and referrals are not followed",
        _NO_SUCH_OBJECT: "there is no such entry, or the service account may not see it",
        _INVALID_CREDENTIALS: "invalid credentials",
    }.get(result["result"], str(result["description"]))
    message = (result["message"] or "").strip("\0\n ")[:200]
    return f"{meaning} ({message})" if message else meaning
