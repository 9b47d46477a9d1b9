"""VMs move between hosts and datastores, as libvirt, the disks and the guest confirm."""

import pytest
from estate import eventually
from firmware import DEFINE, change_firmware_state, firmware_state, tpm
from guests import domain, files_of, folder_of, image_info, inside, points_in
from moving import Writer, folders, migrate, settled, states


@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_a_busy_guest_goes_round_three_hosts(estate, new_vm, rounds):
    vm = new_vm("rover", "--start", host="host1")
    writer = Writer(estate, vm)
    subnet = estate.lab.machine("host1").address.rpartition(".")[0]
    inside(estate, vm, f"ip address add {subnet}.201/24 dev eth0")
    ping = f"ip address replace {subnet}.202/24 dev eth0; ping -c 1 -w 5 {subnet}.201"
    for host in ("host2", "host3", "host1") * rounds:
        migrate(estate, vm, host)
        assert states(estate, vm) == {host: "running"}
        assert estate.host(host)["id"] in estate.on(host, "cat", f"{folder_of(vm)}/vm.json")
        assert "1 packets received" in inside(estate, {"id": "demo"}, ping)
        writer.check()
    assert settled(estate)
    estate.cli("vm", "stop", "rover", "--force")
    estate.on("host1", "qemu-img", "check", "-q", vm["disks"][0]["path"])


@pytest.mark.slow
def test_a_running_guest_takes_its_disks_and_snapshots_along(estate, new_vm):
    vm = new_vm("laden", "--add-disk", "1G", "--cloud-init", "--start")
    writer = Writer(estate, vm)
    moved = migrate(estate, vm, "host3", "--datastore", "local")
    assert (states(estate, vm), folders(estate, vm)) == ({"host3": "running"}, ["host3"])
    assert image_info(estate, moved, "disk-vdb.qcow2")["actual-size"] < 4 << 20
    writer.check()

    inside(estate, vm, "echo then | dd of=/dev/vdb conv=fsync; echo remembered >/tmp/note")
    estate.cli("vm", "snapshot", "create", "laden", "then", "--memory")
    inside(estate, vm, "echo since | dd of=/dev/vdb conv=fsync; rm /tmp/note")
    files = files_of(estate, moved)
    for host, datastore, place in [("host2", "local", "host2"), ("host2", "shared", "shared")]:
        moved = migrate(estate, vm, host, "--datastore", datastore)
        assert (states(estate, vm), folders(estate, vm)) == ({host: "running"}, [place])
        assert files_of(estate, moved) == files
        for stored in ([], ["--inactive"]):
            used = domain(estate, moved, *stored).xpath("devices/disk//source/@file")
            assert {path.rpartition("/")[0] for path in used} == {folder_of(moved)}
        assert len(points_in(estate, moved, "disk-vdb.qcow2")) == 1
        writer.check()
    assert inside(estate, vm, "dd if=/dev/vdb iflag=direct count=1 | head -c 5") == "since"
    estate.cli("vm", "snapshot", "revert", "laden", "then", "--yes")
    assert inside(estate, vm, "cat /tmp/note; head -c 4 /dev/vdb").split() == ["remembered", "then"]


@pytest.mark.slow
@pytest.mark.parametrize("host", ["host2", "host3"])
def test_a_small_write_to_an_overlay_spoils_nothing_around_it(estate, new_vm, host):
    vm = new_vm("dotted", "--add-disk", "1G", "--start")
    # An emulated `yes` would take a minute to write it all.
    pattern = "yes | head -c 1048576 >/tmp/y; cat $(yes /tmp/y | head -n 128)"
    inside(estate, vm, f"{pattern} | dd of=/dev/vdb bs=1M conv=fsync")
    digest = "echo 3 >/proc/sys/vm/drop_caches; head -c 134217728 /dev/vdb | md5sum"
    before = inside(estate, vm, digest)
    estate.cli("vm", "snapshot", "create", "dotted", "one")
    # The same bytes again, each time in a cluster that the overlay does not have yet.
    write = "yes | head -c 4096 | dd of=/dev/vdb bs=4096 seek=$n conv=fsync"
    loop = f"for n in $(seq 0 16 32752); do {write}; sleep 0.02; done"
    inside(estate, vm, f"({loop}) >/dev/null 2>&1 &")
    migrate(estate, vm, host, "--datastore", "local")
    assert inside(estate, vm, digest) == before


