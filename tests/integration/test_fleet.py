"""Two estates as one fleet: replicas, merged lists and the tree."""

import re
import uuid

import pytest
from backing_up import forgetting_backups
from browser import ui_fixture  # noqa: F401
from estate import eventually
from estates import other
from people import people_fixture  # noqa: F401
from playwright.sync_api import expect

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

TWIN = str(uuid.uuid4())
"""The id of a VM, and of a cluster and a task, in both estates."""


@pytest.fixture
def estate(pair):
    return pair.near


def define(side, name, id, memory_mib=64, host="host1"):
    """On the host itself, which alone lets one choose the id."""
    root = ["io.moorage.Host1", "/io/moorage/Host1", "io.moorage.Host1"]
    store = side.datastore("local", host)["id"]
    options = [2, "id", "s", id, "disk_mib", "x", 16]
    side.on(
        host, "busctl", "call", *root, "CreateVm", "ssxxa{sv}", name, store, 1, memory_mib, *options
    )
    eventually(lambda: side.http("GET", f"/vms/{id}").status == 200)


def sql(side, statement):
    result = side.sql(statement)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture(scope="module")
def fleet(pair):
    """Joined, each with a VM `twin` in the folder Prod/Web. Far's has more memory."""
    before = [{vm["id"] for vm in side.api("GET", "/vms")["items"]} for side in pair]
    for side, memory_mib in zip(pair, (64, 96), strict=True):
        define(side, "twin", TWIN, memory_mib)
        side.cli("vm", "edit", TWIN, "--folder", "Prod/Web", "--tag", "blue")
        sql(side, f"INSERT INTO clusters (id, name) VALUES ('{TWIN}', 'spare')")
    pair.join()
    yield pair
    for side, kept in zip(pair, before, strict=True):
        side.mend()
        sql(side, f"DELETE FROM clusters WHERE id = '{TWIN}'; UPDATE hosts SET provider = ''")
        sql(side, f"DELETE FROM tasks WHERE id = '{TWIN}'; DELETE FROM affinity_rules")
        for vm in side.api("GET", "/vms")["items"]:
            if vm["id"] not in kept:
                side.api("DELETE", f"/vms/{vm['id']}?force=true")


@pytest.fixture(autouse=True)
def mended(pair):
    yield
    for side in pair:
        side.mend()


def far_vms(fleet):
    page = fleet.near.api("GET", f"/fleet/vms?estate_id={other(fleet.near)['id']}")
    return {vm["name"]: vm for vm in page["items"]}


def replicated(side, kind):
    query = f"SELECT name FROM far_records WHERE kind = '{kind}' AND body IS NOT NULL"
    return sql(side, query).splitlines()


def test_a_lone_estate_lists_its_own_vms_and_its_hosts_hold_no_records(pair):
    near = pair.near
    own, merged = near.json("vm", "list"), near.json("fleet", "vm", "list")
    assert own[0].keys() < merged[0].keys()
    assert [(vm["id"], vm["estate"]) for vm in merged] == [(v["id"], near.lab.name) for v in own]
    assert [each["name"] for each in near.json("fleet", "versions")] == ["controller", "host1"]
    assert "records" not in near.on("host1", "ls", "/var/lib/moorage/bridged")


def test_the_verdict_merges_equal_records_and_shows_how_others_differ(fleet):
    verdict = fleet.near.json("fleet", "verdict", fleet.far.lab.name)
    tallies = {each["kind"]: (each["merged"], each["differ"]) for each in verdict["tallies"]}
    assert verdict["outcome"] == "differs"
    assert [tallies[k] for k in ("vm", "folder", "tag", "cluster")] == [
        (0, 1),
        (2, 0),
        (1, 0),
        (1, 0),
    ]
    shown = fleet.near.cli("fleet", "verdict", fleet.far.lab.name)
    assert re.search(r"twin +memory_mib +64 +96", shown)


