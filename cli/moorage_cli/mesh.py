"""`moorage mesh` and `moorage doctor`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import find_host
from moorage_cli.output import Json, print_details, print_json, print_list, print_result, printable
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.mesh import EnableMesh, MeshStatus, SetMeshEndpoint
from moorage_core.errors import Failed

mesh = typer.Typer(no_args_is_help=True)


def add_commands(app: typer.Typer) -> None:
    app.add_typer(mesh, name="mesh")
    app.command()(doctor)


@mesh.command()
def show(as_json: Json = False) -> None:
    """Show each node's addresses and peers, and the estates that are in the mesh."""
    _print(with_api(lambda api: api.get_mesh(Nothing())), as_json)


@mesh.command()
def enable(
    base: Annotated[
        str | None, typer.Option(help="A private /16; 10.43.0.0/16 at first. Another renumbers.")
    ] = None,
    mtu: Annotated[int | None, typer.Option(help="The largest packet; 1420 at first.")] = None,
    as_json: Json = False,
) -> None:
    """Turn the mesh on, or change its settings."""
    status = with_api(lambda api: api.enable_mesh(EnableMesh(base=base, mtu=mtu)))
    _print(status, as_json)
    if failed := [each for each in status.nodes if each.state == "failed"]:
        raise Failed(f"The mesh is on, but not on {failed[0].name}. {failed[0].problem}")


@mesh.command()
def disable(as_json: Json = False) -> None:
    """Take every node out of the mesh. Calls to hosts go on by pinned HTTPS."""
    _print(with_api(lambda api: api.disable_mesh(Nothing())), as_json)


@mesh.command()
def endpoint(
    node: Annotated[str, typer.Argument(help="A host, or `controller`.")],
    address: Annotated[
        str, typer.Argument(help="A name or an IP address, with a UDP port. Leave out to clear.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Say where other estates reach a node that is behind NAT."""

    async def work(api: ControllerApi) -> MeshStatus:
        found = api.get_own_estate(Nothing()) if node == "controller" else find_host(api, node)
        return await api.set_mesh_endpoint(SetMeshEndpoint(id=(await found).id, endpoint=address))

    sentence = f"Other estates reach {node} at {address or 'its own address'}."
    print_result(with_api(work), sentence, as_json)


def doctor(as_json: Json = False) -> None:
    """Check every pair of nodes with real traffic, and their time, DNS and certificates."""
    found = with_api(lambda api: api.run_doctor(Nothing()))
    failed = [each for each in found.findings if each.outcome == "failed"]
    if as_json:
        print_json(found)
    else:
        print_list(
            sorted(found.findings, key=lambda each: each.outcome == "failed"),
            {
                "node": lambda each: each.node,
                "check": lambda each: each.check,
                "outcome": lambda each: each.outcome,
                "detail": lambda each: each.detail,
            },
            "",
            as_json=False,
        )
        print(f"\nPaths tried: {found.pairs}. Checks failed: {len(failed)}.")
    if failed:
        raise Failed(f"The {failed[0].check} check of {failed[0].node} failed. {failed[0].detail}")


def _print(status: MeshStatus, as_json: bool) -> None:
    because = "" if status.enabled else ", for joined estates"
    details = {
        "Mesh": f"on{because}" if status.on else "off",
        "Base": status.base,
        "Segment": ", ".join(status.segments) or None,
        "Largest packet": f"{status.mtu} bytes",
        "Renumbering": status.renumbering or None,
    }
    print_details(status, details, as_json)
    if as_json or not status.nodes:
        return
    print()
    print_list(
        status.nodes,
        {
            "node": lambda each: each.name,
            "address": lambda each: ", ".join(each.addresses) or None,
            "endpoint": lambda each: each.public_endpoint or each.endpoint or None,
            "state": lambda each: each.state,
            "peers heard": lambda e: e.tunnel and f"{e.tunnel.heard} of {e.tunnel.peers}",
            "wireguard": lambda each: each.tunnel and each.tunnel.driver,
            "called by": lambda each: each.calls,
        },
        "",
        as_json=False,
    )
    notes = [f"{each.name}: {each.problem}" for each in status.nodes if each.problem]
    for each in status.estates:
        held = f"{each.nodes} nodes in {', '.join(each.segments)}. " if each.segments else ""
        notes.append(f"Estate {each.name}: {held}{each.problem}".strip())
    if notes:
        print("", *map(printable, notes), sep="\n")
