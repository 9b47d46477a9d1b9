"""What the console shows before sign-in. All of it is observed at each call."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from moorage_applianced.programs import Programs
from moorage_applianced.system import System
from moorage_applianced.users import Users
from moorage_core import __version__, pool
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Deadline
from moorage_core.contracts.appliance import ApplianceStatus, Role, SystemUnit
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.host import ReadInventory
from moorage_core.contracts.mesh import INTERFACE
from moorage_core.errors import MoorageError
from moorage_core.http.fingerprints import fetch_fingerprint
from moorage_core.links import ADAPTER_END
from moorage_core.pairing_record import PAIRING

_COMMON = ("nftables", "systemd-networkd", "moorage-netd")
_MUST_RUN = {
    "host": (*_COMMON, "libvirtd", "moorage-leased", "moorage-hostd", "moorage-bridged"),
    "controller": (*_COMMON, "moorage-postgres", "moorage-commandd"),
}
# Both are ready with no quorum, so only a broken release keeps them from it.
_IN_A_POOL = ("moorage-cephd", "moorage-poolfs")


def needed_units(role: Role) -> list[str]:
    pooled = _IN_A_POOL if pool.access_file().path.exists() else ()
    return [f"{name}.service" for name in (*_MUST_RUN[role], *pooled)]


def unit_problems(role: Role, units: list[SystemUnit]) -> list[str]:
    states = {unit.name: unit.state for unit in units}
    return [
        *(f"{name} has failed." for name, state in states.items() if state == "failed"),
        *(
            f"{name} is not running."
            for name in needed_units(role)
            if states.get(name) not in ("active", "failed")
        ),
    ]


class Status:
    def __init__(
        self,
        role: Role,
        users: Users,
        system: System,
        programs: Programs,
        host: HostApi,
        deadline_scale: float,
    ) -> None:
        self._role: Role = role
        self._users = users
        self._system = system
        self._programs = programs
        self._host = host
        self._probe_s = Deadline.POLL.value * deadline_scale / 2

    async def read(self, request: Nothing) -> ApplianceStatus:
        """The console's sign-in needs this, so a reading that fails is a problem, not an error."""
        problems: list[str] = []
        addresses, controller = [], None
        with _noting(problems):
            problems += unit_problems(self._role, (await self._system.list_units(request)).units)
        if self._role == "host" and not any("hostd" in each for each in problems):
            with _noting(problems):
                problems += await self._datastore_problems()
        with _noting(problems):
            addresses = await self._addresses()
            if not addresses:
                problems.append("This machine has no network address.")
        with _noting(problems):
            controller = PAIRING.read()
        fingerprint = None
        with suppress(MoorageError):
            fingerprint = await fetch_fingerprint("127.0.0.1", 443, self._probe_s)
        return ApplianceStatus(
            role=self._role,
            version=__version__,
            hostname=socket.gethostname(),
            addresses=addresses,
            fingerprint=fingerprint,
            controller=controller.address if controller else None,
            has_users=self._users.exist,
            problems=problems,
        )

    async def _addresses(self) -> list[str]:
        return [
            f"{each['local']}/{each['prefixlen']}"
            for link in await self._programs.ip("address", "show", "up", "scope", "global")
            # These are the addresses to sign in at, which a service adapter's or the mesh's is not.
            if not ADAPTER_END.fullmatch(link.get("ifname", "")) and link.get("ifname") != INTERFACE
            for each in link.get("addr_info", [])
            if "local" in each
        ]

    async def _datastore_problems(self) -> list[str]:
        return [
            f"The datastore {each.name} is {each.state}."
            for each in (await self._host.get_inventory(ReadInventory())).datastores
            if each.state != "ready"
        ]


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except MoorageError as error:
        problems.append(str(error))
