"""Edits to a far record go to its owner."""

import uuid

import pytest
from estate import eventually
from people import People

from moorage_commandd.federation.relayed import OPERATIONS

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]


@pytest.fixture
def vm(joined):
    """Of the far estate, once near lists it."""
    near, far = joined
    made = far.json("vm", "create", "edited", "--host", "host1", "--memory", "64M", "--disk", "16M")
    there = f"/estates/{joined.far_id}/vms/{made['id']}"
    try:
        eventually(lambda: near.http("GET", there).status == 200)
        yield made | {"there": there}
    finally:
        far.mend()
        far.cli("vm", "delete", made["id"], "--yes")


def test_every_listed_route_is_carried_out_by_the_owner_in_the_callers_name(joined, vm):
    near, far = joined
    estate, actor = f"/estates/{joined.far_id}", f"admin at {near.lab.name}"
    asked = {"get_task"}  # Reads leave no entry.

    def done(*request):
        task = near.finished(near.api(*request))
        assert task["error"] is None

    edit = {"name": "<é>", "tags": ["a"], "folder": "Web", "hardware": {"vcpus": 2}}
    done("PATCH", vm["there"], {"revision": vm["revision"]} | edit)
    now = far.vm(vm["id"])
    assert (now["name"], now["tags"], now["folder"], now["vcpus"]) == ("<é>", ["a"], "Web", 2)
    assert near.api("GET", vm["there"])["name"] == "<é>"
    assert far.api("GET", f"/tasks?target_id={vm['id']}")["items"][0]["actor"] == actor
    assert near.http("PATCH", vm["there"], {"revision": vm["revision"], "name": "b"}).status == 409

    done("POST", f"{vm['there']}/snapshots", {"name": "first"})
    (snapshot,) = far.vm(vm["id"])["snapshots"]
    done("POST", f"{vm['there']}/snapshots/{snapshot['id']}/revert", {})
    done("DELETE", f"{vm['there']}/snapshots/{snapshot['id']}")
    assert far.vm(vm["id"])["snapshots"] == []

    rules = f"/clusters/{vm['cluster_id']}/affinity-rules"
    terms = {"name": "here", "kind": "hosts", "vm_ids": [vm["id"]], "host_ids": [vm["host_id"]]}
    rule = near.api("POST", estate + rules, terms)
    near.api("PATCH", f"{estate}{rules}/{rule['id']}", {"revision": 1, "hard": False})
    assert near.api("GET", estate + rules) == far.api("GET", rules)
    assert [each["hard"] for each in far.api("GET", rules)["items"]] == [False]
    near.api("DELETE", f"{estate}{rules}/{rule['id']}")
    asked.add("list_affinity_rules")

    far.cli("backup", "job", "create", "far", "--vm", vm["id"])
    try:
        change = ["backup", "job", "edit", "far", "--estate", far.lab.name]
        assert near.json(*change, "--off")["enabled"] is False
        assert "may not set `schedule`" in near.refused(*change, "--at", "sun 04:15")
        assert "may not set `retention`" in near.refused(*change, "--keep", "1")
    finally:
        far.cli("backup", "job", "delete", "far")
    asked.add("list_backup_jobs")

    entries = far.api("GET", f"/audit?actor={actor.replace(' ', '+')}&outcome=requested")["items"]
    asked |= {each["action"] for each in entries}
    assert asked == {each.name for each in OPERATIONS.values()}


def test_an_edit_needs_the_callers_role_both_consents_and_an_owner_that_answers(joined, vm):
    near, far = joined

    def refusal(caller, **edit):
        reply = caller.http("PATCH", vm["there"], {"revision": vm["revision"], "notes": "n"} | edit)
        return reply.status, reply.json["detail"]

    person = People(near).add(f"u{uuid.uuid4().hex[:8]}", "vm-user")
    try:
        assert refusal(person) == (403, "This needs the capability vm.manage.")
    finally:
        near.api("DELETE", f"/users/{person.id}")
    assert "may not set `add_nics`" in refusal(near, hardware={"add_nics": [{}]})[1]
    assert far.api("GET", "/audit?action=edit_vm")["items"][0]["outcome"] == "refused"

    far.cli("estate", "manage", "off")
    assert f"{far.lab.name} has not consented" in refusal(near)[1]
    far.cli("estate", "manage", "on")

    far.lab.power_off("controller")
    status, sentence = refusal(near)
    assert status == 503
    assert f"nothing was changed. The controller of {far.lab.name} is silent" in sentence
    far.mend()
    assert far.vm(vm["id"])["notes"] == ""


def test_the_vm_that_the_owners_controller_runs_in_cannot_be_edited_from_afar(joined):
    near, far = joined
    mac = far.lab.machine("controller").nic_mac("management")
    wanted = {"name": "own", "memory_mib": 64, "disk_mib": 16, "hardware": {"nics": [{"mac": mac}]}}
    id = far.finished(far.api("POST", "/vms", wanted))["target"]["id"]
    there = f"/estates/{joined.far_id}/vms/{id}"
    try:
        eventually(lambda: near.http("GET", there).status == 200)
        for reply in (
            near.http("PATCH", there, {"revision": 1, "hardware": {"boot_order": ["network"]}}),
            near.http("POST", f"{there}/snapshots", {"name": "copy"}),
        ):
            assert (reply.status, b"controller runs in" in reply.body) == (403, True)
    finally:
        far.cli("vm", "delete", id, "--yes")
