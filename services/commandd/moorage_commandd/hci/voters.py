"""Chooses the nodes that run monitors, and moves as few as it can."""

from moorage_commandd.hci.intent import Node
from moorage_commandd.hci.sight import Sight
from moorage_core.contracts.common import HostId

DEAD_AFTER_S = 600


def place(sight: Sight) -> set[HostId]:
    pool = sight.pool
    staying = [each for each in pool.members if each.state != "leaving"]
    if pool.shape == "hosts":
        return _best(sight, staying, (5, 3) if len(staying) >= 5 else (3,))
    assert pool.witness_id
    if pool.shape == "pair":
        holders = [each for each in staying if pool.disks_of(each.id)]
        return _best(sight, holders, (2,)) | {pool.witness_id}
    # Ceph's stretch mode takes two monitors at each site, and a tiebreaker outside both.
    chosen = {pool.witness_id}
    for site in pool.data_sites:
        chosen |= _best(sight, [each for each in staying if each.site_id == site], (2,))
    return chosen


def _best(sight: Sight, nodes: list[Node], counts: tuple[int, ...]) -> set[HostId]:
    """A dead monitor keeps its place until there is a host to take it."""

    def rank(node: Node) -> int | None:
        able = node.id in sight.answering and not sight.is_down(node)
        if node.id in sight.quorum:
            dead = sight.absent_s.get(node.id, 0) >= DEAD_AFTER_S and not node.held
            return 4 if dead else 0
        if not able or (node.held and not node.votes):
            return None
        return 1 if node.votes else 2 if sight.pool.disks_of(node.id) else 3

    ranked = sorted((at, n.name, n.id) for n in nodes if (at := rank(n)) is not None)
    count = next((each for each in counts if each <= len(ranked)), len(ranked))
    return {id for _, _, id in ranked[:count]}
