"""What the controller makes of a pool: its room, plans, votes, refusals, waits and health."""

import itertools
import random
import re
from collections import Counter
from dataclasses import replace
from uuid import UUID

import pytest
from msgspec.structs import replace as amend

from moorage_commandd.hci import away, checks, health, overview, planner, refusals, room, voters
from moorage_commandd.hci.intent import COPIES, Disk, Node, Pool
from moorage_commandd.hci.networks import Foothold, Surveyed
from moorage_commandd.hci.sight import Sight
from moorage_core.contracts import ceph
from moorage_core.contracts.ceph import WITNESS, Site, StopVerdict
from moorage_core.contracts.hci import ChosenDisk, ClusterHci

EAST, WEST, THIRD, POOL, CLUSTER = (UUID(int=n) for n in range(901, 906))
SIZE = 10_000
OFF = ClusterHci(cluster_id=CLUSTER, cluster="lab", state="off")
EMPTY = Pool(id=POOL, cluster_id=CLUSTER, name="hci", subnet="192.0.2.0/24")
ELSEWHERE = planner.Controller("192.0.2.200")
SAFE = StopVerdict(data=True, quorum=True)
CEPH_TERM = re.compile(
    r"ceph|rados|crush|bluestore|blocklist|noout|backfill|scrub|placement group"
    r"|\b(osd|pg|mon|monitor|mgr|manager|rbd|quorum|peering|tiebreaker)s?\b",
    re.IGNORECASE,
)


def host(number):
    return UUID(int=number)


def pool_of(*hosts, shape="hosts"):
    """Each argument lists a host's disks by size. Over sites, the odd hosts are in the east."""
    nodes, disks = [], []
    for n, sizes in enumerate(hosts, 1):
        site = (EAST if n % 2 else WEST) if shape == "sites" else None
        votes = n <= {"hosts": 3, "pair": 2, "sites": 4}[shape]
        node = Node(id=host(n), name=f"host{n}", address=f"192.0.2.{n}", votes=votes, site_id=site)
        nodes.append(amend(node, state="in"))
        for k, size in enumerate(sizes):
            names = {"disk_id": f"id-{n}-{k}", "serial": f"S{n}-{k}", "model": ""}
            id = UUID(int=1000 * n + k)
            disks.append(Disk(id=id, host_id=node.id, size_mib=size, state="in", **names))
    pool = amend(EMPTY, state="on", shape=shape, nodes=nodes, disks=disks)
    if shape == "hosts":
        return pool
    witness = Node(id=WITNESS, name="the controller", address="192.0.2.200", state="in")
    site = THIRD if shape == "sites" else None
    witness = amend(witness, only_votes=True, votes=True, site_id=site)
    return amend(pool.plus([witness]), witness_id=WITNESS)


def even(hosts, disks=1, shape="hosts"):
    return pool_of(*[[SIZE] * disks] * hosts, shape=shape)


def seen(pool, down=(), dead=(), codes=(), **figures):
    """A fresh sight, with the hosts of these numbers `down` and these disks `dead`."""
    gone = {host(each) for each in down}
    usage = dict.fromkeys(ceph.Usage.__struct_fields__, 0) | {"shares": 41, "free_mib": SIZE}
    disks = []
    for each in pool.disks:
        up = each.host_id not in gone and each not in dead
        sizes = {"size_mib": each.size_mib, "used_mib": 0, "shares": 9} if up else {}
        disks.append(ceph.DiskReport(id=each.id, up=up, counted=True, draining=False, **sizes))
    report = ceph.PoolReport(
        pool_id=POOL,
        shape=pool.shape,
        copies=COPIES[pool.shape],
        min_copies=2,
        monitors=[
            ceph.MonitorReport(node_id=n.id, address=n.address, in_quorum=n.id not in gone)
            for n in pool.nodes
            if n.votes
        ],
        disks=disks,
        usage=ceph.Usage(**usage | figures),
        checks=list(codes),
    )
    states = {n.id: ceph.NodeState(monitor="running" if n.votes else None) for n in pool.nodes}
    return Sight(pool, report, False, 0, states, frozenset(states.keys() - gone))


def any_pool(dice):
    shape = dice.choice(list(COPIES))
    hosts = {"hosts": dice.randint(3, 7), "pair": 2, "sites": dice.randint(4, 7)}[shape]
    counts = [dice.randint(2 if shape == "pair" else 1, 3) for _ in range(hosts)]
    return pool_of(*[[SIZE * dice.randint(1, 4) for _ in range(n)] for n in counts], shape=shape)


