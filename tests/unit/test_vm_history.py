"""The tree of snapshots, and the series behind the charts."""

from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st
from lxml.builder import E

from moorage_core.contracts.snapshots import Snapshot
from moorage_hostd.history import History, inherited, read_history, write_history
from moorage_hostd.series import Reading, Series


def snapshot(number, parent=None):
    return Snapshot(
        id=UUID(int=number),
        name=f"<{number}&>",
        parent_id=parent and UUID(int=parent),
        taken_at=number,
        memory=True,
        quiesced=False,
        disks=["vda"],
    )


def ancestors(history, id):
    return [] if id is None else [id, *ancestors(history, history.get(id).parent_id)]


@given(st.lists(st.tuples(st.sampled_from(["take", "revert", "delete"]), st.integers(0, 9))))
def test_a_snapshot_keeps_every_ancestor_that_was_not_deleted(steps):
    history, lineages, current = History(), {}, []
    for number, (action, pick) in enumerate(steps, 1):
        if action == "take":
            history = history.with_new(snapshot(number), "digest")
            current = lineages[UUID(int=number)] = [UUID(int=number), *current]
        elif lineages:
            id = [*lineages][pick % len(lineages)]
            if action == "revert":
                history, current = History(history.snapshots, id, history.digests), lineages[id]
            else:
                history = history.without(id)
                del lineages[id]
        write_history(domain := E.domain(), history)
        assert read_history(domain) == history
        assert history.digests.keys() == lineages.keys()
        for id, lineage in [*lineages.items(), (history.current, current)]:
            assert ancestors(history, id) == [each for each in lineage if each in lineages]


def test_a_tree_from_a_folder_has_no_loop_and_vouches_for_no_memory():
    history = inherited([snapshot(1, parent=2), snapshot(2, parent=1)], UUID(int=3))
    assert ancestors(history, UUID(int=2)) == [UUID(int=2), UUID(int=1)]
    assert (history.current, {each.memory for each in history.snapshots}) == (None, {False})


def reading(second, since=0):
    ran = second - since
    return Reading(second, second, ran / 2, 2, 100, (ran * 1000, ran * 2000, ran * 30, ran * 40))


def test_counters_become_rates_and_only_an_hour_is_kept():
    series = Series()
    for second in range(0, 7201, 10):
        series.add(reading(second))
    hour, day = (series.read(span, 7200).samples for span in ("hour", "day"))
    assert (len(hour), len(day)) == (360, 24)
    rates = {(e.cpu_percent, e.disk_read, e.disk_write, e.network_out) for e in [*hour, *day]}
    assert rates == {(25, 1000, 2000, 40)}
    assert series.latest(UUID(int=1), 4, 7200).samples == hour[-4:]


def test_a_restart_or_a_silence_leaves_a_gap_and_no_made_up_rate():
    series = Series()
    for second, since in [(100, 0), (110, 0), (120, 115), (130, 115), (200, 115), (210, 115)]:
        series.add(reading(second, since))
    assert [each.at for each in series.read("hour", 210).samples] == [110, 130, 210]
