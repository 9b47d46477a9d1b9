"""The stated counts that need a database or a host: each is reached, and the next is refused.

The numbers are the manual's. What each test makes is left, so the later ones run on a full estate.
"""

import asyncio
import re
import ssl
from contextlib import closing, suppress
from pathlib import Path
from uuid import uuid4

import aiohttp
import empty_estates
import msgspec
import pools
import pytest
import zones
from estate import connect, eventually

from moorage_commandd.federation import invitations
from moorage_lab.bench.machine import with_api
from moorage_lab.peers import Peer
from moorage_lab.simulated.cluster import SimulatedCluster

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

lab = pools.lab_fixture("limits", hosts=2)

MOST_CPU_S, MOST_MIB = 120, 400
UNITS = {"controller": "moorage-commandd", "host2": "moorage-hostd"}


@pytest.fixture(autouse=True)
def within_bounds(estate):
    """A container's resource limits have no effect, so what was used is read afterwards."""

    def used(machine):
        pid = estate.on(machine, "systemctl", "show", "--value", "-p", "MainPID", UNITS[machine])
        peak_kib = re.search(r"VmHWM:\s+(\d+)", estate.on(machine, "cat", f"/proc/{pid}/status"))[1]
        return pid, int(estate.on(machine, "ps", "-o", "cputimes=", "-p", pid)), int(peak_kib)

    before = {machine: used(machine) for machine in UNITS}
    yield
    for machine, (same_pid, before_s, _) in before.items():
        pid, cpu_s, peak_kib = used(machine)
        print(f"{UNITS[machine]}: {cpu_s - before_s} s, and {peak_kib // 1024} MiB at most.")
        assert pid == same_pid
        assert cpu_s - before_s < MOST_CPU_S
        assert peak_kib < MOST_MIB * 1024


def fill(estate, path, most, body, present=None):
    """`body` is given a number that is new each time."""
    present = estate.api("GET", path)["total"] if present is None else present
    for number in range(present, most):
        estate.api("POST", path, body(number))
    refusal = estate.http("POST", path, body(most))
    assert refusal.status in (409, 413), refusal.body
    assert str(most) in refusal.json["detail"]


def fill_and_list(estate, path, most, body):
    fill(estate, path, most, body)
    last = estate.api("GET", f"{path}?limit=1000&offset={max(0, most - 1000)}")
    assert (last["total"], len(last["items"])) == (most, min(most, 1000))


@pytest.mark.parametrize(
    ("path", "most", "fields"),
    [
        ("/tokens", 1000, {}),
        ("/groups", 1000, {}),
        ("/roles", 200, {"capabilities": ["inventory.read"]}),
        ("/rule-sets", 1000, {}),
        (
            "/channels",
            16,
            {"url": "https://127.0.0.1:9/hook", "enabled": False, "secret": 16 * "k"},
        ),
        (
            "/backup-jobs",
            500,
            {"selection": {"tags": ["none"]}, "schedule": {"times": ["03:00"]}},
        ),
    ],
    ids=["tokens", "groups", "roles", "rule-sets", "channels", "backup-jobs"],
)
def test_what_is_named(estate, path, most, fields):
    fill_and_list(estate, path, most, lambda number: {"name": f"one-{number}", **fields})


def test_users(estate):
    # Copied, to spare hashing each one's password.
    copies = estate.sql("""INSERT INTO users (name, password_hash)
        SELECT 'user-' || n, password_hash FROM users, generate_series(1, 9990) n
        WHERE name = 'admin'""")
    assert copies.returncode == 0, copies.stderr
    fill_and_list(
        estate, "/users", 10_000, lambda n: {"name": f"one-{n}", "password": f"{uuid4()}"}
    )


