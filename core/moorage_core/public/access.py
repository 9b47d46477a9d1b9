"""Sign-in, the account and API tokens."""

from aiohttp import web

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.access import (
    ChangePassword,
    CreateToken,
    ExchangePassword,
    NewToken,
    Session,
    SignIn,
)
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.sign_in import CODE_NEEDED
from moorage_core.errors import Conflict, Forbidden, Unauthenticated
from moorage_core.http.server import json_reply
from moorage_core.public.callers import SESSION_LIFETIME_S, Arrival, Caller, Origin, User
from moorage_core.public.gate import COOKIE, SIGNED_IN_AS, Gate


async def signed_in(gate: Gate, user: User, origin: Origin) -> web.Response:
    credential = await gate.accounts.open_session(user)
    response = json_reply(gate.session(gate.caller(user, credential, origin)))
    response[SIGNED_IN_AS] = user.name
    response.set_cookie(
        COOKIE,
        credential.secret,
        max_age=SESSION_LIFETIME_S,
        secure=True,
        httponly=True,
        samesite="Strict",
    )
    return response


def add_access_routes(gate: Gate) -> None:
    accounts = gate.accounts

    async def get_session(_: Nothing, caller: Caller) -> Session:
        return gate.session(caller)

    async def sign_in(request: SignIn, origin: Arrival) -> web.Response:
        return await signed_in(gate, await gate.check_arrival(request, origin), origin)

    async def exchange_password(request: ExchangePassword, origin: Arrival) -> web.Response:
        user = await gate.check_arrival(request, origin)
        response = json_reply(await accounts.issue_token(CreateToken(name=request.name), user))
        response[SIGNED_IN_AS] = user.name
        return response

    async def change_password(request: ChangePassword, caller: Caller) -> Done:
        if caller.user.external:
            raise Conflict("Your password is kept by your directory or identity provider.")
        try:
            present = SignIn(username=caller.user.name, password=request.password)
            await gate.check_password(present, caller.origin.source)
        except Unauthenticated as refusal:
            if str(refusal) != CODE_NEEDED:  # Which is asked for only after the right password.
                raise Forbidden("The present password is wrong.") from None
        await accounts.set_password(request.new_password, caller)
        return Done()

    async def create_token(request: CreateToken, caller: Caller) -> NewToken:
        return await accounts.issue_token(request, caller.user)

    gate.admit(ControllerApi.sign_in, sign_in)
    gate.admit(ControllerApi.exchange_password, exchange_password)
    gate.answer(ControllerApi.get_session, get_session)
    gate.answer(ControllerApi.sign_out, accounts.sign_out)
    gate.answer(ControllerApi.change_password, change_password)
    gate.answer(ControllerApi.create_token, create_token)
    gate.answer(ControllerApi.list_tokens, accounts.list_tokens)
    gate.answer(ControllerApi.revoke_token, accounts.revoke_token)