def any_sight(seed):
    dice = random.Random(seed)

    def few(items):
        return [each for each in items if dice.random() < 0.12]

    pool = any_pool(dice)
    pool = pool.with_nodes(few(n.id for n in pool.members), held=True)
    for state in ("adding", "draining", "removing"):
        pool = pool.with_disks(few(d.id for d in pool.disks), state=state)
    troubles = "short_shares", "blocked_shares", "objects_unfound", "copies_misplaced"
    sight = seen(
        pool,
        few(n.id.int for n in pool.nodes),
        few(pool.disks),
        few([*checks.WORDS, "A_NEW_OSD_CHECK"]),
        stored_mib=dice.randrange(5 * SIZE),
        **dict.fromkeys(few([*troubles, "recovery_objects_s"]), 3),
    )
    report = amend(sight.report, fenced=few(n.address for n in pool.members))
    return replace(sight, report=amend(report, usage=None) if dice.random() < 0.1 else report)


def kinds(sight):
    return [each.kind for each in health.findings(sight)]


def said(sentences):
    return " ".join(sentences)


class TestRoom:
    def test_spread_is_what_filling_the_emptiest_places_reaches(self):
        dice = random.Random(1)
        for _ in range(300):
            sizes = [dice.randint(1, 20) for _ in range(dice.randint(0, 6))]
            copies, left, stored = dice.choice((2, 3)), sorted(sizes), 0
            while len(left) >= copies and left[-copies]:
                left = sorted(left[:-copies] + [each - 1 for each in left[-copies:]])
                stored += 1
            assert room.spread(sizes, copies) == stored, (sizes, copies)

    @pytest.mark.parametrize(
        ("shape", "hosts", "usable"),
        [
            ("hosts", [[90], [90], [10, 20]], 30),
            ("hosts", [[30], [30], [30], [30]], 40),
            ("hosts", [[30, 30], [30, 30]], 0),
            ("pair", [[30, 30], [10, 90]], 10),
            ("pair", [[30, 30], [90]], 0),
            ("sites", [[50], [20], [50], [20]], 20),
            ("sites", [[50], [50, 50], [50]], 0),
        ],
    )
    def test_every_copy_needs_a_place_of_its_own(self, shape, hosts, usable):
        pool = pool_of(*hosts, shape=shape)
        assert room.usable_mib(pool, pool.disks) == usable

    def test_the_worst_loss_is_found_and_never_adds_room(self):
        for seed in range(150):
            pool = any_pool(random.Random(seed))
            disks, usable = pool.disks, room.usable_mib(pool, pool.disks)
            worst = min(room.usable_mib(pool, [d for d in disks if d != lost]) for lost in disks)
            assert room.after_host_loss(pool, disks) <= worst <= usable, seed
            assert room.after_disk_loss(pool, disks) == worst, seed
            assert 0 < usable * COPIES[pool.shape] <= sum(d.size_mib for d in disks), seed

    @pytest.mark.parametrize(
        ("hosts", "stored", "unaided"), [(3, 0, False), (4, 8000, True), (4, 8001, False)]
    )
    def test_a_rebuild_is_promised_only_where_it_fits(self, hosts, stored, unaided):
        pool = even(hosts)
        assert ("unaided" in said(room.survives(pool, pool.disks, stored))) == unaided


def survey(*counts, **changes):
    """Hosts with this many blank drives each. The changes apply to every drive."""
    hosts = []
    for n, count in enumerate(counts, 1):
        facts = {"device": "", "model": "", "size_mib": SIZE, "smart": ceph.Smart(health="good")}
        drives = [
            ceph.Drive(disk_id=f"id-{n}-{k}", serial=f"S{n}-{k}", **facts | changes)
            for k in range(count)
        ]
        footholds = [Foothold(f"192.0.2.{n}/24", "Storage", "storage")]
        hosts.append(Surveyed(host(n), f"host{n}", 8192, ceph.NodeState(drives=drives), footholds))
    return hosts


def drives_of(hosts):
    return [
        ChosenDisk(host_id=each.id, disk_id=drive.disk_id, serial=drive.serial)
        for each in hosts
        for drive in each.state.drives
    ]


