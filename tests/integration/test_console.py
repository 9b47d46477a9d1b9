"""The shipped console unit, used through `moorage lab console` in a terminal of 80x24."""

import json
import re

import pytest
from estate import REBOOT_S, eventually
from terminal import Console

from moorage_core import __version__
from moorage_core.api.network import NETWORK, SERVICE

NET_ADMIN, NET_RAW = 1 << 12, 1 << 13
UNIT = "moorage-console@console"
NEW_PASSWORD = "a longer pass phrase"


@pytest.fixture
def console_of(estate, tmp_path):
    opened = []

    def attach(machine):
        opened.append(Console(estate, machine, str(tmp_path / str(len(opened)))))
        return opened[-1]

    yield attach
    for each in opened:
        each.tmux("kill-server", check=False)
        if estate.lab.machine(each.machine).powered:
            estate.lab.exec(each.machine, ["systemctl", "restart", UNIT])


def addresses(estate, machine):
    shown = estate.on(machine, "ip", "address", "show", "br-mgmt", "scope", "global")
    return re.findall(r"inet6? (\S+)", shown)


def wait_for_new_boot(estate, machine, before):
    eventually(lambda: estate.boot_of(machine) not in (None, before), REBOOT_S)
    estate.lab.wait_until_answering(machine)


def test_the_summary_tells_the_truth_before_sign_in(estate, console_of):
    console = console_of("host1")
    address = estate.lab.machine("host1").address
    screen = console.sees("Name +host1", f"https://{address}/", "Health +good", __version__)
    assert "".join(re.findall(r"(?:[0-9A-F]{2}:?){16}", screen)) == estate.fingerprint("host1")
    assert ("NO KVM" in screen) == (not estate.lab.state.kvm)
    eventually(lambda: console.press("x") or "lab: quorum held" in console.screen(), pause=1)
    estate.on("host1", "systemctl", "stop", "moorage-hostd")
    try:
        console.press("x")
        console.sees("KVM +could not be read", "moorage-hostd.service is not running")
    finally:
        estate.on("host1", "systemctl", "start", "moorage-hostd")


def test_no_key_leads_out_and_a_wrong_password_stays_out(estate, console_of):
    console = console_of("controller")
    pid = estate.on("controller", "systemctl", "show", "--value", "-p", "MainPID", UNIT)
    keys = ["C-c", "C-z", "C-\\", "C-d", "C-s", "C-o", "C-v", "F10", "M-x"]
    assert "KVM" not in console.sees("Name +controller")
    console.press(*keys)
    console.press("Enter")
    console.sees("> Password")
    console.press(*keys)
    console.type("not the password")
    assert "not the password" not in console.sees("password is wrong")
    console.type(estate.lab.password)
    assert "Virtual machines" not in console.sees("Signed in as admin", "Factory reset")
    console.press(*keys)
    console.press("Escape")
    console.sees("Enter sign in", "Name +controller")
    assert estate.on("controller", "systemctl", "show", "--value", "-p", "MainPID", UNIT) == pid
    console.press("C-]")
    eventually(lambda: not console.tmux("list-sessions", check=False))


@pytest.mark.slow
def test_an_idle_console_locks(estate, console_of):
    folder = f"/run/systemd/system/{UNIT}.service.d"
    shipped = estate.on(
        "host2", "grep", "^ExecStart=", "/usr/lib/systemd/system/moorage-console@.service"
    )
    assert shipped.endswith("--lock-after 300")
    quick = f"[Service]\nExecStart=\n{shipped.removesuffix('00')}\n"
    estate.on("host2", "mkdir", "-p", folder)
    estate.on("host2", "tee", f"{folder}/quick.conf", input=quick)
    try:
        estate.on("host2", "systemctl", "daemon-reload")
        estate.on("host2", "systemctl", "restart", UNIT)
        console = console_of("host2")
        console.sign_in()
        console.choose("Management network")
        console.sees("Set by")
        console.sees("Enter sign in")
        console.press("Enter")
        console.sees("> Password")
    finally:
        estate.on("host2", "rm", "-r", folder)
        estate.on("host2", "systemctl", "daemon-reload")


