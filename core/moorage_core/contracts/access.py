"""Sign-in, sessions and API tokens."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from moorage_core.contracts.appliance import Role
from moorage_core.contracts.common import (
    ClusterId,
    FolderPath,
    Label,
    NewPassword,
    Password,
    Record,
    Request,
    Text,
    TokenId,
)

CSRF_HEADER = "X-CSRF-Token"
Capabilities = Annotated[list[Text], Meta(max_length=64, description="at most 64 capabilities")]
Lifetime = Annotated[int, Meta(ge=1, le=3650 * 86400, description="from 1 second to 3650 days")]


class Scope(Request, frozen=True, kw_only=True):
    """The fleet, a cluster, or the VMs in a folder and its subfolders. With both, those in both."""

    cluster_id: ClusterId | None = None
    folder: FolderPath = ""


class Welcome(Record, frozen=True, kw_only=True):
    """What to show before sign-in.

    `setup`: a controller with no account. `paired`: a host that leaves all to `controller`.
    `single_sign_on` labels the button that leads to an identity provider, if there is one.
    """

    role: Role
    stage: Literal["sign-in", "setup", "paired"]
    controller: str | None = None
    single_sign_on: str | UnsetType = UNSET


class SetUp(Request, frozen=True, kw_only=True):
    """The appliance's own admin password shows that the caller is who installed it."""

    appliance_password: Password
    new_password: NewPassword


class SignIn(Request, frozen=True, kw_only=True, omit_defaults=True):
    """`code` is a one-time code or a recovery code, for an account that has a second factor."""

    username: Label
    password: Password
    code: Text | None = None


class Session(Record, frozen=True, kw_only=True):
    """A browser sends `csrf_token` in the `X-CSRF-Token` header of every change.

    `scopes` says where each of the `capabilities` is held, unless that is the whole fleet.
    `needs_fleet` are the operations for which that is not enough. With `standing_in_for`, the user
    is that estate's, and so are the scopes.
    """

    username: str
    role: Role
    capabilities: list[str]
    csrf_token: str | None
    version: str
    scopes: dict[str, list[Scope]] = field(default_factory=dict)
    needs_fleet: list[str] = field(default_factory=list)
    standing_in_for: str | UnsetType = UNSET


class ChangePassword(Request, frozen=True, kw_only=True):
    password: Password
    new_password: NewPassword


class CreateToken(Scope, frozen=True, kw_only=True, omit_defaults=True):
    """A token can do what its user can at the time, within its scope and its `capabilities`.

    A `read_only` one can see the inventory and tasks, and nothing more.
    """

    name: Label
    read_only: bool = False
    capabilities: (
        Annotated[list[Text], Meta(min_length=1, max_length=64, description="1 to 64 capabilities")]
        | None
    ) = None
    expires_in_s: Lifetime | None = None


class ExchangePassword(SignIn, frozen=True, kw_only=True):
    name: Label


class Token(Record, frozen=True, kw_only=True):
    id: TokenId
    name: str
    read_only: bool
    created_at: datetime
    capabilities: list[str] | None = None
    cluster_id: ClusterId | None = None
    folder: str = ""
    expires_at: datetime | None = None


class NewToken(Token, frozen=True, kw_only=True):
    """The only time that the secret is shown."""

    secret: str


class Tokens(Record, frozen=True, kw_only=True):
    items: list[Token]
    total: int


class TokenRef(Request, frozen=True, kw_only=True):
    id: TokenId
