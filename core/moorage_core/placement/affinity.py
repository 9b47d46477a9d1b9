"""Affinity rules as a whole: whether one is met, and whether the hard ones can all be."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from moorage_core.contracts.common import HostId, VmId
from moorage_core.placement.estate import Estate, Rule


def companions(rules: Iterable[Rule], among: Collection[VmId]) -> dict[VmId, frozenset[VmId]]:
    """For each VM that hard rules keep with others, all that must share its host, itself too."""
    groups: dict[VmId, frozenset[VmId]] = {}
    for rule in rules:
        if rule.hard and rule.kind == "together":
            members = [id for id in rule.vms if id in among]
            group = frozenset(members).union(*{groups[id] for id in members if id in groups})
            groups |= dict.fromkeys(group, group)
    return groups


def violations(estate: Estate) -> list[list[str]]:
    """For each rule, sentences on how the running VMs break it now."""
    hosts = {node.id: node.name for node in estate.nodes}
    running = {each.id: each for each in estate.guests if each.running and each.host_id in hosts}
    found = []
    for rule in estate.rules:
        on: dict[HostId, list[str]] = {}
        for guest in sorted(
            (running[id] for id in rule.vms if id in running), key=lambda g: g.name
        ):
            on.setdefault(guest.host_id, []).append(guest.name)
        found.append(
            [
                f"{', '.join(names)} {'run' if names[1:] else 'runs'} on {hosts[host]}."
                for host, names in on.items()
                if {"together": len(on) > 1, "apart": len(names) > 1}.get(
                    rule.kind, host not in rule.hosts
                )
            ]
        )
    return found


def contradiction(rules: Sequence[Rule], names: Mapping[VmId, str]) -> str | None:
    """Why no number of hosts could meet the hard rules. Only the VMs in `names` count."""
    hard = [rule for rule in rules if rule.hard]
    groups = companions(hard, names)

    def group(id: VmId) -> frozenset[VmId]:
        return groups.get(id, frozenset([id]))

    def blame(ids: Iterable[VmId], problem: str) -> str:
        ids = sorted(ids, key=names.__getitem__)
        bound = frozenset[VmId]().union(*map(group, ids))
        involved = ", ".join(rule.name for rule in hard if rule.vms & bound)
        vms = " and ".join(names[id] for id in ids)
        return f"The hard rules {involved} contradict each other: {vms} {problem}."

    allowed: dict[frozenset[VmId], frozenset[HostId]] = {}
    for rule in (each for each in hard if each.kind == "hosts"):
        for id in sorted(rule.vms & names.keys()):
            allowed[group(id)] = allowed.get(group(id), rule.hosts) & rule.hosts
            if rule.hosts and not allowed[group(id)]:
                return blame([id], "would have no host to run on")
    for rule in (each for each in hard if each.kind == "apart"):
        seen: dict[frozenset[VmId], VmId] = {}
        for id in sorted(rule.vms & names.keys()):
            if (other := seen.setdefault(group(id), id)) != id:
                return blame([other, id], "would have to run both together and apart")
        confined = {id: allowed[each] for each, id in seen.items() if allowed.get(each)}
        if not each_has_its_own(confined):
            return blame(confined, "are allowed too few hosts to run apart")
    return None


def each_has_its_own(allowed: Mapping[VmId, frozenset[HostId]]) -> bool:
    """Bipartite matching, by augmenting paths."""
    taken: dict[HostId, VmId] = {}

    def seat(id: VmId, tried: set[HostId]) -> bool:
        for host in allowed[id]:
            if host not in tried:
                tried.add(host)
                if host not in taken or seat(taken[host], tried):
                    taken[host] = id
                    return True
        return False

    return all(seat(id, set()) for id in allowed)