def test_grants_that_are_all_one_users(estate):
    password = str(uuid4())
    estate.sql("DELETE FROM users WHERE name = 'user-1'")
    user = estate.api("POST", "/users", {"name": "granted", "password": password})
    (role,) = (
        e for e in estate.api("GET", "/roles?limit=200")["items"] if e["name"] == "read-only"
    )
    grant = {"role_id": role["id"], "user_id": user["id"]}
    fill_and_list(estate, "/grants", 5000, lambda number: {"folder": f"Team {number}", **grant})

    exchange = {"username": "granted", "password": password, "name": "own"}
    token = estate.api("POST", "/tokens/exchange", exchange)["secret"]
    assert estate.http("GET", "/vms", token=token).json["total"] == 0
    estate.cli("vm", "edit", "demo", "--folder", "Team 4999")
    assert estate.http("GET", "/vms", token=token).json["total"] == 1


def test_sessions_of_one_user(estate):
    def sign_in():
        body = {"username": "admin", "password": estate.lab.password}
        reply = estate.http("POST", "/session", body, token=None)
        return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}

    def statuses():
        return [estate.http("GET", "/session", token=None, headers=e).status for e in cookies]

    cookies = [sign_in() for _ in range(100)]
    assert statuses() == [200] * 100
    cookies.append(sign_in())
    assert statuses() == [401] + [200] * 100


def test_backup_repositories(estate):
    place = {"datastore_id": estate.datastore("shared")["id"]}

    def body(number):
        return {"name": f"one-{number}", "folder": f"one-{number}", **place}

    fill(estate, "/backup-repositories", 100, body)
    listed = estate.api("GET", "/backup-repositories?limit=100")["items"]
    assert [each["problem"] for each in listed] == [""] * 100


def test_dns_zones(estate):
    names = [f"zone-{number}.test" for number in range(33)]
    served = zones.Zones(Peer(estate.lab, "knot"), Peer(estate.lab, "pebble"), 60, names)
    try:
        served.start()
        for name in names[:32]:
            served.add_to(estate, name)
        more = {"zone": served.settings(names[32]), "secret": zones.KEY}
        assert "at most 32 DNS zones" in estate.http("PUT", "/doors/zones", more).json["detail"]
        served.add_to(estate, names[0])
        assert len(estate.api("GET", "/doors")["zones"]) == 32
    finally:
        served.stop()


def test_unfinished_tasks(estate, new_vm):
    """The VM has no guest to heed a shutdown, so each waits for the first."""
    vm = new_vm("deaf", "--start", image=None)
    path, patiently = f"/vms/{vm['id']}/stop", {"timeout_s": 450}
    tasks = [estate.api("POST", path, patiently) for _ in range(2000)]
    refusal = estate.http("POST", path, patiently)
    assert (refusal.status, refusal.json["detail"][:26]) == (429, "2000 tasks are unfinished.")
    assert estate.api("GET", "/tasks?active=true")["total"] == 2000

    estate.finished(estate.api("POST", f"/tasks/{tasks[-1]['id']}/cancel"))
    estate.cli("vm", "stop", "deaf", "--force")
    eventually(lambda: estate.api("GET", "/tasks?active=true")["total"] == 0)
    assert estate.domain_state(vm) == "shut off"


def test_joined_estates(estate):
    def apply(number):
        letter = invitations.read(estate.api("POST", "/estate/invitations", {})["invitation"])
        application = empty_estates.EmptyEstate(number).application(letter.secret)
        return estate.http(
            "POST", "/federation/members", msgspec.to_builtins(application), token=None
        )

    def heard():
        joined = estate.api("GET", "/estates?limit=100")["items"]
        return {each["id"]: each["heard_at"] for each in joined if not each["silent"]}

    script = "/run/empty_estates.py"
    estate.on("controller", "tee", script, input=Path(empty_estates.__file__).read_text())
    estate.on("controller", "systemd-run", "--unit=empty-estates", "python3", script, 101)
    eventually(lambda: estate.on("controller", "ss", "-Hltn", "src", "127.2.0.101"))
    for number in range(100):
        assert (reply := apply(number)).status == 200, reply.body
    assert "has joined 100 estates" in apply(100).json["detail"]
    before = heard()
    eventually(lambda: len(heard().items() - before.items()) == 100)
    estate.api("GET", "/fleet/estates")
    for each in estate.api("GET", "/estate/invitations")["items"]:
        estate.api("DELETE", f"/estate/invitations/{each['id']}")


