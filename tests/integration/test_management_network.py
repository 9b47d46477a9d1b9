"""netd on real machines, asked over D-Bus and confirmed with `ip`."""

import json
import re

import pytest
from estate import Estate, eventually

from moorage_core.api.network import NETWORK, SERVICE, NetworkApi
from moorage_core.links import ADAPTER_END
from moorage_lab import lifecycle

CALL = ["busctl", "--json=short", "--timeout=200", "call", SERVICE, NETWORK.path, SERVICE]
STATE = "/var/lib/moorage/netd/management.json"
ROUTER = """
[Network]
DHCPServer=yes
IPv6SendRA=yes
LinkLocalAddressing=ipv6
[DHCPServer]
PoolOffset=220
PoolSize=1
PersistLeases=no
DNS=192.0.2.53
NTP=192.0.2.123
[IPv6SendRA]
EmitDNS=no
[IPv6Prefix]
Prefix=fd77::/64
"""


def plain(value):
    if isinstance(value, dict):
        is_variant = value.keys() == {"type", "data"}
        return plain(value["data"]) if is_variant else {k: plain(v) for k, v in value.items()}
    return [plain(each) for each in value] if isinstance(value, list) else value


class Netd:
    def __init__(self, estate, machine):
        self.estate, self.machine = estate, machine
        self.mac = estate.lab.machine(machine).state.mac
        self.own = f"{estate.lab.machine(machine).address}/24"
        self.subnet = self.own.rpartition(".")[0]
        self.other = f"{self.subnet}.200/24"

    def on(self, *argv):
        return self.estate.on(self.machine, *argv)

    def call(self, *words):
        return plain(json.loads(self.on(*CALL, *words) or "[{}]"))[0]

    def read(self):
        return self.call("GetManagement", "a{sv}", 0)

    def change(self, address, nic=None, **more):
        options = {"ipv4": "static", "ipv4_address": address, "ipv6": "off", **more}
        words = []
        for name, value in options.items():
            if isinstance(value, list):
                words += [name, "as", len(value), *value]
            else:
                words += [name, "x" if isinstance(value, int) else "s", value]
        return self.call("ChangeManagement", "sa{sv}", nic or self.mac, len(options), *words)["id"]

    def settle(self, member, change):
        self.call(member, "sa{sv}", change, 0)

    def has(self, *addresses):
        def same():
            lines = self.on("ip", "-oneline", "address", "show", "scope", "global").splitlines()
            shown = "\n".join(each for each in lines if not ADAPTER_END.search(each))
            assert re.findall(r"inet6? (\S+)", shown) == list(addresses)
            return True

        eventually(same, 20 * self.estate.lab.state.deadline_scale)

    def ports(self):
        links = json.loads(self.on("ip", "-json", "link", "show", "master", "br-mgmt"))
        return {each["ifname"] for each in links}

    def power_cycle(self):
        self.estate.lab.power_off(self.machine)
        self.estate.lab.power_on(self.machine)


@pytest.fixture
def netd_of(estate):
    used = []

    def netd(machine):
        used.append(Netd(estate, machine))
        return used[-1]

    yield netd
    for each in used:
        each.on("rm", "-f", STATE)
        each.on("systemctl", "restart", "moorage-netd")
        each.has(each.own)


@pytest.mark.parametrize("machine", ["host3", "controller"])
@pytest.mark.slow
def test_a_confirmed_change_survives_a_power_cut_and_a_pending_one_does_not(netd_of, machine):
    netd = netd_of(machine)
    before = netd.read()
    assert "confirmed" not in before
    assert before["observed"]["nic"] == {"mac": netd.mac, "name": "mgmt0", "link": "up"}
    gateway = f"{netd.subnet}.1"
    servers = {"dns": [gateway], "ntp": [gateway, "time.invalid"]}
    ipv6 = {"ipv6": "static", "ipv6_address": "fd77::200/64", "ipv6_gateway": "fe80::1"}
    netd.settle("ConfirmChange", netd.change(netd.other, ipv4_gateway=gateway, **servers, **ipv6))
    netd.has(netd.other, "fd77::200/64")
    netd.change(f"{netd.subnet}.201/24", confirm_within_s=600)
    netd.has(f"{netd.subnet}.201/24")

    netd.power_cycle()
    netd.has(netd.other, "fd77::200/64")
    eventually(lambda: netd.read()["observed"]["gateways"] == [gateway, "fe80::1"])
    after = netd.read()
    assert "pending" not in after
    assert after["confirmed"]["ipv4_address"] == netd.other
    assert {name: after["observed"][name] for name in servers} == servers
    assert gateway in netd.on("resolvectl", "dns")
    assert "10-management" not in netd.on("journalctl", "-b", "-u", "systemd-networkd")