def propose(hosts, chosen=None, controller=ELSEWHERE, pool=EMPTY):
    states = {each.id: each.state for each in hosts if each.state}
    sight = seen(pool) if pool.state == "on" else Sight(pool)
    sight = replace(sight, states=states, answering=frozenset(states))
    chosen = drives_of(hosts) if chosen is None else chosen
    return planner.propose(sight, hosts, chosen, [each.id for each in hosts], controller)


class TestPlanner:
    def test_three_hosts_keep_three_copies_and_a_member_without_disks_joins(self):
        proposal = propose(survey(1, 1, 1, 0))
        plan = proposal.plan
        assert (plan.refusals, plan.warnings, plan.witness) == ([], [], False)
        assert (plan.copies, plan.raw_mib, plan.usable_mib) == (3, 3 * SIZE, SIZE)
        assert (len(proposal.pool.members), proposal.pool.founder_id) == (4, host(1))

    def test_two_hosts_keep_four_copies_with_the_controller_as_witness(self):
        proposal = propose(survey(2, 2))
        assert (proposal.plan.refusals, proposal.plan.copies) == ([], 4)
        assert proposal.pool.node(WITNESS).only_votes

    @pytest.mark.parametrize(
        ("hosts", "controller", "reason"),
        [
            (survey(4), ELSEWHERE, "three or more hosts"),
            (survey(2, 1), ELSEWHERE, "host2 needs a second disk"),
            (survey(2, 2), replace(ELSEWHERE, host_id=host(2)), "controller runs on host2"),
            (survey(2, 2), replace(ELSEWHERE, serves="other"), "witness of one pool"),
            (survey(2, 2), planner.Controller(None), "no route"),
            (survey(1, 1, 1, refusal="It is not blank."), ELSEWHERE, "not blank"),
            (survey(1, 1, 1, smart=ceph.Smart(health="failing")), ELSEWHERE, "is failing"),
            (survey(2, 2, 2, size_mib=2**20), ELSEWHERE, "of memory"),
            (survey(33, 1, 1), ELSEWHERE, "at most 32 disks"),
            ([replace(h, footholds=[]) for h in survey(1, 1, 1)], ELSEWHERE, "has no address"),
        ],
    )
    def test_it_says_why_not(self, hosts, controller, reason):
        assert reason in said(propose(hosts, controller=controller).plan.refusals)

    def test_only_disks_that_were_confirmed_by_serial_are_to_be_erased(self):
        for seed in range(100):
            dice = random.Random(seed)
            hosts = survey(*(dice.randint(0, 3) for _ in range(4)))
            right = [each for each in drives_of(hosts) if dice.random() < 0.6]
            others = [each for each in drives_of(hosts) if each not in right]
            swapped = [amend(each, serial="OLD") for each in others if dice.random() < 0.3]
            proposal = propose(hosts, [*right, *swapped, *right])
            assert [d.serial for d in proposal.disks] == [c.serial for c in right], seed
            assert ("not OLD" in said(proposal.plan.refusals)) == bool(swapped), seed

    def test_a_second_attempt_keeps_the_ids_and_may_leave_out_an_untouched_disk(self):
        hosts = survey(2, 1, 1)
        first = propose(hosts).pool
        assert propose(hosts, [], pool=first).pool == first
        assert propose(hosts, drives_of(hosts)[1:], pool=first).disks == first.disks[1:]

    def test_a_disk_that_is_in_the_pool_is_not_erased_again(self):
        assert [d.serial for d in propose(survey(2, 1, 1), pool=even(3)).disks] == ["S1-1"]

    def test_a_third_host_ends_a_pair(self):
        plan = propose(survey(2, 2, 2), pool=even(2, 2, "pair")).plan
        assert (plan.refusals, plan.copies, plan.witness) == ([], 3, False)


