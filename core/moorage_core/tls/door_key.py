"""A door's key and certificate, in a folder of their own beside the machine's."""

import asyncio
import shutil
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from moorage_core import certificates
from moorage_core.api.certificates import CertificateApi
from moorage_core.contracts.certificates import (
    CertificateRequest,
    MakeSigningRequest,
    ServedCertificate,
    StageCertificate,
    StagedCertificate,
    UploadCertificate,
)
from moorage_core.contracts.doors import DoorChain, DoorName
from moorage_core.tls.keyring import Keyring
from moorage_core.tls.pem import read_pem, write_pem


class DoorKey:
    """Until one is installed, it serves a built-in certificate, which nobody trusts."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.listener = certificates.server_context(folder)
        self._keyring = Keyring(folder, self.listener, "controller")

    @classmethod
    async def load(cls, folder: Path) -> Self:
        return await asyncio.to_thread(cls, folder)

    @property
    def served(self) -> ServedCertificate:
        return self._keyring.served

    def present(self, connection: ssl.SSLObject) -> None:
        self._keyring.present(connection)

    async def request_door_certificate(self, door: DoorName) -> CertificateRequest:
        wanted = MakeSigningRequest(names=[door.name], applicant="acme")
        return await CertificateApi(self._keyring).make_signing_request(wanted)

    async def install_door_certificate(self, chain: DoorChain) -> ServedCertificate:
        # It was issued this minute, whatever the clock here says.
        issued = certificates.describe(write_pem(*read_pem(chain.pem).certificates))
        wanted = StageCertificate(
            now=max(datetime.now(UTC), issued.valid_from),
            reached_as=chain.name,
            upload=UploadCertificate(secret_pem=chain.pem),
        )
        api = CertificateApi(self._keyring)
        staged = await api.stage_certificate(wanted)
        await api.serve_certificate(StagedCertificate(fingerprint=staged.fingerprint))
        return self.served


async def erase(folder: Path) -> None:
    with suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.rmtree, folder)
