"""How much of another estate's card is believed. What is already held is never given away."""

import re
from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import replace

from moorage_commandd.mesh.numbering import segments_in
from moorage_core.contracts.mesh import (
    KEY_PATTERN,
    MAX_NODES,
    MeshCard,
    MeshNode,
    base_of,
    segment_of,
)
from moorage_core.network_settings import unicast


class Admitted(msgspec.Struct, frozen=True):
    segments: list[str] = []
    nodes: list[MeshNode] = []
    problem: str = ""
    heard: list[str] = []


def admit(
    card: MeshCard, own: Sequence[str], others: Collection[str], keys: Collection[str], room: int
) -> Admitted:
    """`own` are our segments and `others` third estates'. `keys` are those of all their nodes."""
    heard = [each[: len("255.255.255.0/24")] for each in card.segments[:2]]
    return replace(_admit(card, own, others, keys, room), heard=heard)


def _admit(
    card: MeshCard, own: Sequence[str], others: Collection[str], keys: Collection[str], room: int
) -> Admitted:
    if not card.segments:
        return Admitted(problem="It has not sent its mesh addresses yet.")
    bases = sorted({base_of(each) for each in own})
    possible = {each for base in bases for each in segments_in(base)}
    claimed = [each for each in dict.fromkeys(card.segments[:2]) if each in possible]
    if not claimed:
        return Admitted(problem=f"Its addresses are not in {bases[0]}. Both need the same base.")
    segments = [each for each in claimed if each not in own and each not in others]
    if not segments:
        whose = "this estate's" if claimed[0] in own else "a third estate's"
        return Admitted(problem=f"Its segment {claimed[0]} is {whose}, so one is renumbering.")

    free = {f"{each[:-4]}{n}" for each in segments for n in range(1, MAX_NODES + 1)}
    nodes: list[MeshNode] = []
    seen: set[object] = set()
    for node in card.nodes[: min(MAX_NODES, room)]:
        given = {segment_of(each): each for each in node.addresses[:2] if each in free}
        is_new = node.public_key not in keys and seen.isdisjoint((node.id, node.public_key))
        if given and is_new and re.match(KEY_PATTERN, node.public_key):
            free -= {*given.values()}
            seen |= {node.id, node.public_key}
            addresses = [given[each] for each in segments if each in given]
            endpoint = _endpoint(node.endpoint, possible)
            nodes.append(replace(node, addresses=addresses, endpoint=endpoint))
    problem = ""
    if refused := len(card.nodes) - len(nodes):
        problem = (
            f"{refused} of its {len(card.nodes)} nodes were left out: each needs a key and an "
            "address of its own, within its estate's segment and the limit of peers."
        )
    return Admitted(segments, nodes, problem)


def join_endpoint(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def _endpoint(text: str, mesh: Collection[str]) -> str:
    """One that cannot be used is left out: the node is then known by its own packets."""
    host, _, port = text.rpartition(":")
    address = unicast(host.strip("[]"))
    if not address or address.is_link_local or segment_of(str(address)) in mesh:
        return ""
    is_port = re.fullmatch("[1-9][0-9]{0,4}", port) and int(port) < 65536
    return join_endpoint(str(address), int(port)) if is_port else ""
