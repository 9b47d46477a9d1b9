"""`moorage door`: DNS zones, hosts' doors, and the front door."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from moorage_cli.calls import with_api, with_client
from moorage_cli.estate_lookup import find_estate
from moorage_cli.lookup import host_named
from moorage_cli.output import Json, local_time, print_json, printable
from moorage_cli.pem_files import read_pem_file
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.doors import Doors, FrontDoorTiming, Pointing
from moorage_core.errors import Invalid

door = typer.Typer(no_args_is_help=True)
zone = typer.Typer(help="The DNS zones that the controller may change.", no_args_is_help=True)
front = typer.Typer(help="The controller's name that can fail over.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="A DNS name.")]
Host = Annotated[str, typer.Argument(help="A host's name or id.")]
Estate = Annotated[str, typer.Argument(help="A joined estate's name or id.")]
Address = Annotated[str, typer.Option(help="The IP address at which people reach this controller.")]
_USUAL = FrontDoorTiming()


def add_commands(app: typer.Typer) -> None:
    door.add_typer(zone, name="zone")
    door.add_typer(front, name="front")
    app.add_typer(door, name="door")


@door.command()
def show(as_json: Json = False) -> None:
    """Show the zones, and how each door stands."""
    _ask(ControllerApi.get_doors, as_json)


@zone.command("set")
def set_zone(
    name: Name,
    directory: Annotated[str, typer.Option(help="The URL of the ACME server's directory.")],
    server: Annotated[str | None, typer.Option(help="RFC 2136: the primary server.")] = None,
    port: Annotated[int, typer.Option(help="RFC 2136: its port.")] = 53,
    key_name: Annotated[str | None, typer.Option(help="RFC 2136: the TSIG key's name.")] = None,
    algorithm: Annotated[str, typer.Option(help="RFC 2136: its algorithm.")] = "hmac-sha256",
    cloudflare: Annotated[str | None, typer.Option(help="The zone's id at Cloudflare.")] = None,
    email: Annotated[str, typer.Option(help="Where the CA sends notices.")] = "",
    ca: Annotated[Path | None, typer.Option(help="The CA of the ACME server itself.")] = None,
    agree: Annotated[bool, typer.Option("--agree-to-terms", help="Accept the CA's terms.")] = False,
    propagation: Annotated[int, typer.Option(help="Seconds until all servers show a change.")] = 30,
    as_json: Json = False,
) -> None:
    """Add or change a zone. Asks for the TSIG key or the API token, or reads standard input."""
    settings: dict[str, object] = {"name": name, "propagation_s": propagation}
    if cloudflare and not server:
        settings["cloudflare"] = {"zone_id": cloudflare}
    elif server and key_name and not cloudflare:
        key = {"key_name": key_name, "algorithm": algorithm}
        settings["rfc2136"] = {"server": server, "port": port} | key
    else:
        raise Invalid("Give either --server and --key-name, or --cloudflare.")
    settings["acme"] = {
        "directory_url": directory,
        "email": email,
        "authority": read_pem_file(ca) if ca else "",
        "agree_to_terms": agree,
    }
    secret = ask_password("The API token" if cloudflare else "The TSIG key")
    _ask(ControllerApi.set_dns_zone, as_json, zone=settings, secret=secret)


@zone.command("remove")
def remove_zone(name: Name, as_json: Json = False) -> None:
    """Forget a zone that no door uses."""
    _ask(ControllerApi.remove_dns_zone, as_json, name=name)


@door.command("open")
def open_door(
    host: Host,
    name: Name,
    address: Annotated[str | None, typer.Option(help="If not the one it was paired at.")] = None,
    as_json: Json = False,
) -> None:
    """Point a name at a host, and serve joined estates there when the mesh does not connect."""
    id = host_named(host).id
    _ask(ControllerApi.open_node_door, as_json, id=id, name=name, address=address)


@door.command()
def close(host: Host, as_json: Json = False) -> None:
    """Close a host's door, and remove its name."""
    _ask(ControllerApi.close_node_door, as_json, id=host_named(host).id)


