"""Each stated count or rate that a service keeps, at its limit and one past it, under caps.

The numbers are the manual's, and not the code's constants.
"""

import asyncio
import base64
import inspect
import io
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace
from uuid import UUID

import msgspec
import pytest

from moorage_applianced.users import Users
from moorage_bridged.standalone.accounts import LocalAccounts
from moorage_bridged.standalone.rule_sets import OwnRuleSets
from moorage_bridged.standalone.tasks import LocalTasks, Work
from moorage_clusterd.switch import Switch as QuorumSwitch
from moorage_commandd.federation.addresses import Contact, moved
from moorage_commandd.fleet.copies import check_page
from moorage_commandd.recovery import archive
from moorage_commandd.sign_in.throttle import Throttle
from moorage_commandd.switches.rules import check_network, check_switch
from moorage_core.contracts.access import CreateToken, SignIn
from moorage_core.contracts.appliance import LocalUser, SetUserPassword
from moorage_core.contracts.common import MIB, Nothing
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.devices import IommuGroup, PciDevice
from moorage_core.contracts.distributed import DeclaredNetwork, DistributedSwitch
from moorage_core.contracts.firewall import CreateRuleSet, NicFilter, Rule, RuleSet
from moorage_core.contracts.hardware import HardwareChange, NewDisk, NewHardware, NewNic
from moorage_core.contracts.mesh import MeshPeer, MeshPlan
from moorage_core.contracts.replicas import Entry
from moorage_core.contracts.snapshots import Snapshot
from moorage_core.contracts.switching import Adapter, ChangeNetworking, PortGroup, Switch
from moorage_core.contracts.tasks import ListTasks, Target
from moorage_core.errors import Unauthenticated
from moorage_core.public.callers import User
from moorage_core.public.events import Events
from moorage_core.public.rule_sets import firewall_for
from moorage_core.public.wording import Heading
from moorage_core.state import StateFile
from moorage_hostd.hardware_rules import changed_hardware, new_hardware
from moorage_hostd.history import History
from moorage_hostd.passthrough import whole_groups
from moorage_meshd.layout import Layout as MeshLayout
from moorage_netd.layout import Layout
from moorage_netd.planning import Facts, changed

ID = UUID(int=1)
ADMIN = LocalUser(id=ID, name="admin", password_id=ID)
LIMITS = []


def limit(most, named):
    """The function asks for a given number of something, in a service that is new."""

    def add(work):
        LIMITS.append(pytest.param(work, most, named, id=work.__name__))
        return work

    return add


def ids(count):
    return [UUID(int=1000 + n) for n in range(count)]


def state_dir():
    return Path(mkdtemp(dir="."))


# Signing in


def guess_wrongly(guesses):
    throttle = Throttle(lambda: 0)
    for name, source in guesses:
        with suppress(Unauthenticated), throttle.password(name, source, False, False):
            raise Unauthenticated("No.")


@limit(20, "20 wrong passwords came from this address")
def guesses_from_one_ipv6_network(count):
    guess_wrongly((f"user{n}", f"2001:db8::{n}") for n in range(count))


@limit(10, "10 wrong passwords for this account")
def guesses_at_one_account_from_one_address(count):
    guess_wrongly([("admin", "192.0.2.1")] * count)


@limit(50, "50 wrong passwords were tried for this account")
def guesses_at_one_account_from_strangers(count):
    guess_wrongly(("admin", f"192.0.2.{n}") for n in range(count))


class Appliance:
    """applianced, as bridged sees it."""

    async def list_users(self, _):
        return SimpleNamespace(users=[ADMIN])

    async def check_password(self, _):
        return ADMIN


@limit(100, "at most 100 local users")
async def local_users(count):
    folder, account = state_dir(), {"user": ADMIN, "password_hash": "a"}
    StateFile(folder / "users.json", dict).write({f"u{n}": account for n in range(count - 1)})
    await Users(folder).add(SetUserPassword(name="last", password="a long pass phrase"))


@limit(1000, "at most 1000 API tokens")
async def tokens_of_a_lone_host(count):
    folder = state_dir()
    wanted = CreateToken(name="é" * 128), User(ID, "admin")
    await LocalAccounts(folder, Appliance()).issue_token(*wanted)
    file = StateFile(folder / "tokens.json", dict)
    (held,) = file.read().values()
    file.write({f"{n:064}": held for n in range(count - 1)})
    await LocalAccounts(folder, Appliance()).issue_token(*wanted)


