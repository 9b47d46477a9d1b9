"""A backup's task beside migrations, failovers, restarts, pruning, and repositories that fail."""

import json
import time

import pytest
from backing_up import (
    alarms,
    booted,
    copying,
    digest,
    fill,
    forgetting_backups,
    repository_fixture,  # noqa: F401
    running,
    s3_server,
)
from estate import eventually
from writers import carries_on

pytestmark = pytest.mark.slow


def slowly(estate, vm, **terms):
    """With 8 MiB to store, it takes some 16 s."""
    task = estate.api("POST", f"/vms/{vm['id']}/backups", {"limit_kib_s": 512} | terms)
    copying(estate, task)
    return task


def unfinished(estate, task):
    return estate.api("GET", f"/tasks/{task['id']}")["finished_at"] is None


def restored_digest(estate, id):
    copy = estate.json("backup", "restore", id, "--as", "copy", "--start")["target"]
    return digest(estate, booted(estate, copy["id"]))


def test_a_backup_holds_up_no_other_task_and_follows_its_vm(estate, new_vm, repository):
    vm = running(estate, new_vm("moving"))
    written = fill(estate, vm, 8)
    task = slowly(estate, vm)
    for words in (
        ["snapshot", "create", "moving", "meanwhile"],
        ["migrate", "moving", "--to", "host3"],
    ):
        estate.cli("vm", *words)
        assert unfinished(estate, task)
    assert estate.finished(task, 120)["error"] is None
    assert restored_digest(estate, task["id"]) == written


def test_a_capped_job_survives_a_restart_and_pruning_waits_for_it(estate, new_vm, repository):
    fill(estate, running(estate, new_vm("capped")), 16)
    estate.cli("backup", "job", "create", "capped", "--vm", "capped", "--bandwidth", "1M")
    began, run = time.monotonic(), estate.json("backup", "job", "run", "capped", "--no-wait")

    def backups():
        return [
            t for t in estate.api("GET", "/tasks?active=true")["items"] if t["kind"] == "vm.backup"
        ]

    (backup,) = eventually(backups)
    copying(estate, backup)
    prune = estate.json("backup", "repository", "prune", "own", "--no-wait")
    estate.on("controller", "systemctl", "restart", "moorage-commandd")
    backup, run, prune = (estate.finished(each, 120) for each in (backup, run, prune))
    assert [each["error"] for each in (backup, run, prune)] == [None] * 3
    assert time.monotonic() - began > 15
    assert prune["finished_at"] > backup["finished_at"]
    estate.cli("backup", "repository", "scan", "own")
    assert len(estate.json("backup", "list", "capped")) == 1


def test_a_backup_is_taken_again_where_its_vm_fails_over_to(estate, ha, new_vm, repository):
    vm = running(estate, new_vm("failing", "--protected"))
    written = fill(estate, vm, 8)
    task = slowly(estate, vm)
    estate.lab.power_off("host2")
    assert estate.finished(task, 240)["error"] is None
    assert estate.vm(vm["id"])["host"] != "host2"
    assert restored_digest(estate, task["id"]) == written


def test_a_full_repository_fails_the_backup_and_still_restores(estate, new_vm, writer):
    mount = "mount -t tmpfs -o size=256M none /srv/tight; chgrp libvirt-qemu /srv/tight"
    estate.on("host2", "sh", "-ec", f"mkdir -p /srv/tight; {mount}; chmod 2770 /srv/tight")
    estate.cli("datastore", "add", "tight", "--path", "/srv/tight", "--host", "host2")
    try:
        with forgetting_backups(estate):
            estate.cli("backup", "repository", "add", "tight", "--datastore", "tight")
            to = ["--repository", "tight"]
            assert "does not have the datastore" in estate.refused("backup", "run", "demo", *to)
            writing = writer("writing", protected=False)
            run = ["backup", "run", "writing", *to]
            first = estate.json(*run)
            estate.lab.exec("host2", ["dd", "if=/dev/zero", "of=/srv/tight/filler", "bs=64k"])
            assert "full" in estate.refused(*run)
            carries_on(writing, "host2")
            eventually(lambda: "failed for writing" in str(estate.api("GET", "/alarms")))
            estate.cli("backup", "restore", first["id"], "--as", "copy")
            estate.on("host2", "rm", "/srv/tight/filler")
            estate.cli(*run)
            eventually(lambda: "failed for writing" not in str(estate.api("GET", "/alarms")))
    finally:
        estate.cli("datastore", "remove", "tight", "--yes")
        estate.on("host2", "umount", "-l", "/srv/tight")


def test_a_hung_s3_server_fails_the_backup_while_the_guest_writes_on(estate, new_vm):
    with s3_server(estate.lab) as s3, forgetting_backups(estate):
        repository = json.loads(s3.add_to(estate).stdout)["repository"]
        vm = running(estate, new_vm("busy"))
        fill(estate, vm, 16)
        task = slowly(estate, vm, repository_id=repository["id"], limit_kib_s=2048)
        with s3.hung():
            digests = []
            while unfinished(estate, task):
                digests.append(fill(estate, vm, 2))
                assert len(digests) < 60
                estate.api("GET", f"/tasks/{task['id']}?wait_s=10")
        assert len(set(digests)) == len(digests) > 3
        assert estate.finished(task)["state"] == "failed"
        eventually(lambda: "s3 failed for busy" in alarms(estate).get("vm.backup-failed", ""))
        estate.cli("backup", "run", "busy", "--repository", "s3")
        eventually(lambda: alarms(estate) == {})


@pytest.mark.own_lab
def test_another_estate_restores_from_s3_with_nothing_but_the_key(pair):
    near, far = pair
    with s3_server(near.lab) as s3, forgetting_backups(near), forgetting_backups(far):
        assert s3.add_to(near, secret="wrong").returncode
        key = json.loads(s3.add_to(near).stdout)["password"]
        vm = booted(near, near.json("vm", "show", "demo")["id"])
        written = fill(near, vm)
        near.cli("backup", "run", "demo", "--repository", "s3")
        stored = b"".join(each.read_bytes() for each in s3.bucket.rglob("*") if each.is_file())
        assert len(stored) > 2**20
        assert vm["id"].encode() not in stored

        assert "key" in s3.add_to(far, "--attach", key="wrong").stderr
        assert json.loads(s3.add_to(far, "--attach", key=key).stdout)["point_count"] == 1
        (point,) = far.json("backup", "list", "--repository", "s3")
        restore = ["backup", "restore", point["id"], "--as", "rescued", "--network", "management"]
        far.cli(*restore, "--start")
        try:
            assert digest(far, booted(far, far.json("vm", "show", "rescued")["id"])) == written
        finally:
            far.cli("vm", "delete", "rescued", "--force", "--yes")
