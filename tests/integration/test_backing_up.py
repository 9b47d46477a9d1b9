"""A host backs VMs up and gives them back, as their disks and their guests confirm."""

import base64
import re
from pathlib import Path
from uuid import uuid4

import host_backups
import pytest
from crashes import COUNTDOWN, crashing_hostd
from estate import eventually
from firmware import DEFINE, change_firmware_state, firmware_state, tpm
from guests import files_of, folder_of, image_info, inside, staged
from host_backups import (
    MIB,
    Repository,
    chain_with_a_migration_and_a_power_cut,
    digest,
    scribble,
)
from host_bus import call_hostd
from moving import Writer, migrate

MANUAL = Path(__file__).parents[2] / "docs/backup-format.md"
slow = pytest.mark.slow
repository = host_backups.repository


@pytest.fixture
def new_vm(new_vm):
    """On files, even where the lab has a pool."""
    return lambda name, *options, **how: new_vm(name, "--datastore", "shared", *options, **how)


def fill(estate, vm, mib, number=0):
    """Of a stopped VM."""
    script = 'head -c "$1"M /dev/urandom >/var/tmp/r; qemu-img convert -n -O qcow2 /var/tmp/r "$0"'
    estate.on(vm["host"], "sh", "-ec", f"{script}; rm /var/tmp/r", vm["disks"][number]["path"], mib)


def started(estate, new_vm, name, *options):
    """With 56 MiB of data on vdb."""
    vm = new_vm(name, "--add-disk", "64M", *options)
    fill(estate, vm, 56, 1)
    estate.cli("vm", "start", name)
    inside(estate, vm, "true")
    return vm


def nodes(estate, vm):
    return estate.on(
        vm["host"], "virsh", "qemu-monitor-command", vm["id"], "query-named-block-nodes"
    )


def test_the_manuals_recipe_gives_a_disk_back_with_restic_alone(estate, new_vm, repository):
    vm = new_vm("a, b% é", "--add-disk", "33M", image=None)
    writes = ["-c", "write -P 7 9M 3M", "-c", "write -P 9 32M 1M"]
    estate.on("host2", "qemu-io", *writes, vm["disks"][1]["path"])
    point = repository.back_up(vm, label="nightly")["point"]
    assert (point["full_reason"], point["data_bytes"]) == ("first", 5 * MIB)
    assert repository.ask("host3", "list_points")["items"] == [point]

    (recipe,) = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    given = [f"RESTIC_REPOSITORY={repository.path}", f"RESTIC_PASSWORD={repository.key}"]
    given += [f"POINT={point['id']}", "DISK=vdb", "RESTIC_CACHE_DIR=cache"]
    script = f'cd "$(mktemp -d)"; {recipe} sha256sum <vdb.raw; rm -r "$PWD"'
    said = estate.on("host3", "env", *given, "sh", "-ec", script)
    assert said.splitlines()[-1].split()[0] == digest(estate, vm)

    kept = ["/var/lib/moorage/hostd", "/run/moorage-hostd", "/var/cache/moorage-backup"]
    assert estate.lab.exec("host2", ["grep", "-rlF", repository.key, *kept]).stdout == ""
    assert repository.key not in estate.on("host2", "journalctl", "--since=-2min", "-o", "export")