def test_objects_with_the_same_id_are_each_listed_with_their_estate(fleet):
    near, far = fleet
    names = [side.lab.name for side in fleet]
    for side in fleet:
        sql(
            side,
            f"""INSERT INTO tasks (id, kind, title, target, actor, source, request_id, state,
                finished_at)
            VALUES ('{TWIN}', 'test', 'Twin of {side.lab.name}',
                '{{"kind": "controller", "id": null, "name": "controller"}}', 'admin', 'test',
                '{TWIN}', 'succeeded', now())""",
        )
    twins = near.json("fleet", "vm", "list", "--search", "TWIN")
    assert [(vm["id"], vm["estate"], vm["memory_mib"]) for vm in twins] == [
        (TWIN, names[0], 64),
        (TWIN, names[1], 96),
    ]
    second = near.api("GET", "/fleet/vms?tag=blue&offset=1&limit=1")
    assert (second["total"], second["items"][0]["estate"]) == (2, names[1])
    folders = near.json("fleet", "folder", "list")
    assert [(f["path"], f["estates"], f["vm_count"]) for f in folders] == [
        ("Prod", names, 2),
        ("Prod/Web", names, 2),
    ]
    assert folders[0]["id"] == far.json("fleet", "folder", "list")[0]["id"]
    hosts = near.json("fleet", "host", "list", "--search", "host1")
    assert [(host["estate"], host["liveness"]) for host in hosts] == [(n, "online") for n in names]

    def tasks():
        found = near.json("fleet", "task", "list", "--search", "twin of")
        return {(task["id"], task["estate"], task["title"]) for task in found}

    eventually(lambda: tasks() == {(TWIN, name, f"Twin of {name}") for name in names})
    assert [each["estate"] for each in near.json("fleet", "versions")] == [names[0]] * 2 + [
        names[1]
    ] * 3
    lines = near.json("fleet", "logs", "--search", "Started moorage", "--lines", "1000")
    assert {(line["estate"], line["node"]) for line in lines} == {
        (side.lab.name, machine) for side in fleet for machine in side.lab.machines
    }


def test_a_scoped_user_sees_no_more_of_a_far_estate_than_their_role_allows(fleet, people):
    near = fleet.near
    filer = people.add("filer", "read-only", folder="Prod")
    assert [vm["name"] for vm in filer.json("fleet", "vm", "list")] == ["twin", "twin"]
    for noun in ("host", "task", "alarm"):
        assert not [each for each in filer.json("fleet", noun, "list") if each["far"]]
    assert filer.status("GET", f"/estates/{fleet.far_id}/verdict") == 403

    # The far estate has a cluster with this id too.
    local = people.add("local", "operator", cluster_id=TWIN)
    people.grant(local, "operator", cluster_id=near.host("host1")["cluster_id"])
    for path in ("estates", "vms", "hosts", "tasks", "alarms", "versions", "logs"):
        assert fleet.far_id not in local.http("GET", f"/fleet/{path}").body.decode()
    assert local.status("GET", f"/fleet/vms?estate_id={fleet.far_id}") == 404


def test_a_rule_that_no_host_can_satisfy_is_an_alarm_in_both_estates(fleet):
    near, far = fleet
    rule = ["cluster", "affinity", "create", "lab", "elsewhere", "hosts", "twin", "--host", "host2"]
    assert "which is local to host1" in far.json(*rule)["unsatisfiable"]
    (alarm,) = eventually(lambda: near.json("fleet", "alarm", "list", "--search", "elsewhere"))
    assert (alarm["estate"], alarm["kind"]) == (far.lab.name, "vm.placement")
    eventually(lambda: replicated(near, "affinity-rule") == ["elsewhere"])


def test_a_backup_job_is_replicated_without_its_repositorys_key(fleet):
    near, far = fleet
    with forgetting_backups(far):
        folder = ["--datastore", "shared", "--folder", f"test-{TWIN[:8]}"]
        key = far.json("backup", "repository", "add", "own", *folder)["password"]
        far.cli("backup", "job", "create", "nightly", "--tag", "blue", "--repository", "own")
        eventually(lambda: replicated(near, "backup-job") == ["nightly"])
        assert key not in sql(near, "SELECT body FROM far_records")
    eventually(lambda: replicated(near, "backup-job") == [])


