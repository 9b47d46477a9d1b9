"""The `moorage` command's entry point."""

import io
import sys
from typing import Annotated

import typer

from moorage_cli import (
    access,
    activity,
    applying,
    audit,
    backups,
    certificates,
    checklist,
    clusters,
    datastores,
    deploying,
    diagnostics,
    doors,
    estates,
    far,
    firewall,
    fleet,
    hci,
    health,
    hosts,
    importing,
    mesh,
    monitoring,
    people,
    recovery,
    rollouts,
    sign_in,
    simulator,
    switches,
    updates,
    vms,
)
from moorage_cli.output import printable
from moorage_core import __version__
from moorage_core.errors import MoorageError
from moorage_lab import cli as lab
from moorage_lab.iso import cli as iso

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(access.setup)
app.command()(access.login)
app.command()(access.logout)
app.command()(access.password)
app.command()(checklist.checklist)
app.add_typer(vms.app, name="vm")
app.add_typer(hosts.app, name="host")
diagnostics.controller.command()(deploying.deploy)
app.add_typer(diagnostics.controller, name="controller")
app.add_typer(clusters.app, name="cluster")
app.add_typer(switches.app, name="switch")
app.add_typer(firewall.app, name="firewall")
app.add_typer(datastores.app, name="datastore")
app.add_typer(hci.app, name="hci")
app.add_typer(datastores.images, name="image")
app.add_typer(updates.app, name="update")
app.add_typer(monitoring.alarms, name="alarm")
app.add_typer(activity.tasks, name="task")
app.add_typer(access.tokens, name="token")
for group in (people, sign_in, health, certificates, recovery, rollouts, audit, applying):
    group.add_commands(app)
for group in (mesh, estates, fleet, doors, importing, backups):
    group.add_commands(app)
far.add_commands(app)
app.add_typer(simulator.app, name="sim")
app.add_typer(lab.app, name="lab")
app.add_typer(iso.app, name="iso")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"moorage {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Run VMs on Moorage. Uses MOORAGE_URL, MOORAGE_TOKEN and MOORAGE_CA, or a saved login."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every locale has a tree's lines, or a name.
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except MoorageError as error:
        sys.exit(printable(str(error), keep_lines=True))
    except OSError as error:
        sys.exit(
            printable(f"{error.filename or 'The system reported'}: {error.strerror or error}.")
        )
    except UnicodeEncodeError:
        sys.exit("An argument is not valid UTF-8.")