class TestVoters:
    @pytest.mark.parametrize(("hosts", "votes"), [(3, 3), (4, 3), (5, 5), (9, 5)])
    def test_their_number_is_odd(self, hosts, votes):
        assert len(voters.place(seen(even(hosts)))) == votes

    @pytest.mark.parametrize(
        ("hosts", "absent_s", "held", "voting"),
        [
            (4, voters.DEAD_AFTER_S - 1, False, {1, 2, 3}),
            (4, voters.DEAD_AFTER_S, False, {2, 3, 4}),
            (4, voters.DEAD_AFTER_S, True, {1, 2, 3}),
            (3, voters.DEAD_AFTER_S, False, {1, 2, 3}),
        ],
    )
    def test_a_vote_moves_only_from_a_long_dead_host_to_a_spare(
        self, hosts, absent_s, held, voting
    ):
        sight = seen(even(hosts).with_nodes([host(1)], held=held), down=[1])
        placed = voters.place(replace(sight, absent_s={host(1): absent_s}))
        assert {each.int for each in placed} == voting

    def test_a_host_that_leaves_gives_its_vote_to_one_with_disks(self):
        pool = pool_of([SIZE], [SIZE], [SIZE], [], [SIZE]).with_nodes([host(1)], state="leaving")
        assert voters.place(seen(pool)) == {host(2), host(3), host(5)}

    def test_no_working_vote_moves_and_none_goes_to_a_silent_host(self):
        for seed in range(200):
            sight = any_sight(seed)
            placed = voters.place(sight)
            assert placed >= sight.quorum.keys(), seed
            assert placed - sight.quorum.keys() <= sight.answering, seed
            if sight.pool.shape == "sites":
                sites = Counter(sight.pool.node(each).site_id for each in placed)
                assert sites == {EAST: 2, WEST: 2, THIRD: 1}, seed


class TestRefusals:
    @pytest.mark.parametrize(
        ("pool", "state", "reason"),
        [
            (even(3), {}, "too few copies"),
            (even(4), {"down": [4]}, "too few copies"),
            (even(2, 2, "pair"), {}, "too few copies"),
            (even(4, 1, "sites"), {}, "too few copies"),
            (even(4), {"stored_mib": 8001}, "too little room"),
            (even(4), {"blocked_shares": 1}, "may be only there"),
            (even(4), {"objects_unfound": 1}, "may be only there"),
        ],
    )
    def test_a_disk_that_is_needed_stays(self, pool, state, reason):
        assert reason in said(refusals.to_lose(seen(pool, **state), pool.disks[:1]))

    def test_a_disk_may_go_if_the_rest_suffice_or_another_comes(self):
        assert not said(refusals.to_lose(seen(even(4), stored_mib=8000), even(4).disks[:1]))
        old, new = even(3).disks[0], even(3, 2).disks[1]
        assert not said(refusals.to_lose(seen(even(3), dead=[old]), [old], [new]))

    def test_whatever_may_leave_leaves_working_disks_for_every_copy(self):
        allowed = 0
        for seed in range(300):
            sight = any_sight(seed)
            pool, leaving = sight.pool, random.Random(seed).sample(sight.pool.disks, 1)
            if said(refusals.to_lose(sight, leaving)):
                continue
            allowed += 1
            left = Counter(d.host_id for d in sight.working if d not in leaving)
            if pool.shape == "hosts":
                assert len(left) >= 3, seed
            else:
                sites = Counter(pool.node(each).site_id for each in left)
                halves = left if pool.shape == "pair" else sites
                assert sum(count >= 2 for count in halves.values()) == 2, seed
        assert allowed > 20

    def test_a_silent_hosts_disks_are_not_erased_while_they_work(self):
        pool = even(4)
        silent = replace(seen(pool), answering=frozenset())
        assert "host1 does not answer" in said(refusals.to_erase(silent, pool.disks[:1]))
        assert not said(refusals.to_erase(seen(pool, down=[1]), pool.disks[:1]))

    def test_neither_the_witness_nor_a_host_with_vms_is_decommissioned(self):
        sight = seen(even(6, 1, "sites"))
        first, witness = sight.pool.nodes[0], sight.pool.node(WITNESS)
        assert not said(refusals.to_decommission(sight, first, []))
        assert "web. Migrate" in said(refusals.to_decommission(sight, first, ["web"]))
        assert "is the witness" in said(refusals.to_decommission(sight, witness, []))

    @pytest.mark.parametrize(
        ("east", "witness", "state", "reason"),
        [
            ([1, 3], 0, {}, None),
            ([1], 0, {}, "these are not: host3"),
            ([1], 3, {}, "a witness has none"),
            ([1, 3], 0, {"stored_mib": 8001}, "too little"),
            ([1, 3], 0, {"short_shares": 1}, "not whole"),
        ],
    )
    def test_stretching_needs_a_whole_pool_that_fits_each_site(self, east, witness, state, reason):
        sites = [
            Site(id=EAST, node_ids=[*map(host, east)]),
            Site(id=WEST, node_ids=[host(2), host(4)]),
        ]
        third = Site(id=THIRD, node_ids=[host(witness)])
        reasons = said(refusals.to_stretch(seen(even(4), **state), sites, third))
        assert reason in reasons if reason else not reasons

    def test_a_lost_witness_can_be_replaced(self):
        assert not said(refusals.to_reshape(seen(even(4, 1, "sites"), down=[0])))


