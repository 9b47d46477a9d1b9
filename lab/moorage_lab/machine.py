"""One machine of a lab: what is the same whether it is a container or a QEMU guest."""

import abc
import http.client
import os
import ssl
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from moorage_core.errors import Conflict, Failed, Invalid, Unsupported
from moorage_lab import cgroups, console, cord, credentials, launch, process, watchdog
from moorage_lab.home import Home
from moorage_lab.state import LabState, Link, MachineState, Nic
from moorage_lab.switch import BRIDGES, Switch, bridge_at, storage_address
from moorage_lab.tools import Tools

ROOT = "/run/root"
"""Where a machine's launcher mounts its file system."""
_PORT_SUFFIXES = {
    "management": "",
    "migration": "-mig",
    "spare1": "-sp1",
    "spare2": "-sp2",
    "storage": "-sto",
}
DISK_BYTES = 8 * 1024**3
_SPARES = ("spare1", "spare2")


@dataclass(frozen=True)
class Machine(abc.ABC):
    home: Home
    lab: LabState
    state: MachineState

    @property
    def name(self) -> str:
        return self.state.name

    @property
    def address(self) -> str:
        return self.state.address

    @property
    def migration_address(self) -> str:
        """In a /24."""
        return f"10.78.{self.lab.subnet}.{self.address.rpartition('.')[2]}"

    @property
    def storage_address(self) -> str:
        """In a /24."""
        return storage_address(self.lab.subnet, int(self.address.rpartition(".")[2]))

    @property
    def nics(self) -> list[Nic]:
        """The management NIC comes first."""
        if not self.state.is_host or self.lab.backend == "iso":
            return ["management"]
        return [nic for nic in BRIDGES if self.lab.hci or nic != "storage"]

    def serial(self, disk: int) -> str:
        if disk not in self.state.disks:
            has = f"disks 1 to {len(self.state.disks)}" if self.state.disks else "none"
            raise Invalid(f"{self.name} has no blank disk {disk}; it has {has}.")
        return f"{self.name.upper()}-DISK{disk}"

    def blank_image(self, disk: int) -> Path:
        """The sparse file that holds one of its blank disks."""
        return self.folder / f"{self.serial(disk)}.img"

    def nic_mac(self, nic: Nic) -> str:
        octets = self.state.mac.split(":")
        octets[3] = f"{self._number(nic):02x}"
        return ":".join(octets)

    def port(self, nic: Nic) -> str:
        """The NIC's other end, in the switch's namespace."""
        return self.name + _PORT_SUFFIXES[self.nics[self._number(nic)]]

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self.state.port}"

    @property
    def folder(self) -> Path:
        return self.home.lab(self.lab.name) / "machines" / self.name

    @property
    def disk(self) -> Path:
        """Every file that the machine has written."""
        return self.folder / "disk"

    @property
    def console_log(self) -> Path:
        return self.folder / "console.log"

    @property
    def deadline_scale(self) -> float:
        return self.lab.deadline_scale

    @property
    def powered(self) -> bool:
        return self._system.populated() and not self.resetting

    @property
    def resetting(self) -> bool:
        """Its watchdog has stopped it, and is about to boot it."""
        return (self._scope / cord.RESETTING).path.exists()

    @property
    def resets(self) -> int:
        """How often its watchdog has expired since the lab began."""
        log = self.folder / watchdog.RESETS_LOG
        return len(log.read_text().splitlines()) if log.exists() else 0

    @property
    def frozen(self) -> bool:
        return self.powered and self._system.frozen()

    @abc.abstractmethod
    def pids(self) -> list[int]:
        """The machine's processes, as numbered outside it."""

    @abc.abstractmethod
    def exec(
        self, argv: Sequence[str], input: bytes | None, timeout: float
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a command as root in the machine, and capture its output."""

    @abc.abstractmethod
    def attach(self, argv: Sequence[str]) -> int:
        """Run a command as root in the machine, on this process's own output."""

    @abc.abstractmethod
    def _boot_command(self, credentials: dict[str, str]) -> list[str]:
        """The command that becomes the machine, and adds its NICs' ports to the switch."""

    @abc.abstractmethod
    def _started(self) -> bool:
        """Whether the machine has got far enough for its links to be connected or cut."""

    @abc.abstractmethod
    def _show_carrier(self, nic: Nic, present: bool) -> None:
        """Tell the machine what has become of the NIC's port."""

    def apply_disk(self, disk: int) -> None:
        """Pull a disk of the running machine or put it back, as its state says."""
        raise Unsupported(f"The disks of {self.name} cannot be pulled.")

    def power_on(self) -> None:
        """Connects the links of a machine that is on too, in case an earlier call was cut short."""
        if self.powered:
            self._connect(None)
            return
        self.power_off()  # A machine that shut itself down leaves its file servers behind.
        self._connect(self._spawn(self._scope.delegation()))

    def finish_reset(self) -> None:
        """For the machine's watchdog, which is in its scope already."""
        try:
            self._storage.remove()
            self._system.remove()
            self._connect(self._spawn([]))
        finally:
            (self._scope / cord.RESETTING).remove()

    def _connect(self, child: subprocess.Popen[bytes] | None) -> None:
        def started() -> bool:
            if child and child.poll() is not None:
                raise Failed(f"{self.name} did not start: {process.log_tail(self.console_log)}")
            return all(map(self._switch.has_port, self._ports)) and self._started()

        process.wait_for(started, timeout=self._patience_s, what=f"{self.name} to start")
        whole = [nic for nic in self.nics if nic not in self.state.cut]
        self._switch.plug({self.port(nic): self._bridge(nic) for nic in whole})
        for link in self.state.cut:
            self.apply_link(link)
        if self.cut_off:
            self.apply_link("storage")

    def _spawn(self, delegation: list[str]) -> subprocess.Popen[bytes]:
        for folder in (self.disk, self.folder / "overlay"):
            folder.mkdir(parents=True, exist_ok=True)
        self.disk.chmod(0o755)
        for image in map(self.blank_image, self.state.disks):
            image.touch()
            os.truncate(image, DISK_BYTES)
        self._switch.remove_port(*self._ports)
        command = self._boot_command(credentials.for_machine(self.lab, self.state))
        with console.new_keyboard(self._keyboard) as keys:
            return process.spawn([*delegation, *command], log=self.console_log, stdin=keys)

    def pull_cord(self) -> None:
        """The first half of a power-off, which waits for nothing."""
        if self.powered and self._switch.running:
            cord.pull(self._scope.path, self._switch.pid, self._ports)

    def power_off(self) -> None:
        self.pull_cord()
        self._scope.remove()

    def stall_watchdog(self, stalled: bool) -> None:
        """Whoever feeds it meanwhile waits. If its time has run out, it expires afterwards."""
        if (cgroup := self._scope / cord.WATCHDOG).populated():
            cgroup.freeze(stalled)

    def freeze(self, frozen: bool) -> None:
        raise Unsupported("Only a container can be frozen while its watchdog runs on.")

    def attach_console(self) -> None:
        """Put this process's terminal on the machine's console, until Ctrl-] or power-off."""
        self._require_power()
        console.attach(self._keyboard, self.console_log, lambda: self.powered)

    def apply_link(self, link: Link) -> None:
        """Make a link of the running machine cut or whole, as its state says."""
        cut = link in self.state.cut
        if link == "mesh":
            self._switch.drop_mesh(self.port("management"), cut)
            return
        if link == "storage":
            self._storage.freeze(self._folder_hangs or self.frozen)
            if link not in self.nics:
                return
        if link in self.state.one_way:
            self._switch.drop_one_way(self.port(link), self.state.one_way[link])
            cut = False
        if cut and link in _SPARES:
            self._switch.unplug(self.port(link))
        else:
            self._switch.connect(self.port(link), not cut, self._bridge(link))
        if link in _SPARES:
            self._show_carrier(link, not cut)

    def answers(self) -> bool:
        """Whether /healthz answers. It takes and tells no secret, so any certificate will do."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.state.port, timeout=self.deadline_scale, context=context
        )
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def wait_until_answering(self, timeout: float | None = None) -> None:
        def answers() -> bool:
            self._require_booting()
            return self.answers()

        what = f"{self.name} to answer at {self.url}/healthz"
        process.wait_for(answers, timeout=timeout or self._patience_s, what=what)

    def _number(self, nic: Nic) -> int:
        if nic not in self.nics:
            raise Invalid(f"{self.name} has no {nic} NIC; it has {', '.join(self.nics)}.")
        return self.nics.index(nic)

    def _bridge(self, nic: Nic) -> str:
        return bridge_at(self.state.site, BRIDGES[nic])

    @property
    def cut_off(self) -> bool:
        return self.state.site is not None and "all" in self.lab.sites[self.state.site]

    @property
    def _folder_hangs(self) -> bool:
        return "storage" in self.state.cut or self.cut_off

    def _require_booting(self) -> None:
        if not (self.resetting or self._system.populated()):
            raise Failed(f"{self.name} is off: {process.log_tail(self.console_log)}")

    def _require_power(self) -> None:
        if self.resetting:
            raise Conflict(f"{self.name} is being reset by its watchdog.")
        if not self._system.populated():
            raise Conflict(f"{self.name} is powered off.")

    def _serve_watchdog(self, name: str) -> list[launch.Step]:
        """Steps that start a host's watchdog, on the file or the socket `name` in its folder."""
        device = self.folder / name
        reboot = [sys.executable, "-P", "-m", "moorage_lab.reboot"]
        reboot += [str(self.home.path), self.lab.name, self.name]
        argv = watchdog.command(device, self._scope.path, self._switch.pid, self._ports, reboot)
        return [
            launch.JoinCgroup(str((self._scope / cord.WATCHDOG).path)),
            launch.Serve(argv, ready=str(device), log=str(self.folder / "watchdog.log")),
        ]

    def _prepare_root(self, shared_folder_server: launch.Serve) -> list[launch.Step]:
        """Steps that serve a host its shared folder, mount ROOT, and end in the system cgroup."""
        images = self.lab.images
        layers = images.host if self.state.is_host else images.controller
        overlay = (
            f"lowerdir={':'.join(str(self.home.inside(layer)) for layer in layers)},"
            f"upperdir={self.home.inside(self.disk)},workdir={self._inside}/overlay"
        )
        return [
            launch.JoinCgroup(str(self._storage.path)),
            Tools(self.home, images.tools).enter,
            *([shared_folder_server] if self.state.is_host else []),
            launch.JoinCgroup(str(self._system.path)),
            launch.Mount("overlay", ROOT, overlay),
        ]

    @property
    def _ports(self) -> list[str]:
        return [self.port(nic) for nic in self.nics]

    @property
    def _keyboard(self) -> Path:
        return self.folder / "console.keys"

    @property
    def _patience_s(self) -> float:
        return 60 + 60 * self.deadline_scale

    @property
    def _inside(self) -> Path:
        return self.home.inside(self.folder)

    @property
    def _shared_folder(self) -> Path:
        return self.home.inside(self.home.lab(self.lab.name) / "shared")

    @property
    def _switch(self) -> Switch:
        return Switch(self.home, self.lab)

    @property
    def _scope(self) -> cgroups.Cgroup:
        return cgroups.scope(self.home, self.lab.name, self.name)

    @property
    def _system(self) -> cgroups.Cgroup:
        return self._scope / cord.SYSTEM

    @property
    def _storage(self) -> cgroups.Cgroup:
        """Holds the server of this host's /mnt/shared. Frozen, it is a datastore that hangs."""
        return self._scope / cord.STORAGE
