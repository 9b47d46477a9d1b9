"""The mesh of one estate, and the doctor."""

import json

import pytest
from estate import eventually
from meshes import address, failures, get, has_interface, nodes, throughout, whole
from test_hardening import status_of

from moorage_core.contracts.mesh import DEFAULT_BASE, DEFAULT_MTU, INTERFACE

LARGE = "/api/v1/agent/openapi.json"
# One echo, with the source that is given.
FORGE = """
import socket, sys
wire = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)
wire.setsockopt(socket.IPPROTO_IP, 19, 1)  # Any source.
wire.bind((sys.argv[1], 0))
wire.sendto(bytes([8, 0, 0xF7, 0xFF, 0, 0, 0, 0]), (sys.argv[2], 0))
"""
CONNECT = "import socket, sys; socket.create_connection((sys.argv[1], int(sys.argv[2])), 1)"


@pytest.fixture
def mesh(estate):
    try:
        estate.cli("mesh", "enable")
        yield whole(estate)
    finally:
        estate.mend()
        estate.api("PUT", "/mesh", {"base": DEFAULT_BASE, "mtu": DEFAULT_MTU})
        estate.cli("mesh", "disable")
        eventually(lambda: not nodes(estate))


def all_online(estate):
    hosts = estate.api("GET", "/hosts")["items"]
    assert {(each["liveness"], each["stale"]) for each in hosts} == {("online", False)}


def sources_at(estate, host):
    lines = estate.on(host, "ss", "-Htn", "state", "established", "sport = 443").splitlines()
    return {line.split()[-1].rpartition("]")[0].removeprefix("[::ffff:") for line in lines}


