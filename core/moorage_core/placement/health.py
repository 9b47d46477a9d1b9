"""Finds the affinity rules that no choice of hosts could satisfy, however much room were made."""

from collections.abc import Iterable

from moorage_core.contracts.common import HostId, VmId
from moorage_core.listing import some_of
from moorage_core.placement import fit
from moorage_core.placement.affinity import companions, each_has_its_own
from moorage_core.placement.estate import Estate, Guest, Node, Rule

_NAMED = 3


def impossibilities(estate: Estate, rules: Iterable[Rule]) -> list[str | None]:
    """Why each rule cannot be met, with all its VMs running and the estate's hard ones kept."""
    guests = {guest.id: guest for guest in estate.guests}
    groups = companions(estate.rules, guests)
    confining: dict[VmId, list[Rule]] = {}
    for rule in (each for each in estate.rules if each.hard and each.kind == "hosts"):
        for id in rule.vms:
            confining.setdefault(id, []).append(rule)
    known: dict[frozenset[VmId], dict[HostId, str | None]] = {}

    def obstacles(ids: Iterable[VmId]) -> dict[HostId, str | None]:
        """For each host, why these VMs and their companions cannot all run on it."""
        group = frozenset[VmId]().union(*(groups.get(id, [id]) for id in ids))
        if group not in known:
            members = sorted((guests[id] for id in group), key=lambda guest: guest.name)
            known[group] = {n.id: _obstacle(estate, n, members, confining) for n in estate.nodes}
        return known[group]

    def judge(rule: Rule) -> str | None:
        ids = sorted(rule.vms & guests.keys(), key=lambda id: guests[id].name)
        hosts = [n.id for n in estate.nodes if rule.kind != "hosts" or n.id in rule.hosts]
        if ids and not hosts:
            return "None of its hosts is in the cluster."
        for sharing in [ids] if ids and rule.kind == "together" else [[id] for id in ids]:
            found = obstacles(sharing)
            if all(found[host] for host in hosts):
                return " ".join(str(found[host]) for host in hosts[:_NAMED])
        if rule.kind == "apart":
            able = {id: frozenset(h for h, why in obstacles([id]).items() if not why) for id in ids}
            if not each_has_its_own(able):
                return f"Its {len(ids)} VMs need a host each, and too few hosts can take them."
        return None

    return [judge(rule) for rule in rules]


def _obstacle(
    estate: Estate, node: Node, members: list[Guest], confining: dict[VmId, list[Rule]]
) -> str | None:
    for guest in members:
        rules = (each for each in confining.get(guest.id, ()) if node.id not in each.hosts)
        reasons = [*fit.closures(node), *(f"the rule {each.name} forbids it" for each in rules)]
        if not reasons and node.id != guest.host_id:
            reasons = list(
                guest.ties or fit.lacks(guest.needs, node, estate.datastore_names, live=False)
            )
        if reasons:
            return fit.refusal(node.name, guest.name, reasons)
    if (needed := sum(guest.memory_mib for guest in members)) > node.memory_mib:
        names = some_of([guest.name for guest in members], _NAMED)
        lack = f"that needs {needed} MiB of memory, and it has {node.memory_mib} MiB for VMs in all"
        return fit.refusal(node.name, names, [lack])
    return None
