"""`moorage estate reach`."""

import typer

from moorage_cli import estates
from moorage_cli.calls import with_api
from moorage_cli.output import Json, local_time, print_json, print_list, printable, say
from moorage_core.contracts.common import Nothing


def add_commands(_: typer.Typer) -> None:
    estates.app.command()(reach)


def reach(as_json: Json = False) -> None:
    """List the estates that may power and enter our guests, and those whose guests we may."""
    report = with_api(lambda api: api.get_reach(Nothing()))
    if as_json:
        print_json(report)
        return
    print_list(
        report.holders,
        {
            "holds reach here": lambda each: each.name,
            "minted": lambda each: local_time(each.minted_at),
            "renews": lambda each: local_time(each.renews_at),
            "last used": lambda each: each.last_used_at and local_time(each.last_used_at),
            "also shared": lambda each: ", ".join(each.shared) or None,
            "hosts not yet told": lambda each: ", ".join(each.hosts_behind) or None,
        },
        "No estate holds reach into this one.",
        as_json,
    )
    for held in report.held:
        until = held.expires_at and f"credentials until {local_time(held.expires_at)}."
        print(printable(f"Our reach into {held.name}: {until or f'none yet. {held.problem}'}"))
    if report.hosts_to_drop:
        hosts = ", ".join(report.hosts_to_drop)
        say(f"Warning: {hosts} may hold withdrawn credentials until they answer again.")
