"""Backups as an operator uses them: repositories, restores, jobs, restore tests and rights."""

import json
from datetime import UTC, datetime

import pytest
from backing_up import alarms, booted, digest, fill, repository_fixture, running  # noqa: F401
from estate import eventually, request
from people import people_fixture  # noqa: F401


def points(estate, *words):
    return [each["id"] for each in estate.json("backup", "list", *words)]


def test_a_backup_to_the_labs_repository_is_restored_as_a_new_vm(estate, new_vm):
    vm = new_vm("plain", image=None)
    point = estate.json("backup", "run", "plain")
    try:
        assert (point["repository"], point["vm_id"]) == ("backups", vm["id"])
        assert estate.json("vm", "show", "plain")["backed_up_at"] == point["taken_at"]
        estate.cli("backup", "restore", point["id"], "--as", "it's <back>")
        copy = estate.json("vm", "show", "it's <back>")
        assert (copy["state"], copy["backed_up_at"]) == ("stopped", None)
        assert copy["nics"][0]["mac"] != vm["nics"][0]["mac"]
    finally:
        estate.cli("backup", "delete", point["id"], "--yes")
    assert estate.vm(vm["id"])["backed_up_at"] is None


@pytest.mark.slow
def test_a_running_vm_comes_back_in_place_and_after_its_deletion(estate, new_vm, repository):
    vm = running(estate, new_vm("kept"))
    written = fill(estate, vm)
    point = estate.json("backup", "run", "kept")
    assert point["quiesced"]
    fill(estate, vm)
    restore = ["backup", "restore", point["id"]]
    assert "loses all that it has written" in estate.refused(*restore, "--in-place")
    assert "kept is running" in estate.refused(*restore, "--in-place", "--yes")
    assert "still here" in estate.refused(*restore, "--as", "twin", "--original")
    assert "no network Moon" in estate.refused(*restore, "--as", "twin", "--network", "Moon")
    forced = [*restore, "--in-place", "--force", "--yes"]
    assert "no network Moon" in estate.refused(*forced, "--network", "Moon")
    assert estate.vm(vm["id"])["state"] == "running"
    estate.cli(*forced, "--start")
    assert digest(estate, booted(estate, vm["id"])) == written

    estate.cli("vm", "delete", "kept", "--force", "--yes")
    assert points(estate, "kept") == [point["id"]]
    estate.cli(*restore, "--as", "kept", "--original", "--host", "host3", "--start")
    again = booted(estate, vm["id"])
    assert (again["host"], again["nics"]) == ("host3", vm["nics"])
    assert digest(estate, again) == written


@pytest.mark.slow
def test_a_repository_is_attached_by_its_key_and_shows_what_it_holds(estate, new_vm, repository):
    new_vm("plain", image=None)
    first, second = (estate.json("backup", "run", "plain") for _ in range(2))
    assert estate.cli("backup", "repository", "key", "own").strip() == repository["key"]
    audit = estate.api("GET", "/audit?limit=50")["items"]
    assert "reveal_repository_key" in {each["action"] for each in audit}
    stored = estate.sql("SELECT encode(sealed_access, 'escape'), * FROM backup_repositories").stdout
    assert repository["id"] in stored
    assert repository["key"] not in json.dumps(audit) + stored

    estate.cli("backup", "repository", "remove", "own", "--yes")
    assert "no default backup repository" in estate.refused("backup", "run", "plain")
    add = ["backup", "repository", "add", "own", "--datastore", "shared"]
    add += ["--folder", repository["folder"]]
    assert "key" in estate.refused(*add, "--attach", input="another\n")
    assert "key" in estate.refused(*add)
    assert estate.json(*add, "--attach", input=repository["key"])["point_count"] == 2

    estate.on("host1", "rm", f"{repository['path']}/snapshots/{first['snapshot']}")
    estate.cli("backup", "repository", "scan", "own")
    left = estate.json("backup", "list", "plain")
    assert [each["snapshot"] for each in left] == [second["snapshot"]]
    estate.cli("backup", "repository", "check", "own", "--read", "100")


