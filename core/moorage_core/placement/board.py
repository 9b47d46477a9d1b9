"""Who runs where while a plan takes shape, and so which host has room and suits the rules."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy

from moorage_core.contracts.common import HostId, VmId
from moorage_core.placement.estate import BUSY_PERCENT, Estate, Guest, Needs, Node, Rule
from moorage_core.placement.fit import closures, lacks
from moorage_core.sizes import show_mib


class Board:
    """With `live`, VMs are judged for a migration, and otherwise for a fresh start.

    `lift` a VM before asking where it could go, so that it is not in its own way.
    """

    def __init__(self, estate: Estate, *, live: bool = False) -> None:
        self.estate = estate
        self.live = live
        self.nodes = {node.id: node for node in estate.nodes}
        self.guests = {guest.id: guest for guest in estate.guests}
        self.free_mib = {node.id: node.memory_mib for node in estate.nodes}
        self.lost: frozenset[HostId] = frozenset()
        self.rules: dict[VmId, list[Rule]] = {}
        self._busy = {n.id for n in estate.nodes if (n.cpu_percent or 0) >= BUSY_PERCENT}
        self._equipped: dict[Needs, list[HostId]] = {}
        # The last is where it is going to stay.
        self._places: dict[VmId, tuple[HostId, ...]] = {}
        for rule in estate.rules:
            for id in rule.vms:
                self.rules.setdefault(id, []).append(rule)
        for guest in estate.guests:
            if guest.running:
                self.put(guest, guest.host_id)
                if guest.bound_for:
                    self.put(guest, guest.bound_for)

    def without(self, lost: Collection[HostId]) -> "Board":
        """A board of its own, on which those hosts take nothing and their VMs bind nobody."""
        board = copy(self)
        board.lost = self.lost.union(lost)
        board.free_mib, board._places = self.free_mib.copy(), self._places.copy()
        return board

    def put(self, guest: Guest, host: HostId) -> None:
        if host in self.free_mib:
            self.free_mib[host] -= guest.memory_mib
            self._places[guest.id] = (*self._places.get(guest.id, ()), host)

    def lift(self, guest: Guest) -> None:
        for host in self._places.pop(guest.id, ()):
            self.free_mib[host] += guest.memory_mib

    def faults(self, guest: Guest, host: HostId) -> list[str]:
        """Every reason why the host cannot take it. An old report proves nothing more."""
        node = self.nodes[host]
        reasons = list(closures(node))
        if not node.answers:
            return reasons
        if host in self.lost and not reasons:
            return [f"{node.name} is {'being emptied' if self.live else 'lost'}"]
        if host != guest.host_id:
            reasons += guest.ties
        reasons += [why for barred, why in guest.barred if barred == host]
        reasons += self._site_bars(guest, host)
        reasons += lacks(guest.needs, node, self.estate.datastore_names, live=self.live)
        return [*reasons, *self.crowding(guest, host), *self.broken(guest, host, hard=True)]

    def crowding(self, guest: Guest, host: HostId) -> Iterator[str]:
        if guest.memory_mib > self.free_mib[host]:
            free = show_mib(max(0, self.free_mib[host]))
            yield f"it needs {show_mib(guest.memory_mib)} of memory, and {free} is left"

    def broken(self, guest: Guest, host: HostId, *, hard: bool) -> Iterator[str]:
        """The hard rules, or else the soft ones, that it would break there."""
        for rule in self.rules.get(guest.id, ()):
            if rule.hard == hard and (clause := self._against(rule, guest, host)):
                yield f"the rule {rule.name} {clause}"
        if not hard and (site := self.missed_site(guest, host)):
            yield f"it prefers the site {site}"

    def missed_site(self, guest: Guest, host: HostId) -> str | None:
        """The name of the site that it prefers, if the host is not there."""
        site = guest.preferred_site
        if site is None or (host in self.nodes and self.nodes[host].site == site):
            return None
        return self.estate.sites.get(site)

    def equipped(self, guest: Guest) -> list[HostId]:
        """The hosts that could take it if they ran nothing else."""
        hosts = self._equipped.get(guest.needs)
        if hosts is None:
            hosts = self._equipped[guest.needs] = [
                node.id
                for node in self.estate.nodes
                if node.open and not any(lacks(guest.needs, node, {}, live=self.live))
            ]
        if guest.ties:
            hosts = [each for each in hosts if each == guest.host_id]
        for barred, _ in guest.barred:
            hosts = [each for each in hosts if each != barred]
        if self.estate.site_bars:
            hosts = [each for each in hosts if not self._site_bars(guest, each)]
        for rule in self.rules.get(guest.id, ()):
            if rule.hard and rule.kind == "hosts":
                hosts = [each for each in hosts if each in rule.hosts]
        return hosts

    def choices(self, guest: Guest) -> list[HostId]:
        """The hosts with no fault, the best first: by soft rules and site, load, then memory."""
        free, busy, lost, needed = self.free_mib, self._busy, self.lost, guest.memory_mib
        hosts = [each for each in self.equipped(guest) if free[each] >= needed and each not in lost]
        hosts.sort(key=free.__getitem__, reverse=True)
        if busy:
            hosts.sort(key=busy.__contains__)
        if guest.id in self.rules:
            hosts = [each for each in hosts if not any(self.broken(guest, each, hard=True))]
            hosts.sort(key=lambda each: len(list(self.broken(guest, each, hard=False))))
        elif guest.preferred_site:
            hosts.sort(key=lambda each: self.nodes[each].site != guest.preferred_site)
        return hosts

    def _site_bars(self, guest: Guest, host: HostId) -> list[str]:
        site, home, bars = (
            self.nodes[host].site,
            self.nodes.get(guest.host_id),
            self.estate.site_bars,
        )
        if self.live or site is None or (home and home.site == site):
            return []
        return [bars[id, site] for id in sorted(guest.needs.datastores) if (id, site) in bars]

    def _against(self, rule: Rule, guest: Guest, host: HostId) -> str | None:
        if rule.kind == "hosts":
            if host in rule.hosts:
                return None
            allowed = ", ".join(n.name for n in self.estate.nodes if n.id in rule.hosts)
            return f"keeps it on {allowed or 'other hosts'}"
        others = [id for id in rule.vms if id != guest.id and id in self._places]
        if rule.kind == "apart":
            near = [id for id in others if host in self._places[id]]
            return f"keeps it apart from {self._names(near)}" if near else None
        # One that is about to leave its host holds nobody there, or a pair could never leave.
        staying = [id for id in others if self._keeps_guests(self.nodes[self._places[id][-1]])]
        if not staying or any(self._places[id][-1] == host for id in staying):
            return None
        return f"keeps it with {self._names(staying)}"

    def _keeps_guests(self, node: Node) -> bool:
        return not (node.id in self.lost or node.maintenance or node.liveness == "unreachable")

    def _names(self, ids: Iterable[VmId]) -> str:
        return ", ".join(sorted(self.guests[id].name for id in ids))
