"""Every route, as each role and as nobody. What each may call is stated by path, not capability."""

import re
import uuid

import pytest
from people import Person, people_fixture, route_of, well_formed  # noqa: F401

from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import PUBLIC

GUARDED = [each for each in ControllerApi.operations() if each.permission != PUBLIC]

ESTATE = "vms|folders|hosts|clusters|datastores|switches|rule-sets|failovers|tasks|alarms"
OWN = r"\w+ /(session|account/.*|tokens.*|capabilities)"
INSIDE_A_HOST = r"\w+ /hosts/\{id\}/(units|logs|bus|network-check|support-bundle|users.*)"
CONSOLES = r"\w+ /vms/\{id\}/(console|serial|console-tickets)"
POWER = r"POST /vms/\{id\}/(start|stop|reboot|reset|pause|suspend|resume)"
LOOKING = (
    rf"(?!{INSIDE_A_HOST}|{CONSOLES}|.*/update/check|.*/screenshot)"
    rf"GET /(({ESTATE}).*|events|past-alarms|release-feed|controller/(update|certificate))"
)
CHARTS = "GET /fleet/samples"
JOINED = (
    r"GET /(checklist|estate|mesh|reinstalls|estates(/\{id\}(/verdict)?)?"
    r"|fleet/(estates|vms|folders|hosts|tasks|alarms|versions))"
)
TRUST = r"\w+ /hosts/\{id\}/(users.*|certificate(/request|/self-signed|/acme)?)$"
RUNNING = rf"(?!{TRUST})\w+ /(({ESTATE}).*|(im|ex)port.*|controller/deploy)"
MAY_CALL = {
    None: [OWN],
    "read-only": [OWN, LOOKING, JOINED, CHARTS],
    "vm-user": [OWN, LOOKING, JOINED, POWER, CONSOLES],
    "operator": [
        OWN,
        LOOKING,
        JOINED,
        CHARTS,
        RUNNING,
        "GET /(fleet/logs|doctor)",
        "(GET|POST) /backups.*",
    ],
    "admin": [".*"],
}


def misspelt(caller):
    """A field that no route has is refused after the caller is, so nothing is ever done."""
    paths = {route_of(each): well_formed(each)[1].partition("?")[0] for each in GUARDED}
    return {
        route: caller.status(route.split()[0], f"{path}?walk=1") for route, path in paths.items()
    }


def near(route):
    """A far twin is for whoever may call the route that it mirrors."""
    return route.replace("/estates/{estate}", "")


def differences(got, expected):
    return {route: status for route, status in got.items() if status != expected(route)}


@pytest.mark.parametrize(
    "role",
    [pytest.param(each, marks=() if each == "vm-user" else pytest.mark.slow) for each in MAY_CALL],
)
def test_each_role_reaches_its_routes_and_no_others(people, role):
    allowed = re.compile("|".join(f"(?:{each})" for each in MAY_CALL[role]))
    got = misspelt(people.add("walker", role))
    assert differences(got, lambda route: 400 if allowed.fullmatch(near(route)) else 403) == {}


@pytest.mark.slow
def test_nobody_and_a_disabled_admin_reach_no_route(estate, people):
    gone = people.add("gone", "admin")
    estate.cli("user", "disable", "gone")
    for caller in (Person(estate.lab, None), gone):
        assert differences(misspelt(caller), lambda _: 401) == {}


@pytest.fixture
def objects(estate):
    """One real object of the cluster `lab` for each kind of path."""
    lists = {
        kind: estate.api("GET", f"/{kind}")["items"]
        for kind in ("vms", "hosts", "clusters", "datastores", "switches")
    }
    ids = {kind: items[0]["id"] for kind, items in lists.items()}
    return ids | {"tasks": estate.api("GET", f"/tasks?target_id={ids['vms']}")["items"][0]["id"]}


def about_objects(objects):
    for operation in GUARDED:
        found = re.match(r"\w+ /(\w+)/\{id\}", route_of(operation))
        if found and found[1] in objects:
            yield operation, objects[found[1]]


@pytest.mark.parametrize("scope", ["cluster", pytest.param("folder", marks=pytest.mark.slow)])
def test_to_an_admin_of_somewhere_else_the_labs_objects_do_not_exist(people, objects, scope):
    place = {"folder": "Else"} if scope == "folder" else {"cluster_id": people.cluster("else")}
    stranger, absent = people.add("stranger", "admin", **place), str(uuid.uuid4())
    for operation, id in about_objects(objects):
        real, unreal = (stranger.http(*well_formed(operation, id=each)) for each in (id, absent))
        assert real.status in (403, 404), (operation.name, real.body)
        assert real.body.replace(id.encode(), absent.encode()) == unreal.body, operation.name

    for operation in GUARDED:
        if "{id}" not in operation.path and not re.fullmatch(OWN, route_of(operation)):
            if operation.stream == "events" or "estate" in operation.path_fields:
                continue
            given = {"host_ids": [objects["hosts"]]} if operation.name == "add_datastore" else {}
            reply = stranger.http(*well_formed(operation, **given))
            assert reply.status in ((403, 404) if operation.changes_something else (200, 403)), (
                operation.name,
                reply.body,
            )
            assert not re.search(rb"host\d|demo|\"lab\"|shared", reply.body), operation.name


@pytest.mark.slow
def test_an_admin_elsewhere_who_may_look_at_the_lab_changes_nothing_in_it(people, objects):
    visitor = people.add("visitor", "admin", cluster_id=people.cluster("else"))
    people.grant(visitor, "read-only", cluster_id=objects["clusters"])
    for operation, id in about_objects(objects):
        reply = visitor.http(*well_formed(operation, id=id))
        if re.fullmatch(LOOKING, route_of(operation)):
            assert reply.status not in (403, 500), (operation.name, reply.body)
            assert not re.search(rf"There is no \w+ {id}", reply.body.decode()), operation.name
        else:
            assert reply.status == 403, (operation.name, reply.body)
