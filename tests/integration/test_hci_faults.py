"""Under each fault of the pool, a disk keeps to one writer and loses no acknowledged write."""

from contextlib import suppress
from pathlib import Path

import pools
import pytest
from estate import eventually
from writers import PAST_TAKEOVER_S, carries_on, heard_on, restarts, row, throughout

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

lab = pools.lab_fixture("hci-faults", hci=True)

HOSTS = ("host1", "host2", "host3")


def member(estate, host):
    (found,) = (each for each in pools.hci(estate)["hosts"] if each["host"] == host)
    return found


def mended(faults, writer, host):
    """The pool has every copy again and fences nobody, and no old write has landed."""
    faults.recovered()
    pools.whole(faults.estate)
    faults.runs_only_on(writer, host)


def test_a_pulled_disk_stops_nothing_and_comes_back_or_is_replaced(estate, guarded):
    (writer,) = guarded.start("host2")
    (disk,) = pools.disks_of(estate, "host2")
    with guarded.harmless("a disk is pulled, and put back"):
        estate.lab.pull_disk("host2", pools.number_of(disk))
        pools.disk_becomes(estate, disk, "missing")
        carries_on(writer, "host2")
        pool, said = pools.hci(estate), pools.screens(estate)
        assert pool["health"] in ("warning", "critical")
        assert [e for e in pool["findings"] if disk["serial"] in e["text"] and e["next_step"]], pool
        estate.lab.restore_disk("host2", pools.number_of(disk))
        pools.disk_becomes(estate, disk, "working")
        pools.whole(estate)

    with guarded.harmless("a disk is pulled, and replaced"):
        spare = pools.spare_of(estate, "host2")
        estate.lab.pull_disk("host2", pools.number_of(disk))
        pools.disk_becomes(estate, disk, "missing")
        pools.change(estate, "replace-disk", disk["id"], spare, "--yes")
        pools.whole(estate)
        (new,) = pools.disks_of(estate, "host2")
        assert (pools.named(new), new["state"]) == (spare, "working")
    pools.assert_plain(said)


def test_folders_that_are_not_mounted_are_not_taken_for_a_fault_of_permissions(estate):
    def mount():
        (pool,) = (e for e in estate.api("GET", "/datastores")["items"] if e["kind"] == "hci")
        return next(each for each in pool["mounts"] if each["host"] == "host3")

    estate.on("host3", "systemctl", "mask", "--runtime", "--now", "moorage-poolfs")
    try:
        # A masked unit has lost its ExecStopPost.
        estate.on("host3", "python3", "-m", "moorage_poolfs.mounting", "stop")
        eventually(lambda: "folders are not mounted" in mount()["detail"])
        assert mount()["state"] == "missing"
    finally:
        estate.on("host3", "systemctl", "unmask", "--runtime", "moorage-poolfs")
        estate.on("host3", "systemctl", "start", "moorage-poolfs")
    eventually(lambda: mount()["state"] == "ready")


def test_a_lost_host_is_fenced_until_it_returns_and_other_guests_go_on(estate, guarded):
    lost, bystander = guarded.start("host1", "host3")
    estate.lab.power_off("host1")
    host = restarts(lost, "host2", "host3")
    carries_on(bystander, "host3")
    eventually(lambda: member(estate, "host1")["fenced"], pause=1)
    eventually(lambda: member(estate, "host1")["state"] == "down", pause=1)
    said = pools.screens(estate) + estate.cli(
        "cluster", "failover", guarded.failover_of(lost)["id"]
    )

    estate.lab.power_on("host1")
    estate.lab.wait_until_answering("host1")
    lost.listen("host1")
    mended(guarded, lost, host)
    assert heard_on(lost) == {("host1", 1), (host, 2)}
    assert guarded.resets() == {}
    with row("the host that was fenced takes a guest again"):
        estate.cli("vm", "migrate", str(lost.id), "--to", "host1")
        assert lost.wait_until_writing("host1") == ("host1", 2)
        assert lost.violations() == []
    pools.assert_plain(said)


def test_a_host_that_thaws_after_the_takeover_cannot_write(estate, guarded):
    (writer,) = guarded.start("host2")
    qemu = estate.on("host2", "cat", f"/run/libvirt/qemu/{writer.id}.pid")
    # With no watchdog to end the old guest, only the pool's own fence stands in its way.
    with estate.lab.stalled_watchdog("host2"):
        estate.lab.freeze("host2")
        try:
            host = restarts(writer, "host1", "host3")
            machine = estate.lab.machine("host2")
            assert machine.frozen, "the old guest did not last until the thaw"
            assert [pid for pid in machine.pids() if numbered(pid, qemu)]
        finally:
            estate.lab.thaw("host2")

        def sound():
            assert writer.violations() == []

        throughout(8, sound)
    mended(guarded, writer, host)
    assert heard_on(writer) == {("host2", 1), (host, 2)}


def numbered(pid, inside):
    """Whether that process has this number in its machine."""
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
        return any(line.startswith("NSpid:") and line.split()[-1] == inside for line in status)
    return False


def test_a_host_that_alone_has_lost_the_storage_network_gives_its_vms_up(guarded):
    lost, bystander = guarded.start("host3", "host2")
    with guarded.cut("storage", "host3"):
        host = restarts(lost, "host1", "host2", timeout=150)
        carries_on(bystander, "host2")
    mended(guarded, lost, host)
    assert guarded.resets().keys() <= {"host3"}


def test_the_loss_of_the_management_network_alone_stops_nothing(estate, guarded):
    (writer,) = guarded.start("host2")
    with guarded.harmless("management cut for one host"), guarded.cut("management", "host2"):
        throughout(PAST_TAKEOVER_S, guarded.unharmed)
        eventually(lambda: estate.host("host2")["isolated"])
        assert not member(estate, "host2")["fenced"]
        carries_on(writer, "host2")


def test_after_a_full_power_cut_the_pool_and_its_vms_return_with_no_controller(estate, guarded):
    lab = estate.lab
    writers = guarded.start("host1", "host3")

    def letters():
        links = [f"/dev/disk/by-id/*{host.upper()}-DISK1" for host in HOSTS]
        return [
            estate.on(h, "sh", "-c", f"readlink {e}") for h, e in zip(HOSTS, links, strict=True)
        ]

    before = letters()
    lab.power_off("controller", *HOSTS)
    for host in HOSTS:
        lab.shuffle_disks(host)
    lab.power_on(*HOSTS)
    for host in HOSTS:
        lab.wait_until_answering(host)
    assert all(old != new for old, new in zip(before, letters(), strict=True))
    for writer in writers:
        writer.listen(*HOSTS)
    hosts = [restarts(writer, *HOSTS, timeout=180) for writer in writers]
    assert not lab.machine("controller").powered

    lab.power_on("controller")
    lab.wait_until_answering("controller")
    for writer, host in zip(writers, hosts, strict=True):
        mended(guarded, writer, host)
    assert guarded.resets() == {}
