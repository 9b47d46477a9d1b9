"""A real DNS server, and a real ACME server that looks for its proofs there."""

import base64
import json
import secrets

import pytest
from authorities import issue

from moorage_lab.peers import Peer

ZONES = ("doors.test", "front.localhost")
"""Browsers take every name in the second for their own machine."""
KEY = base64.b64encode(secrets.token_bytes(32)).decode()
ROOT = issue("Test root")

_KNOT = """
server:
  listen: {address}@53
  rundir: {folder}
log:
  - target: stderr
    any: info
database:
  storage: {folder}
key:
  - id: moorage
    algorithm: hmac-sha256
    secret: {key}
acl:
  - id: updates
    key: moorage
    action: update
template:
  - id: default
    storage: {folder}
    acl: updates
    zonefile-sync: -1
    journal-content: none
zone:
"""
_RECORDS = """$TTL 60
@ SOA ns hostmaster 1 3600 600 86400 1
@ NS ns
ns A {address}
alias CNAME ns
"""


class Zones:
    """Certificates last `life_s`."""

    def __init__(self, knot, pebble, life_s, names=ZONES):
        self.knot, self.pebble, self.address = knot, pebble, knot.address
        settings = _KNOT.format(address=self.address, folder=knot.inside, key=KEY)
        for zone in names:
            settings += f"  - domain: {zone}\n"
            (knot.folder / f"{zone}.zone").write_text(_RECORDS.format(address=self.address))
        (knot.folder / "knot.conf").write_text(settings)
        own = issue("pebble", ROOT, names=[self.address])
        (pebble.folder / "own.pem").write_text(own.pem)
        (pebble.folder / "key.pem").write_text(own.key_pem)
        self.ca = pebble.folder / "ca.pem"
        self.ca.write_text(ROOT.pem)
        config = {
            "listenAddress": f"{self.address}:14000",
            "certificate": f"{pebble.inside}/own.pem",
            "privateKey": f"{pebble.inside}/key.pem",
            "certificateValidityPeriod": life_s,
        }
        (pebble.folder / "config.json").write_text(json.dumps({"pebble": config}))
        self.directory = f"https://{self.address}:14000/dir"

    def start(self):
        self.knot.start(["knotd", "-c", f"{self.knot.inside}/knot.conf"], b"server started")
        quick = ["PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0"]
        options = [f"-config={self.pebble.inside}/config.json", f"-dnsserver={self.address}:53"]
        self.pebble.start(["env", *quick, "pebble", *options], b"ACME directory available")

    def stop(self):
        self.pebble.stop()
        self.knot.stop()

    def dig(self, name, kind="A"):
        words = ["kdig", f"@{self.address}", "+short", name, kind]
        return self.knot.run(words).decode().splitlines()

    def settings(self, zone, **changes):
        return {
            "name": zone,
            "rfc2136": {"server": self.address, "key_name": "moorage"} | changes,
            "acme": {
                "directory_url": self.directory,
                "authority": ROOT.pem,
                "agree_to_terms": True,
            },
            "propagation_s": 0,
        }

    def add_to(self, estate, zone):
        estate.api("PUT", "/doors/zones", {"zone": self.settings(zone), "secret": KEY})


@pytest.fixture(name="zones", scope="module")
def zones_fixture(pair):
    """At near's gateway. Near's controller asks it for names, and far may change it."""
    made = Zones(Peer(pair.near.lab, "knot"), Peer(pair.near.lab, "pebble"), life_s=60)
    (route,) = json.loads(pair.near.on("controller", "ip", "-j", "route", "get", made.address))
    try:
        made.start()
        pair.near.on("controller", "resolvectl", "dns", route["dev"], made.address)
        pair.near.on("controller", "resolvectl", "domain", route["dev"], f"~{ZONES[0]}")
        yield made
        for side in pair:
            side.mend()
        pair.near.on("controller", "resolvectl", "revert", route["dev"])
        doors = pair.far.api("GET", "/doors")
        for each in doors["nodes"]:
            pair.far.api("DELETE", f"/doors/hosts/{each['id']}")
        if doors["front"]:
            pair.far.api("DELETE", "/doors/front")
        for each in doors["zones"]:
            pair.far.api("DELETE", f"/doors/zones/{each['name']}")
    finally:
        made.stop()
