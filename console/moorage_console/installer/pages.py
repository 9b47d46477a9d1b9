"""The two pages that the installer has of its own."""

from collections.abc import Sequence

import msgspec

from moorage_console.installer import wording
from moorage_console.views.forms import Entry, Form
from moorage_console.views.pages import Menu, Size
from moorage_console.views.text import Alert, Line, column, draw_all
from moorage_core.contracts.appliance import ADMIN
from moorage_core.contracts.installer import HOSTNAME_RULE, Hostname, InstallDisk
from moorage_core.errors import Invalid
from moorage_core.sizes import show_mib

_SHORTEST = 12


class DiskMenu(Menu[InstallDisk | str]):
    """Below the list is all that is known of the disk in focus."""

    def __init__(self, disks: Sequence[InstallDisk], focus_id: str) -> None:
        ordered = sorted(disks, key=lambda each: bool(each.refusal))
        usable = any(not each.refusal for each in disks)
        items: list[tuple[str, InstallDisk | str]] = [(_row(each), each) for each in ordered]
        ask: Line = "Choose the disk to install on." if usable else Alert("No disk can be used.")
        focus = next((each for each in disks if each.id == focus_id), None)
        columns = _cells("MODEL", "SERIAL", "SIZE", "HOLDS") if disks else ""
        items.append(("Look again", "again"))
        super().__init__("Disk", [ask], items, focus=focus, columns=columns)
        self._detail()

    def press(self, size: Size, key: str) -> None:
        super().press(size, key)
        self._detail()

    def _detail(self) -> None:
        disk = self.focused
        lines: list[Line] = ["For a disk that was plugged in just now."]
        if isinstance(disk, InstallDisk):
            refusal = [Alert(f"It cannot be used: {disk.refusal}.")] if disk.refusal else []
            lines = [*refusal, *wording.disk_facts(disk, most=3)]
        self._frame.footer = draw_all(["", *lines])


class NameForm(Form):
    def __init__(self) -> None:
        self._name = Entry("Name", help="Such as host1, or host1.example.org.")
        self._first = Entry("Password", secret=True, help=f"At least {_SHORTEST} characters.")
        self._second = Entry("Once more", secret=True)
        intro = [f"Name this machine, and choose a password for its local user {ADMIN}."]
        fields = [self._name, self._first, self._second]
        super().__init__("Name and password", intro, fields, button="Continue", escape="back")

    @property
    def hostname(self) -> str:
        return self._name.text.lower()

    @property
    def password(self) -> str:
        return self._first.text

    def forget_password(self) -> None:
        self._first.clear()
        self._second.clear()

    async def check(self) -> bool:
        try:
            msgspec.convert(self.hostname, Hostname)
        except msgspec.ValidationError:
            raise Invalid(f"Name must be {HOSTNAME_RULE}.") from None
        if len(self.password) < _SHORTEST:
            self._second.clear()
            raise Invalid(f"Password must have at least {_SHORTEST} characters.")
        if self.password != self._second.text:
            self.forget_password()
            raise Invalid("Password was not the same the second time.")
        return True


def _row(disk: InstallDisk) -> str:
    holds = "Moorage" if disk.holds_moorage else "DATA" if disk.contents else "nothing seen"
    holds = "(unusable)" if disk.refusal else holds
    return _cells(disk.model or disk.path, disk.serial or "none", show_mib(disk.size_mib), holds)


def _cells(model: str, serial: str, size: str, holds: str) -> str:
    return f"{column(model, 26)} {column(serial, 24)} {size:>10}  {holds}"
