"""What an operator decides of the mesh."""

import asyncio
from ipaddress import IPv4Network

from msgspec.structs import replace

from moorage_commandd.mesh.endpoints import address_in, look_up_endpoint
from moorage_commandd.mesh.numbering import parse_base
from moorage_commandd.mesh.planning import Mesh
from moorage_commandd.mesh.state import Sighting, State
from moorage_commandd.mesh.views import status_of
from moorage_core.contracts.mesh import EnableMesh, MeshStatus, SetMeshEndpoint
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.network_settings import unicast

_SETTLE_S, _TUNNELS_S = 12, 3


async def enable(mesh: Mesh, request: EnableMesh, addresses: list[str]) -> MeshStatus:
    """`addresses` are those at which the hosts are paired."""
    base = mesh.state.base if request.base is None else parse_base(request.base)
    for each in (await mesh.own_address(), *await asyncio.gather(*map(address_in, addresses))):
        if (address := unicast(each)) and address in IPv4Network(base):
            raise Conflict(f"A node's own address, {each}, lies in {base}. Choose another base.")
    await mesh.rethink(lambda s: replace(s, enabled=True, base=base, mtu=request.mtu or s.mtu))
    return await _settled(mesh)


async def disable(mesh: Mesh) -> MeshStatus:
    def edit(state: State) -> State:
        if names := [each.name for each in mesh.partners()]:
            raise Conflict(
                f"The mesh is agreed with {', '.join(names)}. Withdraw that consent first."
            )
        # All are told, since a restored controller may not know of one that is in it.
        seats = {id: replace(s, seen=s.seen or Sighting()) for id, s in state.seats.items()}
        return replace(state, enabled=False, seats=seats)

    await mesh.rethink(edit)
    return await _settled(mesh)


async def set_endpoint(mesh: Mesh, request: SetMeshEndpoint) -> MeshStatus:
    override = request.endpoint.strip()
    outside = override and await look_up_endpoint(override)
    if override and not outside:
        raise Invalid(f"{override} has no address that other estates could use.")

    def edit(state: State) -> State:
        if (seat := state.seats.get(request.id)) is None:
            raise NotFound(f"This estate has no node {request.id}.")
        seat = replace(
            seat, override=override, seen=seat.seen and replace(seat.seen, outside=outside)
        )
        return replace(state, seats=state.seats | {request.id: seat})

    await mesh.rethink(edit)
    return status_of(mesh)


async def _settled(mesh: Mesh) -> MeshStatus:
    await mesh.settle(_SETTLE_S)
    await mesh.settle(_TUNNELS_S, lambda node: not (node.holds_plan and node.falls_back))
    # The peers that a node has heard were counted before any could answer.
    counted = {node: node.status for node in mesh.nodes.values()}
    await mesh.settle(_TUNNELS_S / 2, lambda n: not n.status or n.status is not counted.get(n))
    return status_of(mesh)
