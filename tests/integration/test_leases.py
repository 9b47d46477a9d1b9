"""With HA off, leases still keep a disk to one writer, and time alone frees none."""

import pytest
from estate import eventually
from host_bus import call_hostd
from writers import (
    PAST_TAKEOVER_S,
    carries_on,
    copy_is_refused,
    definition_of,
    leases_of,
    restarts,
    running_copy,
    throughout,
)

HOOK = "/etc/libvirt/hooks/qemu"


@pytest.fixture
def held(estate, writer):
    """A writer on host3, and its definition."""
    started = writer("held", "host3", protected=False)
    yield started, definition_of(estate, started, "host3")
    # The controller may have heard of a copy, and not yet that it has gone.
    eventually(lambda: len(estate.api("GET", "/vms?name=held")["items"]) == 1)


def stays_held(estate, definition):
    throughout(PAST_TAKEOVER_S, lambda: copy_is_refused(estate, definition, "host2", "host3"))


def test_virsh_cannot_start_a_second_copy_and_no_watchdog_is_armed(estate, held):
    writer, definition = held
    copy_is_refused(estate, definition, "host2", holder="host3")
    carries_on(writer, "host3")
    for host in estate.lab.hosts:
        status = leases_of(estate, host)
        assert not status["watchdog"]["armed"]
        assert [(e["state"], e["takers"]) for e in status["datastores"]] == [("renewing", [])]


def test_a_poll_brings_the_leases_only_when_they_have_news(estate, writer):
    def poll(**fields):
        return call_hostd(estate, "host3", "get_inventory", fields)

    def calm_mark():
        mark = poll()["leases_mark"]
        return poll(leases_mark=mark)["leases"] is None and mark

    mark = eventually(calm_mark)
    writer("held", "host3", protected=False)
    id = estate.json("vm", "show", "held")["id"]
    eventually(lambda: id in str(poll(leases_mark=mark)["leases"]))
    eventually(lambda: id in estate.sql("SELECT leases -> 'holds' FROM host_reports").stdout)


def test_the_checker_finds_two_writers_once_leases_are_taken_out(estate, held):
    writer, definition = held
    assert writer.violations() == []
    estate.on("host2", "mount", "--bind", "/usr/bin/true", HOOK)
    try:
        with running_copy(estate, writer, definition, "host2"):
            assert writer.wait_until_writing("host2") == ("host2", 2)
            writer.wait_until_writing("host3")
            (found,) = writer.violations()
    finally:
        estate.on("host2", "umount", "--lazy", HOOK)
    assert found.kind == "two-writers"
    assert "after generation 2 had begun" in found.sentence


@pytest.mark.slow
def test_a_frozen_host_keeps_its_vm_and_one_that_has_rebooted_does_not(estate, held):
    writer, definition = held
    estate.lab.freeze("host3")
    try:
        stays_held(estate, definition)
    finally:
        estate.lab.thaw("host3")
    estate.wait_until_healthy()
    copy_is_refused(estate, definition, "host2", holder="host3")
    carries_on(writer, "host3")

    estate.lab.power_off("host3")
    copy_is_refused(estate, definition, "host2", holder="host3")
    estate.lab.power_on("host3")
    estate.lab.wait_until_answering("host3")
    eventually(
        lambda: [e["state"] for e in leases_of(estate, "host3")["datastores"]] == ["renewing"]
    )
    with running_copy(estate, writer, definition, "host2"):
        restarts(writer, "host2")


@pytest.mark.slow
def test_a_dead_host_keeps_its_vm_until_it_is_retired(estate, held):
    writer, definition = held
    estate.refused("host", "retire", "host3", "--yes")
    estate.lab.power_off("host3")
    stays_held(estate, definition)
    eventually(lambda: estate.cli("host", "retire", "host3", "--yes"))
    with running_copy(estate, writer, definition, "host2"):
        restarts(writer, "host2")


@pytest.mark.slow
def test_a_dead_host_keeps_its_vm_until_that_is_taken_over(estate, held):
    writer, definition = held
    estate.lab.power_off("host3")
    stays_held(estate, definition)
    estate.cli("host", "remove", "host3", "--force", "--yes")
    try:
        register = ["vm", "register", "held", "--datastore", "shared", "--host", "host2"]
        estate.refused(*register)
        estate.cli(*register, "--take-over")
        estate.cli("vm", "start", "held")
        restarts(writer, "host2")
    finally:
        estate.lab.power_on("host3")
        estate.lab.wait_until_answering("host3")
        revived = estate.lab.exec("host3", ["virsh", "start", str(writer.id)])
        estate.lab.exec("host3", ["virsh", "undefine", str(writer.id)])
        estate.pair("host3", "--take-over")
    assert f"held by the host {estate.host('host2')['id']}" in revived.stderr
    assert writer.violations() == []
