"""What operators see of the mesh: its status, and its alarms."""

import time
from collections.abc import Iterator

from moorage_commandd.mesh.admission import Admitted
from moorage_commandd.mesh.nodes import Node
from moorage_commandd.mesh.numbering import Partner, awaited
from moorage_commandd.mesh.planning import Mesh
from moorage_commandd.mesh.state import Seat, Sighting, State
from moorage_core.contracts.mesh import (
    PORT,
    MemberState,
    MeshEstate,
    MeshMember,
    MeshStatus,
    base_of,
)
from moorage_core.contracts.monitoring import Alarm
from moorage_core.public.alarms import alarm
from moorage_core.public.ordering import as_people_count

_ALARM_AFTER_S = 20


def status_of(mesh: Mesh) -> MeshStatus:
    state, partners = mesh.state, mesh.partners()
    members = [_member(state, node) for node in mesh.nodes.values()]
    return MeshStatus(
        on=state.numbering is not None,
        enabled=state.enabled,
        base=state.base,
        mtu=state.mtu,
        segments=state.segments,
        renumbering=_renumbering(mesh, partners),
        nodes=sorted(members, key=lambda each: (each.kind, as_people_count(each.name))),
        estates=[_estate(state, each) for each in partners],
    )


def alarms_of(mesh: Mesh, deadline_scale: float) -> Iterator[Alarm]:
    for node in mesh.nodes.values():
        if time.monotonic() - node.well_at > _ALARM_AFTER_S * deadline_scale:
            cause = node.problem or "No answer comes through it, so calls go by pinned HTTPS."
            yield alarm(
                "network.mesh",
                "warning",
                node.target,
                f"The mesh does not work on {node.target.name}. {cause}",
                affects="Other estates' way to this node. Its VMs and their leases do not use it.",
                remedy=f"Run `moorage doctor`. UDP port {PORT} must be open between all nodes.",
            )


def _member(state: State, node: Node) -> MeshMember:
    seat, is_on = state.seats.get(node.id, Seat(0)), state.numbering is not None
    seen, problem = seat.seen or Sighting(), node.problem
    if node.away:
        problem = "It does not answer the controller, and is told when it does."
    elif seat.override and node.status and not seen.outside:
        problem = problem or f"{seat.override} has no address that other estates could use."
    standing: MemberState = "joined" if node.holds_plan else "joining" if is_on else "leaving"
    return MeshMember(
        id=node.id,
        name=node.target.name if node.link else "controller",
        kind="host" if node.link else "controller",
        addresses=state.addresses_of(node.id),
        endpoint=seen.endpoint,
        public_endpoint=seat.override,
        state="unknown" if node.away else "failed" if node.problem else standing,
        tunnel=None if node.away else node.status,
        calls=None if node.away or not node.link else "https" if node.falls_back else "mesh",
        problem=problem,
    )


def _estate(state: State, partner: Partner) -> MeshEstate:
    admitted, routed = state.estates.get(partner.id, Admitted()), partner.card.routed
    problem = admitted.problem
    if not problem and not {*state.segments[:1]} <= {*(routed or ())}:
        problem = "It has not said that its nodes route this estate's addresses."
    elif not problem and partner.card.leaving in state.segments:
        problem = "It is giving up the segment that this estate has too."
    return MeshEstate(
        id=partner.id,
        name=partner.name,
        segments=admitted.segments,
        nodes=len(admitted.nodes),
        problem=problem,
    )


def _renumbering(mesh: Mesh, partners: list[Partner]) -> str:
    own = mesh.state.numbering
    if own is None or own.giving_up is None:
        return ""
    waits = [f"the estate {each.name}" for each in awaited(own, partners)]
    for node in mesh.nodes.values():
        if not node.told:
            waits.append(node.target.name)
        elif own.leaving and node.status and node.status.draining:
            waits.append(f"connections on {node.target.name}")
    new = own.coming or own.segment
    sentence = f"From {own.giving_up} to {new}; both work meanwhile."
    if waits:
        sentence += f" Waiting for {', '.join(waits[:5])}{' and others' * (len(waits) > 5)}."
    if partners and base_of(new) != base_of(own.giving_up):
        sentence += " Joined estates need the same base."
    return sentence
