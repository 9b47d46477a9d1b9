"""One order at an ACME server, proved by HTTP or by DNS. The library blocks, hence threads."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from datetime import datetime, timedelta

import requests
from acme import challenges, client, errors, messages
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from josepy.errors import Error as JoseError
from josepy.jwa import ES256
from josepy.jwk import JWKEC

from moorage_core.contracts.certificates import AcmeServer, AcmeSettings
from moorage_core.errors import Failed, Invalid, MoorageError, Timeout, Unreachable

_CALL_S, _ORDER_S = 20, 120
_LONGEST_REASON = 600

Proving = Callable[[list[tuple[str, str]]], AbstractAsyncContextManager[None]]
"""Publishes each text under its name, for as long as it is entered."""


async def order(
    settings: AcmeSettings,
    account_key: str,
    signing_request: str,
    publish: Callable[[list[str]], Awaitable[object]],
) -> str:
    """Returns the chain. `publish` has the machine answer these challenges, or none."""

    @asynccontextmanager
    async def proving(proofs: list[tuple[str, str]]) -> AsyncIterator[None]:
        try:
            await publish([text for _, text in proofs])
            yield
        finally:
            with suppress(MoorageError):  # The port closes by itself too.
                await publish([])

    return await _order_by(challenges.HTTP01, settings, account_key, signing_request, proving)


async def order_by_dns(
    settings: AcmeServer, account_key: str, signing_request: str, proving: Proving
) -> str:
    return await _order_by(challenges.DNS01, settings, account_key, signing_request, proving)


async def _order_by(
    kind: type[challenges.KeyAuthorizationChallenge],
    settings: AcmeServer,
    account_key: str,
    signing_request: str,
    proving: Proving,
) -> str:
    key = serialization.load_pem_private_key(account_key.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    network = client.ClientNetwork(JWKEC(key=key), alg=ES256, user_agent="Moorage", timeout=_CALL_S)
    with tempfile.NamedTemporaryFile("w") as authority, network.session:
        if settings.authority:
            print(settings.authority, file=authority, flush=True)
            network.verify_ssl = authority.name  # type: ignore[assignment]
        try:
            return await _order(network, settings, signing_request, kind, proving)
        except (errors.Error, JoseError, OSError, ValueError, KeyError, TypeError) as error:
            raise _explain(error, settings.directory_url) from None


async def _order(
    network: client.ClientNetwork,
    settings: AcmeServer,
    signing_request: str,
    kind: type[challenges.KeyAuthorizationChallenge],
    proving: Proving,
) -> str:
    server = await asyncio.to_thread(_sign_in, network, settings)
    placed = await asyncio.to_thread(server.new_order, signing_request.encode())
    wanted = [
        (f"_acme-challenge.{each.body.identifier.value}", _challenge(each.body, kind))
        for each in placed.authorizations
        if each.body.status != messages.STATUS_VALID
    ]
    proofs = [(name, each.validation(network.key)) for name, each in wanted]
    async with proving(proofs) if proofs else nullcontext():
        # The library compares it with local time.
        deadline = datetime.now() + timedelta(seconds=_ORDER_S)  # noqa: DTZ005
        for _, each in wanted:
            await asyncio.to_thread(server.answer_challenge, each, each.response(network.key))
        proved = await asyncio.to_thread(server.poll_authorizations, placed, deadline)
    return str((await asyncio.to_thread(server.finalize_order, proved, deadline)).fullchain_pem)


def _sign_in(network: client.ClientNetwork, settings: AcmeServer) -> client.ClientV2:
    directory = client.ClientV2.get_directory(settings.directory_url, network)
    if (terms := directory.meta.terms_of_service) and not settings.agree_to_terms:
        raise Invalid(f"The ACME server needs `agree_to_terms`. They are at {terms[:200]}")
    server = client.ClientV2(directory, network)
    account = messages.NewRegistration.from_data(
        email=settings.email or None, terms_of_service_agreed=settings.agree_to_terms
    )
    try:
        server.new_account(account)
    except errors.ConflictError as known:
        network.account = messages.RegistrationResource(uri=known.location, body=account)
    return server


def _challenge(
    authorization: messages.Authorization, kind: type[challenges.KeyAuthorizationChallenge]
) -> messages.ChallengeBody:
    for each in authorization.challenges:
        if isinstance(each.chall, kind):
            return each
    raise Failed(f"The ACME server offers no {kind.typ} for {authorization.identifier.value}.")


def _explain(error: Exception, url: str) -> MoorageError:
    match error:
        case errors.ValidationError():
            failed = [
                (each.body.identifier.value, challenge)
                for each in error.failed_authzrs
                for challenge in each.body.challenges
                if challenge.error
            ]
            reasons = " ".join(f"{name}: {each.error.detail}" for name, each in failed)
            need = "reach port 80 of the machine by each name"
            if any(isinstance(each.chall, challenges.DNS01) for _, each in failed):
                need = "find the proof in DNS, once the zone's `propagation_s` have passed"
            return Failed(
                f"The ACME server must {need}, and could not. {reasons[:_LONGEST_REASON]}"
            )
        case errors.IssuanceError():
            return _explain(error.error, url)
        case messages.Error():
            reason = str(error.detail or error.typ)[:_LONGEST_REASON]
            return Failed(f"The ACME server refused: {reason}")
        case errors.TimeoutError():
            return Timeout(f"The ACME server did not issue a certificate in {_ORDER_S} s.")
        case requests.exceptions.SSLError():
            return Failed(
                f"The certificate of {url} is not trusted for that name. "
                "Give the CA that signed it, as the authority."
            )
        case requests.ConnectionError() | requests.Timeout():
            return Unreachable(f"Cannot connect to the ACME server at {url}.")
        case ValueError() if str(error).startswith("Requesting "):  # The library's, for the same.
            return Unreachable(f"Cannot connect to {url}:{str(error).rpartition(':')[2].lower()}.")
    return Failed(f"{url} does not answer as an ACME directory does.")