@limit(1000, "session")
async def sessions_of_a_lone_host_before_the_oldest_ends(count):
    accounts = LocalAccounts(state_dir(), Appliance())
    user = await accounts.check_password(SignIn(username="admin", password="a"), "192.0.2.1")
    oldest, *_ = [await accounts.open_session(user) for _ in range(count)]
    await accounts.identify(oldest)


# Streams and tasks


@limit(1000, "already has 1000 listeners")
def event_streams(count):
    events = Events()
    with ExitStack() as streams:
        for _ in range(count):
            streams.enter_context(events.listen())


def start(tasks, step):
    heading = Heading("vm.start", "Start", Target(kind="vm", id=None, name="a"))
    return tasks.start(Nothing(), "admin", Work(heading, [step]))


@limit(1000, "1000 tasks are unfinished")
async def unfinished_tasks_of_a_lone_host(count):
    tasks = LocalTasks(asyncio.get_running_loop(), None, Events())
    for _ in range(count):
        start(tasks, asyncio.Event().wait)


# A VM


def edited(change):
    first = new_hardware(ID, Path("/vm"), 1, 128, NewHardware(nics=[NewNic()]), None)
    changed_hardware(first, change, Path("/vm"), None, UUID(int=2**128 - 1))


@limit(16, "at most 16 disks")
def disks(count):
    edited(HardwareChange(add_disks=[NewDisk(size_mib=1)] * (count - 1)))


@limit(10, "at most 10 NICs")
def nics(count):
    edited(HardwareChange(add_nics=[NewNic()] * (count - 1)))


@limit(16, "more than 16 PCI devices")
def pci_devices(count):
    device = partial(PciDevice, ids="8086:10d3", kind="network", name="a")
    group = IommuGroup(
        number=1, devices=[device(address=f"0000:{n:02}:00.0") for n in range(count)]
    )
    whole_groups(["00:00.0"], [group])


@limit(32, "at most 32 snapshots")
def snapshots(count):
    history = History()
    taken = partial(Snapshot, parent_id=None, taken_at=0, memory=False, quiesced=False, disks=[])
    for id in ids(count):
        history.require_room_for(str(id))
        history = history.with_new(taken(id=id, name=str(id)), None)


RULES = [Rule(direction="in", action="allow", peers=["2001:db8::/32"] * 16)] * 10


@limit(8, "at most 8 rule sets")
def rule_sets_on_a_vm(count):
    macs = [f"02:00:00:00:00:{n:02}" for n in range(count)]
    vm = SimpleNamespace(nics=[NewNic(mac=each) for each in macs], next_start=None)
    sets = [RuleSet(id=id, name=str(id), revision=1, rules=RULES) for id in ids(count)]
    filters = [NicFilter(mac=mac, rule_set_ids=[e.id]) for mac, e in zip(macs, sets, strict=True)]
    firewall_for(vm, filters, sets)


@limit(40, "at most 40 rule sets")
async def rule_sets_of_a_lone_host(count):
    folder = state_dir()
    sets = [RuleSet(id=id, name=str(id), revision=1, rules=RULES) for id in ids(count - 1)]
    StateFile(folder / "rule-sets.json", list[RuleSet]).write(sets)
    own = OwnRuleSets(folder, None, None, None, Events())
    await own.create(CreateRuleSet(name="last", rules=RULES), None)


# Networks. A host's management switch and network count too.


def on_a_host(**parts):
    changed(Layout(), ChangeNetworking(**parts), Facts({}, [], paired=False))


@limit(16, "at most 16 switches")
def switches_of_a_host(count):
    on_a_host(switches=[Switch(id=id, name=str(id), uplinks=[""]) for id in ids(count - 1)])


@limit(512, "at most 512 networks")
def networks_of_a_host(count):
    on_a_host(networks=[PortGroup(id=id, name=str(id)) for id in ids(count - 1)])


@limit(8, "at most 8 adapters")
def adapters_of_a_host(count):
    switch = Switch(id=UUID(int=99), name="a", uplinks=[""])
    vlans = [
        PortGroup(id=id, name=str(id), switch_id=switch.id, vlan=n)
        for n, id in enumerate(ids(count), 1)
    ]
    adapters = [
        Adapter(id=UUID(int=n), purpose="storage", network_id=each.id, address=f"10.0.{n}.1/24")
        for n, each in enumerate(vlans, 100)
    ]
    on_a_host(switches=[switch], networks=vlans, adapters=adapters)


def distributed(id, networks=()):
    links = {"on_management": False, "slots": 1, "bond": "active-backup", "mtu": 1500}
    names = {"id": id, "name": str(id), "cluster_id": ID, "cluster": "east"}
    return DistributedSwitch(**names, **links, revision=1, networks=networks, members=[])


