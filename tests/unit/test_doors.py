"""Doors' names and firewall, and Cloudflare against a mock of what its API reference says."""

import asyncio
import itertools
from uuid import uuid4

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from moorage_commandd.dns.cloudflare import CloudflareZone
from moorage_commandd.dns.records import Edit, Expected, addresses_of, parse_name, pointing
from moorage_core.contracts.access import Scope
from moorage_core.errors import Busy, Conflict, Failed, Invalid
from moorage_core.public.callers import Caller, Credential, Origin, User, Visit
from moorage_core.public.rights import Rights
from moorage_netd.door_port import rules

ZONE, TOKEN, NAME = "0" * 32, "a-token", "vm.example.org"


class Mock:
    def __init__(self):
        self.records, self.ids = {}, map(str, itertools.count())
        self.instead, self.before_batch = None, lambda: None

    async def answer(self, http):
        if self.instead is not None:
            return self.instead
        if http.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.refuse(403, "Authentication error")
        if http.method == "GET":
            wanted = http.query["name.exact"], http.query["type"]
            found = [
                each for each in self.records.values() if (each["name"], each["type"]) == wanted
            ]
            return web.json_response({"success": True, "errors": [], "result": found})
        self.before_batch()
        batch = await http.json()
        if any(each["id"] not in self.records for each in batch["deletes"]):
            return self.refuse(404, "Record does not exist.")
        for each in batch["deletes"]:
            del self.records[each["id"]]
        for each in batch["posts"]:
            assert each["ttl"] >= 60
            assert each["content"].startswith('"') == (each["type"] == "TXT")
            id = next(self.ids)
            self.records[id] = each | {"id": id}
        return web.json_response({"success": True, "result": {}})

    def refuse(self, status, message):
        errors = [{"code": 1000, "message": message}]
        return web.json_response({"success": False, "errors": errors}, status=status)

    def run(self, work, token=TOKEN):
        async def serve():
            app = web.Application()
            app.router.add_get(f"/zones/{ZONE}/dns_records", self.answer)
            app.router.add_post(f"/zones/{ZONE}/dns_records/batch", self.answer)
            async with TestServer(app) as server:
                return await work(CloudflareZone(ZONE, token, 5, f"http://127.0.0.1:{server.port}"))

        return asyncio.run(serve())


def test_cloudflare_replaces_addresses_and_drops_only_the_text_that_is_named():
    async def work(zone):
        await zone.change(
            [*pointing(NAME, "192.0.2.1"), *(Edit("add", NAME, "TXT", t) for t in "ab")]
        )
        await zone.change([*pointing(NAME, "2001:db8::1"), Edit("drop", NAME, "TXT", "a")])
        return await addresses_of(zone, NAME), await zone.read(NAME, "TXT")

    assert Mock().run(work) == ({"2001:db8::1"}, {"b"})


def test_cloudflare_changes_nothing_once_the_claim_has_moved():
    mock = Mock()
    mock.run(lambda zone: zone.change([Edit("add", NAME, "TXT", "theirs")]))
    edits = [*pointing(NAME, "192.0.2.1"), Edit("drop", NAME, "TXT")]
    with pytest.raises(Conflict):
        mock.run(lambda zone: zone.change(edits, Expected(NAME, frozenset())))
    mock.before_batch = mock.records.clear
    with pytest.raises(Failed, match="does not exist"):
        mock.run(lambda zone: zone.change(edits, Expected(NAME, frozenset(["theirs"]))))
    assert mock.records == {}


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (None, None, Failed, "refused: Authentication error"),
        (429, b"", Busy, "rate limit"),
        (502, b"<html>", Failed, "HTTP 502"),
        (200, b'{"success": true, "result": [{}]}', Failed, "not as its API does"),
    ],
)
def test_cloudflares_refusals_are_sentences(status, body, error, words):
    mock = Mock()
    mock.instead = status and web.Response(status=status, body=body)
    with pytest.raises(error, match=words):
        mock.run(lambda zone: zone.read(NAME, "A"), token="another")


@pytest.mark.parametrize(
    "typed", ["", "*.example.org", "192.0.2.1", "a b", "é.org", "a." * 120 + "b"]
)
def test_a_door_needs_one_dns_name(typed):
    with pytest.raises(Invalid, match="must be a DNS name"):
        parse_name(typed)


def test_the_firewall_admits_addresses_and_nothing_else():
    assert "accept" not in rules([])
    made = rules(["192.0.2.1", "2001:db8::1"])
    assert "ip saddr { 192.0.2.1 } tcp dport 8443 accept" in made
    assert "ip6 saddr { 2001:db8::1 } tcp dport 8443 accept" in made
    for wrong in ("0.0.0.0/0", "192.0.2.1 } accept", "example.org"):
        with pytest.raises(Invalid):
            rules([wrong])


def test_a_visitors_roles_hold_in_their_own_estate_alone():
    home, third, cluster = uuid4(), uuid4(), Scope(cluster_id=uuid4())
    held = Rights.of(["vm.power"], cluster)

    def caller(**user):
        credential, origin = Credential("", False), Origin("", "")
        return Caller(User(uuid4(), "", **user), credential, origin, held.capabilities, held)

    visitor = caller(visit=Visit(home, "home", held))
    assert visitor.rights_in(home).allow("vm.power", cluster)
    assert visitor.rights_in(third) == Rights()
    assert caller().rights_in(home) == Rights(), "our cluster is none of theirs"
