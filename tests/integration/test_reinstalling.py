"""A host that is installed again keeps its entry, once an operator confirms it."""

import re
import shutil

import pytest
from browser import chromium
from estate import eventually
from playwright.sync_api import expect

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]


def reinstall_and_pair(estate, name):
    """Returns what pairing it said."""
    lab, machine = estate.lab, estate.lab.machine(name)
    old = estate.host(name)["id"]
    lab.power_off(name)
    shutil.rmtree(machine.disk)
    lab.power_on(name)
    eventually(lambda: estate.api("GET", f"/hosts/{old}")["needs_pairing"])
    words = ["host", "add", machine.address, "--fingerprint", estate.fingerprint(name)]
    paired = estate.try_cli(*words, input=lab.password + "\n")
    assert paired.returncode == 0, paired.stderr
    return paired.stderr


def give_back_storage_and_switches(estate, name):
    estate.cli("datastore", "add", "shared", "--host", name, "--path", "/mnt/shared")
    for switch in estate.api("GET", "/switches")["items"]:
        assert name in {each["host"] for each in switch["members"]}
        estate.cli("switch", "apply", switch["id"])


def test_a_reinstalled_host_gets_its_cluster_rules_and_history_and_its_vms_can_start(pair):
    far = pair.far
    old, other = far.host("host2"), far.host("host1")
    vm = far.json("vm", "create", "left", "--host", "host2", "--memory", "64M", "--disk", "16M")
    far.cli("vm", "start", "left")
    rules = f"/clusters/{old['cluster_id']}/affinity-rules"
    terms = {"name": "pinned", "kind": "hosts", "vm_ids": [vm["id"]], "host_ids": [old["id"]]}
    rule = far.api("POST", rules, terms)

    assert f"moorage host reinstalled {old['id']}" in reinstall_and_pair(far, "host2")
    wrong = far.http("POST", f"/hosts/{old['id']}/reinstalled", {"successor_id": other["id"]})
    assert "is not a new installation of host2" in wrong.json["detail"]
    assert "--yes" in far.refused("host", "reinstalled", "host2")
    eventually(lambda: far.cli("host", "reinstalled", "host2", "--yes"), pause=2)

    new = far.host("host2")
    assert (new["cluster"], new["liveness"]) == ("lab", "online")
    assert [each["id"] for each in far.api("GET", rules)["items"][0]["hosts"]] == [new["id"]]
    history = far.api("GET", f"/tasks?target_id={new['id']}")["items"]
    assert [each["kind"] for each in history].count("host.pair") >= 2
    give_back_storage_and_switches(far, "host2")
    far.cli("vm", "register", vm["id"], "--datastore", "shared", "--host", "host2", "--take-over")
    far.cli("vm", "start", "left")
    far.api("DELETE", f"{rules}/{rule['id']}")
    far.cli("vm", "delete", "left", "--force", "--yes")


def test_the_hosts_page_offers_to_keep_the_entry(pair):
    far = pair.far
    old = far.host("host2")["id"]
    reinstall_and_pair(far, "host2")
    with chromium(far.lab) as ui:
        ui.open(f"/hosts/{old}")
        ui.act("Keep its entry")
        expect(ui.dialog).to_contain_text(far.lab.machine("host2").state.mac)
        assert ui.overflowing() == []

        def confirmed():
            """The earlier installation is retired only once its heartbeat has long stood still."""
            with ui.page.expect_response("**/reinstalled") as reply:
                ui.press("It is that machine")
            return reply.value.ok

        eventually(confirmed, pause=2)
        expect(ui.page).to_have_url(re.compile(far.host("host2")["id"]))
    give_back_storage_and_switches(far, "host2")
