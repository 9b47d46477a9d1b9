"""The served certificate, the one that is to follow it, and the keys of signing requests."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import NameOID

from moorage_core import certificates
from moorage_core.api.certificates import CertificateApi
from moorage_core.api.operation import Operation, Rep, Req
from moorage_core.contracts.appliance import Role
from moorage_core.contracts.certificates import (
    Applicant,
    CertificateRequest,
    CertificateStatus,
    MakeSigningRequest,
    ServedCertificate,
    StageCertificate,
    StagedCertificate,
    UploadCertificate,
)
from moorage_core.contracts.common import Nothing
from moorage_core.errors import Conflict, Invalid
from moorage_core.state import write_atomically
from moorage_core.tls.checks import build_chain, find_leaf, reasons_against
from moorage_core.tls.names import as_extension, is_address, names_in, parse_names
from moorage_core.tls.pem import read_pem, write_pem

log = logging.getLogger(__name__)

_PEM = serialization.Encoding.PEM
_LONGEST_COMMON_NAME = 64


class Keyring:
    """Answers `CertificateApi`. New connections to `listener` get the newest certificate."""

    def __init__(self, state_dir: Path, listener: ssl.SSLContext, role: Role) -> None:
        self.served = certificates.own_certificate(state_dir)
        self._folder = state_dir
        self._staged = state_dir / "staged.pem"
        self._role = role
        self._context = listener
        self._changing = asyncio.Lock()
        # Loading into the listener would keep an RSA certificate beside an ECDSA one.
        listener.sni_callback = self.present

    async def call(self, operation: Operation[Req, Rep], request: Req) -> Rep:
        answers: dict[Operation[Any, Any], Callable[[Any], Any]] = {
            CertificateApi.get_served: self._status,
            CertificateApi.make_signing_request: self._make_request,
            CertificateApi.stage_certificate: self._stage,
            CertificateApi.serve_certificate: self._serve,
        }
        async with self._changing:
            reply: Rep = await asyncio.to_thread(answers[operation], request)
        return reply

    def present(self, connection: ssl.SSLObject, *_: object) -> None:
        connection.context = self._context

    def _status(self, _: Nothing) -> CertificateStatus:
        request = None
        if (file := self._request_file("operator")).exists():
            request = _describe(x509.load_pem_x509_csr(file.read_bytes()))
        return CertificateStatus(served=self.served, request=request)

    def _make_request(self, wanted: MakeSigningRequest) -> CertificateRequest:
        names = parse_names(wanted.names)
        if not names:
            raise Invalid("`names` must hold at least one host name or IP address.")
        key = (
            rsa.generate_private_key(65537, 3072)
            if wanted.key_type == "rsa"
            else ec.generate_private_key(ec.SECP256R1())
        )
        # Some CAs demand a common name. ACME would take an address there for a host name.
        common = [
            x509.NameAttribute(NameOID.COMMON_NAME, name)
            for name in names
            if len(name) <= _LONGEST_COMMON_NAME
            and not (wanted.applicant == "acme" and is_address(name))
        ]
        request = (
            x509.CertificateSigningRequestBuilder(x509.Name(common[:1]))
            .add_extension(as_extension(names), critical=False)
            .sign(key, hashes.SHA256())
        )
        both = write_pem(key) + request.public_bytes(_PEM)
        write_atomically(self._request_file(wanted.applicant), both)
        return _describe(request)

    def _stage(self, wanted: StageCertificate) -> ServedCertificate:
        if wanted.upload:
            both = self._checked(wanted.upload, wanted)
        else:
            names = parse_names([wanted.reached_as, *wanted.names])
            both = certificates.self_signed(names, wanted.now)
        write_atomically(self._staged, both)
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self._staged)
        except ssl.SSLError as error:
            self._staged.unlink()
            raise Invalid(f"OpenSSL refuses the certificate: {error.reason}.") from None
        return certificates.describe(both)

    def _checked(self, upload: UploadCertificate, wanted: StageCertificate) -> bytes:
        bundle, requests = read_pem(upload.secret_pem, upload.passphrase), self._requests()
        held = [*requests.values(), certificates.own_key(self._folder)]
        keys = bundle.keys or [serialization.load_pem_private_key(each, None) for each in held]
        public = [each.public_key() for each in keys]
        keyed = [each for each in bundle.certificates if each.public_key() in public]
        leaf = find_leaf(keyed or bundle.certificates)
        key = next((each for each in keys if each.public_key() == leaf.public_key()), None)
        reasons = []
        if key is None:
            reasons.append(
                "The private key does not belong to it."
                if bundle.keys
                else "No private key was given, and it answers no signing request of this machine."
            )
        names, own = names_in(leaf.extensions), socket.gethostname().lower()
        needed = [wanted.reached_as]
        # The controller goes by a host's pin, so the host's own name in any domain will do.
        if self._role == "host" and own in (name.lower().partition(".")[0] for name in names):
            needed = []
        for request in map(x509.load_pem_x509_csr, requests.values()):
            if request.public_key() == leaf.public_key():
                needed = names_in(request.extensions)
        chain = build_chain(leaf, bundle.certificates)
        reasons += reasons_against(chain, [] if upload.any_name else needed, wanted.now)
        if reasons or key is None:
            raise Invalid(f"The certificate cannot be used. {' '.join(reasons)}")
        return write_pem(key, *chain)

    def _serve(self, wanted: StagedCertificate) -> CertificateStatus:
        if self._staged.exists() and (
            certificates.describe(self._staged.read_bytes()).fingerprint == wanted.fingerprint
        ):
            context = certificates.replace_with(self._staged)
        else:  # An earlier attempt may have got past the rename.
            context = certificates.server_context(self._folder)
        served = certificates.own_certificate(self._folder)
        if served.fingerprint != wanted.fingerprint:
            raise Conflict("That certificate is no longer the one that waits to be served.")
        self._context, self.served = context, served
        log.info("Serving the certificate %s", served.fingerprint)
        key = certificates.own_key(self._folder)
        for file, request in self._requests().items():
            if request.startswith(key):
                file.unlink()
        return self._status(Nothing())

    def _requests(self) -> dict[Path, bytes]:
        files = map(self._request_file, get_args(Applicant))
        return {file: file.read_bytes() for file in files if file.exists()}

    def _request_file(self, applicant: Applicant) -> Path:
        return self._folder / f"request-{applicant}.pem"


def _describe(request: x509.CertificateSigningRequest) -> CertificateRequest:
    pem = request.public_bytes(_PEM).decode()
    return CertificateRequest(names=names_in(request.extensions), pem=pem)
