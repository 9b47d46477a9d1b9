"""`moorage channel`: where alarms and logs are sent."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import NameArgument, every, pick
from moorage_cli.output import Json, local_time, print_list, print_result
from moorage_cli.pem_files import read_authorities
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.notifications import (
    Channel,
    ChannelRef,
    ChannelSettings,
    CreateChannel,
    EditChannel,
)
from moorage_core.contracts.tasks import Paged

channels = typer.Typer(no_args_is_help=True)

_URLS = (
    "smtp:// (STARTTLS), smtps:// or smtp+plain:// for e-mail; https:// or http:// for a webhook; "
    "syslog+tls:// or syslog+tcp:// for logs."
)
Name = Annotated[str, typer.Argument(help="The channel's name or id.")]
Ca = Annotated[
    Path | None, typer.Option(help="A PEM file to trust in place of the public authorities.")
]
Username = Annotated[
    str | None,
    typer.Option("--username", "--user", help="At the mail server. Its password is asked for."),
]
Sender = Annotated[str | None, typer.Option("--from", help="The e-mail's sender.")]
Recipients = Annotated[list[str] | None, typer.Option("--to", help="A recipient. Repeat for more.")]
CriticalOnly = Annotated[
    bool | None, typer.Option("--critical-only/--all", help="Whether warnings are left out.")
]


def add_commands(app: typer.Typer) -> None:
    app.add_typer(channels, name="channel")


@channels.command("list")
def list_channels(as_json: Json = False) -> None:
    """List the channels, with how the last delivery went."""
    print_list(
        _all(),
        {
            "name": lambda each: each.name + ("" if each.enabled else " (off)"),
            "url": lambda each: each.url,
            "waiting": lambda each: each.waiting,
            "dropped": lambda each: each.dropped,
            "last tried": lambda each: each.tried_at and local_time(each.tried_at),
            "outcome": lambda each: each.tried_at and (each.error or "Delivered"),
        },
        "No channels. Add one with `moorage channel add`.",
        as_json,
    )


@channels.command()
def add(
    name: NameArgument,
    url: Annotated[str, typer.Argument(help=_URLS)],
    ca: Ca = None,
    username: Username = None,
    sender: Sender = None,
    recipients: Recipients = None,
    critical_only: CriticalOnly = None,
    as_json: Json = False,
) -> None:
    """Add a channel. A password, or a webhook's signing key, is asked for or read from a pipe."""
    given = _given(ca, username=username, sender=sender, recipients=recipients, name=name, url=url)
    given["critical_only"] = bool(critical_only)
    decode_request(CreateChannel, given)  # Before anything is asked.
    if username or url.startswith("http"):
        given["secret"] = ask_password("The password" if username else "The signing key")
    channel = with_api(lambda api: api.create_channel(decode_request(CreateChannel, given)))
    print_result(channel, f"Added {name}. Try it with `moorage channel test`.", as_json)


@channels.command()
def edit(
    channel: Name,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    url: Annotated[str | None, typer.Option(help=_URLS)] = None,
    ca: Ca = None,
    username: Username = None,
    sender: Sender = None,
    recipients: Recipients = None,
    critical_only: CriticalOnly = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Whether it is used.")] = None,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Ask for the password or the signing key.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Change a channel. What is not given stays."""
    old = pick("channel", channel, _all())
    kept = (*ChannelSettings.__struct_fields__, "id", "revision")
    fields = {key: value for key, value in msgspec.to_builtins(old).items() if key in kept}
    fields |= _given(ca, username=username, sender=sender, recipients=recipients, name=name)
    fields |= _given(None, url=url, critical_only=critical_only, enabled=enabled)
    if new_secret or username:
        fields["secret"] = ask_password("The password" if fields["username"] else "The signing key")
    new = with_api(lambda api: api.edit_channel(decode_request(EditChannel, fields)))
    print_result(new, f"Changed {new.name}.", as_json)


@channels.command("test")
def send_test(channel: Name, as_json: Json = False) -> None:
    """Send a test now. It fails with the reason if the receiver does not take it."""
    found = pick("channel", channel, _all())
    done = with_api(lambda api: api.test_channel(ChannelRef(id=found.id)))
    print_result(done, f"{found.name} took the test.", as_json)


@channels.command()
def remove(channel: Name, yes: Yes = False, as_json: Json = False) -> None:
    """Remove a channel, with what waits for it."""
    found = pick("channel", channel, _all())
    confirm(f"Remove {found.name}, and {found.waiting} notifications that wait for it?", yes)
    done = with_api(lambda api: api.delete_channel(ChannelRef(id=found.id)))
    print_result(done, f"Removed {found.name}.", as_json)


def _all() -> list[Channel]:
    return with_api(lambda api: every(api.list_channels, Paged()))


def _given(ca: Path | None, **options: object) -> dict[str, object]:
    options["ca"] = ca and read_authorities(ca)
    return {key: value for key, value in options.items() if value is not None}
