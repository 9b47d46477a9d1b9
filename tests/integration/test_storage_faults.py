"""Datastores that are renamed, stall or fill up, and uploads that break off."""

import hashlib
import random
from contextlib import contextmanager

import pytest
from estate import connect, eventually
from guests import BOOT_ID, SHARED, inside
from moving import begin, folders, settled, until_it_says

from moorage_cli.images import upload_id_of


def state_on_host2(estate):
    return {m["host"]: m["state"] for m in estate.datastore("shared")["mounts"]}["host2"]


def alarms(estate):
    return estate.cli("alarm", "list")


def test_a_rename_reaches_every_host_and_strands_no_vm(estate, new_vm):
    vm = new_vm("resident", image=None)
    id = estate.datastore("shared")["id"]
    estate.cli("datastore", "rename", "shared", "Größer / neu")
    try:
        assert "Größer / neu" in estate.on("host3", "cat", f"{SHARED}/moorage-datastore.json")
        eventually(lambda: estate.json("datastore", "show", id)["name"] == "Größer / neu")
        estate.cli("vm", "start", "resident")
        assert estate.vm(vm["id"])["disks"][0]["datastore_id"] == id
    finally:
        estate.cli("datastore", "rename", id, "shared")
        eventually(lambda: estate.json("datastore", "show", id)["name"] == "shared")


@pytest.mark.slow
def test_a_short_stall_shows_as_slow_and_stops_nothing(estate, new_vm):
    vm = new_vm("patient", "--start")
    boot = inside(estate, vm, f"cat {BOOT_ID}")
    estate.lab.cut("host2", "storage")
    eventually(lambda: state_on_host2(estate) == "slow")
    assert estate.host("host2")["liveness"] == "online"
    estate.lab.heal("host2", "storage")
    eventually(lambda: state_on_host2(estate) == "ready")
    assert inside(estate, vm, f"cat {BOOT_ID}") == boot


@contextmanager
def small_datastore(estate):
    mount = "mount -t tmpfs -o size=96M none /srv/small; chgrp libvirt-qemu /srv/small"
    estate.on("host2", "sh", "-ec", f"mkdir -p /srv/small; {mount}; chmod 2770 /srv/small")
    estate.cli("datastore", "add", "small", "--path", "/srv/small", "--host", "host2")
    try:
        yield
    finally:
        estate.try_cli("vm", "delete", "writer", "--force", "--yes")
        estate.cli("datastore", "remove", "small", "--yes")
        estate.on("host2", "umount", "-l", "/srv/small")


@pytest.mark.slow
def test_a_full_datastore_pauses_its_writer_until_there_is_room(estate, new_vm):
    with small_datastore(estate):
        vm = new_vm("writer", "--datastore", "small", "--add-disk", "1G", "--start")
        free = int(estate.on("host2", "df", "--output=avail", "-BM", "/srv/small").split()[1][:-1])
        estate.on("host2", "fallocate", "-l", f"{free - 3}M", "/srv/small/filler")
        eventually(lambda: "small" in alarms(estate))
        assert estate.domain_state(vm) == "running"

        write = "yes | head -c 8388608 | dd of=/dev/vdb bs=64k conv=fsync && touch /tmp/done"
        inside(estate, vm, f"(sleep 1; {write}) >/dev/null 2>&1 &")
        eventually(lambda: estate.domain_state(vm) == "paused")
        eventually(lambda: "datastore is full" in estate.cli("vm", "show", "writer"))
        assert "writer" in alarms(estate)

        estate.on("host2", "rm", "/srv/small/filler")
        eventually(lambda: inside(estate, vm, "ls /tmp/done"))
        eventually(lambda: "writer" not in alarms(estate))