@pytest.mark.slow
def test_a_change_that_cuts_management_undoes_itself_across_a_restart(estate, netd_of):
    netd = netd_of("host1")
    ports = netd.ports()
    assert any(each.startswith(("vt", "vnet")) for each in ports)
    change = netd.change(netd.other, confirm_within_s=6)
    netd.has(netd.other)
    assert netd.ports() == ports
    estate.signal("host1", "moorage-netd", "KILL")
    eventually(lambda: netd.read()["pending"]["id"] == change)
    netd.has(netd.own)
    assert netd.ports() == ports
    late = estate.lab.exec("host1", [*CALL, "ConfirmChange", "sa{sv}", change, "0"])
    assert "no longer pending" in late.stderr
    estate.wait_until_healthy()


def test_another_nic_replaces_the_first_in_the_bridge_until_that_is_undone(netd_of):
    netd, spare = netd_of("host2"), "02:77:00:00:ff:01"
    netd.on("ip", "link", "add", "extra0", "address", spare, "type", "veth", "peer", "extra1")
    try:
        listed = {"mac": spare, "name": "extra0", "link": "up"}
        eventually(lambda: listed in netd.call("ListNics", "a{sv}", 0)["nics"])
        change = netd.change(netd.own, nic=spare)
        eventually(lambda: netd.ports() == {"extra0"})
        assert netd.read()["observed"]["nic"] == listed
        netd.settle("UndoChange", change)
        eventually(lambda: netd.ports() == {"mgmt0"})
    finally:
        netd.on("ip", "link", "delete", "extra0")


@pytest.mark.slow
def test_a_lease_and_an_advertised_prefix_replace_the_static_address(estate, netd_of):
    netd, folder = netd_of("host2"), "/run/systemd/network/10-management.network.d"
    estate.on("host3", "mkdir", folder)
    try:
        estate.on("host3", "tee", f"{folder}/router.conf", input=ROUTER)
        estate.on("host3", "nft", "insert rule inet moorage input udp dport 67 accept")
        estate.on("host3", "nft", "insert rule inet moorage input meta l4proto icmpv6 accept")
        estate.on("host3", "networkctl", "reload")
        netd.change("", ipv4="dhcp", ipv6="auto", ntp=["time.invalid"])
        seen = eventually(
            lambda: len((now := netd.read()["observed"])["addresses"]) == 2 and now, 30
        )
        lease, advertised = seen["addresses"]
        assert lease == {"address": f"{netd.subnet}.220/24", "static": False}
        assert advertised["address"].startswith("fd77::")
        netd.has(lease["address"], advertised["address"])
        assert (seen["dns"], seen["ntp"]) == (["192.0.2.53"], ["time.invalid"])
    finally:
        estate.on("host3", "rm", "-r", folder)
        estate.on("host3", "systemctl", "reload", "nftables", "systemd-networkd")


@pytest.mark.parametrize("user", ["nobody", "moorage-bridged"])
def test_polkit_refuses_every_method_to_other_users(estate, user):
    for operation in NetworkApi.operations():
        call = ["runuser", "-u", user, "--", *CALL, operation.member[1], "a{sv}", "0"]
        refusal = estate.lab.exec("host1", call).stderr
        allowed = user == "moorage-bridged" and operation is NetworkApi.admit_to_door
        assert (f"not authorized by polkit for {operation.permission}" in refusal) != allowed


@pytest.mark.slow
@pytest.mark.own_lab
def test_a_real_kernel_has_vlans_and_a_console_on_its_screen_and_serial_port(own_lab):
    lab = lifecycle.up(own_lab("vlan"), hosts=1, backend="qemu", controller=False)
    netd = Netd(Estate(lab), "host1")
    change = netd.change(netd.other, vlan=40, confirm_within_s=600)
    netd.has(netd.other)
    eventually(lambda: [each.partition(".")[2] for each in netd.ports()] == ["40"])
    observed = netd.read()["observed"]
    assert (observed["vlan"], observed["nic"]["mac"]) == (40, netd.mac)
    netd.settle("UndoChange", change)
    netd.has(netd.own)
    eventually(lambda: netd.ports() == {observed["nic"]["name"]})
    lab.wait_until_answering("host1")

    eventually(lambda: "Certificate" in netd.on("cat", "/dev/vcs1"), 120)
    eventually(lambda: b"Certificate" in lab.machine("host1").console_log.read_bytes(), 120)
    units = netd.on("systemctl", "list-units", "--plain", "--no-legend", "moorage-console@*")
    assert re.findall(r"@(\w+)\.service +loaded active", units) == ["tty1", "ttyS0"]