@front.command("set")
def set_front(
    name: Name,
    address: Address,
    takeover: Annotated[
        int, typer.Option(help="Seconds of silence before a takeover.")
    ] = _USUAL.takeover_s,
    hand_back: Annotated[
        int, typer.Option(help="Seconds of answers before its return.")
    ] = _USUAL.hand_back_s,
    lapse: Annotated[int, typer.Option(help="Seconds that a claim lasts.")] = _USUAL.lapse_s,
    as_json: Json = False,
) -> None:
    """Point a name at the controller, with a certificate, and mark it for failover."""
    timing = {"takeover_s": takeover, "hand_back_s": hand_back, "lapse_s": lapse}
    _ask(ControllerApi.set_front_door, as_json, name=name, address=address, timing=timing)


@front.command("remove")
def remove_front(yes: Yes = False, as_json: Json = False) -> None:
    """Give up the front door, and withdraw what was shared. Its address record stays."""
    confirm("Erase the front door's certificate, and end every stand-in?", yes)
    _ask(ControllerApi.remove_front_door, as_json)


@front.command()
def share(
    estate: Estate,
    verifiers: Annotated[
        bool, typer.Option("--verifiers", help="Also password hashes and second factors' keys.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Give an estate the zone's credentials and everyone's roles, so that it can stand in."""
    _ask(ControllerApi.share_front_door, as_json, id=_estate(estate), verifiers=verifiers)


@front.command()
def unshare(estate: Estate, as_json: Json = False) -> None:
    """Withdraw all that was shared with an estate for the front door."""
    _ask(ControllerApi.unshare_front_door, as_json, id=_estate(estate))


@door.command("stand-in")
def stand_in(estate: Estate, name: Name, address: Address, as_json: Json = False) -> None:
    """Agree to answer at the front door that an estate has shared, and get its certificate."""
    _ask(ControllerApi.stand_in, as_json, id=_estate(estate), name=name, address=address)


@door.command("stand-down")
def stand_down(estate: Estate, as_json: Json = False) -> None:
    """Stop standing in for an estate, and hand its front door back."""
    _ask(ControllerApi.stand_down, as_json, id=_estate(estate))


def _estate(typed: str) -> object:
    return with_api(lambda api: find_estate(api, typed)).id


def _ask(operation: Operation[Any, Doors], as_json: bool, **fields: object) -> None:
    request = decode_request(operation.request, msgspec.to_builtins(fields))
    doors = with_client(lambda client: client.call(operation, request))
    if as_json:
        print_json(doors)
        return
    for line in [*_lines(doors)] or ["There is no DNS zone. Add one: `moorage door zone set`."]:
        if line.strip():
            print(printable(line))


def _lines(doors: Doors) -> Iterator[str]:
    for each in doors.zones:
        yield f"Zone {each.name}, at {each.rfc2136.server if each.rfc2136 else 'Cloudflare'}"
    for node in doors.nodes:
        yield f"Door of {node.host}: {node.name} at {node.address}, {node.state}"
        yield f"  Admits {node.admits} addresses. {_certified(node.valid_until)}"
        yield f"  {node.problem}"
    if own := doors.front:
        yield f"Front door {own.settings.name}, for {own.settings.address}"
        yield f"  {_pointing(own.pointing)} {_certified(own.valid_until)}"
        for one in own.shares:
            what = ", with password verifiers" if one.verifiers else ""
            yield f"  Shared with {one.estate}{what}: {'ready' if one.ready else 'not ready'}"
        yield f"  {own.problem}"
    for far in doors.offered:
        yield f"Front door of {far.estate}, {far.name}: {far.state}"
        if probes := far.probes:
            ways = {"directly": probes.direct, "through its hosts": probes.through_hosts}
            heard = " and ".join(way for way, answers in ways.items() if answers)
            yield f"  It has answered {heard or 'neither probe'} for {probes.for_s} s."
            yield f"  {_pointing(far.pointing)} {_certified(far.valid_until)}"
        yield f"  {far.problem}"


def _pointing(seen: Pointing | None) -> str:
    if seen is None:
        return "Where it points is unknown."
    claim = f", claimed by {seen.holder}" if seen.holder else ""
    return f"It points at {', '.join(seen.addresses) or 'nothing'}{claim}."


def _certified(until: datetime | None) -> str:
    return f"Certified until {local_time(until)}." if until else "No certificate was seen."
