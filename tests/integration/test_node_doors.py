"""DNS zones on a real knot, and hosts' doors certified by a real pebble."""

import pytest
from estate import eventually
from zones import KEY, zones_fixture  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.own_lab]

NAME = "host.doors.test"
_KNOCK = """
import hashlib, http.client, ssl, sys
door = http.client.HTTPSConnection(sys.argv[1], 8443, timeout=2,
                                   context=ssl._create_unverified_context())
try:
    door.connect()
except OSError as error:
    print(type(error).__name__)
else:
    served = hashlib.sha256(door.sock.getpeercert(True)).hexdigest()
    door.request("GET", "/api/v1" + sys.argv[2])
    print(door.getresponse().status, served)
"""


def test_a_zone_is_tried_before_it_is_kept_and_its_secret_is_never_shown(pair, zones):
    far = pair.far
    words = ["door", "zone", "set", "doors.test", "--server", zones.address, "--propagation", "0"]
    words += ["--directory", zones.directory, "--ca", zones.ca, "--agree-to-terms", "--key-name"]
    assert "refused the key" in far.refused(*words, "moorage", input="AAAA\n")
    assert "refused the key" in far.refused(*words, "another", input=KEY + "\n")
    assert "base64" in far.refused(*words, "moorage", input="not a key\n")
    assert far.json("door", "show")["zones"] == []
    assert "Zone doors.test" in far.cli(*words, "moorage", input=KEY + "\n")
    assert zones.dig("_moorage-check.doors.test", "TXT") == []

    moved = {"zone": zones.settings("doors.test", port=5353)}
    assert "`secret` must be given" in far.http("PUT", "/doors/zones", moved).json["detail"]
    assert "in no DNS zone" in far.refused("door", "open", "host1", "host.elsewhere.test")
    assert "CNAME" in far.refused("door", "open", "host1", "alias.doors.test")
    seen = far.cli("door", "show", "--json") + far.sql("TABLE dns_zones; TABLE audit").stdout
    assert KEY not in seen


def test_an_ordinary_certificate_can_be_proved_by_dns(pair, zones):
    far = pair.far
    zones.add_to(far, "doors.test")
    words = ["--directory", zones.directory, "--ca", zones.ca, "--agree-to-terms", "--dns"]
    names = ["*.doors.test", "doors.test"]
    try:
        status = far.json("certificate", "acme", *names, "--host", "host2", *words)
        assert sorted(status["served"]["names"]) == names
        assert "needs the zone" in far.refused("door", "zone", "remove", "doors.test")
    finally:
        far.cli("certificate", "self-sign", "--host", "host2")


def test_with_the_mesh_cut_power_works_through_a_door(joined, zones):
    near, far = joined
    host, estate = far.json("vm", "show", "demo")["host"], ["--estate", far.lab.name]
    address, sibling = far.lab.machine(host).address, ({"host1", "host2"} - {host}).pop()
    demo = far.json("vm", "show", "demo")

    def knock(side, machine, path="/far/last-polled"):
        return side.on(machine, "python3", "-c", _KNOCK, address, path).split()

    def power(*words):
        return near.try_cli("vm", *words, "demo", *estate).returncode == 0

    zones.add_to(far, "doors.test")
    assert far.on(host, "ss", "-Hltn", "sport = 8443") == ""
    (door,) = far.json("door", "open", host, NAME)["nodes"]
    assert (door["state"], door["admits"], zones.dig(NAME)) == ("open", 2, [address])
    status, first = knock(near, "host1")
    assert status == "401"
    assert knock(far, sibling) == ["TimeoutError"]
    for path in ("/far/bundle", f"/far/vms/{demo['id']}/console", "/agent/facts", "/welcome"):
        assert knock(near, "controller", path)[0] == "404"

    # While the mesh connects, the door is not used.
    eventually(lambda: near.json("estate", "reach")["held"][0]["expires_at"])
    eventually(lambda: power("stop", "--force"))
    assert near.on("controller", "ss", "-Htn", "dport = 8443") == ""

    far.lab.cut(host, "mesh")
    near.cli("vm", "start", "demo", *estate)
    assert far.domain_state(demo) == "running"
    console = near.http("GET", f"/estates/{joined.far_id}/vms/{demo['id']}/console")
    assert "Consoles need the mesh" in console.json["detail"]

    far.on(host, "systemctl", "restart", "moorage-bridged")
    eventually(lambda: knock(near, "host1")[0] == "401")
    eventually(lambda: knock(near, "host1")[1] != first, 60, pause=2)
    near.cli("vm", "pause", "demo", *estate)
    assert far.domain_state(demo) == "paused"
    near.cli("vm", "resume", "demo", *estate)

    far.api("DELETE", f"/estates/{joined.near_id}")
    assert knock(near, "controller") == ["TimeoutError"]
    assert far.json("door", "close", host)["nodes"] == []
    assert (zones.dig(NAME), far.on(host, "ss", "-Hltn", "sport = 8443")) == ([], "")
    assert "door" not in far.on(host, "ls", "/var/lib/moorage/bridged").split()
