"""The estate key, by which hosts know a restored controller for their own."""

import secrets
import time
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from moorage_commandd.links import Peer
from moorage_core.contracts.succession import Claim, Endorsement, Enrol, Standing
from moorage_core.estate_key import claim_text, endorsement_text, is_signed
from moorage_core.passwords import hash_secret
from moorage_core.state import StateFile


class _Key(msgspec.Struct):
    key: bytes


class EstateKey:
    def __init__(self, state_dir: Path) -> None:
        file = StateFile(state_dir / "estate-key.json", _Key)
        stored = file.read()
        if stored is None:
            stored = _Key(secrets.token_bytes(32))
            file.write(stored)
        self._key = Ed25519PrivateKey.from_private_bytes(stored.key)
        self.public = self._key.public_key().public_bytes_raw().hex()

    def enrolment(self, host: Peer, generation: int) -> Enrol:
        at = int(time.time())
        signature = self.sign(endorsement_text(host.id, host.fingerprint, at))
        endorsement = Endorsement(at=at, signature=signature)
        return Enrol(estate_key=self.public, generation=generation, endorsement=endorsement)

    def has_endorsed(self, host: Peer, standing: Standing, since: float) -> bool:
        """An earlier endorsement may be of a certificate that was replaced for a reason."""
        given = standing.endorsement
        if given is None or given.at < int(since):
            return False
        text = endorsement_text(host.id, host.fingerprint, given.at)
        return is_signed(self.public, text, given.signature)

    def claim(self, host: Peer, generation: int) -> tuple[str, Claim]:
        """The token is derived, so that a claim whose answer was lost can be made again."""
        token = "mrh_" + hash_secret(self.sign(f"moorage token {host.id} {generation}".encode()))
        signature = self.sign(claim_text(host.id, generation, hash_secret(token)))
        return token, Claim(
            generation=generation, token_hash=hash_secret(token), signature=signature
        )

    def sign(self, text: bytes) -> str:
        return self._key.sign(text).hex()
