"""Two estates: invitations, cards, consent, silence, addresses and detaching."""

import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from estate import eventually
from estates import other
from people import People
from recovering import back_up, restore, swap_disk, until_it_answers

from moorage_lab.peers import Peer

pytestmark = pytest.mark.own_lab

ALL = {"mesh": True, "replicas": True, "reach": True}


@pytest.fixture
def apart(pair):
    yield pair
    for side in pair:
        side.mend()
    pair.detach()


def address_of(side):
    return f"https://{side.lab.machine('controller').address}"


def audited(side, action):
    return side.api("GET", f"/audit?action={action}")["items"]


def silent_alarms(side):
    return [each for each in side.api("GET", "/alarms")["items"] if each["kind"] == "estate.silent"]


@contextmanager
def forwarded(side, scheme, port):
    """Another address of its controller."""
    peer = Peer(side.lab, f"forward-{port}")
    shutil.copy(Path(__file__).with_name("forwarding_server.py"), peer.folder)
    target = side.lab.machine("controller").address
    program = peer.inside / "forwarding_server.py"
    try:
        peer.start(["python3", program, peer.address, str(port), target, scheme], b"forwarding")
        yield f"{scheme}://{peer.address}:{port}"
    finally:
        peer.stop()


def test_an_invitation_joins_once_and_each_side_learns_the_others_nodes(apart):
    near, far = apart
    made = far.json("estate", "invite")
    assert made["address"] == address_of(far) != far.lab.url
    assert made["fingerprint"] == far.api("GET", "/controller/certificate")["served"]["fingerprint"]
    assert "one estate" in far.refused("estate", "join", made["invitation"])
    assert "cut short" in near.refused("estate", "join", made["invitation"][:-9])

    seen = near.json("estate", "join", "-", input=made["invitation"] + "\n")
    assert (seen["name"], seen["silent"], seen["warnings"]) == (far.lab.name, None, [])
    assert seen["verdict"]["outcome"] == "merged"
    assert seen["agreed"] == other(far)["agreed"] == ALL | {"reach": False}
    for here, there in (apart, apart[::-1]):
        hosts = {(h["id"], h["fingerprint"]) for h in there.api("GET", "/hosts")["items"]}
        controller, *nodes = other(here)["nodes"]
        assert {(each["id"], each["fingerprint"]) for each in nodes} == hosts
        assert f"https://{controller['address']}" == other(here)["address"] == address_of(there)
    assert audited(far, "estate.join")[0]["actor"] == f"estate {near.lab.name}"
    assert made["invitation"][30:60] not in str(audited(near, "join_estate"))

    assert "already joined" in near.refused("estate", "join", made["invitation"])
    assert near.json("estate", "detach", far.lab.name) == {"told": True, "warnings": []}
    assert far.json("estate", "list") == []
    assert "has been used" in near.refused("estate", "join", made["invitation"])


@pytest.mark.slow
def test_an_invitation_expires_and_can_be_withdrawn_but_outlasts_a_failed_join(apart):
    near, far = apart
    for each in far.json("estate", "invitations"):
        far.cli("estate", "withdraw", each["id"])
    brief = far.json("estate", "invite", "--expires-in", "1s")
    withdrawn, good = far.json("estate", "invite"), far.json("estate", "invite")
    far.cli("estate", "withdraw", withdrawn["id"])
    eventually(lambda: [each["id"] for each in far.json("estate", "invitations")] == [good["id"]])
    for each in (brief, withdrawn):
        assert "has expired or was withdrawn" in near.refused("estate", "join", each["invitation"])

    astray = far.json("estate", "invite", "--address", address_of(near))
    assert "does not hold that estate's key" in near.refused("estate", "join", astray["invitation"])
    far.cli("estate", "withdraw", astray["id"])
    refusal = near.refused("estate", "join", good["invitation"], "--address", address_of(far))
    assert "cannot reach the joining one" in refusal
    assert near.json("estate", "list") == far.json("estate", "list") == []
    assert near.json("estate", "join", good["invitation"])["silent"] is None


@pytest.mark.slow
def test_a_consent_holds_only_while_both_give_it_and_changes_within_the_request(apart):
    near, far = apart
    invitation = far.json("estate", "invite", "--manage", "--no-replicas")["invitation"]
    agreed = near.json("estate", "join", invitation)["agreed"]
    assert agreed == {"mesh": True, "replicas": False, "reach": False}
    far.cli("estate", "replicas", "on")
    managing = near.json("estate", "manage", "on")
    assert (managing["agreed"], other(far)["agreed"], managing["warnings"]) == (ALL, ALL, [])
    assert near.api("GET", "/reach")["held"][0]["expires_at"]
    far.cli("estate", "manage", "off", near.lab.name)
    assert (other(near)["ours"], other(near)["agreed"]) == (ALL, ALL | {"reach": False})
    assert audited(near, "estate.consent")[0]["detail"].endswith("consents to mesh, replicas")

    for token in (None, "mre_unknown.0", near.lab.token, far.lab.token):
        for path in ("cards", "relay"):
            assert far.http("POST", f"/federation/{path}", {}, token=token).status == 401