def test_open_invitations(estate):
    fill(estate, "/estate/invitations", 100, lambda _: {}, present=0)


def test_affinity_rules(estate, new_vm):
    vms = [new_vm(f"ruled-{number}", image=None)["id"] for number in range(2)]
    rule = {"kind": "together", "vm_ids": vms, "hard": True}
    path = f"{pools.cluster_path(estate)}/affinity-rules"
    fill(estate, path, 500, lambda number: {"name": f"one-{number}", **rule})
    assert len(estate.api("GET", path)["items"]) == 500
    estate.cli("vm", "start", "ruled-0")


def test_unfinished_uploads(estate):
    def kept():
        return estate.datastore("local", "host2")["uploads"]

    def break_one_off(number):
        query = f"name=one-{number}&format=raw&size_bytes={2**26}&upload_id={uuid4()}"
        headers = {"Authorization": f"Bearer {estate.lab.token}", "Content-Length": str(2**26)}
        with closing(connect(estate.lab.url, estate.lab.ca)) as connection:
            connection.request("POST", f"{images}?{query}", headers=headers)
            connection.send(bytes(2**22))
            eventually(lambda: any(t["percent"] for t in active()))
        eventually(lambda: not active() and len(kept()) == number + 1)

    def active():
        return estate.api("GET", "/tasks?active=true")["items"]

    path = f"/datastores/{estate.datastore('local', 'host2')['id']}/images"
    images = f"/api/v1{path}"
    for number in range(32):
        break_one_off(number)
    query = f"name=more&format=raw&size_bytes=512&upload_id={uuid4()}"
    task = estate.finished(estate.api("POST", f"{path}?{query}", bytes(512)))
    assert "32 unfinished uploads" in task["error"]["detail"]
    assert len(kept()) == 32


def test_serial_consoles(estate, new_vm):
    vms = [new_vm(f"watched-{number}", "--start", image=None)["id"] for number in range(33)]

    async def stays_open(socket):
        await socket.send_bytes(b"\n")
        with suppress(TimeoutError):
            async with asyncio.timeout(3):
                async for _ in socket:
                    pass
                return False
        return True

    async def open_all():
        headers = {"Authorization": f"Bearer {estate.lab.token}", "Origin": estate.lab.url}
        trust = ssl.create_default_context(cafile=estate.lab.ca)
        async with aiohttp.ClientSession(estate.lab.url, headers=headers) as session:
            *taken, refused = [
                await session.ws_connect(f"/api/v1/vms/{id}/serial", ssl=trust) for id in vms
            ]
            assert "32 serial consoles" in (await refused.receive(30)).extra
            assert all(await asyncio.gather(*map(stays_open, taken)))

    asyncio.run(open_all())


def test_datastores(estate):
    def add(number):
        estate.on("host2", "install", "-d", "-m2770", "-glibvirt-qemu", f"/srv/one-{number}")
        return ["datastore", "add", f"one-{number}", f"--path=/srv/one-{number}", "--host=host2"]

    for number in range(2, 64):
        estate.cli(*add(number))
    assert "at most 64 datastores" in estate.refused(*add(64))
    estate.wait_until_healthy()
    mounts = [each["mounts"] for each in estate.api("GET", "/datastores")["items"]]
    assert sum(m["host"] == "host2" and m["state"] == "ready" for e in mounts for m in e) == 64


def test_hosts_under_ha(estate):
    """They are simulated: this tries the controller, and not the hosts' watch on each other."""
    simulated = SimulatedCluster(estate.lab, 1, 64)
    simulated.start()
    path = f"/clusters/{with_api(estate.lab, simulated.pair)}"
    assert estate.api("GET", path)["ha_enabled"]
    assert "at most 64 hosts" in estate.refused("cluster", "add-host", simulated.name, "host2")
    assert estate.api("GET", path)["host_count"] == 64

    hosts = estate.api("GET", "/hosts?limit=100")["items"]
    extra = [each["id"] for each in hosts if each["name"] not in estate.lab.hosts]
    for task in [estate.api("DELETE", f"/hosts/{id}?force=true") for id in extra]:
        assert estate.finished(task)["error"] is None