def test_the_mesh_carries_the_controllers_calls_and_leaves_nothing_when_it_is_off(estate):
    assert not has_interface(estate, "host1")
    try:
        assert "10.43.1.0/24" in estate.cli("mesh", "enable")
        whole(estate)
        assert address(estate, "controller") == "10.43.1.1"
        eventually(lambda: "10.43.1.1" in sources_at(estate, "host1"))
        status, source, segment, _ = get(estate, "host1", address(estate, "host2"))
        assert (status, source) == ("200", address(estate, "host1"))
        assert int(segment) <= 1240
        assert estate.cli("vm", "exec", "demo", "--", "echo", "hello") == "hello\n"

        key = json.loads(estate.on("host1", "cat", "/var/lib/moorage/meshd/key.json"))["data"]
        stored = estate.sql("SELECT state FROM mesh").stdout
        assert (key["public"] in stored, key["private"] in stored) == (True, False)
    finally:
        estate.cli("mesh", "disable")
    eventually(lambda: not nodes(estate))
    for machine in ("controller", "host1"):
        assert not has_interface(estate, machine)
        assert "51820" not in estate.on(machine, "sh", "-c", "nft list ruleset; ss -Hlun")
        assert estate.on(machine, "ls", "/var/lib/moorage/meshd") == ""
    all_online(estate)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["enable", "--base", "8.8.0.0/16"], "private /16"),
        (["enable", "--base", "10.77.0.0/16"], "lies in 10.77.0.0/16"),
        (["enable", "--mtu", "100"], "from 576"),
        (["endpoint", "host1", "a b"], "not an endpoint"),
        (["endpoint", "controller", "127.0.0.1:9"], "no address that other estates could use"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(estate, words, reason):
    assert reason in estate.refused("mesh", *words)
    assert not estate.api("GET", "/mesh")["on"]


@pytest.mark.slow
def test_a_cut_mesh_is_found_and_costs_no_call_no_liveness_and_no_failover(
    estate, ha, mesh, new_vm
):
    vm = new_vm("guarded", "--protected", "--datastore", "shared", host="host1", image=None)
    estate.cli("vm", "start", vm["id"])
    qemu = ["cat", f"/run/libvirt/qemu/{vm['id']}.pid"]
    before = estate.on("host1", *qemu)
    assert failures(estate) == {}
    with throughout(lambda: all_online(estate)):
        estate.lab.cut("host1", "mesh")
        assert estate.cli("vm", "exec", "demo", "--", "echo", "hello") == "hello\n"
        assert nodes(estate)["host1"]["calls"] == "https"
        found = failures(estate)
        assert set(found) == {(name, "mesh") for name in estate.lab.machines}
        assert found["host2", "mesh"].startswith("No answer comes from host1. Check UDP port")

        estate.lab.cut("controller", "mesh")
        eventually(lambda: {each["calls"] for each in nodes(estate).values()} == {None, "https"})
        eventually(lambda: "mesh does not work on host2" in str(estate.api("GET", "/alarms")))
        for machine in ("host1", "controller"):
            estate.lab.heal(machine, "mesh")
        whole(estate)
    assert estate.on("host1", *qemu) == before
    estate.cli("vm", "delete", vm["id"], "--force", "--yes")


@pytest.mark.slow
def test_large_packets_that_are_dropped_are_found_and_tcp_is_clamped_below_them(estate, mesh):
    estate.lab.set_port_mtu("host2", "management", 1400)
    try:
        found = failures(estate)
        assert "Packets of 1420 bytes do not reach host2" in found["host1", "mesh"]
        assert "Packets of 1500 bytes do not reach host2" in found["host1", "management"]
        assert int(get(estate, "host1", address(estate, "host2"), LARGE)[3]) > 50_000
        advised = found["host1", "mesh"].rpartition("--mtu ")[2].rstrip("`.")
        estate.cli("mesh", "enable", "--mtu", advised)
        assert {check for _, check in failures(estate)} == {"management"}
    finally:
        estate.lab.heal("host2", "management")


@pytest.mark.slow
def test_peers_that_cannot_be_read_are_reported_and_applied_again(estate, mesh):
    estate.on("host2", "ip", "link", "delete", INTERFACE)

    def reported():
        tasks = estate.api("GET", f"/tasks?target_id={estate.host('host2')['id']}")["items"]
        return [each["error"]["detail"] for each in tasks if each["kind"] == "mesh.fault"]

    assert "Its plan is applied again" in eventually(reported)[0]
    whole(estate)
    eventually(lambda: get(estate, "host1", address(estate, "host2")))


@pytest.mark.slow
def test_another_base_renumbers_with_no_call_lost_and_a_removed_host_leaves(estate, mesh):
    def through_the_mesh():
        all_online(estate)
        estate.api("GET", f"/hosts/{host['id']}/networking")

    host = estate.host("host1")
    with throughout(through_the_mesh):
        estate.cli("mesh", "enable", "--base", "10.44")
        # Connections that an earlier power cut left hold it up until bridged closes them.
        assert whole(estate, timeout=120)["segments"] == ["10.44.1.0/24"]
    assert "10.43." not in estate.on("host1", "sh", "-c", "ip address; ip route; nft list ruleset")

    estate.cli("host", "remove", "host3", "--yes")
    try:
        eventually(lambda: not has_interface(estate, "host3"))
        eventually(lambda: nodes(estate)["host1"]["tunnel"]["peers"] == 2)
    finally:
        estate.pair("host3")
    whole(estate)


@pytest.mark.slow
def test_the_mesh_returns_after_a_reboot_with_no_controller(estate, mesh):
    there = address(estate, "host2")
    estate.lab.power_off("controller", "host2")
    estate.lab.power_on("host2")
    eventually(lambda: get(estate, "host1", there, timeout=1))
    estate.mend()
    assert whole(estate)["segments"] == mesh["segments"]


@pytest.mark.slow
def test_a_mesh_address_is_believed_only_from_its_tunnel_which_reaches_https_alone(estate, mesh):
    def echoes():
        counters = estate.on("host2", "grep", "Icmp:", "/proc/net/snmp").splitlines()
        return dict(zip(*map(str.split, counters), strict=True))["InEchos"]

    target, before = estate.lab.machine("host2").address, echoes()
    estate.on("host1", "python3", "-c", FORGE, address(estate, "host3"), target)
    assert echoes() == before
    estate.on("host1", "python3", "-c", FORGE, estate.lab.machine("host3").address, target)
    assert echoes() != before

    estate.on("host2", "systemctl", "start", "moorage-acme.service")
    try:
        for there, status in ((target, 0), (address(estate, "host2"), 1)):
            tried = estate.lab.exec("host1", ["python3", "-c", CONNECT, there, "80"])
            assert tried.returncode == status
    finally:
        estate.on("host2", "systemctl", "stop", "moorage-acme.service")

    for unit in ("moorage-meshd", "moorage-wireguard"):
        pid = estate.on("host2", "systemctl", "show", "--value", "-p", "MainPID", unit)
        assert pid == "0" or "0" not in status_of(estate, "host2", pid)["Uid"].split()
    name = "io.moorage.Mesh1"
    call = ["busctl", "call", name, "/io/moorage/Mesh1", name, "Leave", "a{sv}", "0"]
    refusal = estate.lab.exec("host2", ["runuser", "-u", "moorage-hostd", "--", *call]).stderr
    assert "not authorized" in refusal


@pytest.mark.slow
def test_the_doctor_works_with_the_mesh_off_and_meshd_then_ends(estate):
    found = estate.json("doctor")
    assert found["pairs"] == 12
    outcomes = {e["check"]: e["outcome"] for e in found["findings"] if e["node"] == "host1"}
    assert {"dns", "time"} < set(outcomes)
    assert [outcomes[each] for each in ("management", "clock", "certificate", "mesh")] == [
        *["passed"] * 3,
        "skipped",
    ]
    estate.lab.cut("host3", "management")
    eventually(lambda: estate.host("host3")["liveness"] == "unreachable")
    result = estate.try_cli("doctor")
    assert result.returncode != 0
    assert "No answer comes from host3." in result.stdout
    assert "It is unreachable." in result.stdout
    state = ["systemctl", "show", "--value", "-p", "ActiveState", "moorage-meshd"]
    eventually(lambda: estate.on("host1", *state) == "inactive", pause=2)