@pytest.mark.slow
def test_a_job_catches_up_prunes_and_raises_alarms(estate, new_vm, repository, people):
    filed, _ = new_vm("filed", image=None), new_vm("tagged", image=None, host="host3")
    people.file(filed, "Shop/Web")
    estate.cli("vm", "edit", "tagged", "--tag", "Gold")
    create = ["backup", "job", "create", "nightly", "--folder", "Shop", "--tag", "gold"]
    assert "no time zone Mars" in estate.refused(*create, "--time-zone", "Mars")
    job = estate.json(*create, "--keep", "last=1", "--time-zone", "Asia/Kolkata")
    assert job["next_run_at"].endswith("T20:30:00Z")
    assert "jobs write to own" in estate.refused("backup", "repository", "remove", "own", "--yes")
    eventually(lambda: alarms(estate) == {"vm.backup-absent": "There is no backup of demo."})

    by_hand = estate.json("backup", "run", "filed")["id"]
    estate.cli("backup", "job", "run", "nightly")
    old = set(points(estate)) - {by_hand}
    assert len(old) == 2

    estate.sql("UPDATE backup_jobs SET next_run_at = now() - interval '3 days'")
    eventually(lambda: "missed its run" in alarms(estate).get("vm.backup-missed", ""))
    eventually(lambda: old.isdisjoint(points(estate)), 90, 1)
    assert len(points(estate)) == 3
    assert by_hand in points(estate)
    (job,) = estate.json("backup", "job", "list")
    assert job["last_outcome"] == "succeeded"
    assert datetime.fromisoformat(job["next_run_at"]) > datetime.now(UTC)
    eventually(lambda: list(alarms(estate)) == ["vm.backup-absent"])
    metrics = request(estate.lab.url, "GET", "/metrics", token=estate.lab.token).body.decode()
    assert 'moorage_backup_job_succeeded{backup_job="nightly"} 1.0' in metrics
    assert 'moorage_vm_backed_up_seconds{vm="filed"' in metrics

    estate.cli("backup", "job", "edit", "nightly", "--tag", "misspelt")
    assert "selects no VM" in estate.refused("backup", "job", "run", "nightly")
    assert estate.json("backup", "job", "edit", "nightly", "--off")["next_run_at"] is None


@pytest.mark.slow
def test_a_scheduled_restore_test_proves_one_backup_and_fails_another(
    estate, new_vm, repository, tmp_path
):
    good, blank = new_vm("good"), new_vm("blank", image=None)
    estate.cli("backup", "job", "create", "tested", "--vm", "good", "--test-at", "sun 06:00")
    estate.cli("backup", "job", "run", "tested")
    estate.sql("UPDATE backup_jobs SET next_test_at = now()")

    point = estate.json("backup", "run", "blank")
    assert "agent" in estate.refused("backup", "test", point["id"], "--timeout", "3")
    eventually(lambda: "for blank" in alarms(estate).get("vm.restore-test-failed", ""))
    assert estate.vm(blank["id"])["backup_booted_at"] is None

    eventually(lambda: estate.vm(good["id"])["backup_booted_at"], 120, 1)
    assert [each["booted"] for each in estate.json("backup", "list")] == [False, True]
    estate.cli("backup", "status", "good", "--screenshot", str(tmp_path / "screen"))
    assert (tmp_path / "screen").read_bytes().startswith(b"\x89PNG")
    assert "Backup last booted" in estate.cli("vm", "show", "good")
    eventually(lambda: len(estate.json("vm", "list")) == 3)


@pytest.mark.slow
def test_nobody_restores_a_vm_beyond_their_scope(estate, new_vm, repository, people):
    mine, theirs = new_vm("mine", image=None), new_vm("theirs", image=None)
    people.file(mine, "Mine")
    people.file(theirs, "Theirs")
    other = estate.json("backup", "run", "theirs")["id"]
    keeper = people.add("keeper", "operator", folder="Mine")
    own = keeper.json("backup", "run", "mine")["id"]
    assert points(keeper) == [own]
    assert keeper.status("POST", f"/vms/{theirs['id']}/backups", {}) == 404
    for path, body in (("restore", {"name": "x"}), ("restore-in-place", {}), ("test", {})):
        assert keeper.status("POST", f"/backups/{other}/{path}", body) == 404
    assert keeper.status("GET", f"/backups/{other}") == 404
    assert keeper.status("DELETE", f"/backups/{own}") == 403
    assert keeper.status("POST", f"/backup-repositories/{repository['id']}/key", {}) == 403
    keeper.cli("backup", "restore", own, "--in-place", "--yes")

    people.grant(keeper, "read-only")
    restore = ["backup", "restore", own, "--as", "copy"]
    assert "vm.manage" in keeper.refused(*restore, "--folder", "Theirs")
    keeper.cli(*restore)
    assert estate.json("vm", "show", "copy")["folder"] == "Mine"

    # The points go where their VM goes, and stay there once it is deleted.
    people.file(mine, "Theirs")
    assert points(keeper) == []
    people.file(theirs, "Mine")
    for vm in (mine, theirs):
        estate.cli("vm", "delete", vm["id"], "--yes")
    assert points(keeper) == [other]
    elsewhere = people.add("elsewhere", "operator", cluster_id=people.cluster("else"))
    assert points(elsewhere) == []
