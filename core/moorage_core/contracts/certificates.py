"""The certificates that the controller and hosts serve."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from moorage_core.contracts.common import HostId, Password, Record, Request, Text

MAX_PEM_CHARACTERS = 128 * 1024

Pem = Annotated[str, Meta(max_length=MAX_PEM_CHARACTERS, description="PEM text of at most 128 KiB")]
Names = Annotated[
    list[Text], Meta(max_length=20, description="at most 20 host names or IP addresses")
]
KeyType = Literal["ecdsa", "rsa"]
Applicant = Literal["operator", "acme"]
_Base64Url = Annotated[
    str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,256}$(?!\n)", description="URL-safe base64")
]


class ServedCertificate(Record, frozen=True, kw_only=True):
    """`pem` is the whole chain, and `issuers` names those above the first, nearest first.

    A `built_in` one is self-signed by Moorage.
    """

    fingerprint: str
    subject: str
    issuers: list[str]
    names: list[str]
    key: str
    valid_from: datetime
    valid_until: datetime
    built_in: bool
    pem: str


class CertificateRequest(Record, frozen=True, kw_only=True):
    """A signing request, whose key stays on the machine."""

    names: list[str]
    pem: str


class AcmeServer(Request, frozen=True, kw_only=True):
    """`authority` signed the ACME server's own certificate. Without it, a public CA must have."""

    directory_url: Annotated[
        str,
        Meta(max_length=1024, pattern=r"^https://[!-~]+$(?!\n)", description="an https:// address"),
    ]
    email: Text = ""
    authority: Pem = ""
    agree_to_terms: bool = False


class AcmeSettings(AcmeServer, frozen=True, kw_only=True):
    """With `dns_challenge`, the names are proved in their DNS zone, and not on port 80."""

    names: Names
    dns_challenge: bool | UnsetType = UNSET


class AcmeStanding(Record, frozen=True, kw_only=True):
    """`failure` is that of the last attempt, if it failed."""

    settings: AcmeSettings
    next_attempt_at: datetime
    failure: str = ""


class CertificateStatus(Record, frozen=True, kw_only=True):
    """`next_fingerprint` is of a certificate that is checked and about to be served."""

    served: ServedCertificate
    request: CertificateRequest | None = None
    acme: AcmeStanding | None = None
    next_fingerprint: str | None = None


class UploadCertificate(Request, frozen=True, kw_only=True):
    """`secret_pem` holds the certificate, its issuers and its key, in any order.

    The key is left out if the machine has it. Unless `any_name` is set, the certificate must
    bear the name by which the machine is reached.
    """

    secret_pem: Pem
    passphrase: Password | None = None
    any_name: bool = False


class RequestCertificate(Request, frozen=True, kw_only=True):
    """It replaces any earlier request, and that one's key."""

    names: Names
    key_type: KeyType = "ecdsa"


class SelfSign(Request, frozen=True, kw_only=True):
    """It also bears the machine's own name, and the one by which it is reached."""

    names: Names = field(default_factory=list)


class UploadHostCertificate(UploadCertificate, frozen=True, kw_only=True):
    id: HostId


class RequestHostCertificate(RequestCertificate, frozen=True, kw_only=True):
    id: HostId


class SelfSignHost(SelfSign, frozen=True, kw_only=True):
    id: HostId


class SetHostAcme(AcmeSettings, frozen=True, kw_only=True):
    id: HostId


class TrustHost(Request, frozen=True, kw_only=True):
    """`fingerprint` is the one that the host's console shows."""

    id: HostId
    fingerprint: Text


# What the controller asks of a host.


class MakeSigningRequest(RequestCertificate, frozen=True, kw_only=True):
    """Each applicant has a key of its own, so that a renewal spoils no operator's request."""

    applicant: Applicant = "operator"


class StageCertificate(Request, frozen=True, kw_only=True):
    """With no `upload`, a self-signed one is made. `now` is the caller's: a host's may be off."""

    now: Annotated[datetime, Meta(tz=True)]
    reached_as: Text
    upload: UploadCertificate | None = None
    names: Names = field(default_factory=list)


class StagedCertificate(Request, frozen=True, kw_only=True):
    fingerprint: Text


class AnswerChallenges(Request, frozen=True, kw_only=True):
    """Key authorizations, each of which starts with its token. With none, port 80 closes."""

    answers: Annotated[list[_Base64Url], Meta(max_length=20, description="at most 20 answers")]