@slow
def test_what_cannot_be_done_is_refused_in_a_sentence(estate, new_vm, repository):
    vm, other = (new_vm(name, image=None) for name in ("one", "other"))
    point = repository.back_up(vm)["point"]
    wrong = Repository(estate, **repository.access | {"password": "another"})
    absent = Repository(estate, datastore_id=repository.access["datastore_id"])
    assert "not the key" in wrong.refusal("host2", "back_up_vm", id=vm["id"])
    assert "no backup repository" in absent.refusal("host2", "open_repository")
    assert "no restore point" in repository.refusal("host2", "describe_point", point_id="1" * 64)
    at = {"point_id": point["id"]}
    assert "another VM" in repository.refusal("host2", "restore_in_place", id=other["id"], **at)
    anew = at | {"name": "again", "datastore_id": repository.access["datastore_id"]}
    assert "still exists" in repository.refusal("host2", "restore_as_vm", id=vm["id"], **anew)
    elsewhere = anew | {"id": str(uuid4()), "networks": ["absent"]}
    assert "no network absent" in repository.refusal("host2", "restore_as_vm", **elsewhere)

    fill(estate, vm, 8)
    before, at = digest(estate, vm, 0), {"point_id": repository.back_up(vm)["point"]["id"]}
    repository.ask("host1", "check_repository", read_percent=100)
    spoil = "-size +4M -exec dd if=/dev/zero of={} bs=1M seek=2 count=1 conv=notrunc ;"
    estate.on("host1", "find", repository.path, *spoil.split())
    assert "damaged" in repository.refusal("host1", "check_repository", read_percent=100)
    assert repository.refusal("host2", "restore_in_place", id=vm["id"], **at)
    assert (digest(estate, vm, 0), staged(estate)) == (before, "")


@slow
def test_disks_match_after_a_chain_with_a_migration_and_a_power_cut(estate, new_vm, repository):
    vm = new_vm("chained", "--add-disk", "64M", "--start")
    reasons = chain_with_a_migration_and_a_power_cut(estate, repository, vm, "shared")
    assert reasons == ["first", None, "moved", None, "crashed", None]
    copy = estate.json("vm", "show", "copy-2")
    assert copy["nics"][0]["mac"] != vm["nics"][0]["mac"]
    assert image_info(estate, copy, "disk-vdb.qcow2")["actual-size"] < 20 * MIB


@slow
def test_a_backup_is_full_and_says_why_when_a_bitmap_cannot_be_trusted(estate, new_vm, repository):
    vm = new_vm("shaken", "--add-disk", "64M", image=None)
    fill(estate, vm, 8, 1)
    assert repository.why_full(vm) == "first"
    estate.cli("vm", "start", "shaken")
    estate.cli("vm", "snapshot", "create", "shaken", "early", "--memory")
    assert repository.why_full(vm) is None

    def kill():
        estate.on("host2", "sh", "-c", f"kill -9 $(cat /run/libvirt/qemu/{vm['id']}.pid)")
        eventually(lambda: estate.vm(vm["id"])["state"] == "stopped")

    kill()
    assert repository.why_full(vm) == "crashed"
    estate.cli("vm", "start", "shaken")
    kill()
    estate.cli("vm", "edit", "shaken", "--grow-disk", "vdb=96M")
    fill(estate, vm, 4, 1)
    assert repository.why_full(vm) == "resized"
    estate.cli("vm", "snapshot", "revert", "shaken", "early", "--yes")
    point = repository.back_up(vm)["point"]
    assert point["full_reason"] == "reverted"
    repository.ask("host2", "forget_points", point_ids=[point["id"]], prune=False)
    assert repository.why_full(vm) == "parent"

    estate.cli("vm", "suspend", "shaken")
    point = repository.back_up(vm)["point"]
    assert point["full_reason"] is None
    assert digest(estate, repository.restore(point, "copy")) == digest(estate, vm)
    estate.cli("vm", "start", "shaken")
    estate.cli("vm", "stop", "shaken", "--force")
    qcow2 = image_info(estate, vm, "disk-vdb.qcow2")["format-specific"]["data"]
    assert len(qcow2["bitmaps"]) == 1


