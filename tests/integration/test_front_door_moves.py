"""Near stands in at far's front door, with a real DNS server, CA and directory."""

import shutil
import socket
import ssl
import time
from contextlib import contextmanager

import pyotp
import pytest
from browser import chromium
from cryptography import x509
from estate import eventually, request
from identities import PHRASE, SERVICE_SECRET, Slapd, Staff
from people import Person, route_of, well_formed
from playwright.sync_api import expect
from zones import KEY, zones_fixture  # noqa: F401

from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import PUBLIC
from moorage_core.tls.names import names_in
from moorage_lab.peers import Peer

pytestmark = [pytest.mark.slow, pytest.mark.own_lab]

NAME = "vm.front.localhost"
CLAIM = f"_moorage-claim.{NAME}"
QUICK = ["--takeover", "10", "--hand-back", "5", "--lapse", "60"]


def address(side):
    return side.lab.machine("controller").address


def served_names(side, asked):
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with (
        socket.create_connection(("127.0.0.1", side.lab.machine("controller").state.port)) as plain,
        context.wrap_socket(plain, server_hostname=asked) as secure,
    ):
        return names_in(x509.load_der_x509_certificate(secure.getpeercert(True)).extensions)


def offered(near):
    return next(iter(near.api("GET", "/doors")["offered"]), {})


def arrive(side, name, password=PHRASE, **more):
    offer = {"username": name, "password": password, "name": "test"} | more
    return request(side.lab.url, "POST", "/api/v1/tokens/exchange", offer, headers={"Host": NAME})


def visitor(side, name, password=PHRASE, **more):
    reply = arrive(side, name, password, **more)
    assert reply.status == 200, reply.body
    return Person(side.lab, reply.json["secret"])


@contextmanager
def deaf_to(side, other):
    """Its controller hears nothing from the other's."""
    rule = f"ip saddr {address(other)} drop"
    chain = f"chain input {{ type filter hook input priority -10; {rule}; }}"
    side.on("controller", "nft", f"table inet deaf {{ {chain}; }}")
    try:
        yield
    finally:
        side.on("controller", "nft", "delete table inet deaf")


@pytest.fixture
def factor(joined):
    """Far's people, and a directory that both use. Gives the second factor of `guarded`."""
    near, far = joined
    before = {
        f"/{kind}/{each['id']}"
        for kind in ("users", "groups")
        for each in far.api("GET", f"/{kind}")["items"]
    }
    staff, peer = Staff(far), Peer(near.lab, "slapd")
    directory = {"directory": Slapd(peer).settings(), "bind_password": SERVICE_SECRET}
    for side in joined:
        side.api("PUT", "/sign-in/directory", directory)
    staff.group("vm-user", "outer")
    for name, role in (("reader", "read-only"), ("gone", "admin"), ("guarded", "vm-user")):
        staff.user(name, role)
    far.cli("user", "disable", "gone")
    guarded = visitor(far, "guarded")
    codes = pyotp.TOTP(
        guarded.api("POST", "/account/second-factor", {"password": PHRASE})["secret"]
    )
    guarded.api("PUT", "/account/second-factor", {"code": codes.now()})
    yield codes
    peer.stop()
    shutil.rmtree(peer.folder)
    for side in joined:
        side.mend()
        side.api("DELETE", "/sign-in/directory")
    for kind in ("users", "groups"):
        for each in far.api("GET", f"/{kind}")["items"]:
            if (path := f"/{kind}/{each['id']}") not in before:
                far.api("DELETE", path)