def test_two_estates_show_one_tree(fleet, ui):
    near, far = fleet
    ours, theirs = near.lab.name, far.lab.name
    far.cli("host", "provider", "host1", "Hetzner")
    far.cli("host", "provider", "host2", "OVH")
    ui.open("/hosts")
    ui.choose("Actions for host1", "Set provider")
    ui.dialog.get_by_label("Provider").fill("Basement")
    ui.confirm("Save")

    def row(label, estate):
        return ui.tree.get_by_role("treeitem", name=re.compile(f"^{label} {estate}( [A-Z]|$)"))

    for label, estate in (("lab", ours), ("lab", theirs), ("Basement", ours), ("OVH", theirs)):
        expect(row(label, estate)).to_be_visible()
    expect(row("Prod", f"{ours}, {theirs}")).to_have_count(1)
    expect(ui.rows("Hosts")).to_contain_text(["Basement", "Hetzner", "OVH"])
    assert "PROVIDER" in near.cli("fleet", "host", "list")
    expect(row("twin", theirs)).to_have_attribute("href", f"/far/{fleet.far_id}/vms/{TWIN}")
    expect(row("twin", ours)).to_have_attribute("href", f"/vms/{TWIN}")
    assert ui.overflowing() == []

    row("Prod", f"{ours}, {theirs}").click()
    expect(ui.rows("VMs")).to_contain_text([ours, theirs])
    ui.rows("VMs").last.get_by_role("checkbox").check()
    expect(ui.main).to_contain_text("1 selected of 2 VMs")
    assert ui.overflowing() == []
    ui.page.get_by_role("link", name="Fleet").click()
    for tab, table in (("Alarms",) * 2, ("Tasks",) * 2, ("Versions", "Machines"), ("Logs", "Log")):
        ui.tab(tab)
        ui.main.get_by_label("Estate").select_option(label=theirs)
        expect(ui.rows(table).first).to_contain_text(theirs)
        assert ui.overflowing() == []


def test_far_vms_are_listed_truly_without_their_controller_and_stale_without_their_host(fleet, ui):
    near, far = fleet
    ui.open("/vms")
    # Made, published and orphaned while we are not looking: only its host can tell us of it.
    eventually(lambda: "records.sqlite" in far.on("host1", "ls", "/var/lib/moorage/bridged"))
    near.signal("controller", "moorage-commandd", "STOP")
    try:
        late = str(uuid.uuid4())
        define(far, "late", late)
        shelf = "/var/lib/moorage/bridged/records.sqlite"
        eventually(lambda: far.lab.exec("host1", ["grep", "-q", late, shelf]).returncode == 0)
        far.lab.power_off("controller")
    finally:
        near.signal("controller", "moorage-commandd", "CONT")
    eventually(lambda: far_vms(fleet).get("late", {}).get("state") == "stopped")
    vm = ["io.moorage.Host1", f"/io/moorage/Host1/vms/{late.replace('-', '_')}"]
    far.on("host1", "busctl", "call", *vm, "io.moorage.Host1.Vm", "Start", "a{sv}", 0)
    eventually(lambda: far_vms(fleet)["late"]["state"] == "running")
    assert not far_vms(fleet)["late"]["stale"]

    banner = ui.page.get_by_role("status", name="Silent estates")
    expect(banner).to_contain_text(re.compile(f"{far.lab.name} .* controller does not answer"))
    listed = near.try_cli("fleet", "task", "list")
    assert f"Twin of {far.lab.name}" in listed.stdout
    assert "as last seen" in listed.stderr
    assert "not searched" in near.try_cli("fleet", "logs", "--lines", "1").stderr

    far.lab.power_off("host1")
    seen = eventually(lambda: (vm := far_vms(fleet)["late"])["stale"] and vm)
    assert (seen["state"], seen["age_s"] > 0) == ("running", True)
    expect(banner).to_contain_text("host1")
    expect(ui.main).to_contain_text("This may be incomplete")
    assert ui.overflowing() == []
    ui.page.keyboard.press("/")
    ui.dialog.get_by_role("combobox").fill("late")
    expect(ui.dialog.get_by_role("option")).to_contain_text(far.lab.name)
    expect(ui.dialog).to_contain_text("One of its hosts does not answer")
    assert ui.overflowing() == []
    far.mend()
    expect(banner).to_be_hidden()