@pytest.fixture
def lost(estate):
    """A datastore of host2 that is gone once it is unmounted."""
    mount = "mkdir -p /srv/lost; mount -t tmpfs -o mode=2770,gid=libvirt-qemu none /srv/lost"
    estate.on("host2", "sh", "-ec", mount)
    estate.cli("datastore", "add", "lost", "--path", "/srv/lost", "--host", "host2")
    yield estate.datastore("lost", "host2")
    estate.try_cli("datastore", "remove", "lost", "--yes")
    estate.lab.exec("host2", ["umount", "-l", "/srv/lost"])


@pytest.mark.slow
@pytest.mark.parametrize("power_cut", [False, True])
def test_a_move_to_a_lost_datastore_ends_when_that_is_removed(estate, new_vm, lost, power_cut):
    vm = new_vm("mover", "--start")
    inside(estate, vm, "true")
    task = begin(estate, vm, "host2", datastore_id=lost["id"], bandwidth_mib=1)
    until_it_says(estate, task, "Copying the disks")
    assert "holds disks of mover" in estate.refused("datastore", "remove", "lost", "--yes")
    if power_cut:
        estate.lab.power_off("host2")
        estate.lab.power_on("host2")
    else:
        estate.on("host2", "umount", "-l", "/srv/lost")
        estate.cli("task", "cancel", task["id"])
        until_it_says(estate, task, "Ending the move")
    assert not settled(estate)

    eventually(lambda: estate.try_cli("datastore", "remove", "lost", "--yes").returncode == 0)
    assert estate.finished(task)["error"]
    eventually(lambda: settled(estate))
    estate.cli("vm", "start" if power_cut else "reset", "mover")
    inside(estate, vm, "true")
    assert folders(estate, vm) == ["shared"]


@pytest.mark.slow
def test_a_vm_is_deleted_from_a_datastore_with_no_byte_free(estate, new_vm):
    with small_datastore(estate):
        vm = new_vm("writer", "--datastore", "small", "--firmware", "uefi", "--start", image=None)
        estate.on("host2", "sh", "-c", "cat /dev/zero >/srv/small/filler; true")
        assert estate.on("host2", "df", "--output=avail", "/srv/small").split()[1] == "0"
        estate.cli("vm", "delete", "writer", "--force", "--yes")
        assert vm["id"] not in estate.on("host2", "ls", "/srv/small/vms")


@pytest.mark.slow
def test_an_upload_that_broke_off_goes_on_after_a_restart(estate, tmp_path):
    file, size = tmp_path / "resumed.raw", 16 << 20
    file.write_bytes(content := random.Random(2).randbytes(size))
    query = f"name=resumed&format=raw&size_bytes={size}&upload_id={upload_id_of('resumed', file)}"
    connection = connect(estate.lab.url, estate.lab.ca)
    headers = {"Authorization": f"Bearer {estate.lab.token}", "Content-Length": str(size)}
    path = f"/api/v1/datastores/{estate.datastore('shared')['id']}/images?{query}"
    connection.request("POST", path, headers=headers)
    connection.send(content[: size // 2])
    eventually(
        lambda: any(t["percent"] > 40 for t in estate.api("GET", "/tasks?active=true")["items"])
    )
    connection.close()
    eventually(
        lambda: any(e["received_bytes"] > size // 3 for e in estate.json("image", "uploads"))
    )
    estate.on("host1", "systemctl", "restart", "moorage-hostd")
    estate.wait_until_healthy()

    upload = ["image", "upload", file, "--datastore", "shared", "--sha256"]
    result = estate.try_cli(*upload, hashlib.sha256(content).hexdigest().upper())
    try:
        assert (result.returncode, "Resuming the upload" in result.stderr) == (0, True), result
        (image,) = (each for each in estate.json("image", "list") if each["name"] == "resumed")
        assert (estate.lab.folder / "shared/images" / image["id"] / "disk").read_bytes() == content
    finally:
        estate.cli("image", "delete", "resumed", "--yes")
    assert "not the one that was given" in estate.refused(*upload, "0" * 64)
    assert estate.on("host1", "ls", f"{SHARED}/uploads") == ""
