"""What the controller says of hosts that it cannot see, and of itself coming back."""

import pytest
from estate import eventually, request

RESTART_WHILE_HOLDING_THE_PORT = """
import ctypes, os, subprocess, sys
PIDFD_GETFD, LISTENER = 438, 3
unit = sys.argv[1]
pid = int(subprocess.check_output(["systemctl", "show", "--value", "-p", "MainPID", unit]))
assert ctypes.CDLL(None).syscall(PIDFD_GETFD, os.pidfd_open(pid), LISTENER, 0) >= 0
subprocess.run(["systemctl", "restart", unit], check=True)
"""


def becomes(estate, name, liveness):
    return eventually(lambda: (host := estate.host(name))["liveness"] == liveness and host)


def titles(estate, host):
    tasks = estate.api("GET", f"/tasks?target_id={host['id']}")["items"]
    return [task["title"] for task in tasks if task["actor"] == "system"]


@pytest.mark.slow
def test_frozen_libvirt_makes_a_host_degraded_while_healthz_answers(estate):
    demo = estate.json("vm", "show", "demo")
    estate.signal("host1", "libvirtd", "STOP")
    try:
        host = becomes(estate, "host1", "degraded")
        assert "libvirt" in host["problem"]["detail"]
        assert not host["needs_pairing"]
        assert request(estate.lab.machine("host1").url, "GET", "/healthz", timeout=3).status == 200
        seen = estate.vm(demo["id"])
        assert (seen["state"], seen["stale"]) == ("running", True)
        assert "host1 is degraded" in estate.refused("vm", "stop", "demo")
    finally:
        estate.signal("host1", "libvirtd", "CONT")
    becomes(estate, "host1", "online")
    assert not estate.vm(demo["id"])["stale"]
    eventually(lambda: titles(estate, host)[:2] == ["host1 is online", "host1 is degraded"])


def test_a_host_without_hostd_is_degraded_and_without_bridged_unreachable(estate):
    try:
        estate.on("host3", "systemctl", "stop", "moorage-hostd")
        assert "is not running" in becomes(estate, "host3", "degraded")["problem"]["detail"]
        estate.on("host3", "systemctl", "stop", "moorage-bridged")
        assert "refused" in becomes(estate, "host3", "unreachable")["problem"]["detail"]
    finally:
        estate.on("host3", "systemctl", "start", "moorage-hostd", "moorage-bridged")


@pytest.mark.slow
def test_a_host_that_loses_power_is_unreachable_and_its_vms_are_kept_as_stale(estate, new_vm):
    vm = new_vm("lost", "--start", image=None)
    estate.cli("lab", "power-off", "host2", "--name", estate.lab.name)
    becomes(estate, "host2", "unreachable")
    seen = estate.json("vm", "show", "lost")
    assert (seen["state"], seen["stale"], seen["host"]) == ("running", True, "host2")
    assert "running (stale" in estate.cli("vm", "list", "--host", "host2")
    assert "Force the unpairing" in estate.refused("host", "remove", "host2", "--yes")
    assert "host2 cannot take x: it is unreachable" in estate.refused(
        "vm", "create", "x", "--host", "host2"
    )

    estate.on("controller", "systemctl", "restart", "moorage-commandd")
    assert estate.vm(vm["id"])["age_s"] >= seen["age_s"] > 0

    estate.cli("lab", "power-on", "host2", "--name", estate.lab.name)
    becomes(estate, "host2", "online")
    seen = estate.vm(vm["id"])
    assert (seen["state"], seen["stale"]) == ("stopped", False)


@pytest.mark.parametrize(
    ("machine", "unit"), [("controller", "moorage-commandd"), ("host3", "moorage-bridged")]
)
@pytest.mark.slow
def test_a_restart_gets_its_port_while_the_old_socket_lingers(estate, machine, unit):
    estate.on(machine, "python3", "-c", RESTART_WHILE_HOLDING_THE_PORT, unit)
    eventually(estate.lab.machine(machine).answers)


@pytest.mark.slow
def test_a_silent_host_delays_no_other(estate, new_vm):
    estate.signal("host3", "moorage-bridged", "STOP")
    try:
        assert "did not answer" in becomes(estate, "host3", "unreachable")["problem"]["detail"]
        until = estate.host("host3")["age_s"] + 9  # Longer than one whole round of waiting on it.
        assert estate.domain_state(new_vm("busy", "--start", image=None)) == "running"
        ages = []

        def watched_long_enough():
            ages.append(estate.host("host1")["age_s"])
            return estate.host("host3")["age_s"] >= until

        eventually(watched_long_enough)
        assert max(ages) < 6  # Waiting on host3 in turn would make it 8 or more.
    finally:
        estate.signal("host3", "moorage-bridged", "CONT")


@pytest.mark.slow
def test_a_cut_management_link_leaves_vms_running(estate):
    demo = estate.json("vm", "show", "demo")
    estate.cli("lab", "cut", "host1", "management", "--name", estate.lab.name)
    try:
        becomes(estate, "host1", "unreachable")
        assert estate.domain_state(demo) == "running"
    finally:
        estate.cli("lab", "heal", "host1", "management", "--name", estate.lab.name)
    becomes(estate, "host1", "online")


@pytest.mark.slow
def test_the_demo_vm_runs_on_while_the_controller_is_off(estate):
    demo = estate.json("vm", "show", "demo")
    boot = ["vm", "exec", "demo", "--", "cat", "/proc/sys/kernel/random/boot_id"]
    before = estate.cli(*boot)
    estate.lab.power_off("controller")
    ping = ["virsh", "qemu-agent-command", demo["id"], '{"execute": "guest-ping"}']
    assert estate.on("host1", *ping) == '{"return":{}}'
    estate.lab.power_on("controller")
    estate.wait_until_healthy()
    assert estate.cli(*boot) == before


@pytest.mark.slow
def test_a_frozen_database_gives_an_error_and_not_a_hang(estate):
    estate.on("controller", "systemctl", "kill", "--signal=STOP", "moorage-postgres")
    try:
        assert "database is not answering" in estate.refused("vm", "list")
    finally:
        estate.on("controller", "systemctl", "kill", "--signal=CONT", "moorage-postgres")


def test_what_a_crash_of_the_database_has_undone_is_stored_again(estate):
    stored = "SELECT count(*) FROM host_reports WHERE networks <> '[]'"
    hosts = estate.sql(stored).stdout
    assert int(hosts) == 3
    estate.sql("UPDATE host_reports SET networks = '[]'")
    # Every connection ends, as at a crash, but too briefly for each host's poll to fail.
    estate.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE usename = current_user AND pid <> pg_backend_pid()"
    )
    eventually(lambda: estate.sql(stored).stdout == hosts)


@pytest.mark.slow
def test_the_controller_rides_out_a_restart_of_its_database(estate):
    pid = ["systemctl", "show", "-p", "MainPID", "moorage-commandd"]
    before = estate.on("controller", *pid)
    estate.on("controller", "systemctl", "stop", "moorage-postgres")
    try:
        assert "database is not answering" in estate.refused("vm", "list")
    finally:
        estate.on("controller", "systemctl", "start", "moorage-postgres")
    estate.wait_until_healthy()
    assert estate.on("controller", *pid) == before