@pytest.mark.slow
def test_only_an_admin_joins_and_a_folders_user_sees_no_machines(joined):
    people, name = People(joined.near), f"u{uuid.uuid4().hex[:8]}"
    person = people.add(name, "operator", folder="Web")
    try:
        assert (other(person)["name"], other(person)["nodes"]) == (joined.far.lab.name, [])
        people.grant(person, "operator")
        assert len(other(person)["nodes"]) == len(joined.far.lab.machines)
        for words in (["invite"], ["manage", "off"], ["detach", joined.far.lab.name]):
            assert "estate.manage" in person.refused("estate", *words)
    finally:
        joined.near.api("DELETE", f"/users/{person.id}")


@pytest.mark.slow
def test_two_estates_with_one_name_are_told_apart(apart):
    near, far = apart
    try:
        far.cli("estate", "rename", near.lab.name)
        seen = apart.join()
        assert seen["name"] == f"{near.lab.name}-{apart.far_id[:8]}"
        assert "Rename one" in seen["warnings"][0]
    finally:
        far.cli("estate", "rename", far.lab.name)
    eventually(lambda: (other(near)["name"], other(near)["warnings"]) == (far.lab.name, []))
    assert "A joined estate is named" in near.refused("estate", "rename", far.lab.name.upper())


@pytest.mark.slow
def test_a_silent_estate_raises_an_alarm_and_learns_of_a_detach_on_its_return(joined):
    near, far = joined
    nodes = other(near)["nodes"]
    far.lab.power_off("controller")
    (alarm,) = eventually(lambda: silent_alarms(near))
    assert f"the estate {far.lab.name} is silent" in alarm["message"]
    assert other(near)["nodes"] == nodes
    assert near.json("estate", "manage", "off")["silent"]
    far.mend()
    eventually(lambda: not silent_alarms(near) and not other(far)["theirs"]["reach"])

    far.lab.power_off("controller")
    assert near.json("estate", "detach", far.lab.name)["told"] is False
    assert near.json("estate", "list") == silent_alarms(near) == []
    far.mend()
    eventually(lambda: far.json("estate", "list") == [])
    assert audited(far, "estate.detach")[0]["actor"] == f"estate {near.lab.name}"


@pytest.mark.slow
def test_a_pin_follows_a_certificate_that_was_replaced_while_its_holder_was_off(joined):
    near, far = joined
    near.lab.power_off("controller")
    served = far.api("POST", "/controller/certificate/self-signed", {})["served"]
    far.lab.ca.write_text(served["pem"])
    near.mend()
    joined.wait_until_heard()
    assert audited(near, "estate.pin")[0]["detail"].endswith(served["fingerprint"])


@pytest.mark.slow
def test_peers_move_up_to_an_advertised_address_and_never_down_or_back(apart):
    near, far = apart

    with forwarded(far, "http", 8081) as plain, forwarded(far, "https", 8082) as second:
        made = far.json("estate", "invite", "--address", plain)
        seen = near.json("estate", "join", made["invitation"])
        assert (seen["address"], seen["silent"]) == (plain, None)
        for each in (made, seen, other(far)):
            assert f"{plain} is plain http: the credentials" in each["warnings"][0]
        try:
            assert "never move to http" in far.refused("estate", "advertise", plain)
            assert "does not lead to this" in far.refused("estate", "advertise", address_of(near))
            far.cli("estate", "advertise", second.removeprefix("https://"))
            eventually(lambda: other(far)["calls_us_at"] == second)
            assert other(near)["warnings"] == other(far)["warnings"] == []

            far.cli("estate", "advertise", address_of(far))
            eventually(lambda: other(near)["address"] == address_of(far))
            far.cli("estate", "advertise", second)
            eventually(lambda: "which this estate has left" in str(other(near)["warnings"]))
            assert other(near)["address"] == address_of(far)
            assert near.json("estate", "address", far.lab.name, second)["address"] == second
        finally:
            far.cli("estate", "advertise", "--stop")
            near.cli("estate", "address", far.lab.name, address_of(far))


@pytest.mark.slow
def test_a_restored_controller_is_the_same_estate_and_the_one_it_replaced_is_refused(
    joined, tmp_path
):
    near, far = joined
    invitation = far.json("estate", "invite")
    backup = back_up(far, tmp_path)
    swap_disk(far.lab, keep_as="before")
    restore(far, backup)
    until_it_answers(far.lab)
    joined.wait_until_heard()
    assert invitation["id"] not in str(far.json("estate", "invitations"))
    assert other(near)["agreed"] == ALL

    swap_disk(far.lab, keep_as="restored", bring="before")
    try:
        eventually(lambda: "has been replaced" in str(other(near)["silent"]))
        eventually(lambda: "shut this one down" in str(other(far)["silent"]))
    finally:
        swap_disk(far.lab, bring="restored")
    joined.wait_until_heard()
