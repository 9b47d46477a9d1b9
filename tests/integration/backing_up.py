"""What the tests of backup jobs share: a repository of their own, and an S3 server."""

import contextlib
import secrets
import shutil

import pytest
from estate import eventually
from guests import SHARED, inside

from moorage_lab.peers import Peer

ACCESS_KEY, SECRET_KEY = "moorage-test", "a-secret-of-the-tests"


@contextlib.contextmanager
def forgetting_backups(estate):
    """Jobs and repositories that are made meanwhile are removed, and the default is put back."""
    before = {each["id"]: each for each in estate.json("backup", "repository", "list")}
    try:
        yield
    finally:
        for job in estate.json("backup", "job", "list"):
            estate.cli("backup", "job", "delete", job["id"])
        for task in estate.api("GET", "/tasks?active=true")["items"]:
            estate.http("POST", f"/tasks/{task['id']}/cancel", {})
            estate.finished(task)
        for each in estate.json("backup", "repository", "list"):
            if each["id"] not in before:
                estate.cli("backup", "repository", "remove", each["id"], "--yes")
            elif before[each["id"]]["is_default"]:
                estate.cli("backup", "repository", "edit", each["id"], "--default")


@pytest.fixture(name="repository")
def repository_fixture(estate):
    """An empty one named `own`, which is the default during the test."""
    folder = f"test-{secrets.token_hex(4)}"
    with forgetting_backups(estate):
        words = ["backup", "repository", "add", "own", "--datastore", "shared", "--folder", folder]
        added = estate.json(*words)
        estate.cli("backup", "repository", "edit", "own", "--default")
        path = f"{SHARED}/backups/{folder}"
        yield added["repository"] | {"key": added["password"], "folder": folder, "path": path}
    estate.on("host1", "rm", "-rf", path)


def running(estate, vm):
    estate.cli("vm", "start", vm["id"])
    return booted(estate, vm["id"])


def booted(estate, id):
    eventually(lambda: estate.try_cli("vm", "exec", id, "--", "true").returncode == 0, 90, 1)
    return estate.vm(id)


def fill(estate, vm, mib=1):
    """Writes data that does not compress, and returns its digest."""
    inside(estate, vm, f"dd if=/dev/urandom of=/data/file bs=1M count={mib} 2>/dev/null; sync")
    return digest(estate, vm)


def digest(estate, vm):
    return inside(estate, vm, "md5sum /data/file")


def alarms(estate):
    """The messages of those about backup, by their kind."""
    found = estate.api("GET", "/alarms")["items"]
    mine = [each for each in found if "backup" in each["kind"] or "restore" in each["kind"]]
    return {each["kind"]: each["message"] for each in mine}


def copying(estate, task):
    """Returns once the host is some way into it."""

    def begun():
        now = estate.api("GET", f"/tasks/{task['id']}")
        if now["finished_at"]:
            pytest.fail(f"It ended too soon: {now}")
        return now["percent"] > 0

    eventually(begun, 60)


class S3:
    """`rclone serve s3`, at the lab's gateway."""

    def __init__(self, lab):
        self._peer = Peer(lab, "s3")
        self.url = f"http://{self._peer.address}:9000/vms/estate"
        self.bucket = self._peer.folder / "buckets/vms"

    def start(self, program):
        self.bucket.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, self._peer.folder / "rclone")
        within, address = self._peer.inside, f"{self._peer.address}:9000"
        serve = f"serve s3 buckets --config /dev/null --cache-dir cache --addr {address}"
        script = f"cd {within}; exec ./rclone {serve} --auth-key {ACCESS_KEY},{SECRET_KEY}"
        self._peer.start(["sh", "-c", script], b"Starting s3 server")

    def stop(self):
        self._peer.stop()
        shutil.rmtree(self._peer.folder)

    @contextlib.contextmanager
    def hung(self):
        self._peer._scope.freeze(True)
        try:
            yield
        finally:
            self._peer._scope.freeze(False)

    def add_to(self, estate, *options, secret=SECRET_KEY, key=""):
        words = ["backup", "repository", "add", "s3", "--s3", self.url, "--access-key", ACCESS_KEY]
        return estate.try_cli(*words, *options, "--json", input=f"{secret}\n{key}\n")


@contextlib.contextmanager
def s3_server(lab):
    if (program := shutil.which("rclone")) is None:
        pytest.skip("This needs rclone 1.65 or later, as an S3 server. Debian 13's is too old.")
    server = S3(lab)
    try:
        server.start(program)
        yield server
    finally:
        server.stop()
