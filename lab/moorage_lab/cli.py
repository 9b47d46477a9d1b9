"""`moorage lab`. Each verb imports what it needs of the lab, so that the others start fast."""

import enum
import shlex
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from moorage_core.errors import Invalid, NotFound

if TYPE_CHECKING:
    from moorage_lab.lab import Lab
    from moorage_lab.state import Link, SiteLink

app = typer.Typer(no_args_is_help=True)


class BackendChoice(enum.StrEnum):
    CONTAINER = "container"
    QEMU = "qemu"


class ControllerChoice(enum.StrEnum):
    MACHINE = "machine"
    VM = "vm"


class LinkChoice(enum.StrEnum):
    MANAGEMENT = "management"
    STORAGE = "storage"
    MIGRATION = "migration"
    SPARE1 = "spare1"
    SPARE2 = "spare2"
    MESH = "mesh"
    LINK = "link"
    ALL = "all"


class DirectionChoice(enum.StrEnum):
    IN = "in"
    OUT = "out"


Name = Annotated[str, typer.Option("--name", help="The lab's name.")]
Host = Annotated[str, typer.Argument(metavar="HOST", help="host1, host2, ... or controller.")]
HostOrSite = Annotated[
    str, typer.Argument(metavar="HOST", help="host1, host2, ..., controller, site-a or site-b.")
]


@app.command()
def up(
    name: Name = "lab",
    hosts: Annotated[int | None, typer.Option(help="How many hosts: 3, or 4 at sites.")] = None,
    backend: Annotated[
        BackendChoice, typer.Option(help="Containers are quick; QEMU boots the image's kernel.")
    ] = BackendChoice.CONTAINER,
    hci: Annotated[bool, typer.Option("--hci", help="Pool disks of the hosts' own.")] = False,
    controller: Annotated[
        ControllerChoice, typer.Option(help="A machine of its own, or a VM on the hosts.")
    ] = ControllerChoice.MACHINE,
    bare: Annotated[bool, typer.Option("--bare", help="Start the machines; pair nothing.")] = False,
    sites: Annotated[bool, typer.Option("--sites", help="Stretch it over two sites.")] = False,
) -> None:
    """Build the images if they are out of date, and start a lab."""
    from moorage_lab import lifecycle, status

    unwind_on_signals()
    lab = lifecycle.up(
        name,
        hosts=hosts,
        backend=backend.value,
        provision=not bare,
        say=say,
        controller_vm=controller is ControllerChoice.VM,
        hci=hci,
        sites=sites,
    )
    print(status.describe(status.observe(lab)))


@app.command()
def rack(
    name: Name = "lab",
    hosts: Annotated[int, typer.Option(help="How many hosts.")] = 1,
    isos: Annotated[Path, typer.Option(help="The folder that holds the ISOs.")] = Path("build"),
) -> None:
    """Boot the ISOs on blank UEFI machines, to install them at `moorage lab console`."""
    from moorage_lab import lifecycle, metal, status

    paths = {role: isos / f"moorage-{role}.iso" for role in ("host", "controller")}
    for path in paths.values():
        if not path.is_file():
            raise NotFound(f"There is no {path}: `make images` builds it.")
    unwind_on_signals()
    lab = lifecycle.rack(name, hosts=hosts, say=say)
    for machine in lab.machines.values():
        assert isinstance(machine, metal.Metal)
        machine.insert("disc", paths["host" if machine.state.is_host else "controller"])
        machine.power_on()
    print(status.describe(status.observe(lab)))
    print("\nGive each machine that address, with /24, in its installer.")


@app.command()
def down(
    name: Name = "lab",
    every: Annotated[bool, typer.Option("--all", help="Take down every lab.")] = False,
) -> None:
    """Stop a lab and erase it, with its VMs. The image cache stays."""
    from moorage_lab import lifecycle

    if every:
        lifecycle.down_all()
    else:
        lifecycle.down(name)


