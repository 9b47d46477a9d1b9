"""Real servers of Debian's for Moorage to talk to, such as a directory, at the lab's gateway."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from moorage_core.errors import Failed
from moorage_lab import cgroups, images, launch, process, switch, tools
from moorage_lab.lab import Lab

PACKAGES = (
    "slapd",
    "ldap-utils",
    "pebble",
    "knot",
    "knot-dnsutils",
    "prometheus",
    "rsyslog",
    "rsyslog-gnutls",
    "nodejs",
    "python3-aiosmtpd",
    "ansible-core",
    "ca-certificates",
    "netbase",
)


@dataclass(frozen=True)
class Peer:
    """Its root is read-only, and it writes in `folder`. It goes down with its lab."""

    lab: Lab
    name: str
    packages: tuple[str, ...] = ()
    """For a root of its own, in place of the one with PACKAGES."""

    @property
    def address(self) -> str:
        return switch.gateway(self.lab.state.subnet)

    @cached_property
    def folder(self) -> Path:
        (self.lab.folder / self.name).mkdir(exist_ok=True)
        return self.lab.folder / self.name

    @property
    def inside(self) -> Path:
        """`folder`, as its programs name it."""
        return self.lab.home.inside(self.folder)

    def start(self, argv: process.Argv, ready: bytes) -> None:
        """Returns once the server has printed `ready`."""
        log = self.folder / "server.log"
        log.unlink(missing_ok=True)
        command = self._command(argv, launch.JoinCgroup(str(self._scope.path)))
        child = process.spawn([*self._scope.delegation(), *command], log=log)

        def serving() -> bool:
            if child.poll() is not None:
                raise Failed(f"{self.name} stopped: {process.log_tail(log)}")
            return ready in log.read_bytes()

        process.wait_for(serving, timeout=60, what=f"{self.name} to start")

    def run(self, argv: process.Argv, timeout: float = 60) -> bytes:
        return process.check(self._command(argv), doing=f"run {argv[0]}", timeout=timeout)

    def stop(self) -> None:
        self._scope.remove()

    def _command(self, argv: process.Argv, *first: launch.Step) -> list[str]:
        network = launch.JoinNetwork(switch.Switch(self.lab.home, self.lab.state).pid)
        return self._root.command(argv, [*first, network])

    @cached_property
    def _root(self) -> tools.Tools:
        with images.building(self.lab.home, print) as (cache, _):
            if self.packages:
                return tools.ensure(cache, f"peer-{self.name}", self.packages)
            return tools.ensure(cache, "peers", PACKAGES)

    @property
    def _scope(self) -> cgroups.Cgroup:
        return cgroups.scope(self.lab.home, self.lab.name, self.name)
