"""The controller grants reach and collects its uses. Other estates fetch a bundle and use it."""

from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from moorage_bridged.far.entrance import Entrance
from moorage_bridged.far.grants import Grants
from moorage_bridged.far.guests import Guests
from moorage_bridged.far.uses import Uses
from moorage_bridged.pairing import answer_controller
from moorage_core.api.operation import Operation, Req
from moorage_core.api.reach import FarHostApi as Far
from moorage_core.api.reach import GrantsApi
from moorage_core.bus.client import BusClient
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.reach import Granted
from moorage_core.errors import Forbidden
from moorage_core.http import server
from moorage_core.pairing_record import PAIRING
from moorage_core.service import Unit

_POWER = (Far.start_vm, Far.stop_vm, Far.reboot_vm, Far.reset_vm, Far.pause_vm, Far.suspend_vm)


def add_far_routes(app: web.Application, unit: Unit, bus: BusClient) -> Entrance:
    grants, uses = Grants(unit.state_dir, PAIRING), Uses(unit.state_dir)
    entrance = Entrance(app, grants)
    guests = Guests(unit, bus, entrance, grants, uses)

    async def get_bundle(http: web.Request) -> web.Response:
        asker = entrance.asker(http)
        grant = grants.standing().get(asker.estate)
        # A controller's node has its estate's id.
        if grant is None or asker.node != asker.estate:
            raise Forbidden("The host has no credentials for this asker.")
        return server.json_reply(grant.bundle)

    entrance.add(Far.get_bundle, get_bundle, door=False)
    entrance.add(Far.get_vm, guests.get_vm, door=True)
    for answer, operations in (
        (guests.power, _POWER),
        (guests.job, (Far.get_job, Far.cancel_job)),
        (guests.look, (Far.get_guest,)),
        (guests.enter, (Far.run_in_guest, Far.read_guest_file, Far.write_guest_file)),
        (guests.console, (Far.open_console, Far.open_serial)),
    ):
        for operation in operations:
            entrance.add(operation, partial(answer, operation), door=not operation.stream)
    _add_grant_routes(app, grants, uses)
    unit.tasks.create_task(grants.end_with_the_tenure())
    return entrance


def _add_grant_routes(app: web.Application, grants: Grants, uses: Uses) -> None:
    def change(operation: Operation[Req, Done], work: Callable[[Req], Awaitable[None]]) -> None:
        async def answer(request: Req) -> Done:
            await work(request)
            return Done()

        answer_controller(app, operation, answer)

    async def report(_: Nothing) -> Granted:
        versions = {id: grant.version for id, grant in grants.standing().items()}
        busy = bool(uses.under_way)
        return Granted(versions=versions, uses=await uses.oldest(), busy=busy)

    answer_controller(app, GrantsApi.get_granted, report)
    change(GrantsApi.grant, grants.put)
    change(GrantsApi.withdraw, lambda holder: grants.drop(holder.estate))
    change(GrantsApi.forget_uses, lambda stored: uses.forget(stored.ids))