def test_a_stopped_vm_is_copied_sparsely_and_a_paused_one_stays_paused(estate, new_vm):
    vm = new_vm("cold", "--datastore", "local", image=None)
    estate.on("host2", "qemu-io", "-c", "write -P 7 1M 3M", vm["disks"][0]["path"])
    estate.cli("vm", "snapshot", "create", "cold", "one")
    # Where a file system cannot find holes, as on the lab's shared one, they are read.
    estate.on("host2", "truncate", "-s", "200M", f"{folder_of(vm)}/holes")
    digest = estate.on("host2", "sha256sum", vm["disks"][0]["path"])[:64]
    for host, options, place in [
        ("host3", ["--datastore", "local"], "host3"),
        ("host3", ["--datastore", "shared"], "shared"),
        ("host2", [], "shared"),
    ]:
        moved = migrate(estate, vm, host, *options)
        assert (states(estate, vm), folders(estate, vm)) == ({host: "shut off"}, [place])
        assert estate.on(host, "sha256sum", moved["disks"][0]["path"])[:64] == digest
        assert (
            estate.on(host, "stat", "-c", "%s %b", f"{folder_of(moved)}/holes") == f"{200 << 20} 0"
        )

    estate.cli("vm", "start", "cold")
    estate.cli("vm", "pause", "cold")
    estate.cli("vm", "edit", "cold", "--memory", "192M")
    moved = migrate(estate, vm, "host3")
    assert states(estate, vm) == {"host3": "paused"}
    assert moved["pending"] == ["Memory will be 192 MiB."]
    migrate(estate, vm, "host3", "--datastore", "local")
    assert (states(estate, vm), folders(estate, vm)) == ({"host3": "paused"}, ["host3"])


def test_a_refusal_gives_every_reason_at_once(estate, new_vm):
    estate.cli("host", "network", "add", "host2", "private", "--host-only")
    try:
        options = ["--datastore", "local", "--pin", "0", "--nic", "network=private", "--start"]
        vm = new_vm("rooted", *options, image=None)
        said = estate.refused("vm", "migrate", "rooted", "--to", "host3")
        for cause in ("private", "pinned", "datastore"):
            assert cause in said
        assert states(estate, vm) == {"host2": "running"}
    finally:
        estate.try_cli("vm", "delete", "rooted", "--force", "--yes")
        estate.cli("host", "network", "remove", "host2", "private", "--yes")


def test_a_clusters_baseline_is_the_cpu_of_the_next_start(estate, new_vm):
    vm = new_vm("levelled", image=None)
    for baseline, model in [("Nehalem-v1", "Nehalem"), ("none", "qemu64")]:
        estate.cli("cluster", "migration", "lab", "--cpu-baseline", baseline)

        def started_with():
            estate.cli("vm", "stop", "levelled", "--force")
            estate.cli("vm", "start", "levelled")
            return domain(estate, vm).findtext("cpu/model")

        eventually(lambda: estate.lab.state.kvm or model in started_with())  # noqa: B023
        assert (estate.vm(vm["id"])["cpu_model"], estate.vm(vm["id"])["pending"]) == ("default", [])


@pytest.mark.slow
def test_uefi_variables_and_the_tpm_go_along(estate, new_vm):
    vm = new_vm("sealed", "--firmware", "uefi", "--tpm", "--memory", "256M", "--start")
    tpm(estate, vm, DEFINE)
    moves = [("host3",), ("host1", "--datastore", "local"), ("host1", "--datastore", "shared")]
    for count, (word, move) in enumerate(zip(("one", "two", "six"), moves, strict=True), 1):
        change_firmware_state(estate, vm, word)
        migrate(estate, vm, *move)
        assert firmware_state(estate, vm) == (word, count)
    estate.cli("vm", "stop", "sealed")
    migrate(estate, vm, "host2", "--datastore", "local")
    estate.cli("vm", "start", "sealed")
    assert firmware_state(estate, vm) == ("six", 3)