@pytest.mark.slow
def test_a_network_change_is_refused_undone_and_kept(estate, console_of):
    own = estate.lab.machine("host3").address
    other = own.rpartition(".")[0] + ".203"
    console = console_of("host3")
    console.sign_in()

    def edit():
        console.choose("Management network")
        console.choose("Change the settings")
        console.sees(f"IPv4 address +{own}/24")

    def apply():
        console.move_to(" " * 17 + "[ Apply ]")
        console.press("Enter")

    try:
        edit()
        console.fill("IPv4 address", other)
        apply()
        console.sees("IPv4 address must be", "> IPv4 address")
        console.fill("IPv4 address", f"{other}/24")
        console.fill("Time to confirm", "5")
        apply()
        console.sees(r"undo themselves in \d s", f"{other}/24")
        assert addresses(estate, "host3") == [f"{other}/24"]
        console.sees("not confirmed, and is undone")
        eventually(lambda: addresses(estate, "host3") == [f"{own}/24"])
        console.back_to_menu()

        edit()
        console.move_to("IPv6")
        console.press("Left")
        console.sees("IPv6 gateway")
        console.fill("IPv6 address", "fd77::13/64")
        apply()
        console.choose("Keep these settings")
        console.sees("are kept")
        eventually(lambda: addresses(estate, "host3") == [f"{own}/24", "fd77::13/64"])
        console.back_to_menu()
        console.choose("Management network")
        console.sees("Set by +this console", "fd77::13/64")
    finally:
        estate.on("host3", "rm", "-f", "/var/lib/moorage/netd/management.json")
        estate.on("host3", "systemctl", "restart", "moorage-netd")


@pytest.mark.slow
def test_a_vm_is_started_and_powered_off(estate, console_of, new_vm):
    vm = new_vm("数据库 \u202eone", image=None)
    console = console_of("host2")
    console.sign_in()
    console.choose("Virtual machines")
    console.sees(r"> 数据库 \?one +stopped")
    console.press("Enter")
    console.choose("Start")
    console.sees("one +running +1 +128 MiB")
    assert estate.domain_state(vm) == "running"
    console.press("Enter")
    console.choose("Power off")
    console.sees("not written to disk is lost", "> Cancel")
    console.choose("Power off")
    console.sees("one +stopped")
    assert estate.domain_state(vm) == "shut off"


@pytest.mark.slow
def test_diagnostics_are_shown_and_a_log_cannot_steer_the_terminal(estate, console_of):
    console = console_of("host1")
    console.sign_in()
    console.choose("Network check")
    console.sees("Link +passed", "Gateway +passed", "Controller")
    console.back_to_menu()

    steering = "before\x1b]2;stolen\x07\x1b[2Jafter\n"
    estate.on("host1", "systemd-cat", "-p", "err", "-t", "steering", input=steering)
    console.choose("Logs")
    console.choose("Warnings and errors")
    console.sees("steering: before.*after")
    assert "stolen" not in console.tmux("display-message", "-p", "#{pane_title}")
    console.press("Escape")
    console.sees("> Warnings and errors")
    console.back_to_menu()

    console.choose("Units")
    console.sees("UNIT +STATE")
    console.move_to("moorage-netd.service", key="m")
    console.press("Enter")
    console.sees("moorage-netd.service\n", "R refresh")
    console.press("Home")
    console.sees("Starting moorage-netd")
    console.press("Escape")
    console.sees("> moorage-netd.service +active")
    console.back_to_menu()

    console.choose("Cluster")
    console.sees("lab: quorum", "host3 +(alive|silent)", "Arm switch")
    console.back_to_menu()

    console.choose("Bus browser")
    console.choose("io.moorage.Host1")
    console.choose("/io/moorage/Host1")
    console.sees(" method ")
    eventually(lambda: console.press(*["Down"] * 4) or "Hostname" in console.screen())
    console.sees('Hostname +property s "host1"')


@pytest.mark.slow
def test_the_password_is_changed(estate, console_of):
    def change(present, new):
        console.choose("Password")
        console.sees("> Present password")
        for each in (present, new, new + "?"):
            console.type(each)
        console.sees("not the same the second time", "> New password")
        for each in (new, new):
            console.type(each)
        console.sees("local password of admin is changed")
        console.back_to_menu()

    console = console_of("host2")
    console.sign_in()
    change(estate.lab.password, NEW_PASSWORD)
    console.press("Escape")
    console.sign_in(NEW_PASSWORD)
    change(NEW_PASSWORD, estate.lab.password)


@pytest.mark.slow
def test_unpairing_shuts_the_controller_out(estate, console_of):
    console = console_of("host3")
    console.sign_in()
    console.choose("Unpair")
    console.sees(f"controller at {estate.lab.machine('controller').address} loses")
    console.choose("Unpair")
    try:
        console.sees("no longer paired")
        eventually(lambda: estate.host("host3")["stale"])
    finally:
        estate.pair("host3")


