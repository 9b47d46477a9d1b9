"""What a lab is made of, as kept in its lab.json. Whether a machine runs is never stored."""

import os
from pathlib import Path
from typing import Any, Literal

import msgspec

from moorage_lab.home import Home
from moorage_lab.images import Images

Backend = Literal["container", "qemu", "iso"]
Nic = Literal["management", "migration", "spare1", "spare2", "storage"]
Link = Literal[Nic, "mesh"]
"""`storage` is a host's shared folder, and also its storage NIC if it has one. `mesh` is
WireGuard's share of the management NIC."""
SiteLink = Literal["link", "all"]
"""The link to the other data site, or every link."""
Direction = Literal["in", "out"]
"""As the machine sees it."""

CONTROLLER = "controller"
EMULATED_DEADLINE_SCALE = 10.0
SITES = ("site-a", "site-b")
DISKS_A_HOST = 3


class MachineState(msgspec.Struct):
    name: str
    uuid: str
    address: str
    mac: str
    port: int
    """The port on 127.0.0.1 that leads to the machine's port 443."""
    cut: set[Link] = set()
    one_way: dict[str, Direction] = {}
    """For those of `cut` that drop in one direction only."""
    site: str | None = None
    disks: list[int] = []
    """The numbers of its blank disks, in the order in which its next boot finds them."""
    pulled: set[int] = set()

    @property
    def is_host(self) -> bool:
        return self.name != CONTROLLER


class LabState(msgspec.Struct):
    name: str
    backend: Backend
    kvm: bool
    subnet: int
    """The n of 10.77.n.0/24."""
    password: str
    deadline_scale: float
    images: Images
    machines: list[MachineState]
    token: str | None = None
    ready: bool = False
    """False until `up` has finished."""
    version: Literal[1] = 1
    controller_vm: bool = False
    hci: bool = False
    sites: dict[str, set[SiteLink]] = {}
    """Each data site, with its cuts."""
    enable: bool = True
    """Whether `up` makes the pool and stretches the cluster, or only cables for them."""
    lean: bool = False
    """To spare an emulated lab's CPU: its controller is a container, and `demo` is not made."""


def load(home: Home, name: str) -> LabState | None:
    """The lab's state, or None if it is missing or unreadable, as after a crash."""
    try:
        content = (home.lab(name) / "lab.json").read_bytes()
        return msgspec.json.decode(content, type=LabState, dec_hook=_decode_path)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def load_all(home: Home) -> list[LabState]:
    return [state for name in home.lab_names() if (state := load(home, name))]


def save(home: Home, state: LabState) -> None:
    draft = home.lab(state.name) / "lab.json.new"
    draft.touch(mode=0o600)
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(state, enc_hook=os.fspath)))
    draft.rename(draft.with_suffix(""))


def _decode_path(_kind: type, value: Any) -> Path:
    return Path(value)