class TestAway:
    def waits_for(self, sight, verdict=SAFE):
        return away.hindrance(sight, sight.pool.nodes[0], verdict)

    def test_a_verdict_from_before_a_disk_was_lost_is_not_believed(self):
        pool = even(4, 2)
        own, other = pool.disks[0], pool.disks[-1]
        pulled = ceph.LocalDisk(id=other.id, disk_id="", serial="", present=False, running=True)
        unnoticed = replace(seen(pool), states={other.host_id: ceph.NodeState(disks=[pulled])})
        for sight in (seen(pool, dead=[other]), unnoticed):
            assert "enough copies without" in self.waits_for(sight)
        assert self.waits_for(seen(pool, dead=[other], short_shares=9)) is None
        assert self.waits_for(seen(pool, dead=[own])) is None

    def test_one_host_is_away_at_a_time(self):
        held = even(4).with_nodes([host(2)], held=True)
        assert self.waits_for(seen(even(4))) is None
        assert self.waits_for(seen(held)) == "host2 to leave maintenance"
        assert self.waits_for(seen(even(4), down=[4])) == "host4 to come back"

    def test_a_host_with_no_disk_and_no_vote_holds_nobody_up(self):
        pool = pool_of([SIZE], [SIZE], [SIZE], []).with_nodes([host(4)], held=True)
        assert self.waits_for(seen(pool, down=[4])) is None

    @pytest.mark.parametrize(("other", "may_go"), [(3, True), (2, False), (0, False)])
    def test_only_hosts_of_one_site_are_away_together(self, other, may_go):
        assert (self.waits_for(seen(even(4, 1, "sites"), down=[other])) is None) == may_go

    @pytest.mark.parametrize("verdict", [None, amend(SAFE, data=False), amend(SAFE, quorum=False)])
    def test_the_pool_itself_must_agree(self, verdict):
        assert self.waits_for(seen(even(4)), verdict)


class TestHealth:
    def test_a_whole_pool_has_nothing_to_say(self):
        for pool in (even(3), even(2, 2, "pair"), even(4, 1, "sites")):
            assert kinds(seen(pool)) == []
            assert overview.overview(OFF, seen(pool)).health == "healthy"

    def test_a_dead_host_is_one_finding_and_not_one_for_each_disk(self):
        sight = seen(even(3, 2), down=[2], codes=["OSD_DOWN", "MON_DOWN"], short_shares=9)
        assert kinds(sight) == ["host-down", "few-copies"]
        assert health.recovery(sight, sight.usage).state == "waiting"
        assert "any one host" not in said(health.survives(sight))

    def test_a_pair_without_its_witness_promises_no_host(self):
        sight = seen(even(2, 2, "pair"), down=[0])
        assert kinds(sight) == ["witness-lost"]
        assert "Not the loss of any of host1, host2" in said(health.survives(sight))

    @pytest.mark.parametrize(
        ("percent", "severities"),
        [(69, []), (70, ["warning"]), (79, ["warning"]), (80, ["critical"])],
    )
    def test_alarms_come_well_before_full(self, percent, severities):
        sight = seen(even(3), stored_mib=percent, free_mib=100 - percent)
        assert [each.severity for each in overview.alarms(sight)] == severities

    def test_a_pool_without_figures_is_not_called_healthy(self):
        sight = seen(even(3))
        sight = replace(sight, report=amend(sight.report, usage=None))
        shown = overview.overview(OFF, sight)
        assert (shown.health, shown.survives, shown.capacity) == ("warning", [], None)

    def test_findings_come_worst_first_each_with_a_next_step_and_its_own_alarm(self):
        for seed in range(200):
            sight = any_sight(seed)
            found = health.findings(sight)
            ranks = [("critical", "warning", "info").index(each.severity) for each in found]
            assert ranks == sorted(ranks), seed
            assert all(f.text.endswith(".") and f.next_step.endswith(".") for f in found), seed
            ids = {each.id for each in overview.alarms(sight)}
            assert len(ids) == sum(each.severity != "info" for each in found), seed

    def test_no_sentence_holds_a_ceph_term(self):
        sentences = {said(words[2:]) for words in (*checks.WORDS.values(), checks.UNKNOWN) if words}
        verdicts = [None, amend(SAFE, data=False), amend(SAFE, quorum=False)]
        for seed in range(150):
            fresh = any_sight(seed)
            for sight in (fresh, fresh.outdated()):
                shown, node = overview.overview(OFF, sight), sight.pool.nodes[0]
                sentences.update(
                    [shown.summary, shown.recovery.text if shown.recovery else ""],
                    shown.survives,
                    (f"{each.text} {each.next_step}" for each in shown.findings),
                    refusals.to_decommission(sight, node, ["web"]),
                    refusals.to_reshape(sight),
                    (away.hindrance(sight, node, each) or "" for each in verdicts),
                )
        for counts in itertools.product(range(3), repeat=3):
            plan = propose(survey(*counts), controller=planner.Controller(None, host(1), "x")).plan
            sentences.update(plan.survives, plan.warnings, plan.refusals)
        assert len(sentences) > 100
        assert [each for each in sentences if CEPH_TERM.search(each)] == []

    def test_nothing_is_claimed_or_allowed_from_a_stale_report(self):
        for seed in range(200):
            sight = any_sight(seed).outdated()
            shown = overview.overview(OFF, sight)
            assert (shown.stale, shown.health, shown.survives) == (True, "unknown", []), seed
            assert shown.findings == health.findings(replace(sight, report=None)), seed
            assert kinds(sight) in (["silent"], ["no-quorum"]), seed
            assert {each.state for each in shown.disks} <= {"unknown", "adding"}, seed
            assert {each.state for each in shown.hosts} <= {"unknown", "maintenance"}, seed
            assert {each.in_quorum for each in shown.hosts} == {None}, seed
            assert list(refusals.to_lose(sight, sight.pool.disks[:1])) == [refusals.UNSEEN], seed
            assert away.hindrance(sight, sight.pool.nodes[0], SAFE), seed