@pytest.mark.slow
def test_a_reboot_names_the_running_vms_and_shutting_down_powers_off(estate, console_of, new_vm):
    new_vm("payroll", "--start", host="host3")
    before = estate.boot_of("host3")
    console = console_of("host3")
    console.sign_in()
    console.choose("Reboot")
    console.sees("loses power:\n payroll", "> Cancel")
    console.choose("Reboot")
    wait_for_new_boot(estate, "host3", before)
    console.sign_in()
    console.choose("Shut down")
    console.sees("No VM is running")
    console.choose("Shut down")
    eventually(lambda: not estate.lab.machine("host3").powered)


@pytest.mark.slow
def test_a_factory_reset_needs_the_name_and_erases_the_host(estate, console_of, new_vm):
    vm = new_vm("doomed", "--datastore", "local", image=None, host="host3")
    files = ["find", "/var/lib/moorage", "-path", f"*{vm['id']}*"]
    assert estate.on("host3", *files)
    mac = estate.lab.machine("host3").state.mac
    call = ["busctl", "--json=short", "call", SERVICE, NETWORK.path, SERVICE]
    own = f"{estate.lab.machine('host3').address}/24"
    options = [2, "ipv4", "s", "static", "ipv4_address", "s", own.replace("/24", "/25")]
    reply = estate.on("host3", *call, "ChangeManagement", "sa{sv}", mac, *options)
    estate.on(
        "host3", *call, "ConfirmChange", "sa{sv}", json.loads(reply)["data"][0]["id"]["data"], 0
    )
    before, fingerprint = estate.boot_of("host3"), estate.fingerprint("host3")

    console = console_of("host3")
    console.sign_in()
    console.choose("Factory reset")
    console.sees("erases for good", "built-in local datastore")
    console.type("host2")
    console.sees("Nothing was erased")
    console.press("C-u")
    console.type("host3")
    wait_for_new_boot(estate, "host3", before)
    try:
        console.sees("Controller +not paired", "Health +good")
        assert addresses(estate, "host3") == [own]
        assert estate.fingerprint("host3") != fingerprint
        assert (estate.domains("host3"), estate.on("host3", *files)) == ([], "")
    finally:
        estate.cli("host", "remove", "host3", "--force", "--yes")
        estate.pair("host3")
        estate.cli("datastore", "add", "shared", "--host", "host3", "--path", "/mnt/shared")


@pytest.mark.slow
def test_a_machine_with_no_password_asks_for_one(estate, console_of):
    folder = "/run/systemd/system/moorage-applianced.service.d"
    estate.on("host2", "mkdir", "-p", folder)
    estate.on("host2", "tee", f"{folder}/bare.conf", input="[Service]\nImportCredential=\n")
    estate.on("host2", "rm", "/var/lib/moorage/applianced/users.json")
    try:
        estate.on("host2", "systemctl", "daemon-reload")
        estate.on("host2", "systemctl", "restart", "moorage-applianced")
        console = console_of("host2")
        console.sees("Enter sign in")
        console.press("x")
        console.sees("no password yet")
        console.press("Enter")
        console.sees("Choose a password for admin")
        for each in ("short", "short"):
            console.type(each)
        console.sees("must have at least 12")
        for _ in range(2):
            console.type(estate.lab.password)
        console.sees("Signed in as admin")
        console.press("Escape")
        console.sign_in()
    finally:
        estate.on("host2", "rm", "-r", folder)
        estate.on("host2", "systemctl", "daemon-reload")
        estate.on("host2", "systemctl", "restart", "moorage-applianced")


@pytest.mark.parametrize(
    ("unit", "capabilities"), [(UNIT, 0), ("moorage-netd", NET_ADMIN | NET_RAW)]
)
def test_a_unit_is_unprivileged_and_confined(estate, unit, capabilities):
    pid = estate.on("host1", "systemctl", "show", "--value", "-p", "MainPID", unit)
    status = estate.on("host1", "cat", f"/proc/{pid}/status")
    assert re.search(r"Uid:\s+6407[56]\s", status)
    assert f"CapBnd:\t{capabilities:016x}\n" in status
    verdict = estate.on("host1", "systemd-analyze", "security", unit).splitlines()[-1]
    assert float(re.search(r": (\d+\.\d)", verdict)[1]) <= 3.0