def test_the_doors_are_set_up_in_the_browser(joined, zones):
    near, far = joined

    def fill(ui, fields):
        for label, text in fields.items():
            ui.field(label).fill(text)
        assert ui.overflowing() == []

    with chromium(far.lab) as ui:
        ui.open("/estates")
        ui.tab("Doors")
        ui.act("Add a zone")
        zone = {"Zone": "front.localhost", "Primary server": zones.address, "Key's name": "moorage"}
        acme = {"ACME directory URL": zones.directory, "ACME server's CA": zones.ca.read_text()}
        fill(ui, zone | acme | {"TSIG key": "AAAA", "Propagation (s)": "0"})
        ui.tick("Agree")
        ui.press("Check and save")
        expect(ui.dialog).to_contain_text("refused the key")
        fill(ui, {"TSIG key": KEY})
        ui.confirm("Check and save")
        ui.act("Open a door")
        fill(ui, {"Name": "host.front.localhost"})
        ui.confirm("Open")
        expect(ui.rows("Node doors")).to_contain_text("Open")
        ui.act("Set a front door")
        fill(ui, {"Name": NAME, "IP address": address(far)})
        ui.confirm("Save")
        ui.act("Share")
        expect(ui.field("Estate")).to_contain_text(near.lab.name)
        fill(ui, {})
        ui.confirm("Share")
        expect(ui.rows("Stand-ins")).to_contain_text("Not ready")
        expect(ui.card("Front door")).to_contain_text("After 180 s of silence")
        assert ui.overflowing() == []
        ui.choose("Actions for host1", "Close the door")
        ui.confirm("Close the door")
    with chromium(near.lab) as ui:
        ui.open("/estates")
        ui.tab("Doors")
        ui.act("Stand in")
        fill(ui, {"IP address": address(near)})
        ui.confirm("Agree")
        expect(ui.card(f"Front door of {far.lab.name}")).to_contain_text("Answering")
        assert ui.overflowing() == []
        ui.act("Stand down")
        ui.confirm("Stand down")
    assert NAME not in served_names(near, NAME)


def test_the_front_door_moves_and_returns(joined, zones, factor):
    near, far = joined
    demo, far_id, owner = far.json("vm", "show", "demo"), joined.far_id, far.lab.name
    zones.add_to(far, "front.localhost")
    far.cli("door", "front", "set", NAME, "--address", address(far), *QUICK)
    assert (zones.dig(NAME), served_names(far, NAME)) == ([address(far)], [NAME])
    agree = ["door", "stand-in", owner, NAME, "--address", address(near)]
    assert "has shared no front door" in near.refused(*agree)
    far.cli("door", "front", "share", near.lab.name, "--verifiers")
    eventually(lambda: offered(near))
    near.cli(*agree)
    assert served_names(near, NAME) == [NAME]
    assert NAME not in served_names(near, "localhost")
    eventually(lambda: far.api("GET", "/doors")["front"]["shares"][0]["ready"])
    eventually(lambda: (offered(near)["probes"] or {}).get("through_hosts"))
    assert "Try again" in arrive(near, "reader").json["detail"]

    # Its hosts vouch for a controller that near cannot reach.
    with deaf_to(far, near):
        eventually(lambda: not offered(near)["probes"]["direct"])
        since = offered(near)["probes"]["for_s"]
        eventually(lambda: offered(near)["probes"]["for_s"] > since + 10)
        assert (offered(near)["state"], zones.dig(NAME)) == ("ready", [address(far)])

    far.lab.power_off("controller")
    eventually(lambda: offered(near)["state"] == "standing-in", 60)
    assert zones.dig(NAME) == [address(near)]
    (claim,) = zones.dig(CLAIM, "TXT")

    admin = visitor(near, "admin", far.lab.password)
    admin.cli("vm", "pause", "demo", "--estate", owner)
    assert far.domain_state(demo) == "paused"
    visitor(near, "direct").cli("vm", "resume", "demo", "--estate", owner)
    assert far.domain_state(demo) == "running"
    assert "vm.power" in visitor(near, "reader").refused("vm", "pause", "demo", "--estate", owner)
    assert [each["estate"] for each in admin.json("fleet", "vm", "list")] == [owner]
    sees_nothing_of(near, admin)
    assert arrive(near, "admin", "not the password").status == 401
    assert arrive(near, "gone").status == 401
    assert "No role" in arrive(near, "outsider").json["detail"]
    assert "one-time code" in arrive(near, "guarded").json["detail"]
    code = factor.at(time.time() + 30)
    visitor(near, "guarded", code=code)
    assert "has been used" in arrive(near, "guarded", code=code).json["detail"]
    with chromium(near.lab) as ui:
        ui.page.goto(f"{near.lab.url.replace('127.0.0.1', NAME)}/far/{far_id}/vms/{demo['id']}")
        ui.sign_in(far.lab.password)
        expect(ui.heading).to_contain_text("demo")
        expect(ui.page.get_by_text(f"stands in for {owner}")).to_be_visible()
        assert ui.overflowing() == []
        ui.page.get_by_role("link", name="Moorage").first.click()
        expect(ui.tree).to_contain_text(owner)
        assert ui.overflowing() == []
    eventually(lambda: zones.dig(CLAIM, "TXT") != [claim])

    far.lab.power_on("controller")
    eventually(lambda: zones.dig(NAME) == [address(far)], 90)
    assert zones.dig(CLAIM, "TXT") == []
    assert "back with its owner" in admin.http("GET", "/session").json["detail"]
    audited = near.sql("SELECT action FROM audit WHERE action LIKE 'front-door.%'").stdout.split()
    assert audited[-2:] == ["front-door.take", "front-door.hand-back"]

    far.cli("door", "front", "unshare", near.lab.name)
    eventually(lambda: not offered(near) and NAME not in served_names(near, NAME))
    assert near.json("estate", "reach")["held"][0]["shared"] == []
    kept = "SELECT count(sealed_people) FROM standing_in"
    eventually(lambda: near.sql(kept).stdout.strip() == "0")


