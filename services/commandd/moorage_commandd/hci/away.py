"""Whether a host may go away for a while: for maintenance, or to reboot."""

from moorage_commandd.hci.intent import Disk, Node
from moorage_commandd.hci.sight import Sight
from moorage_core.contracts.ceph import StopVerdict
from moorage_core.listing import some_of


def matters(sight: Sight, node: Node) -> bool:
    return node.votes or bool(sight.pool.disks_of(node.id))


def others_away(sight: Sight, node: Node) -> list[Node]:
    return [
        each
        for each in sight.pool.nodes
        if each.id != node.id and matters(sight, each) and (each.held or sight.is_down(each))
    ]


def hindrance(sight: Sight, node: Node, verdict: StopVerdict | None) -> str | None:
    """What it must wait for. `verdict` is on stopping it with all that are away."""
    if sight.stale:
        return "the pooled storage to report"
    same_site = sight.pool.shape == "sites"
    for each in others_away(sight, node):
        if not (same_site and each.site_id == node.site_id):
            return f"{each.name} to {'leave maintenance' if each.held else 'come back'}"
    if verdict is None:
        return "the pooled storage to report"
    if not verdict.quorum:
        absent = [sight.pool.name_of(id) for id, is_in in sight.quorum.items() if not is_in]
        return f"{some_of(absent) or 'another host'} to vote in the pooled storage"
    if not verdict.data or _has_uncounted_loss(sight, node):
        return f"the pooled storage to have enough copies without {node.name}"
    return None


def _has_uncounted_loss(sight: Sight, node: Node) -> bool:
    """A verdict comes from the pool's count of its copies, which is seconds behind its disks."""
    if sight.usage and sight.usage.short_shares:
        return False
    leaving = {node.id, *(each.id for each in others_away(sight, node))}
    return any(_is_lost(sight, each) for each in sight.pool.disks if each.host_id not in leaving)


def _is_lost(sight: Sight, disk: Disk) -> bool:
    report, own = sight.disks.get(disk.id), sight.local(disk)
    if disk.state != "in" or report is None or not report.counted:
        return False
    return not report.up or bool(own and not (own.present and own.running))
