"""DNS providers, node doors and the front door."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from moorage_commandd.dns.records import parse_name
from moorage_commandd.dns.zones import Zones
from moorage_commandd.doors.certifying import Certifier
from moorage_commandd.doors.far_nodes import door_of
from moorage_commandd.doors.front import Front
from moorage_commandd.doors.nodes import NodeDoors
from moorage_commandd.doors.sharing import AskPeople, PeopleIfChanged, StandInApi, own_people
from moorage_commandd.doors.site import Sites
from moorage_commandd.doors.standing_in import StandingIn
from moorage_commandd.doors.visitors import Visitors
from moorage_commandd.far.hosts import FarHosts
from moorage_commandd.far.reach import Reach
from moorage_commandd.federation.estates import Estates, Joined
from moorage_commandd.fleet.replicas import Replicas
from moorage_commandd.parts import Parts
from moorage_commandd.sign_in.directory import DirectoryUsers
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation, Req
from moorage_core.contracts import doors
from moorage_core.contracts.access import SignIn
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.estates import Card
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Conflict, Forbidden, Invalid
from moorage_core.public.alarms import alarm
from moorage_core.public.callers import Arrival, Caller, User
from moorage_core.public.own_certificate import name_in
from moorage_core.public.wording import THE_CONTROLLER


async def add_door_routes(
    parts: Parts, estates: Estates, far_hosts: FarHosts, replicas: Replicas, reach: Reach
) -> None:
    zones, certifier = Zones(parts.database, parts.sealer), Certifier(parts)
    sites = Sites(parts.unit.state_dir, parts.tls)
    nodes = NodeDoors(parts, estates, zones, certifier)
    front = Front(parts, estates, reach, zones, certifier, sites)
    standing = StandingIn(parts, estates, far_hosts, reach, certifier, sites)
    await nodes.load()
    await front.load()

    async def write_card(card: Card, to: EstateId) -> Card:
        post = standing.posts.get(to)
        offers = await front.shares_verifiers(to) is not None
        told = replace(nodes.card(), stands_in=bool(post and post.ready), offers=offers)
        return replace(card, doors=told)

    estates.card_writers.append(write_card)
    estates.watchers.append(lambda _: nodes.readmit())
    estates.watchers.append(front.end_share_with_reach)
    far_hosts.doors = partial(door_of, estates)
    reach.sharers.append(front.offer_to)
    parts.loops.extend(each.run for each in (nodes.loop, standing.loop, *front.loops))
    parts.alarms.append(partial(_alarms, nodes, front, standing))
    _add_people(parts, estates, front, standing, sites)
    _add_public_routes(parts, zones, nodes, front, standing)


def _add_public_routes(
    parts: Parts, zones: Zones, nodes: NodeDoors, front: Front, standing: StandingIn
) -> None:
    async def show(*_: object) -> doors.Doors:
        return doors.Doors(
            zones=await zones.all(),
            nodes=list(nodes.shown()),
            front=await front.shown(),
            offered=list(standing.shown()),
        )

    def changes(
        operation: Operation[Req, doors.Doors], by: Callable[[Req], Awaitable[None]]
    ) -> None:
        async def answer(request: Req, _: Caller) -> doors.Doors:
            await by(request)
            parts.events.inventory_changed()
            return await show()

        parts.gate.answer(operation, answer)

    async def set_zone(request: doors.SetZone) -> None:
        await zones.store(request)
        await front.reshare()

    async def remove_zone(request: doors.ZoneRef) -> None:
        sql = """SELECT ARRAY(SELECT jsonb_array_elements_text(settings -> 'names')
            FROM acme_enrolments WHERE settings @> '{"dns_challenge": true}')"""
        names = [*nodes.names(), *await parts.database.value(sql)]
        await zones.remove(request.name, [*names, front.site.name] if front.site else names)
        await front.reshare()

    async def open_door(request: doors.OpenNodeDoor) -> None:
        if front.site and front.site.name == parse_name(request.name):
            raise Conflict(f"{front.site.name} is the controller's front door.")
        await nodes.open(request)

    async def set_front(request: doors.FrontDoorSettings) -> None:
        if parse_name(request.name) in nodes.names():
            raise Conflict(f"{request.name} is a host's door.")
        await front.set(request)

    parts.gate.answer(ControllerApi.get_doors, show)
    changes(ControllerApi.set_dns_zone, set_zone)
    changes(ControllerApi.remove_dns_zone, remove_zone)
    changes(ControllerApi.open_node_door, open_door)
    changes(ControllerApi.close_node_door, lambda host: nodes.close(host.id))
    changes(ControllerApi.set_front_door, set_front)
    changes(ControllerApi.remove_front_door, lambda _: front.remove())
    changes(ControllerApi.share_front_door, front.share)
    changes(ControllerApi.unshare_front_door, lambda estate: front.unshare(estate.id))
    changes(ControllerApi.stand_in, standing.agree)
    changes(ControllerApi.stand_down, lambda estate: standing.stand_down(estate.id))


def _add_people(
    parts: Parts, estates: Estates, front: Front, standing: StandingIn, sites: Sites
) -> None:
    directory, as_usual = DirectoryUsers(parts), parts.gate.check_arrival
    parts.accounts.visitors = visitors = Visitors(
        standing.posts, directory, parts.accounts.passwords
    )

    async def check_arrival(request: SignIn, arrival: Arrival) -> User:
        site = None
        with suppress(Invalid):
            site = sites.named(name_in(arrival.site))
        for estate, post in standing.posts.items():
            if post.site is site:
                return await visitors.check(estate, request, arrival.source)
        return await as_usual(request, arrival)

    async def read_people(request: AskPeople, asker: Joined) -> PeopleIfChanged:
        verifiers = await front.shares_verifiers(asker.id)
        if verifiers is None or not asker.agreed.reach:
            raise Forbidden(f"{estates.name} no longer shares its front door.")
        people = await own_people(parts, directory, verifiers)
        return PeopleIfChanged(people=None if people.digest == request.held else people)

    parts.gate.check_arrival = check_arrival
    parts.loops.append(visitors.loop.run)
    estates.answer(StandInApi.read_people, read_people)


def _alarms(nodes: NodeDoors, front: Front, standing: StandingIn) -> Iterator[Alarm]:
    mend = "Mend that cause. The controller tries again by itself."
    for door in nodes.shown():
        if door.problem:
            yield alarm(
                "door.node",
                "warning",
                Target(kind="host", id=door.id, name=door.host),
                f"The door of {door.host} is at fault. {door.problem}",
                affects="Joined estates, should the mesh fail too.",
                remedy=mend,
            )
    at_fault = [((), front.site), *(((id,), post.site) for id, post in standing.posts.items())]
    for whose, site in at_fault:
        if site and site.problem:
            message = f"The front door {site.name} is at fault. {site.problem}"
            affects = "People who come by that name, should it have to move."
            yield alarm(
                "door.front",
                "warning",
                THE_CONTROLLER,
                message,
                *whose,
                affects=affects,
                remedy=mend,
            )
    for id, post in standing.posts.items():
        if post.holds:
            yield alarm(
                "door.standing-in",
                "warning",
                THE_CONTROLLER,
                f"This controller stands in for {post.owner} at {post.site.name}.",
                id,
                affects=f"The people of {post.owner} sign in here, and cannot edit its records.",
                remedy="Bring its controller back. The name then returns by itself.",
            )
