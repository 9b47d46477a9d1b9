"""`moorage estate`."""

from collections.abc import Callable
from enum import StrEnum
from typing import Annotated
from uuid import UUID

import typer
from msgspec.structs import asdict

from moorage_cli.access import parse_lifetime
from moorage_cli.calls import with_api
from moorage_cli.estate_lookup import EstateArgument, find_estate
from moorage_cli.lookup import NameArgument, every
from moorage_cli.output import (
    Json,
    local_time,
    print_details,
    print_json,
    print_list,
    print_result,
    say,
)
from moorage_cli.prompts import Yes, ask_password, confirm_at_terminal
from moorage_cli.verdicts import show_verdict
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import EstateId, Nothing
from moorage_core.contracts.estates import (
    Consent,
    EditEstate,
    EditOwnEstate,
    Estate,
    EstateRef,
    InvitationRef,
    Invite,
    JoinEstate,
)
from moorage_core.contracts.merged import VerdictOf
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Invalid, MoorageError

app = typer.Typer(no_args_is_help=True)

Manage = Annotated[
    bool,
    typer.Option("--manage", help="Also consent to reach: power, consoles, exec and edits."),
]
Mesh = Annotated[bool, typer.Option(help="Consent to tunnels between the estates' nodes.")]
Replicas = Annotated[bool, typer.Option(help="Consent to copies of each other's records.")]
OwnAddress = Annotated[
    str | None, typer.Option(help="Where the other controller can reach this one.")
]
OnlyEstate = Annotated[
    str | None, typer.Argument(help="The estate's name or id, if more than one is joined.")
]


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


Consenting = Annotated[Switch, typer.Argument(help="Whether this estate consents.")]


def add_commands(root: typer.Typer) -> None:
    root.add_typer(app, name="estate")


@app.command()
def invite(
    manage: Manage = False,
    mesh: Mesh = True,
    replicas: Replicas = True,
    address: OwnAddress = None,
    expires_in: Annotated[str, typer.Option(help="Such as 30m or 12h, up to 7d.")] = "1h",
    as_json: Json = False,
) -> None:
    """Make an invitation, with which one other estate can join this one."""
    request = Invite(
        mesh=mesh,
        replicas=replicas,
        reach=manage,
        address=address,
        expires_in_s=parse_lifetime(expires_in),
    )
    made = with_api(lambda api: api.invite_estate(request))
    print_result(made, made.invitation, as_json)
    if not as_json:
        say(f"It works once, until {local_time(made.expires_at)}, and leads to {made.address}.")
        say("Keep it secret. At the other estate, give it to `moorage estate join`.")
    _warn(made.warnings)


@app.command()
def invitations(as_json: Json = False) -> None:
    """List the invitations that can still be used."""
    print_list(
        with_api(lambda api: every(api.list_invitations, Paged())),
        {
            "id": lambda each: each.id,
            "made by": lambda each: each.made_by,
            "consents to": lambda each: _consent(each.consent),
            "address": lambda each: each.address,
            "expires": lambda each: local_time(each.expires_at),
        },
        "No invitation is open.",
        as_json,
    )


@app.command()
def withdraw(
    id: Annotated[UUID, typer.Argument(help="The invitation's id.")], as_json: Json = False
) -> None:
    """Withdraw an invitation, by the id that `invitations` shows."""
    done = with_api(lambda api: api.withdraw_invitation(InvitationRef(id=id)))
    print_result(done, "The invitation no longer works.", as_json)


@app.command()
def join(
    invitation: Annotated[str, typer.Argument(help="With -, it is read from standard input.")],
    manage: Manage = False,
    mesh: Mesh = True,
    replicas: Replicas = True,
    address: OwnAddress = None,
    as_json: Json = False,
) -> None:
    """Join the estate that made an invitation."""
    request = JoinEstate(
        secret_invitation=ask_password("The invitation") if invitation == "-" else invitation,
        mesh=mesh,
        replicas=replicas,
        reach=manage,
        address=address,
    )
    joined = with_api(lambda api: api.join_estate(request))
    verdict = None
    try:
        verdict = with_api(lambda api: api.get_verdict(VerdictOf(id=joined.id)))
    except MoorageError as error:
        say(f"The estates are joined, but their records were not compared. {error}")
    if as_json:
        print_json(asdict(joined) | {"verdict": verdict})
        _warn(joined.warnings)
        return
    _report(joined, f"Joined {joined.name}.", as_json)
    if verdict:
        show_verdict(verdict)


@app.command("list")
def list_estates(as_json: Json = False) -> None:
    """List the estates that this one has joined."""
    found = with_api(lambda api: every(api.list_estates, Paged()))
    print_list(
        found,
        {
            "name": lambda each: each.name,
            "controller": _state,
            "address": lambda each: each.address,
            "hosts": lambda each: sum(node.kind == "host" for node in each.nodes),
            "agreed": lambda each: _consent(each.agreed),
        },
        "No estate is joined. Begin with `moorage estate invite`.",
        as_json,
    )
    for each in [] if as_json else found:
        for sentence in filter(None, [each.silent and each.silent.detail, *each.warnings]):
            say(f"{each.name}: {sentence}")