class TestWhatIsNotPromised:
    def test_a_third_host_must_have_room_for_a_whole_copy(self):
        pair, hosts = even(2, 2, "pair"), survey(0, 0, 1)

        def reasons(stored):
            sight = seen(pair, stored_mib=stored)
            return planner.propose(sight, hosts, drives_of(hosts), [], ELSEWHERE).plan.refusals

        assert reasons(SIZE // 2) == []
        assert ["too little" in each for each in reasons(SIZE - 1)] == [True]

    def test_nothing_is_being_rebuilt_while_nothing_can_move(self):
        for sight in (
            seen(even(4), blocked_shares=1),
            seen(even(4), short_shares=1, codes=["PG_BACKFILL_FULL"]),
        ):
            assert health.recovery(sight, sight.usage).state == "waiting"

    def test_no_copy_is_called_missing_while_whole_data_regroups(self):
        sight = replace(seen(even(4), blocked_shares=9), regrouping=True)
        assert "taking in a change" in health.recovery(sight, sight.usage).text

    def test_a_disk_whose_removal_was_refused_is_not_called_empty(self):
        pool = even(4)
        pool = pool.with_disks([pool.disks[0].id], state="removing")
        assert health.disk_state(seen(pool), pool.disks[0]) == "draining"
        assert health.disk_state(seen(pool, down=[1]), pool.disks[0]) == "down"

    def test_a_witness_that_is_cut_off_does_not_say_that_the_pool_has_stopped(self):
        sight = replace(seen(even(2, 2, "pair")), stale=True, answering=frozenset([WITNESS]))
        assert [each.kind for each in health.findings(sight)] == ["silent"]

    def test_a_witness_that_has_moved_onto_the_pair_is_found(self):
        sight = replace(seen(even(2, 2, "pair")), controller_on=host(2))
        assert [each.kind for each in health.findings(sight)] == ["witness-inside"]
        assert "Not the loss of host2" in health.survives(sight)[-1]

    def test_a_stretch_that_was_given_up_leaves_the_shape_to_be_set_back(self):
        sight = seen(even(4))
        assert not sight.is_misshapen
        assert replace(sight, report=amend(sight.report, copies=4)).is_misshapen

    @pytest.mark.parametrize(
        ("pool_id", "down", "offered"), [(POOL, [1], True), (POOL, [], False), (EAST, [1], False)]
    )
    def test_only_this_pools_stopped_disk_may_be_erased_again(self, pool_id, down, offered):
        pool = even(3)
        remains = ceph.Remains(pool_id=pool_id, id=pool.disks[0].id)
        (drive,) = survey(1, refusal="It is not blank.", remains=remains)[0].state.drives
        assert (planner.as_offered(drive, seen(pool, down)).refusal == "") == offered
