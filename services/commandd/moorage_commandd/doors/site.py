"""A front door's name on this controller, whether it is ours or one that we stand in at."""

import ssl
from datetime import datetime
from pathlib import Path
from typing import Any

from moorage_commandd.dns.zones import Zone
from moorage_commandd.doors.certifying import Certifier, Renewal, valid_until
from moorage_commandd.doors.record import Record
from moorage_core.tls.door_key import DoorKey

_LOOK_S = 600


class Site:
    def __init__(self, name: str, key: DoorKey) -> None:
        self.name = name
        self.key = key
        self.record = Record(name)
        self.renewal = Renewal()
        self.failure = ""

    @property
    def valid_until(self) -> datetime | None:
        return valid_until(self.key.served, self.name)

    @property
    def problem(self) -> str:
        return f"{self.failure} {self.renewal.failure}".strip()

    async def renew(self, certifier: Certifier, zone: Zone) -> float:
        """Returns the seconds until it is worth another look."""
        await certifier.renew_if_due(self.renewal, self.key.served, zone, self.name, self.key)
        return min(self.renewal.wait_s(self.key.served, self.name), _LOOK_S)


class Sites:
    """Each is served to whoever asks for its name. The controller's own certificate stays."""

    def __init__(self, state_dir: Path, listener: ssl.SSLContext) -> None:
        self.folder = state_dir / "doors"
        self.by_owner: dict[object, Site] = {}
        self._otherwise: Any = listener.sni_callback
        listener.sni_callback = self._present

    def named(self, name: str | None) -> Site | None:
        name = (name or "").lower().removesuffix(".")
        return next((each for each in self.by_owner.values() if each.name == name), None)

    def _present(self, connection: ssl.SSLObject, name: str | None, context: object) -> None:
        if (site := self.named(name)) and site.valid_until:
            site.key.present(connection)
        else:
            self._otherwise(connection, name, context)