@limit(15, "at most 15 switches")
def switches_of_a_cluster(count):
    *others, last = map(distributed, ids(count))
    check_switch(last, others)


@limit(511, "at most 511 networks")
def networks_of_a_cluster(count):
    *others, last = (
        DeclaredNetwork(id=e, name=str(e), vlan=n) for n, e in enumerate(ids(count), 1)
    )
    switch = distributed(ID, others)
    check_network(switch, last, [switch], [])


@limit(4000, "at most 4,000 peers")
def peers_of_a_mesh_node(count):
    """In the default base, on IPv6, and while every estate renumbers."""
    peers = [
        MeshPeer(
            estate=ID,
            id=id,
            public_key=base64.b64encode(2 * id.bytes).decode(),
            addresses=[f"10.43.{first + n // 254}.{1 + n % 254}" for first in (100, 200)],
            endpoint=f"[2001:db8:1111:2222:3333:4444:5555:{0x1000 + n:x}]:51820",
        )
        for n, id in enumerate(ids(count))
    ]
    body = msgspec.json.encode(MeshPlan(digest=64 * "0", mtu=1420, peers=peers))
    assert len(body) <= MIB, "it must fit in one request"
    layout = MeshLayout(decode_request(MeshPlan, msgspec.json.decode(body)), peers[0].public_key)
    layout.require_room({})
    assert layout.wireguard("key").count("[Peer]") == count - 1


# The controller


@limit(2000, "more than 2000 files")
def files_of_a_backup(count):
    manifest = archive.Manifest(
        format=1,
        schema=1,
        version="1.0.0",
        controller_id=ID,
        made_at=datetime.now(UTC),
        sequences={},
    )
    archive.pack(packed := io.BytesIO(), manifest, {f"k{n}": b"" for n in range(count - 1)}, [])
    packed.seek(0)
    archive.unpack(packed, state_dir(), 1, 8 * MIB)


@limit(MIB, "larger than 1 MiB")
def bytes_of_a_far_record(size):
    body = {"name": "a" * (size - len(msgspec.json.encode({"name": ""})))}
    check_page([Entry(kind="tag", id=ID, version=1, body=body)], 0)


def run(work, *arguments):
    if inspect.iscoroutine(begun := work(*arguments)):
        asyncio.run(begun)


@pytest.mark.parametrize(("work", "most", "named"), LIMITS)
def test_the_last_that_a_limit_allows_is_taken_and_the_next_is_refused(capped, work, most, named):
    assert capped(partial(run, work, most)) is None
    assert named in capped(partial(run, work, most + 1))


def test_the_throttle_remembers_4096_addresses(capped):
    def after_others(count):
        guesses = [(f"user{n}", "192.0.2.1") for n in range(20)]
        others = [(str(n), f"10.0.{n // 256}.{n % 256}") for n in range(count)]
        guess_wrongly([*guesses, *others, ("admin", "192.0.2.1")])

    assert "20 wrong passwords" in capped(partial(after_others, 4095))
    assert capped(partial(after_others, 4096)) is None


def test_a_lone_host_runs_8_tasks_at_once_and_keeps_1000(capped):
    async def work():
        tasks, running, most = LocalTasks(asyncio.get_running_loop(), None, Events()), [], set()

        async def step():
            running.append(None)
            most.add(len(running))
            await asyncio.sleep(0)
            running.pop()

        first, second, *_, last = [start(tasks, step) for _ in range(1000)]
        await tasks.until_ended(last.id)
        start(tasks, step)
        assert max(most) == 8
        assert (await tasks.page(ListTasks())).total == 1000
        await tasks.get(second.id)
        await tasks.get(first.id)

    assert "There is no task" in capped(partial(run, work))


def test_the_last_200_switchings_of_quorum_are_kept(capped):
    async def work():
        folder, entry = state_dir(), {"at": 0, "mode": "armed", "actor": "old", "refusal": ""}
        StateFile(folder / "switch.json", dict).write({"switchings": [entry] * 199})
        for actor in ("one", "two"):
            await QuorumSwitch(folder).move(None, actor)
            kept = QuorumSwitch(folder).latest(1000)
            assert (len(kept), kept[0].actor) == (200, actor)

    assert capped(partial(run, work)) is None


def test_the_last_1000_addresses_that_an_estate_left_are_remembered(capped):
    def work():
        contact = Contact(address="0", fingerprint="", key="")
        for number in range(1, 1002):
            contact = moved(contact, str(number))
        assert contact.left == tuple(map(str, range(1, 1001)))

    assert capped(work) is None