@slow
def test_a_uefi_guest_comes_back_with_its_variables_and_its_tpm(estate, new_vm, repository):
    vm = new_vm("sealed", "--firmware", "uefi", "--tpm", "--memory", "256M", "--start")
    tpm(estate, vm, DEFINE)
    change_firmware_state(estate, vm, "one")
    point = repository.back_up(vm)["point"]
    change_firmware_state(estate, vm, "two")
    in_place = {"id": vm["id"], "point_id": point["id"]}
    assert "Stop it" in repository.refusal("host2", "restore_in_place", **in_place)
    estate.cli("vm", "stop", "sealed", "--force")
    repository.ask("host2", "restore_in_place", **in_place)
    copy = repository.restore(point, "twin", "host3", "local")
    for each in (vm, copy):
        estate.cli("vm", "start", each["id"])
    assert [firmware_state(estate, each) for each in (vm, copy)] == [("one", 1)] * 2


@slow
def test_a_vm_that_is_gone_comes_back_as_itself_and_a_copy_as_another(estate, new_vm, repository):
    vm = new_vm("seeded", "--user", "ada", image=None)
    point = repository.back_up(vm)["point"]
    estate.cli("vm", "delete", "seeded", "--yes")
    same, other = repository.restore(point, "same", id=vm["id"]), repository.restore(point, "other")
    assert same["nics"] == vm["nics"] != other["nics"]
    for each in (same, other):
        seed = f"{folder_of(each)}/seed.iso"
        assert each["id"] in estate.on("host1", "grep", "-ao", '"instance-id":"[^"]*', seed)


@slow
def test_a_slow_backup_keeps_its_instant_and_holds_nothing_up(estate, new_vm, repository):
    vm = started(estate, new_vm, "busy")
    writer, held = Writer(estate, vm), digest(estate, vm)
    job = repository.begin_slowly(vm, 5000)
    scribble(estate, vm, 44, 16)
    assert repository.job("host2", job, wait=False)["state"] == "running"
    point = repository.job("host2", job)["point"]
    assert digest(estate, repository.restore(point, "then")) == held

    job = repository.begin_slowly(vm, 100)
    estate.cli("vm", "snapshot", "create", "busy", "meanwhile")
    eventually(lambda: "Copying" in repository.job("host2", job, wait=False)["message"])
    vm = migrate(estate, vm, "host3")
    assert repository.job("host2", job)["error"]["code"] == "busy"

    repository.begin_slowly(vm, 100)
    assert "copy-before-write" in nodes(estate, vm)
    estate.signal("host3", "moorage-backup@*", "KILL")  # Which leaves restic's lock.
    eventually(lambda: "copy-before-write" not in nodes(estate, vm))
    repository.ask("host3", "forget_points")

    repository.begin_slowly(vm, 100)
    estate.signal("host3", "moorage-hostd", "KILL")
    eventually(lambda: "copy-before-write" not in nodes(estate, vm) and not staged(estate))
    estate.wait_until_healthy()
    writer.check()
    assert repository.ask("host3", "list_points")["items"] == [point]


@slow
def test_a_stopped_vm_is_held_while_it_is_read_and_can_still_start(estate, new_vm, repository):
    vm = new_vm("resting", image=None)
    fill(estate, vm, 16)
    job = repository.begin_slowly(vm, 100)
    eventually(lambda: vm["id"] in str(call_hostd(estate, "host2", "get_inventory", {})["leases"]))
    estate.cli("vm", "start", "resting")
    call_hostd(estate, "host2", "cancel_job", {"id": job["id"]}, wait=False)
    assert repository.job("host2", job)["state"] == "cancelled"


@pytest.fixture
def cramped(estate):
    """A datastore of 256 MiB on host2."""
    path = "/srv/cramped"
    estate.on("host2", "mount", "--mkdir", "-t", "tmpfs", "-o", "size=256M,mode=777", "none", path)
    estate.cli("datastore", "add", "cramped", "--local", "--path", path, "--host", "host2")
    yield estate.datastore("cramped", "host2")
    for vm in estate.api("GET", "/vms?name=cramped")["items"]:
        estate.finished(estate.api("DELETE", f"/vms/{vm['id']}?force=true"))
    estate.cli("datastore", "remove", "cramped", "--yes")
    estate.on("host2", "umount", "--lazy", path)


