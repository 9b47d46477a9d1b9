"""A running lab, as the command line, the tests and the benchmarks drive it."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_lab import capture, cgroups, journals, prerequisites, state
from moorage_lab.container import Container
from moorage_lab.controller_vm import ControllerVm
from moorage_lab.home import Home
from moorage_lab.machine import Machine
from moorage_lab.metal import Metal
from moorage_lab.qemu import Qemu
from moorage_lab.state import CONTROLLER, SITES, Backend, Direction, LabState, Link, Nic, SiteLink
from moorage_lab.switch import Switch

_KINDS: dict[Backend, type[Machine]] = {"container": Container, "qemu": Qemu, "iso": Metal}


class Lab:
    def __init__(self, home: Home, state: LabState) -> None:
        self.home = home
        self.state = state

    @classmethod
    def load(cls, name: str = "lab", home: Home | None = None) -> Self:
        home = home or Home.from_environment()
        prerequisites.require_root()
        found = state.load(home, name)
        if found is None:
            raise NotFound(f"There is no lab named {name}: `moorage lab up` starts one.")
        return cls(home, found)

    @property
    def name(self) -> str:
        return self.state.name

    @property
    def folder(self) -> Path:
        return self.home.lab(self.name)

    @property
    def running(self) -> bool:
        return Switch(self.home, self.state).running

    @property
    def machines(self) -> dict[str, Machine]:
        host = _KINDS[self.state.backend]
        controller = ControllerVm if self.state.controller_vm else host
        if self.state.lean:
            controller = Container
        return {
            each.name: (host if each.is_host else controller)(self.home, self.state, each)
            for each in self.state.machines
        }

    @property
    def hosts(self) -> dict[str, Machine]:
        return {name: each for name, each in self.machines.items() if each.state.is_host}

    @property
    def url(self) -> str:
        return self.machine(CONTROLLER).url

    @property
    def password(self) -> str:
        return self.state.password

    @property
    def token(self) -> str:
        if self.state.token is None:
            raise Conflict(f"The lab {self.name} has not been set up, so it has no API token.")
        return self.state.token

    @property
    def ca(self) -> Path:
        """The controller's certificate."""
        return self.folder / "ca.pem"

    @property
    def demo_image(self) -> Path:
        return self.state.images.demo

    def environment(self) -> dict[str, str]:
        """What points the CLI at this lab."""
        return {"MOORAGE_URL": self.url, "MOORAGE_TOKEN": self.token, "MOORAGE_CA": str(self.ca)}

    def machine(self, name: str) -> Machine:
        if name not in self.machines:
            known = ", ".join(self.machines)
            raise NotFound(f"The lab {self.name} has no machine named {name}; it has {known}.")
        return self.machines[name]

    def exec(
        self,
        machine: str,
        argv: Sequence[str],
        input: str | None = None,
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command as root in a machine. A non-zero exit status is no error."""
        result = self.machine(machine).exec(
            argv,
            None if input is None else input.encode(),
            timeout or 60 * self.machine(machine).deadline_scale,
        )
        stdout, stderr = (each.decode(errors="replace") for each in (result.stdout, result.stderr))
        return subprocess.CompletedProcess(list(argv), result.returncode, stdout, stderr)

    def members(self, *names: str) -> list[Machine]:
        """The machines of these names, and those at the sites of these names."""
        found = []
        for name in names:
            found += self._hosts_at(name) if name in SITES else [self.machine(name)]
        return found

    def power_off(self, machine: str, *more: str) -> None:
        """Machines or sites, all at once."""
        with self._changing():
            members = self.members(machine, *more)
            for each in members[1:]:
                each.pull_cord()
            for each in members:
                each.power_off()

    def power_on(self, machine: str, *more: str) -> None:
        """Machines or sites. Return once they are booting. Links that were cut stay cut."""
        with self._changing():
            for each in self.members(machine, *more):
                each.power_on()

    def wait_until_answering(self, machine: str, timeout: float | None = None) -> None:
        self.machine(machine).wait_until_answering(timeout)

    def finish_reset(self, machine: str) -> None:
        with self._changing():
            self.machine(machine).finish_reset()

    def freeze(self, machine: str) -> None:
        """Stop its processes, but not its watchdog. A reset or a power-off ends the freeze."""
        with self._changing():
            self.machine(machine).freeze(True)

    def thaw(self, machine: str) -> None:
        with self._changing():
            if self.machine(machine).frozen:
                self.machine(machine).freeze(False)

    def cut(self, machine: str, link: Link, only: Direction | None = None) -> None:
        """With `only`, drop just what comes in to the machine, or just what goes out."""
        if only and link not in ("management", "migration"):
            raise Invalid(f"Only management and migration can be cut one way, and not {link}.")
        self._set_link(machine, link, cut=True, only=only)

    def heal(self, machine: str, link: Link) -> None:
        self._set_link(machine, link, cut=False)

    def cut_site(self, site: str, link: SiteLink) -> None:
        """With `link`, both data sites still reach the witness and the shared folder."""
        with self._changing():
            self._hosts_at(site)
            self.state.sites[site].add(link)
            self._apply_site(site)

    def heal_site(self, site: str, link: SiteLink) -> None:
        with self._changing():
            self._hosts_at(site)
            # There is one link between the two, whichever was named to cut it.
            for each in self.state.sites if link == "link" else [site]:
                self.state.sites[each].discard(link)
            self._apply_site(site)

    def pull_disk(self, host: str, disk: int) -> None:
        """Disks count from 1. It keeps its data, and stays out through a power cycle."""
        self._set_disk(host, disk, pulled=True)

    def restore_disk(self, host: str, disk: int) -> None:
        self._set_disk(host, disk, pulled=False)

    def shuffle_disks(self, host: str) -> None:
        """From its next power-on, its disks are found in another order."""
        with self._changing():
            machine = self.machine(host)
            machine.serial(1)  # Refuses a machine that has none.
            machine.state.disks.append(machine.state.disks.pop(0))
            state.save(self.home, self.state)

    @contextlib.contextmanager
    def stalled_watchdog(self, host: str) -> Iterator[None]:
        """Meanwhile nothing resets the host, so a freeze can outlast a takeover."""
        self.machine(host).stall_watchdog(True)
        try:
            yield
        finally:
            self.machine(host).stall_watchdog(False)

    def set_port_mtu(self, machine: str, nic: Nic, mtu: int) -> None:
        """Until that link is next healed, or the machine powered on. Linux lets 4 more bytes by."""
        Switch(self.home, self.state).set_mtu(self.machine(machine).port(nic), mtu)

    def in_switch(self, argv: Sequence[str]) -> str:
        """Run a command of the tools root, such as `ip`, where the lab's bridges are."""
        return Switch(self.home, self.state).run(argv).decode(errors="replace")

    def capture(self, machine: str, nic: Nic) -> contextlib.AbstractContextManager[list[bytes]]:
        """Collects the frames to and from one NIC."""
        return capture.capture(Switch(self.home, self.state).pid, self.machine(machine).port(nic))

    def save_journals(self, folder: Path) -> None:
        for machine in self.machines.values():
            journals.save(machine, folder)

    def down(self) -> None:
        with lock(self.home, self.name):
            erase(self.home, self.name)

    def _hosts_at(self, site: str) -> list[Machine]:
        if site not in self.state.sites:
            known = ", ".join(self.state.sites) or "none, since it was started without --sites"
            raise NotFound(f"The lab {self.name} has no site named {site}; it has {known}.")
        return [each for each in self.hosts.values() if each.state.site == site]

    def _apply_site(self, site: str) -> None:
        Switch(self.home, self.state).connect_sites()
        for host in self._hosts_at(site):
            if host.powered:
                host.apply_link("storage")
        state.save(self.home, self.state)

    def _set_disk(self, name: str, disk: int, *, pulled: bool) -> None:
        with self._changing():
            machine = self.machine(name)
            machine.serial(disk)  # Refuses a disk that the machine lacks.
            if pulled != (disk in machine.state.pulled):
                machine.state.pulled ^= {disk}
                if machine.powered:
                    machine.apply_disk(disk)
                state.save(self.home, self.state)

    def _set_link(self, name: str, link: Link, *, cut: bool, only: Direction | None = None) -> None:
        with self._changing():
            machine = self.machine(name)
            nic: Nic = "management" if link == "mesh" else link
            if link == "storage" and not machine.state.is_host:
                raise Invalid("The controller has no storage link; only hosts do.")
            if link != "storage":
                machine.port(nic)  # Refuses a NIC that the machine lacks.
            if cut:
                machine.state.cut.add(link)
            else:
                machine.state.cut.discard(link)
            was_one_way = machine.state.one_way.pop(link, None)
            if only:
                machine.state.one_way[link] = only
            if machine.powered:
                machine.apply_link(link)
                if was_one_way and not only and link != "storage":
                    Switch(self.home, self.state).drop_one_way(machine.port(nic), None)
            state.save(self.home, self.state)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with lock(self.home, self.name, 60 * self.state.deadline_scale):
            # Another command may have cut or healed a link since this object was loaded.
            self.state = self.load(self.name, self.home).state
            yield


def lock(home: Home, name: str, timeout: float = 60) -> contextlib.AbstractContextManager[None]:
    busy = f"Another command is still working on the lab {name}."
    return home.lock(f"lab.{home.lab(name).name}", timeout=timeout, busy=busy)


def erase(home: Home, name: str) -> None:
    """Remove a lab or its remains, with no need of its state. The caller holds the lock."""
    folder = home.lab(name)
    cgroups.remove_scopes(home, name)
    (folder / "lab.json").unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