@app.command()
def build(name: Annotated[str, typer.Option(hidden=True)] = "lab") -> None:
    """Build the images, which all labs share, and start nothing."""
    from moorage_lab import lifecycle

    unwind_on_signals()
    lifecycle.build(say=say)
    say("The images are up to date.")


@app.command("status")
def show_status(
    name: Name = "lab",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show the lab's machines, its URL and its admin password."""
    import msgspec

    from moorage_lab import status

    seen = status.observe(_load(name))
    print(msgspec.json.encode(seen).decode() if as_json else status.describe(seen))


@app.command()
def env(name: Name = "lab") -> None:
    """Print the lines that point the CLI at the lab: eval "$(moorage lab env)"."""
    for variable, value in _load(name).environment().items():
        print(f"export {variable}={shlex.quote(value)}")


@app.command("exec")
def execute(
    host: Host,
    command: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="A program and its arguments.")
    ],
    name: Name = "lab",
) -> None:
    """Run a command as root in a machine, from outside."""
    raise typer.Exit(_load(name).machine(host).attach(command))


@app.command()
def console(host: Host, name: Name = "lab") -> None:
    """Use a machine's local console. Ctrl-] leaves it."""
    _load(name).machine(host).attach_console()


@app.command()
def power_off(host: HostOrSite, name: Name = "lab") -> None:
    """Pull a machine's cord, or those of a site."""
    _load(name).power_off(host)


@app.command()
def power_on(host: HostOrSite, name: Name = "lab") -> None:
    """Start a machine or a site with the disk that it had, and wait until it answers."""
    lab = _load(name)
    lab.power_on(host)
    for machine in lab.members(host):
        if "management" not in machine.state.cut and not machine.cut_off:
            machine.wait_until_answering()


@app.command()
def freeze(host: Host, name: Name = "lab") -> None:
    """Stop every process of a machine. Its watchdog runs on."""
    _load(name).freeze(host)


@app.command()
def thaw(host: Host, name: Name = "lab") -> None:
    """Undo a freeze."""
    _load(name).thaw(host)


@app.command()
def cut(
    host: HostOrSite,
    link: Annotated[LinkChoice, typer.Argument(help="Which of its links.")],
    name: Name = "lab",
    only: Annotated[
        DirectionChoice | None, typer.Option(help="Drop just what comes in, or what goes out.")
    ] = None,
) -> None:
    """Silence a machine's link until it is healed. A site has `link`, to the other, and `all`."""
    if of_site := _of_site(host, link):
        if only:
            raise Invalid("A site cannot be cut one way.")
        _load(name).cut_site(host, of_site)
        return
    chosen = _existing(link)
    _load(name).cut(host, chosen, only.value if only else None)


@app.command()
def heal(
    host: HostOrSite,
    link: Annotated[LinkChoice, typer.Argument(help="Which of its links.")],
    name: Name = "lab",
) -> None:
    """Undo a cut."""
    if of_site := _of_site(host, link):
        _load(name).heal_site(host, of_site)
        return
    chosen = _existing(link)
    _load(name).heal(host, chosen)


def _of_site(target: str, link: LinkChoice) -> "SiteLink | None":
    from moorage_lab.state import SITES

    if link in (LinkChoice.LINK, LinkChoice.ALL):
        return cast("SiteLink", link.value)
    if target in SITES:
        raise Invalid(f"A site's cuts are `link` and `all`; {link.value} is a host's.")
    return None


def _existing(link: LinkChoice) -> "Link":
    return cast("Link", link.value)


def _load(name: str) -> "Lab":
    from moorage_lab.lab import Lab

    return Lab.load(name)


def say(message: str) -> None:
    # One write, since builds report from several threads.
    sys.stderr.write(f"{message}\n")


def unwind_on_signals() -> None:
    """Clean up after `kill` and a closed terminal, as after Ctrl-C."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
