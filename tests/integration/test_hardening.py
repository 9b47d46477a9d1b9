"""What an appliance does not offer: privilege, a shell, or a port."""

import re

import pytest
from estate import eventually

MACHINES = ["host1", "controller"]
KILL, NET_ADMIN_AND_RAW = 1 << 5, 1 << 12 | 1 << 13
CAPABILITIES = {
    ("host1", "moorage-leased.service"): KILL,
    ("host1", "moorage-netd.service"): NET_ADMIN_AND_RAW,
    **{(machine, "moorage-meshd.service"): NET_ADMIN_AND_RAW for machine in MACHINES},
}
CONNECT = "import socket, sys; socket.create_connection((sys.argv[1], int(sys.argv[2])), 2)"


def status_of(estate, machine, pid):
    lines = estate.on(machine, "cat", f"/proc/{pid}/status").splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def test_the_bus_starts_mountd_and_a_container_offers_it_no_disk(estate):
    assert estate.json("host", "disks", "host1") == []
    assert estate.on("host1", "systemctl", "is-active", "moorage-mountd") == "active"


@pytest.mark.parametrize("machine", MACHINES)
def test_every_running_unit_of_ours_is_unprivileged_and_sandboxed(estate, machine):
    estate.cli("cluster", "quorum", "show", "lab")  # The bus starts clusterd, if it has not yet.
    running = ["systemctl", "list-units", "--plain", "--no-legend", "--state=running"]
    units = [
        line.split()[0] for line in estate.on(machine, *running, "moorage-*.service").splitlines()
    ]
    assert len(units) >= 4
    assert machine != "host1" or {"moorage-leased.service", "moorage-clusterd.service"} <= {*units}
    for unit in units:
        pid = estate.on(machine, "systemctl", "show", "--value", "-p", "MainPID", unit)
        status = status_of(estate, machine, pid)
        assert "0" not in status["Uid"].split(), unit
        assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (
            CAPABILITIES.get((machine, unit), 0),
            "1",
            "2",
        ), unit
        usr = estate.on(machine, "findmnt", "--task", pid, "-no", "VFS-OPTIONS", "--target", "/usr")
        assert usr.startswith("ro,"), unit


@pytest.mark.parametrize("machine", MACHINES)
def test_every_unit_of_ours_has_an_exposure_of_three_or_less(estate, machine):
    files = estate.on(machine, "systemctl", "list-unit-files", "--no-legend", "moorage-*.service")
    units = [line.split()[0].replace("@.", "@tty1.") for line in files.splitlines()]
    assert "moorage-applianced.service" in units
    verdicts = {
        u: estate.on(machine, "systemd-analyze", "security", u).splitlines()[-1] for u in units
    }
    exposures = {u: float(re.search(r": (\d+\.\d)", line)[1]) for u, line in verdicts.items()}
    assert {unit: score for unit, score in exposures.items() if score > 3.0} == {}


def test_qemu_runs_unprivileged_behind_a_system_call_filter(estate):
    demo = estate.json("vm", "show", "demo")
    status = status_of(
        estate, "host1", estate.on("host1", "cat", f"/run/libvirt/qemu/{demo['id']}.pid")
    )
    assert set(status["Uid"].split()) == {"64055"}
    assert (int(status["CapEff"], 16), status["NoNewPrivs"]) == (0, "1")
    # The lab's container brings filters of its own, so count against a neighbour.
    libvirtd = estate.on("host1", "systemctl", "show", "--value", "-p", "MainPID", "libvirtd")
    assert int(status["Seccomp_filters"]) > int(
        status_of(estate, "host1", libvirtd)["Seccomp_filters"]
    )


@pytest.mark.parametrize(
    ("user", "method"),
    [
        ("moorage-bridged", "Reboot"),
        ("moorage-bridged", "FactoryReset"),
        ("moorage-hostd", "ListUsers"),
    ],
)
def test_a_service_may_not_do_anothers_work(estate, user, method):
    name = "io.moorage.Appliance1"
    call = ["busctl", "call", name, "/io/moorage/Appliance1", name, method, "a{sv}", "0"]
    assert "not authorized" in estate.lab.exec("host3", ["runuser", "-u", user, "--", *call]).stderr


@pytest.mark.parametrize("machine", MACHINES)
def test_there_is_no_way_to_a_shell(estate, machine):
    shells = ["getty@", "serial-getty@", "console-getty", "debug-shell", "emergency", "rescue"]
    states = estate.lab.exec(
        machine, ["systemctl", "is-enabled", *(f"{s}.service" for s in shells)]
    )
    assert states.stdout.split() == ["masked"] * len(shells)
    for program in ("/usr/sbin/sshd", "/usr/sbin/qemu-ga"):
        assert estate.lab.exec(machine, ["test", "-e", program]).returncode == 1
    hashes = [line.split(":")[1] for line in estate.on(machine, "getent", "shadow").splitlines()]
    assert hashes
    assert all(each.startswith(("!", "*")) for each in hashes)


@pytest.mark.parametrize("machine", MACHINES)
def test_an_appliance_listens_on_https_alone_and_no_unit_has_failed(estate, machine):
    listeners = [line.split()[4] for line in estate.on(machine, "ss", "-Hltun").splitlines()]
    assert [each for each in listeners if not each.startswith("127.")] == ["*:443"]
    assert estate.on(machine, "systemctl", "--failed", "--no-legend") == ""


def test_the_firewall_drops_what_is_not_https(estate):
    address = estate.lab.machine("host3").address

    def reaches(source, port):
        return (
            estate.lab.exec(source, ["python3", "-c", CONNECT, address, str(port)]).returncode == 0
        )

    listen = "import signal, socket; port = socket.create_server(('', 8080)); signal.pause()"
    estate.on("host3", "systemd-run", "--unit=stray", "python3", "-c", listen)
    try:
        eventually(lambda: reaches("host3", 8080))
        assert (reaches("host2", 443), reaches("host2", 8080)) == (True, False)
    finally:
        estate.on("host3", "systemctl", "stop", "stray")


@pytest.mark.slow
def test_no_port_opens_when_the_firewall_fails_to_load(estate):
    rules = "/usr/lib/moorage/firewall.nft"
    good = estate.on("host3", "cat", rules)
    estate.on("host3", "tee", rules, input="not a rule\n")
    try:
        estate.lab.power_off("host3")
        estate.lab.power_on("host3")
        estate.lab.exec("host3", ["systemctl", "is-system-running", "--wait"])
        assert estate.on("host3", "systemctl", "is-failed", "nftables") == "failed"
        assert estate.on("host3", "systemctl", "is-active", "moorage-hostd") == "active"
        assert estate.on("host3", "ss", "-Hltn", "sport = 443") == ""
    finally:
        estate.on("host3", "tee", rules, input=good + "\n")
        estate.lab.power_off("host3")