@slow
def test_want_of_room_fails_the_backup_and_never_the_guest(estate, new_vm, repository, cramped):
    vm = new_vm("cramped", "--datastore", "cramped", "--add-disk", "128M")
    fill(estate, vm, 96, 1)
    estate.cli("vm", "start", "cramped")
    writer = Writer(estate, vm)
    job = repository.begin_slowly(vm, 4000)
    inside(estate, vm, "dd if=/dev/zero of=/dev/vdb bs=1M seek=64 count=32 conv=fsync")
    assert "overwrote more" in repository.job("host2", job)["error"]["detail"]

    full = Repository(estate, datastore_id=cramped["id"])
    full.ask("host2", "open_repository", create=True)
    assert "is full" in full.refusal("host2", "back_up_vm", id=vm["id"])
    writer.check()
    assert repository.ask("host2", "list_points")["total"] == 0


@slow
def test_a_restore_test_boots_a_point_and_leaves_nothing(estate, new_vm, repository):
    before = estate.domains("host3")
    good, blank = new_vm("good"), new_vm("blank", image=None)

    def boot(vm, **options):
        at = {"datastore_id": repository.access["datastore_id"]}
        at["point_id"] = repository.back_up(vm)["point"]["id"]
        return repository.ask("host3", "boot_point", **at, **options)

    for outcome, booted in ((boot(good), True), (boot(blank, timeout_s=1), False)):
        assert outcome["booted"] == booted, outcome["detail"]
        assert base64.b64decode(outcome["screenshot"]).startswith(b"\x89PNG")
    assert estate.domains("host3") == before

    boot(blank, wait=False)
    (id,) = eventually(
        lambda: set(estate.on("host3", "virsh", "list", "--uuid").split()) - {*before}
    )
    assert "<interface" not in estate.on("host3", "virsh", "dumpxml", id)
    estate.signal("host3", "moorage-hostd", "KILL")
    eventually(lambda: estate.domains("host3") == before and not staged(estate))
    assert id not in estate.on("host3", "ls", "/mnt/shared/vms")
    eventually(lambda: estate.http("GET", f"/vms/{id}").status == 404)


def crashing_at_each_step(estate, work):
    """Yields after each crash, and last after `work` has run with none."""
    with crashing_hostd(estate):
        for gap in range(1000):
            estate.on("host2", "install", "-m", "666", "/dev/stdin", COUNTDOWN, input=str(gap))
            reply = work()
            crashed = estate.lab.exec("host2", ["rm", COUNTDOWN]).returncode
            assert crashed or not reply.get("error"), reply
            noted = ["grep", "-q", "kind", "/var/lib/moorage/hostd/backing-up.json"]
            eventually(lambda: estate.lab.exec("host2", noted).returncode and not staged(estate))  # noqa: B023
            estate.on("host2", "systemctl", "start", "moorage-hostd")
            yield
            if not crashed:
                return


@slow
def test_a_restore_in_place_is_whole_or_absent_after_any_crash(estate, new_vm, repository):
    vm = new_vm("torn", "--add-disk", "16M", image=None)

    def contents():
        return digest(estate, vm, 0), digest(estate, vm, 1)

    def change():
        fill(estate, vm, 1, 0), fill(estate, vm, 1, 1)
        return contents()

    then, point, files = change(), repository.back_up(vm)["point"], files_of(estate, vm)
    now, restored = change(), []
    at = {"id": vm["id"], "point_id": point["id"]}
    for _ in crashing_at_each_step(
        estate, lambda: repository.attempt("host2", "restore_in_place", **at)
    ):
        found = contents()
        assert found in (then, now)
        assert files_of(estate, vm) == files
        restored.append(found == then)
        now = change() if found == then else now
    assert 1 < sum(restored) < len(restored)
