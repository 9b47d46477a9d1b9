"""A host's own backup operations, on its bus, and what a disk really holds."""

from uuid import uuid4

import pytest
from estate import eventually
from guests import SHARED, inside
from host_bus import call_hostd
from moving import migrate

MIB = 2**20
DIGEST = """
import hashlib, json, subprocess, sys, tempfile, pathlib
from moorage_hostd.pooled.images import client_environment
from moorage_hostd.qemu_img import layers_of
with tempfile.NamedTemporaryFile(dir="/var/tmp") as raw:
    disk = "json:" + json.dumps(layers_of(pathlib.Path(sys.argv[1])))
    convert = ["qemu-img", "convert", "-U", "-O", "raw", disk, raw.name]
    subprocess.run(convert, check=True, env=client_environment())
    print(hashlib.file_digest(raw, "sha256").hexdigest())
"""


class Repository:
    def __init__(self, estate, **place):
        self.estate, self.key = estate, f"key of {uuid4()}"
        self.access = {"password": self.key, "folder": f"test-{uuid4().hex[:8]}", **place}
        self.path = f"{SHARED}/backups/{self.access['folder']}"

    def attempt(self, host, name, /, wait=True, **fields):
        return call_hostd(self.estate, host, name, {"repository": self.access, **fields}, wait)

    def ask(self, host, name, /, **fields):
        reply = self.attempt(host, name, **fields)
        assert not reply.get("error"), reply["error"]["detail"]
        return reply

    def refusal(self, host, name, /, **fields):
        return self.attempt(host, name, **fields)["error"]["detail"]

    def back_up(self, vm, **options):
        return self.ask(vm["host"], "back_up_vm", id=vm["id"], **options)

    def why_full(self, vm):
        return self.back_up(vm)["point"]["full_reason"]

    def begin_slowly(self, vm, limit_kib_s=2048, **options):
        """Returns once the instant has passed."""
        job = self.back_up(vm, wait=False, limit_kib_s=limit_kib_s, **options)
        eventually(lambda: "Copying" in self.job(vm["host"], job, wait=False)["message"])
        return job

    def job(self, host, job, wait=True):
        return call_hostd(self.estate, host, "get_job", {"id": job["id"]}, wait)

    def restore(self, point, name, host="host1", datastore="shared", id=None):
        id, datastore_id = id or str(uuid4()), self.estate.datastore(datastore, host)["id"]
        fields = {"point_id": point["id"], "id": id, "name": name, "datastore_id": datastore_id}
        self.ask(host, "restore_as_vm", **fields)
        return eventually(
            lambda: (found := self.estate.http("GET", f"/vms/{id}")).status == 200 and found.json
        )


@pytest.fixture
def repository(estate):
    made = Repository(estate, datastore_id=estate.datastore("shared")["id"])
    assert made.ask("host1", "open_repository", create=True)["created"]
    yield made
    estate.on("host1", "rm", "-rf", made.path)


def digest(estate, vm, number=1):
    return estate.on(vm["host"], "python3", "-c", DIGEST, vm["disks"][number]["path"])


def scribble(estate, vm, at_mib, mib=1, disk="vdb"):
    write = f"dd if=/dev/urandom of=/dev/{disk} bs=1M seek={at_mib} count={mib} iflag=fullblock"
    inside(estate, vm, f"{write} conv=fsync")


def chain_with_a_migration_and_a_power_cut(estate, repository, vm, datastore):
    """Each point restores to what the disk held. Returns why each backup was full, or None."""
    made = []

    def change_and_back_up(vm):
        scribble(estate, vm, 1 + 7 * len(made), 2)
        made.append((repository.back_up(vm), digest(estate, vm)))

    scribble(estate, vm, 48, 16)
    for _ in range(2):
        change_and_back_up(vm)
    vm = migrate(estate, vm, "host3")
    for _ in range(2):
        change_and_back_up(vm)
    scribble(estate, vm, 60)
    estate.lab.power_off("host3")
    eventually(lambda: estate.host("host3")["liveness"] != "online")
    estate.mend()
    estate.put_back(vm)
    change_and_back_up(vm)
    inside(estate, vm, "echo last >/data/mark; blkdiscard -o 50331648 -l 8388608 /dev/vdb; sync")
    estate.cli("vm", "pause", vm["id"])
    made.append((repository.back_up(vm), digest(estate, vm)))
    system = digest(estate, vm, 0)

    assert all(outcome["point"]["quiesced"] for outcome, _ in made[:-1])
    for outcome, _ in made:
        is_full = bool(outcome["point"]["full_reason"])
        assert (outcome["read_bytes"] == outcome["point"]["data_bytes"]) == is_full, outcome
        assert is_full or outcome["read_bytes"] < outcome["point"]["data_bytes"] / 2, outcome
    assert len({held for _, held in made}) == len(made)
    # No point needs another.
    repository.ask(
        "host2", "forget_points", point_ids=[each["point"]["id"] for each, _ in made[::2]]
    )
    for number, (outcome, held) in enumerate(made[1::2]):
        copy = repository.restore(outcome["point"], f"copy-{number}", "host2", datastore)
        assert digest(estate, copy) == held, number
    assert digest(estate, copy, 0) == system
    return [outcome["point"]["full_reason"] for outcome, _ in made]