def test_an_owner_that_goes_back_in_time_takes_no_replica_with_it(fleet):
    """Its tables are put back as a restore would, while the host of a newer VM is away."""
    near, far = fleet
    tables = {
        "own_records": "kind, id, version, body",
        "record_holders": "host_id, head",
        "vm_reports": "id, host_id, report",
    }
    define(far, "old", kept := str(uuid.uuid4()), host="host2")
    eventually(lambda: "old" in far_vms(fleet))
    sql(far, "".join(f"CREATE TABLE old_{t} AS SELECT {c} FROM {t};" for t, c in tables.items()))
    far.cli("vm", "edit", kept, "--name", "new")
    define(far, "newer", str(uuid.uuid4()), host="host2")
    far.api("POST", "/clusters", {"name": "forgotten"})
    eventually(lambda: {"new", "newer"} <= far_vms(fleet).keys())
    eventually(lambda: "forgotten" in replicated(near, "cluster"))
    head = "SELECT min(head) = (SELECT max(version) FROM own_records) FROM record_holders"
    eventually(lambda: sql(far, head) == "t")

    far.lab.cut("host2", "management")
    far.on("controller", "systemctl", "stop", "moorage-commandd.socket", "moorage-commandd")
    for table, columns in tables.items():
        sql(far, f"DELETE FROM {table}; INSERT INTO {table} ({columns}) TABLE old_{table}")
        sql(far, f"DROP TABLE old_{table}")
    sql(far, "DELETE FROM clusters WHERE name = 'forgotten'")
    far.on("controller", "systemctl", "start", "moorage-commandd.socket", "moorage-commandd")
    eventually(lambda: "forgotten" not in replicated(near, "cluster"))
    assert far.vm(kept)["name"] == "old"
    assert far_vms(fleet).keys() & {"old", "new", "newer"} == {"new", "newer"}


def test_with_the_mesh_cut_records_and_state_come_by_the_controller(fleet):
    near, far = fleet
    near.lab.cut("controller", "mesh")
    try:
        define(far, "detour", id := str(uuid.uuid4()))
        eventually(lambda: far_vms(fleet).get("detour", {}).get("stale") is False)
        far.cli("vm", "delete", id, "--yes")
        eventually(lambda: "detour" not in far_vms(fleet))
        assert sql(near, f"SELECT body IS NULL FROM far_records WHERE id = '{id}'") == "t"
    finally:
        near.mend()


def test_withdrawing_consent_or_detaching_drops_the_replica(fleet):
    near, far = fleet
    held = "SELECT (SELECT count(*) FROM far_records) + (SELECT count(*) FROM far_tasks)"
    far.cli("estate", "replicas", "off")
    assert sql(far, held) == "0"
    assert "records" not in far.on("host1", "ls", "/var/lib/moorage/bridged")
    eventually(lambda: sql(near, held) == "0")
    assert "both estates' consent" in near.try_cli("fleet", "vm", "list").stderr

    far.cli("estate", "replicas", "on")
    eventually(lambda: "twin" in far_vms(fleet))
    near.cli("estate", "detach", far.lab.name, "--yes")
    assert sql(near, held) == "0"
    assert {vm["estate"] for vm in near.json("fleet", "vm", "list")} == {near.lab.name}
