"""The hosts that VMs may move to and from, as the paired controller last said."""

import asyncio
import logging
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NoReturn

import msgspec

from moorage_core.api.network import NetworkApi
from moorage_core.contracts.common import ControllerId, Done, HostId
from moorage_core.contracts.hardware import DEFAULT_CPU
from moorage_core.contracts.moves import SetPeers
from moorage_core.contracts.switching import AdmitPeers
from moorage_core.errors import Conflict, Failed, Invalid, MoorageError
from moorage_core.pairing_record import PAIRING
from moorage_core.state import StateFile
from moorage_hostd.moving.certificates import Certificates
from moorage_hostd.own_disk import on_own_disk

log = logging.getLogger(__name__)

_LOOK_INTERVAL_S = 1


class _Stored(msgspec.Struct, frozen=True):
    """`baseline` is `None` until there has been one, so that a start need not look for it."""

    controller: ControllerId | None = None
    digest: str = ""
    peers: dict[HostId, str] = {}
    baseline: str | None = None


class Roster:
    def __init__(self, state_dir: Path, netd: NetworkApi, certificates: Certificates) -> None:
        self._file = StateFile(state_dir / "peers.json", _Stored)
        self._netd = netd
        self._certificates = certificates
        self._changing = asyncio.Lock()
        self._stored = _Stored()
        with suppress(Failed):  # The controller sees no digest, and sends it again.
            self._stored = self._file.read() or _Stored()

    @property
    def digest(self) -> str:
        return self._stored.digest

    def baseline(self) -> str | None:
        return self._stored.baseline

    def address_of(self, host: HostId) -> str:
        if host not in self._stored.peers:
            raise Conflict(f"The host {host} is not among this host's peers.")
        return self._stored.peers[host]

    async def set(self, request: SetPeers) -> Done:
        try:
            peers = {each.host_id: str(ip_address(each.address)) for each in request.peers}
        except ValueError as error:
            raise Invalid(f"{error}.") from None
        await self._put(_controller(), request.digest, peers, request.cpu_baseline)
        return Done()

    async def end_with_the_pairing(self) -> NoReturn:
        """An unpairing at the console closes the ports too."""
        while True:
            try:
                controller = _controller()
                if self._stored.controller not in (None, controller):
                    await self._put(None, "", {}, None)
                if controller is None and self._certificates.held:
                    await self._certificates.erase()
            except (MoorageError, OSError) as error:
                log.warning("The former peers may still be admitted: %s", error)
            await asyncio.sleep(_LOOK_INTERVAL_S)

    async def _put(
        self,
        controller: ControllerId | None,
        digest: str,
        peers: dict[HostId, str],
        baseline: str | None,
    ) -> None:
        async with self._changing:
            await self._netd.admit_peers(AdmitPeers(addresses=sorted(set(peers.values()))))
            baseline = baseline or (self._stored.baseline and DEFAULT_CPU)
            stored = _Stored(controller, digest, peers, baseline)
            await on_own_disk(self._file.write, stored)
            self._stored = stored


def _controller() -> ControllerId | None:
    paired = PAIRING.read()
    return paired.id if paired else None
