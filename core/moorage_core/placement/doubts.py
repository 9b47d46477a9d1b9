"""A bound on which losses could leave a VM out, so that the reserve need not plan the others.

A VM is left out only if those ahead of it have filled every host that is left too far. It is safe
if they are too small for that.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from heapq import nlargest
from itertools import groupby
from math import gcd

from moorage_core.contracts.common import HostId
from moorage_core.placement.affinity import companions
from moorage_core.placement.board import Board
from moorage_core.placement.estate import Guest
from moorage_core.placement.packing import Party, parties, size_mib

_DOUBTS_A_STEP = 8


@dataclass(frozen=True, slots=True)
class _Doubt:
    """Some VMs are safe while the lost hosts weigh less than `limit`.

    A host weighs the room that it takes with it, and the room that its own VMs then need.
    """

    weights: Mapping[HostId, int]
    limit: int


class Doubts:
    """`hosts` have a VM that some loss of so many hosts might leave out."""

    def __init__(self, board: Board, covered: Mapping[HostId, list[Guest]], failures: int) -> None:
        self._silent = [id for id, node in board.nodes.items() if not node.answers]
        self._doubts: dict[HostId, list[_Doubt]] = defaultdict(list)
        if _has_split_party(board):  # It forms differently with each loss.
            self._doubts |= {id: [_Doubt({}, 0)] for id, guests in covered.items() if guests}
        else:
            for homes, doubt in _weigh(board, [g for each in covered.values() for g in each]):
                if sum(nlargest(failures, doubt.weights.values())) >= doubt.limit:
                    for home in homes:
                        self._doubts[home].append(doubt)
        self.hosts = set(self._doubts)

    def touch(self, lost: Collection[HostId]) -> bool:
        return any(
            sum(doubt.weights.get(id, 0) for id in lost) >= doubt.limit for doubt in self._of(lost)
        )

    def steps(self, lost: Collection[HostId]) -> int:
        """What `touch` may cost, in trial placements."""
        return 1 + len(self._of(lost)) // _DOUBTS_A_STEP

    def _of(self, lost: Collection[HostId]) -> list[_Doubt]:
        return [each for id in (*lost, *self._silent) for each in self._doubts.get(id, ())]


def _has_split_party(board: Board) -> bool:
    running = {guest.id for guest in board.estate.guests if guest.running}
    groups = companions(board.estate.rules, running)
    return any(len({board.guests[id].host_id for id in each}) > 1 for each in set(groups.values()))


def _weigh(board: Board, guests: list[Guest]) -> Iterator[tuple[set[HostId], _Doubt]]:
    """Parties of one priority and size are weighed together, each as if it came last of them."""
    ahead: Counter[HostId] = Counter()
    waiting_mib = grain_mib = 0
    for (_, mib), tier in groupby(parties(board, guests), lambda p: (p[0].priority, size_mib(p))):
        kinds: dict[object, list[Party]] = defaultdict(list)
        for party in tier:
            first = party[0]
            plain = len(party) == 1 and first.id not in board.rules and not first.barred
            site = board.nodes[first.host_id].site if board.estate.site_bars else None
            kinds[(first.needs, site) if plain else first.id].append(party)
            grain_mib = gcd(grain_mib, *(guest.memory_mib for guest in party))
            if board.nodes[first.host_id].answers:
                ahead[first.host_id] += mib
            else:
                waiting_mib += mib
        for alike in kinds.values():
            spare = _spare_mib(board, alike[0], grain_mib or 1)
            # A rival rules its host out, however little it takes.
            slack = sum(spare.values()) - sum(nlargest(_rivals(board, alike[0]), spare.values()))
            doubt = _Doubt(ahead + spare, slack - waiting_mib + mib)
            yield {party[0].host_id for party in alike}, doubt


def _spare_mib(board: Board, party: Party, grain_mib: int) -> Counter[HostId]:
    """The least that others must take of each host, in whole grains, to leave the party no room."""
    hosts = set(board.equipped(party[0])).intersection(*map(board.equipped, party[1:]))
    mib = size_mib(party)
    return Counter(
        {id: max(0, (board.free_mib[id] - mib) // grain_mib + 1) * grain_mib for id in hosts}
    )


def _rivals(board: Board, party: Party) -> int:
    rules = [rule for guest in party for rule in board.rules.get(guest.id, ())]
    return sum(len(rule.vms) - 1 for rule in rules if rule.hard and rule.kind == "apart")
