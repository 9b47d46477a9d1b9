"""A pool over two sites loses no acknowledged write with a site, their link, or the witness."""

import pools
import pytest
from estate import eventually
from sites import SITE_A, SITE_B, backend, cover, healthy, lose_and_restore_site_a
from writers import PAST_TAKEOVER_S, carries_on, heard_on, restarts, throughout

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

lab = pools.lab_fixture("stretch", hci=True, sites=True)


def test_a_forecast_knows_the_sites_and_follows_a_vms_preference(estate, guarded):
    assert backend(healthy(guarded), "hci") == (["site-a", "site-b"], "both-sites")
    assert pools.hci(estate)["copies"] == 4
    (writer,) = guarded.start("host1")

    def target(*lost):
        forecast = estate.json("cluster", "what-if", "lab", *lost)
        return next((e["target"] for e in forecast["restarts"] if e["id"] == str(writer.id)), None)

    assert eventually(lambda: target("--lose-site", "site-a")) in SITE_B
    assert target("--lose-site", "site-b") is None
    estate.cli("vm", "edit", writer.name, "--site", "site-b")
    assert target("--lose", "host1") in SITE_B
    estate.cli("vm", "edit", writer.name, "--site", "site-a")
    assert target("--lose", "host1") == "host2"
    assert target("--lose-site", "site-a") in SITE_B, "a preference must never keep a VM down"
    seen = cover(estate, writer)
    assert (seen["covered"], seen["preferred_site_id"]) == (True, seen["site_id"])
    pools.assert_plain(estate.cli("cluster", "stretch", "show", "lab"))


def test_a_lost_sites_vms_restart_at_the_other_and_it_catches_up(estate, guarded):
    lose_and_restore_site_a(guarded)
    # The pool regroups once more as it leaves its recovery, and is seen to.
    both = (["site-a", "site-b"], "both-sites")
    eventually(lambda: backend(pools.stretch(estate), "hci") == both)


def test_when_the_link_is_cut_one_site_runs_on_and_takes_the_others_vms(estate, guarded):
    healthy(guarded)
    at_a, at_b = guarded.start("host1", "host3")
    estate.lab.cut_site("site-a", "link")

    def restarted():
        return [each for each in (at_a, at_b) if any(n > 1 for _, n in heard_on(each))]

    # The pool chooses the side.
    (moved,) = eventually(restarted, 240, pause=1)
    stayed, survivors, lost = (
        (at_b, SITE_B, "site-a") if moved is at_a else (at_a, SITE_A, "site-b")
    )
    host = restarts(moved, *survivors)
    carries_on(stayed, survivors[0])
    pools.stretch_becomes(estate, "netsplit", lost)

    estate.lab.heal_site("site-a", "link")
    healthy(guarded)
    guarded.runs_only_on(moved, host)
    carries_on(stayed, survivors[0])
    assert guarded.resets().keys().isdisjoint(survivors)


def test_nothing_stops_when_the_witness_is_lost(estate, guarded):
    healthy(guarded)
    guarded.start("host1", "host3")
    with guarded.harmless("the witness loses power"):
        estate.lab.power_off("controller")
        throughout(PAST_TAKEOVER_S, guarded.unharmed)
        for host, writer in guarded.writers.items():
            carries_on(writer, host)
        estate.lab.power_on("controller")
        estate.lab.wait_until_answering("controller")
    healthy(guarded)
    assert pools.hci(estate)["witness"]["in_quorum"]


def test_a_site_is_evacuated_without_stopping_a_vm(estate, guarded):
    healthy(guarded)
    (writer,) = guarded.start("host2")

    def site_a(verb):
        pools.succeeds(
            estate, estate.json("cluster", "stretch", verb, "lab", "site-a", "--no-wait")
        )

    site_a("evacuate")
    pools.stretch_becomes(estate, "maintenance", "site-a")
    host = estate.vm(writer.id)["host"]
    assert host in SITE_B
    carries_on(writer, host)
    assert [estate.host(each)["maintenance"] for each in SITE_A] == ["in", "in"]
    assert "site-a" in estate.refused("cluster", "stretch", "evacuate", "lab", "site-b")
    site_a("return")
    healthy(guarded)
    assert [estate.host(each)["maintenance"] for each in SITE_A] == ["no", "no"]
    carries_on(writer, host)
