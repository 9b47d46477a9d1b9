"""clusterd's view and arm switch, and the controller's comparison of the members' views."""

import asyncio
import subprocess
import sys
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from moorage_clusterd.switch import Switch
from moorage_clusterd.view import ALARM_AFTER_S, Seen, view_of
from moorage_clusterd.watch import Watch
from moorage_commandd.quorum.comparing import compare, gather_alarms
from moorage_console.views.quorum import quorum_page
from moorage_console.views.text import draw_all
from moorage_core.api.peers import PeerApi
from moorage_core.bus import codec
from moorage_core.contracts.fleet import Cluster
from moorage_core.contracts.peers import Answer, Survey
from moorage_core.contracts.quorum import HostView, MemberView, ReadView, SetMode
from moorage_core.errors import Conflict, Invalid, Unavailable

LAB = Cluster(id=uuid4(), name="lab", revision=1, host_count=3)
IDS = {name: uuid4() for name in "abcde"}
ARM = SetMode(armed=True, experimental=True, actor="admin")


def survey(own="a", members="abc", silent=""):
    answers = [
        Answer(host_id=IDS[name], name=name, failure="No answer." if name in silent else "")
        for name in members
        if name != own
    ]
    return Survey(host_id=IDS[own], cluster_id=LAB.id, cluster="lab", answers=answers)


def settled(own="a", members="abc", silent="", mode="shadow"):
    seen = survey(own, members, silent)
    return view_of(Seen().after(seen, 0).after(seen, ALARM_AFTER_S), mode, own)


class World:
    """bridged and the clock, as clusterd sees them."""

    def __init__(self, folder):
        self.folder, self.survey, self.time = folder, survey(), 100

    def now(self):
        return self.time

    async def call(self, operation, _):
        assert operation is PeerApi.survey_peers
        if isinstance(self.survey, Exception):
            raise self.survey
        return codec.decode_record(Survey, codec.encode_record(self.survey))

    def start(self):
        return Watch(PeerApi(self), Switch(self.folder), codec.encode_properties, self, 1)

    def read(self, watch):
        self.time += 3 * ALARM_AFTER_S
        view = asyncio.run(watch.read(ReadView()))
        return codec.decode_record(HostView, codec.encode_record(view))


@given(st.integers(1, 5), st.sets(st.sampled_from("abcde")))
def test_two_sides_of_a_partition_never_both_hold_the_quorum(size, left):
    members = "abcde"[:size]
    sides = [set(members) & left, set(members) - left]
    held = [
        {settled(own, members, set(members) - side).quorum for own in side} == {"held"}
        for side in sides
    ]
    assert held == [2 * len(side) > size for side in sides]


@given(st.lists(st.none() | st.sets(st.sampled_from("bc")), max_size=12))
def test_only_an_armed_host_raises_an_alarm_and_only_for_an_unbroken_silence(rounds):
    seen = Seen()
    for count, silent in enumerate(rounds, 1):
        now = count * ALARM_AFTER_S / 2
        seen = seen.blinded("Down.") if silent is None else seen.after(survey(silent=silent), now)
        last = rounds[max(0, count - 3) : count]
        lost = {each for each in "bc" if sum(each in (one or ()) for one in last) == 3}
        expected = {IDS[each] for each in lost} | ({IDS["a"]} if len(lost) == 2 else set())
        armed = view_of(seen, "armed", "a")
        assert {each.about for each in armed.alarms} == expected
        assert (armed.quorum == "unknown") == (silent is None)
        assert view_of(seen, "shadow", "a").alarms == []


def test_the_switch_needs_the_flag_and_a_quorum_and_outlasts_a_restart_with_its_record(tmp_path):
    world = World(tmp_path)
    watch = world.start()
    assert world.read(watch).mode == "shadow"
    with pytest.raises(Invalid, match="experimental"):
        asyncio.run(watch.set_mode(replace(ARM, experimental=False)))
    for world.survey in (survey(silent="bc"), Unavailable("bridged is away.")):
        with pytest.raises(Conflict, match="needs a quorum"):
            asyncio.run(watch.set_mode(ARM))
    world.survey = survey(silent="c")
    asyncio.run(watch.set_mode(ARM))

    world.survey, watch = survey(silent="bc"), world.start()
    world.read(watch)
    view = world.read(watch)
    assert (view.mode, view.quorum, view.alarms[0].kind) == ("armed", "lost", "quorum.lost")
    assert [bool(each.refusal) for each in view.switchings] == [False, True, True, True]
    screen = b" ".join(draw_all(quorum_page(view)).render((200,)).text).decode()
    for words in ("lab: quorum lost, 1 of 3", "ALARM: ", "silent for 30 s", "armed, by admin"):
        assert words in screen
    assert asyncio.run(watch.set_mode(SetMode(armed=False))).alarms == []


def test_a_host_that_leaves_its_cluster_returns_to_shadow_but_not_one_that_cannot_look(tmp_path):
    world = World(tmp_path)
    watch = world.start()
    asyncio.run(watch.set_mode(ARM))
    world.survey = Unavailable("bridged is away.")
    view = world.read(watch)
    assert (view.mode, {each.state for each in view.peers}) == ("armed", {"unknown"})
    world.survey = Survey()
    assert world.read(watch).mode == "shadow"


def test_a_host_that_cannot_store_its_switch_answers_on_and_disarms_when_it_can(tmp_path):
    world = World(folder := tmp_path / "state")
    folder.mkdir()
    watch = world.start()
    asyncio.run(watch.set_mode(ARM))
    world.survey = Survey()
    away = folder.rename(tmp_path / "away")
    assert world.read(watch).mode == "armed"
    away.rename(folder)
    assert world.read(watch).mode == "shadow"


def member(name, view, liveness="online"):
    return MemberView(host_id=IDS[name], host=name, liveness=liveness, view=view)


def test_a_dead_host_is_no_disagreement_and_the_rest_may_be_armed():
    members = [member(name, settled(name, silent="c")) for name in "ab"]
    now = compare(LAB, [*members, member("c", None, "unreachable")])
    assert (now.mode, now.quorum, now.disagreements, now.cannot_arm) == ("shadow", "held", [], "")


def test_each_difference_from_the_controller_is_a_sentence():
    now = compare(
        LAB,
        [
            member("a", settled("a", silent="b", mode="armed")),
            member("b", settled("b", "abd", silent="ad"), "degraded"),
            member("c", None, "unreachable"),
        ],
    )
    assert [each.message for each in now.disagreements] == [
        "b does not answer a, but the controller finds it degraded. No answer.",
        "c answers a, but the controller finds it unreachable.",
        "a does not answer b, but the controller finds it online. No answer.",
        "b does not know that c is a member.",
        "b still counts d as a member.",
    ]
    assert now.mode == "mixed"
    assert "needs a quorum" in now.cannot_arm


def test_a_host_that_several_members_miss_is_one_alarm():
    views = [settled(name, silent="c", mode="armed") for name in "ab"]
    (alarm,) = gather_alarms(views, {id: name for name, id in IDS.items()})
    assert (alarm.kind, alarm.target.name) == ("quorum.peer", "c")


def test_clusterd_loads_no_operation_that_acts_and_nothing_that_reaches_a_network():
    script = (
        "import sys; sys.modules['sdnotify'] = sys;"  # Only appliances have it.
        "import moorage_clusterd.__main__; print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = run.stdout.split()
    apis = {each.rpartition(".")[2] for each in loaded if each.startswith("moorage_core.api.")}
    assert apis == {"cluster", "operation", "peers"}
    assert not {"libvirt", "aiohttp"} & set(loaded)
