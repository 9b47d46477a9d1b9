"""The host's key for migration, and the certificate that the controller gave it."""

import asyncio
import ssl
from contextlib import suppress
from pathlib import Path

import msgspec

from moorage_core.contracts.common import Done, HostId, Nothing
from moorage_core.contracts.moves import InstallCertificate, SigningRequest
from moorage_core.errors import Conflict, Failed, Invalid
from moorage_core.state import StateFile, write_atomically
from moorage_hostd.own_disk import on_own_disk

# `migrate_tls_x509_cert_dir` in qemu.conf. QEMU reads it at each migration.
_FOR_QEMU = Path("/var/lib/moorage/migration")
_QEMU_MODE = 0o640


class Credential(msgspec.Struct, frozen=True):
    key: str
    certificate: str
    authority: str
    authority_digest: str
    valid_from: int
    valid_until: int


class Certificates:
    def __init__(self, state_dir: Path, host: HostId) -> None:
        self.held: Credential | None = None
        self._file = StateFile(state_dir / "migration-key.json", Credential)
        self._host = host
        self._new_key = ""
        self._contexts: dict[bool, ssl.SSLContext] = {}
        self._changing = asyncio.Lock()
        with suppress(Failed, OSError):  # The controller sees none, and issues another.
            self._use(self._file.read())

    async def request(self, _: Nothing) -> SigningRequest:
        self._new_key, request = await asyncio.to_thread(_new_key, self._host)
        return SigningRequest(pem=request)

    async def install(self, request: InstallCertificate) -> Done:
        async with self._changing:
            if not (self.held and self.held.certificate == request.certificate):
                credential = await asyncio.to_thread(_checked, request, self._new_key)
                await on_own_disk(self._file.write, credential)
                self._use(credential)
        return Done()

    async def erase(self) -> None:
        async with self._changing:
            self._use(None)
            await on_own_disk(self._file.remove)

    def context(self, *, server: bool) -> ssl.SSLContext:
        if self.held is None:
            raise Conflict("This host has no certificate for migration.")
        if server not in self._contexts:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
            context.minimum_version = ssl.TLSVersion.TLSv1_3
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(cadata=self.held.authority)
            context.load_cert_chain(_FOR_QEMU / "server-cert.pem", _FOR_QEMU / "server-key.pem")
            self._contexts[server] = context
        return self._contexts[server]

    def _use(self, credential: Credential | None) -> None:
        files = {}
        if credential:
            files["ca-cert.pem"] = credential.authority
            for role in ("server", "client"):
                files[f"{role}-cert.pem"] = credential.certificate
                files[f"{role}-key.pem"] = credential.key
        for path in _FOR_QEMU.iterdir():
            if files.get(path.name) != path.read_text():
                path.unlink()
        for name, text in files.items():
            if not (_FOR_QEMU / name).exists():
                write_atomically(_FOR_QEMU / name, text.encode(), mode=_QEMU_MODE)
        self.held, self._contexts = credential, {}


# cryptography is imported where it is used: it takes memory, and is needed twice a week.
def _new_key(host: HostId) -> tuple[str, str]:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, str(host))])
    request = x509.CertificateSigningRequestBuilder(subject).sign(key, hashes.SHA256())
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret.decode(), request.public_bytes(pem).decode()


def _checked(request: InstallCertificate, key: str) -> Credential:
    from cryptography import exceptions, x509
    from cryptography.hazmat.primitives import hashes, serialization

    try:
        certificate = x509.load_pem_x509_certificate(request.certificate.encode())
        authority = x509.load_pem_x509_certificate(request.authority.encode())
        certificate.verify_directly_issued_by(authority)
    except (ValueError, TypeError, exceptions.InvalidSignature):
        raise Invalid("That is not a certificate from that authority.") from None
    own = serialization.load_pem_private_key(key.encode(), None).public_key() if key else None
    if certificate.public_key() != own:
        raise Conflict("That certificate is not for the key that this host made last.")
    return Credential(
        key,
        request.certificate,
        request.authority,
        authority.fingerprint(hashes.SHA256()).hex(),
        int(certificate.not_valid_before_utc.timestamp()),
        int(certificate.not_valid_after_utc.timestamp()),
    )