@app.command()
def show(
    estate: Annotated[str | None, typer.Argument(help="A joined estate's name or id.")] = None,
    as_json: Json = False,
) -> None:
    """Show a joined estate, or else this one."""
    if estate is None:
        own = with_api(lambda api: api.get_own_estate(Nothing()))
        address = f"{own.address} (advertised)" if own.advertised else own.address
        print_details(own, {"Name": own.name, "Id": own.id, "Address": address}, as_json)
        return
    found = with_api(lambda api: find_estate(api, estate))
    details = {
        "Name": found.name,
        "Id": found.id,
        "Controller": _state(found),
        "Problem": found.silent and found.silent.detail,
        "We call it at": found.address,
        "It calls us at": found.calls_us_at,
        "We consent to": _consent(found.ours),
        "It consents to": _consent(found.theirs),
        "Nodes": ", ".join(f"{node.name} ({node.address})" for node in found.nodes),
    }
    print_details(found, details, as_json)
    _warn(found.warnings)


@app.command()
def rename(name: NameArgument, as_json: Json = False) -> None:
    """Give this estate another name."""
    own = with_api(lambda api: api.edit_own_estate(EditOwnEstate(name=name)))
    print_result(own, f"This estate is now {own.name}.", as_json)


@app.command()
def advertise(
    address: Annotated[str | None, typer.Argument(help="It must lead to this controller.")] = None,
    stop: Annotated[bool, typer.Option("--stop", help="Advertise none.")] = False,
    as_json: Json = False,
) -> None:
    """Ask joined estates to call this one at an https address, once it answers them."""
    if stop == bool(address):
        raise Invalid("Give either an address or --stop.")
    own = with_api(lambda api: api.edit_own_estate(EditOwnEstate(advertise=address or "")))
    said = f"Advertising {own.advertised}." if address else "Estates keep the address they have."
    print_result(own, said, as_json)


@app.command("address")
def set_address(
    estate: EstateArgument,
    address: Annotated[str, typer.Argument(help="Its controller's host name or IP address.")],
    as_json: Json = False,
) -> None:
    """Call a joined estate at another address."""
    moved = _edit(estate, lambda id: EditEstate(id=id, address=address))
    _report(moved, f"Calling {moved.name} at {moved.address}.", as_json)


@app.command()
def manage(switch: Consenting, estate: OnlyEstate = None, as_json: Json = False) -> None:
    """Give or withdraw this estate's consent to reach: power, consoles, exec and edits."""
    edited = _edit(estate, lambda id: EditEstate(id=id, reach=switch is Switch.ON))
    _report(edited, f"Managing together with {edited.name} is {switch} here.", as_json)


@app.command()
def mesh(switch: Consenting, estate: OnlyEstate = None, as_json: Json = False) -> None:
    """Give or withdraw this estate's consent to tunnels between the two estates' nodes."""
    edited = _edit(estate, lambda id: EditEstate(id=id, mesh=switch is Switch.ON))
    _report(edited, f"The mesh with {edited.name} is {switch} here.", as_json)


@app.command()
def replicas(switch: Consenting, estate: OnlyEstate = None, as_json: Json = False) -> None:
    """Give or withdraw this estate's consent to copies of each other's records."""
    edited = _edit(estate, lambda id: EditEstate(id=id, replicas=switch is Switch.ON))
    _report(edited, f"Replicas with {edited.name} are {switch} here.", as_json)


@app.command()
def detach(estate: EstateArgument, yes: Yes = False, as_json: Json = False) -> None:
    """Part from an estate, whether or not it answers. No VM is touched."""
    found = with_api(lambda api: find_estate(api, estate))
    confirm_at_terminal(f"Detach {found.name}, and drop its credentials and its records?", yes)
    detached = with_api(lambda api: api.detach_estate(EstateRef(id=found.id)))
    print_result(detached, f"Detached {found.name}.", as_json)
    _warn(detached.warnings)


def _edit(typed: str | None, request: Callable[[EstateId], EditEstate]) -> Estate:
    async def run(api: ControllerApi) -> Estate:
        if typed is not None:
            return await api.edit_estate(request((await find_estate(api, typed)).id))
        found = await every(api.list_estates, Paged())
        if len(found) != 1:
            names = ", ".join(each.name for each in found)
            raise Invalid(f"Name one of the estates: {names}." if found else "No estate is joined.")
        return await api.edit_estate(request(found[0].id))

    return with_api(run)


def _report(estate: Estate, sentence: str, as_json: bool) -> None:
    sentence += f" Both consent to {_consent(estate.agreed)}."
    if estate.ours.reach and not estate.theirs.reach:
        sentence += f" To manage together, {estate.name} must run `moorage estate manage on` too."
    print_result(estate, sentence, as_json)
    if estate.silent:
        say(f"{estate.name} is silent, and hears of this on its return. {estate.silent.detail}")
    _warn(estate.warnings)


def _warn(warnings: list[str]) -> None:
    for each in warnings:
        say(f"Warning: {each}")


def _consent(consent: Consent) -> str:
    return ", ".join(name for name, given in asdict(consent).items() if given) or "nothing"


def _state(estate: Estate) -> str:
    since = f" since {local_time(estate.heard_at)}" if estate.heard_at else ""
    return f"silent{since}" if estate.silent else "answers"
