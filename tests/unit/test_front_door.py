"""The front door's claims, with an owner and stand-ins whose clocks and links all differ."""

import random
from dataclasses import dataclass, field
from uuid import UUID

import pytest

from moorage_commandd.doors.claims import Watch, new_claim, owner_move, pause_s, stand_in_move
from moorage_core.contracts.doors import FrontDoorTiming

TIMING = FrontDoorTiming()
A, B = UUID(int=1), UUID(int=2)
OWNER = None
STEP_S = 10


@dataclass
class Controller:
    id: UUID | None
    offset: float
    watch: Watch = field(default_factory=Watch)
    pending: tuple | None = None


class World:
    """A move lands a step after its read. Without `atomic`, two may both add the first claim."""

    def __init__(self, seed, atomic=True):
        self.random, self.atomic = random.Random(seed), atomic
        self.all = [Controller(id, self.random.uniform(-1e6, 1e6)) for id in (OWNER, A, B)]
        self.now, self.points, self.claims, self.claimed_at = 0, OWNER, frozenset(), 0
        self.down, self.deaf = set(), set()
        self.last_answer, self.last_silence = dict.fromkeys((A, B), 0), dict.fromkeys((A, B), 0)
        self.moves = []

    def run(self, seconds):
        for _ in range(seconds // STEP_S):
            self.now += STEP_S
            self.random.shuffle(self.all)
            for each in self.all:
                self.land(each)
            for each in self.all:
                if each.id in self.down:
                    each.watch = Watch()
                else:
                    self.look(each)

    def look(self, who):
        clock, here = self.now + who.offset, self.points == who.id
        who.watch = who.watch.read(clock, self.claims)
        if who.id is OWNER:
            move = owner_move(who.watch, clock, TIMING, here)
        else:
            heard = OWNER not in self.down and who.id not in self.deaf
            probes = self.random.choice([(True, True), (True, False), (False, True)])
            who.watch = who.watch.probed(clock, *(heard and each for each in probes))
            (self.last_answer if heard else self.last_silence)[who.id] = self.now
            move = stand_in_move(who.watch, clock, TIMING, who.id, here)
        if move == "take":
            assert self.now - self.last_answer[who.id] >= 180
        if move == "hand-back":
            assert self.now - self.last_silence[who.id] >= 120
        who.pending = move and (move, self.claims)

    def land(self, who):
        (move, read), who.pending = who.pending or (None, None), None
        racing = not self.atomic and move == "take" and not read
        if move is None or (read != self.claims and not racing):
            return
        if move in ("take", "restore") and read:
            assert self.now - self.claimed_at >= 600, "a living claim was overridden"
        self.claims -= read
        self.points = who.id if move in ("take", "refresh") else OWNER
        if self.points is not OWNER:
            self.claims |= {new_claim(who.id, self.random.getrandbits(64))}
            self.claimed_at = self.now
        if move != "refresh":
            self.moves.append((move, who.id))

    def shake(self):
        for _ in range(8):
            self.down = {id for id in (OWNER, A, B) if self.random.random() < 0.4}
            self.deaf = {id for id in (A, B) if self.random.random() < 0.3}
            self.run(self.random.choice([20, 100, 170, 200, 400, 700]))
        self.down, self.deaf = set(), set()


@pytest.mark.parametrize("atomic", [True, False])
def test_after_any_history_one_stand_in_keeps_it_and_then_the_owner(atomic):
    for seed in range(25):
        world = World(seed, atomic)
        world.shake()
        world.down = {OWNER}
        world.run(900)
        holder, before = world.points, len(world.moves)
        world.run(700)
        assert holder in (A, B), seed
        assert (world.points, len(world.claims), len(world.moves)) == (holder, 1, before), seed
        world.down = set()
        world.run(150)
        assert (world.points, world.claims) == (OWNER, frozenset()), seed


def test_two_who_claim_at_once_settle_on_the_lower_id():
    world = World(0, atomic=False)
    world.down = {OWNER}
    world.run(230)
    assert sorted(world.moves) == [("take", A), ("take", B)]
    assert (world.points, len(world.claims)) == (A, 1)


def test_the_owner_waits_out_the_claim_of_a_stand_in_that_died():
    world = World(0)
    world.down, world.deaf = {B}, {A}
    world.run(1000)
    assert world.moves == [("take", A)]
    world.down = {A, B}
    world.run(world.claimed_at + 600 - world.now)
    assert world.points == A
    world.run(80)
    assert (world.points, world.claims) == (OWNER, frozenset())


def test_one_answer_begins_the_wait_again():
    world = World(0)
    for _ in range(5):
        world.down = {OWNER}
        world.run(170)
        world.down = set()
        world.run(10)
    assert world.moves == []


def test_other_texts_are_no_claims():
    watch = Watch().read(0, ["v=spf1 -all", "moorage-claim", f"{new_claim(A, 1)}\n"])
    assert watch.holder(0, TIMING) is None


def test_every_wait_spans_several_looks():
    assert pause_s(TIMING) == 10
    assert pause_s(FrontDoorTiming(takeover_s=10, hand_back_s=5, lapse_s=60)) == 1
