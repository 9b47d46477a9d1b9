"""One estate powers and enters another's VMs, and loses that when it is withdrawn."""

import asyncio
import base64
import json
import os

import aiohttp
import pytest
from estate import eventually, request
from people import People
from test_console_tickets import look, opened, screen_name

from moorage_core.api.capabilities import MANAGE_VMS, READ

pytestmark = pytest.mark.own_lab

GRANTS, USES = "/var/lib/moorage/bridged/reach", "/var/lib/moorage/bridged/reach-uses"
ASK = """import http.client, ssl, sys
address, path, token = sys.argv[1:]
host = http.client.HTTPSConnection(address, context=ssl._create_unverified_context(), timeout=5)
host.request("GET", "/api/v1" + path, headers={"Authorization": "Bearer " + token})
print(host.getresponse().status)"""


class Across:
    """The near estate, turned to the far one, once it can use it."""

    def __init__(self, both):
        self.near, self.far = both
        self.near_id, self.far_id = both.near_id, both.far_id
        self.option = ("--estate", self.far.lab.name)
        self.demo = self.far.json("vm", "show", "demo")
        self.path = f"/estates/{self.far_id}/vms/{self.demo['id']}"
        eventually(lambda: self.near.try_cli("vm", "guest", "demo", *self.option).returncode == 0)

    def json(self, *words):
        return self.near.json("vm", *words, *self.option)

    def refused(self, *words):
        return self.near.refused("vm", *words, *self.option)

    def inside(self, script):
        words = ("vm", "exec", "demo", *self.option, "--", "sh", "-c", script)
        return self.near.try_cli(*words)

    def token(self):
        """As the far host serves it."""
        stored = json.loads(self.far.on("host1", "cat", f"{GRANTS}/{self.near_id}.json"))
        return json.loads(base64.b64decode(stored["data"]["grant"]["bundle"]["content"]))["token"]

    def mesh_address(self):
        stored = json.loads(self.far.on("host1", "cat", "/run/moorage-meshd/tunnels.json"))
        return stored["data"]["own"][0]

    def status(self, side, machine, path, token="none", address=None):
        address = address or self.mesh_address()
        return int(side.on(machine, "python3", "-c", ASK, address, path, token))

    def uses(self):
        entries = self.far.api("GET", "/audit?search=reach.&limit=1000")["items"]
        return [(each["actor"], each["action"], each["outcome"]) for each in entries]

    def files(self, host, folder):
        return self.far.lab.exec(host, ["ls", folder]).stdout.split()


@pytest.fixture
def across(joined):
    both = Across(joined)
    yield both
    both.far.mend()
    both.far.put_back(both.demo)


