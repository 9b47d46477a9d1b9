"""Edits to a far record: sent to its owner, which carries them out by its own handlers."""

from copy import copy
from typing import Any

from aiohttp import web
from msgspec import Struct

from moorage_commandd.federation.estates import Estates
from moorage_commandd.federation.joined import Joined
from moorage_commandd.federation.relayed import listed, require_relayed_fields
from moorage_commandd.routes.gate import ControllerGate
from moorage_core.api.capabilities import READ
from moorage_core.api.federation import FederationApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.federation import Relayed
from moorage_core.errors import Forbidden, Unavailable
from moorage_core.http.client import chosen_fields
from moorage_core.http.server import read_request, source_of
from moorage_core.public.callers import Credential, Origin, User
from moorage_core.public.rights import Rights


async def ask_owner(
    estates: Estates, estate: EstateId, operation: Operation[Req, Rep], request: Req, origin: Origin
) -> Rep:
    """The route that calls this has applied the caller's own role."""
    joined = estates.get(estate)
    listed(operation.method, operation.path)
    _require_consent(joined, estates.name)
    relayed = Relayed(
        user=origin.actor,
        method=operation.method,
        path=operation.path,
        fields=chosen_fields(request),
    )
    relay: Operation[Relayed, Any] = copy(FederationApi.relay)
    relay.reply = operation.reply
    if operation.changes_something:
        try:  # So that a refusal can say for certain that nothing was sent.
            await estates.probe(estate)
        except Unavailable as silence:
            raise Unavailable(
                f"Only {joined.name} can change its own records, so nothing was changed. {silence}"
            ) from None
    try:
        reply: Rep = await estates.call(estate, relay, relayed)
    except Unavailable as error:
        doubt = " Look there before you try again: the change may have been made."
        raise Unavailable(f"{error}{doubt if operation.changes_something else ''}") from None
    return reply


async def carry_out(
    estates: Estates, gate: ControllerGate, http: web.Request
) -> web.StreamResponse:
    """As someone who holds that route's capability and no other, so the guard's rules apply:
    among them, that the controller's own VM is not theirs to change."""
    id = (await estates.identify(http)).id
    relayed = await read_request(FederationApi.relay, http)
    joined, operation = estates.get(id), listed(relayed.method, relayed.path)

    def read() -> Struct:
        _require_consent(joined, estates.name)
        request: Struct = decode_request(operation.request, relayed.fields)
        require_relayed_fields(request, estates.name)
        return request

    name = f"{relayed.user} at {joined.name}"
    user = User(joined.id, name, rights=Rights.of({READ, operation.permission}))
    caller = gate.caller(user, Credential("", from_cookie=False), Origin(name, source_of(http)))
    return await gate.act_as(caller, operation, read, http)


def _require_consent(joined: Joined, own_name: str) -> None:
    if not joined.agreed.reach:
        lacking = joined.name if joined.ours.reach else own_name
        raise Forbidden(
            f"Edits pass only between estates that manage together, and {lacking} has not "
            "consented to that."
        )