def test_the_owner_waits_out_the_claim_of_a_stand_in_that_died(joined, zones, factor):
    near, far = joined
    zones.add_to(far, "front.localhost")
    far.cli("door", "front", "set", NAME, "--address", address(far), *QUICK)
    far.cli("door", "front", "share", near.lab.name)
    eventually(lambda: offered(near))
    near.cli("door", "stand-in", far.lab.name, NAME, "--address", address(near))
    kept = "SELECT count(sealed_people) FROM standing_in"
    eventually(lambda: near.sql(kept).stdout.strip() == "1")
    far.lab.power_off("controller")
    eventually(lambda: offered(near)["state"] == "standing-in", 60)

    # It carries on from what it has stored. No verifiers were shared.
    near.lab.power_off("controller")
    near.lab.power_on("controller")
    eventually(lambda: arrive(near, "direct").status == 200, 60, pause=1)
    assert "was not given it" in arrive(near, "reader").json["detail"]

    near.lab.power_off("controller")
    died_at = time.monotonic()
    far.lab.power_on("controller")
    held = {"addresses": [address(near)], "holder": near.lab.name}
    eventually(lambda: far.api("GET", "/doors")["front"]["pointing"] == held)
    eventually(lambda: zones.dig(NAME) == [address(far)], 90, pause=1)
    assert time.monotonic() - died_at >= 60
    assert zones.dig(CLAIM, "TXT") == []


def sees_nothing_of(near, admin):
    """Every route that is about the stand-in itself."""
    demo, host = near.json("vm", "show", "demo")["id"], near.host("host1")["id"]
    own = near.api("GET", "/estate")["id"]
    for operation in ControllerApi.operations():
        route = route_of(operation)
        if operation.permission == PUBLIC or operation.stream or route == "DELETE /session":
            continue
        given = {"id": host if "/hosts/" in route else demo} if "{id}" in route else {}
        given |= {"estate": own} if "{estate}" in route else {}
        reply = admin.http(*well_formed(operation, **given))
        if reply.status == 200:
            assert not operation.changes_something, route
            assert demo not in reply.body.decode(), route
            assert host not in reply.body.decode(), route
        else:
            assert reply.status in (400, 403, 404), (route, reply.body)
