"""Inviting, joining and detaching estates, and the routes that their controllers call."""

from functools import partial

from aiohttp import web

from moorage_commandd.federation import invitations, relay, tables, views
from moorage_commandd.federation.estates import Estates
from moorage_commandd.federation.exchange import Exchange
from moorage_commandd.federation.joining import Joining
from moorage_commandd.federation.own import Own, load_identity
from moorage_commandd.parts import Parts
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.controller import ControllerApi
from moorage_core.api.federation import FederationApi
from moorage_core.contracts import estates as contracts
from moorage_core.contracts.tasks import Paged, page_of
from moorage_core.errors import NotFound
from moorage_core.http.server import json_reply, read_request
from moorage_core.public.callers import Caller


async def add_estate_routes(parts: Parts) -> Estates:
    gate, identity = parts.gate, await load_identity(parts.database)
    own = Own(identity, parts.unit.state_dir, parts.links, ApplianceApi(parts.own_appliance))
    estates = Estates(parts, own, await tables.load(parts.database, parts.sealer))
    exchange = Exchange(parts, estates)
    joining = Joining(parts, estates, exchange)
    parts.loops.append(exchange.resume)
    parts.alarms.append(lambda: views.alarms(estates.all()))

    async def list_estates(request: Paged, caller: Caller) -> contracts.Estates:
        seen = list(views.in_sight(estates.all(), caller))
        return contracts.Estates(items=page_of(seen, request), total=len(seen))

    async def get_estate(ref: contracts.EstateRef, caller: Caller) -> contracts.Estate:
        for seen in views.in_sight(filter(None, [estates.find(ref.id)]), caller):
            return seen
        raise NotFound(f"There is no joined estate {ref.id}.")

    async def prove(http: web.Request) -> web.Response:
        return json_reply(own.prove(await read_request(FederationApi.prove, http)))

    gate.answer(ControllerApi.get_own_estate, lambda *_: joining.show_own())
    gate.answer(ControllerApi.edit_own_estate, joining.edit_own)
    gate.answer(ControllerApi.invite_estate, joining.invite)
    gate.read(ControllerApi.list_invitations, invitations.list_open)
    gate.read(ControllerApi.withdraw_invitation, invitations.withdraw)
    gate.answer(ControllerApi.list_estates, list_estates)
    gate.answer(ControllerApi.get_estate, get_estate)
    gate.filters(ControllerApi.list_estates, ControllerApi.get_estate)
    gate.answer(ControllerApi.join_estate, joining.join)
    gate.answer(ControllerApi.edit_estate, joining.edit)
    gate.answer(ControllerApi.detach_estate, joining.detach)
    estates.routes |= {
        FederationApi.prove: prove,
        FederationApi.apply: joining.admit,
        FederationApi.greet: exchange.answer_greeting,
        FederationApi.relay: partial(relay.carry_out, estates, gate),
    }
    estates.answer(FederationApi.leave, exchange.take_leave)
    return estates
