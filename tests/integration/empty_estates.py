"""Estates that only prove who they are and send a card. As a script, it serves that many."""

import asyncio
import sys
from functools import partial
from itertools import count
from uuid import UUID, uuid4

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from moorage_commandd.federation.proofs import proof_text
from moorage_core.api.federation import FederationApi
from moorage_core.contracts.estates import Card, Consent, Node
from moorage_core.contracts.federation import Application, Greeted, Greeting, Proof
from moorage_core.http import server
from moorage_core.passwords import new_secret

PORT = 9480
FINGERPRINT = ":".join(["00"] * 32)


class EmptyEstate:
    """All of it follows from its number, so a test and the server agree."""

    def __init__(self, number):
        self.id, self.ip = UUID(int=number + 1), f"127.2.0.{number + 1}"
        self.key = Ed25519PrivateKey.from_private_bytes(self.id.bytes * 2)
        own = Node(
            id=self.id, name="controller", kind="controller", address="", fingerprint=FINGERPRINT
        )
        self.card = Card(id=self.id, name=f"empty-{number}", consent=Consent(), nodes=[own])

    def application(self, secret):
        return Application(
            secret=secret,
            card=self.card,
            address=f"http://{self.ip}:{PORT}",
            key=self.key.public_key().public_bytes_raw().hex(),
            token=new_secret("mre"),
        )

    async def prove(self, http):
        nonce = (await server.read_request(FederationApi.prove, http)).nonce
        signature = self.key.sign(proof_text(self.id, 0, FINGERPRINT, nonce)).hex()
        return server.json_reply(
            Proof(id=self.id, generation=0, fingerprint=FINGERPRINT, signature=signature)
        )

    async def greet(self, run, numbers, _):
        greeting = Greeting(card=self.card, run=run, number=next(numbers), generation=0)
        return server.json_reply(Greeted(greeting=greeting))


async def serve(estates):
    for estate in estates:
        app = server.new_app()
        server.add_route(app, FederationApi.prove, estate.prove)
        server.add_route(app, FederationApi.greet, partial(estate.greet, uuid4(), count()))
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, estate.ip, PORT).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(map(EmptyEstate, range(int(sys.argv[1])))))