def test_with_the_far_controller_off_its_vms_are_listed_powered_and_entered(across, tmp_path):
    near, far, demo = across.near, across.far, across.demo
    before = across.uses()
    far.lab.power_off("controller")

    assert [(vm["id"], vm["state"]) for vm in across.json("list")] == [(demo["id"], "running")]
    ran = across.inside("echo said; exit 3")
    assert (ran.returncode, ran.stdout) == (3, "said\n")
    (tmp_path / "in").write_bytes(os.urandom(600_000))
    across.json("copy-in", "demo", tmp_path / "in", "/data/sent")
    across.json("copy-out", "demo", "/data/sent", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == (tmp_path / "in").read_bytes()
    name = far.on("host1", "virsh", "domname", demo["id"])
    assert look(near, across.json("ticket", "demo")["url"]) == f"QEMU ({name})"
    typed = "\necho sum=$((6 * 7))\n"
    assert "sum=42" in near.cli("vm", "serial", "demo", *across.option, input=typed)

    for words, state, domain in [
        (["pause"], "paused", "paused"),
        (["resume"], "running", "running"),
        (["stop", "--force"], "stopped", "shut off"),
        (["start"], "running", "running"),
    ]:
        assert across.json(*words, "demo")["state"] == "succeeded"
        assert (across.json("show", "demo")["state"], far.domain_state(demo)) == (state, domain)
    assert near.json("vm", "show", "demo")["state"] == "running"
    assert "is silent" in across.refused("edit", "demo", "--notes", "lost")
    assert "cannot be done from another estate" in across.refused("delete", "demo", "--yes")

    actor = f"admin@{near.lab.name}"
    journal = far.on("host1", "journalctl", "-o", "cat", f"MOORAGE_ACTOR={actor}")
    assert f"stop_vm by {actor} succeeded" in journal
    far.lab.power_on("controller")
    eventually(lambda: across.files("host1", USES) == [])
    uses = across.uses()[: -len(before) or None]
    for action in ("run_in_guest", "write_guest_file", "open_console", "open_serial", "stop_vm"):
        assert (actor, f"reach.{action}", "succeeded") in uses
    assert uses.count((actor, "reach.stop_vm", "requested")) == 1


@pytest.mark.slow
def test_the_bundle_goes_to_one_asker_and_its_token_to_guests_alone(across):
    near, far, token = across.near, across.far, across.token()
    vm, outside = f"/far/vms/{across.demo['id']}", far.lab.machine("host1")
    assert across.status(near, "controller", "/far/bundle") == 200
    assert across.status(near, "controller", vm, token) == 200
    assert across.status(near, "controller", vm) == 401
    assert across.status(near, "controller", "/agent/vms", token) == 401
    assert across.status(near, "host1", "/far/bundle") == 403
    assert across.status(far, "controller", "/far/bundle") == 403
    assert across.status(far, "host1", "/far/bundle", address="127.0.0.1") == 403
    assert across.status(far, "host1", "/far/bundle") == 403
    for path in ("/far/bundle", vm):
        assert request(outside.url, "GET", f"/api/v1{path}", token=token).status == 403

    mac = far.lab.machine("controller").nic_mac("management")
    wanted = {"name": "brain", "memory_mib": 64, "hardware": {"nics": [{"mac": mac}]}}
    made = far.finished(far.api("POST", "/vms", wanted | {"disk_mib": 16}))
    try:
        eventually(lambda: len(across.json("list")) == 2)
        for words in (["serial", "brain"], ["copy-out", "brain", "/etc/passwd", "unwritten"]):
            assert "controller runs in brain" in across.refused(*words)
        said = near.refused("vm", "exec", "brain", *across.option, "--", "id")
        assert "controller runs in brain" in said
        refusal = (f"admin@{near.lab.name}", "reach.run_in_guest", "refused")
        eventually(lambda: refusal in across.uses())
    finally:
        far.cli("vm", "delete", made["target"]["id"], "--yes")


@pytest.mark.slow
def test_edits_reach_the_owner_and_the_callers_role_applies(across):
    near, far, path = across.near, across.far, across.path
    people = People(near)
    users = [
        people.add("reach-reader", "read-only"),
        people.add("reach-web", "vm-user", folder="Web"),
        people.add("reach-here", "admin", cluster_id=near.host("host1")["cluster_id"]),
    ]
    reader, web, here = users
    try:
        assert [each.status("POST", f"{path}/pause") for each in users] == [403, 404, 404]
        role = near.api("POST", "/roles", {"name": "filer", "capabilities": [READ, MANAGE_VMS]})
        users.append(filer := people.add("reach-filer", "filer"))
        people.grant(filer, "vm-user", folder="Mine")
        move = ("vm", "edit", "demo", *across.option, "--folder")
        assert "would give you" in filer.refused(*move, "Mine")
        filer.cli(*move, "Web/Shop")
        near.api("DELETE", f"/users/{users.pop().id}")
        near.api("DELETE", f"/roles/{role['id']}")
        assert far.vm(across.demo["id"])["folder"] == "Web/Shop"
        listed = [each.names(f"/estates/{across.far_id}/vms") for each in users]
        assert listed == [["demo"], ["demo"], []]
        for verb in ("pause", "resume"):
            assert web.json("vm", verb, "demo", *across.option)["state"] == "succeeded"
        assert web.status("POST", f"{path}/exec", {"argv": ["id"]}) == 403
        assert (reader.status("GET", path), here.status("GET", path)) == (200, 404)

        near.json("vm", "snapshot", "create", "demo", "before", *across.option)
        assert [each["name"] for each in far.vm(across.demo["id"])["snapshots"]] == ["before"]
        near.json("vm", "snapshot", "delete", "demo", "before", "--yes", *across.option)
        assert near.json("vm", "show", "demo")["folder"] == ""

        rule = ("pinned", "hosts", "demo", "--host", "host1")
        near.cli("cluster", "affinity", "create", "lab", *rule, *across.option)
        assert [each["name"] for each in far.json("cluster", "affinity", "list", "lab")] == [
            "pinned"
        ]
        near.cli("cluster", "affinity", "delete", "lab", "pinned", *across.option)
    finally:
        far.cli("vm", "edit", "demo", "--folder", "")
        for each in users:
            near.api("DELETE", f"/users/{each.id}")


@pytest.mark.slow
def test_a_far_start_takes_the_lease_and_a_far_stop_is_not_undone(across):
    far, demo = across.far, across.demo

    def record():
        folder = f"/mnt/shared/leases/{demo['disks'][0]['datastore_id']}/vms/{demo['id']}"
        newest = max(far.on("host1", "ls", folder).split(), key=lambda name: (len(name), name))
        return newest, far.on("host1", "grep", "-ao", '"running": *[a-z]*', f"{folder}/{newest}")

    far.cli("vm", "edit", "demo", "--protected")
    far.cli("cluster", "ha", "enable", "lab")
    try:
        across.json("stop", "demo", "--force")
        stopped = record()
        far.lab.power_off("host1")
        eventually(lambda: far.host("host1")["liveness"] == "unreachable")
        assert "host1 of" in across.refused("start", "demo")
        far.lab.power_on("host1")
        far.wait_until_healthy()
        assert far.domain_state(demo) == "shut off"
        assert far.api("GET", f"/failovers?vm_id={demo['id']}")["items"] == []
        start = ("vm", "start", "demo", *across.option)
        eventually(lambda: across.near.try_cli(*start).returncode == 0)
        started = record()
        assert started[0] != stopped[0]
        assert [each[1].split(":")[1].strip() for each in (stopped, started)] == ["false", "true"]
    finally:
        far.cli("cluster", "ha", "disable", "lab")
        far.cli("vm", "edit", "demo", "--no-protected")


@pytest.mark.slow
def test_a_token_is_minted_anew_after_30_days_and_honoured_for_30_more(across):
    near, far, vm = across.near, across.far, f"/far/vms/{across.demo['id']}"

    def age(days):
        old = across.token()
        far.sql(f"UPDATE reach_minted SET minted_at = minted_at - interval '{days} days'")
        eventually(lambda: across.token() != old)
        return old

    assert across.status(near, "controller", vm, age(31)) == 200
    assert across.status(near, "controller", vm, age(61)) == 401
    assert across.inside("true").returncode == 0


@pytest.mark.slow
def test_withdrawal_ends_consoles_and_credentials_and_a_host_that_was_away_follows(across):
    near, far, token = across.near, across.far, across.token()
    vm, host = f"/far/vms/{across.demo['id']}", far.lab.machine("host1")
    (holder,) = far.json("estate", "reach")["holders"]
    assert (holder["name"], holder["hosts_behind"]) == (near.lab.name, [])
    url = across.json("ticket", "demo")["url"]

    def consent(given):
        far.api("PATCH", f"/estates/{across.near_id}", {"reach": given})

    async def watch():
        async with opened(near, url) as socket:
            await screen_name(socket)
            await asyncio.to_thread(consent, False)
            assert across.status(near, "controller", vm, token) == 401
            return (await socket.receive()).type

    assert asyncio.run(watch()) is aiohttp.WSMsgType.CLOSE
    assert "has not consented" in across.refused("pause", "demo")
    consent(True)
    eventually(lambda: across.inside("true").returncode == 0)
    assert across.status(near, "controller", vm, token) == 401

    token = across.token()
    far.lab.power_off("host2")
    far.api("DELETE", f"/estates/{across.near_id}")
    assert request(host.url, "GET", f"/api/v1{vm}", token=token).status == 401
    report = far.json("estate", "reach")
    assert (report["holders"], report["hosts_to_drop"]) == ([], ["host2"])
    far.lab.power_on("host2")
    eventually(lambda: far.json("estate", "reach")["hosts_to_drop"] == [])
    assert across.files("host2", GRANTS) == []
    # So the controller asks no host about reach any more.
    eventually(lambda: far.sql("SELECT count(*) FROM reach_hosts").stdout.strip() == "0")
