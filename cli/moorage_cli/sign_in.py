"""`moorage directory`, `sso` and `second-factor`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import every, pick
from moorage_cli.output import (
    Json,
    local_time,
    print_details,
    print_json,
    print_list,
    print_result,
    say,
)
from moorage_cli.pem_files import read_authorities
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import sign_in
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Failed, NotFound

directory = typer.Typer(no_args_is_help=True)
sso = typer.Typer(no_args_is_help=True)
factor = typer.Typer(no_args_is_help=True)

Authorities = Annotated[
    Path | None, typer.Option("--ca", help="A PEM file to trust, in place of the public CAs.")
]


def add_commands(app: typer.Typer) -> None:
    app.add_typer(directory, name="directory")
    app.add_typer(sso, name="sso")
    app.add_typer(factor, name="second-factor")


@directory.command("set")
def set_directory(
    urls: Annotated[list[str], typer.Argument(help="ldaps://HOST, or ldap://HOST for StartTLS.")],
    bind_name: Annotated[str, typer.Option(help="The service account: a DN, or user@domain.")],
    user_base: Annotated[str, typer.Option(help="The DN under which users are.")],
    group_base: Annotated[str, typer.Option(help="The DN under which groups are.")],
    kind: Annotated[str, typer.Option(help="ldap or active-directory.")] = "ldap",
    ca: Authorities = None,
    user_attribute: Annotated[str | None, typer.Option(help="What users sign in by.")] = None,
    user_filter: Annotated[str | None, typer.Option(help="Which entries are users.")] = None,
    recheck: Annotated[int, typer.Option(help="Seconds between checks of signed-in users.")] = 60,
    as_json: Json = False,
) -> None:
    """Replace the settings. Asks for the service account's password, or reads standard input."""
    fields = {
        "kind": kind,
        "urls": urls,
        "authorities": read_authorities(ca),
        "bind_name": bind_name,
        "user_base": user_base,
        "group_base": group_base,
        "user_attribute": user_attribute,
        "user_filter": user_filter,
        "recheck_s": recheck,
    }
    request = sign_in.SetDirectory(
        directory=decode_request(sign_in.Directory, fields),
        bind_password=ask_password("The service account's password"),
    )
    done = with_api(lambda api: api.set_directory(request))
    print_result(done, "Saved. Try it with `moorage directory test USER`.", as_json)


@directory.command("show")
def show_directory(as_json: Json = False) -> None:
    """Show the settings."""
    _show(with_api(lambda api: api.get_sign_in_settings(Nothing())).directory, "directory", as_json)


@directory.command("test")
def try_directory(
    user: Annotated[str, typer.Argument(help="The name that they sign in with.")],
    password: Annotated[bool, typer.Option("--password", help="Try a password too.")] = False,
    as_json: Json = False,
) -> None:
    """Explain each step of a user's sign-in."""
    typed = ask_password("The user's password") if password else None
    request = sign_in.TryDirectory(username=user, password=typed)
    _explain(with_api(lambda api: api.try_directory(request)), as_json)


@directory.command("remove")
def remove_directory(yes: Yes = False, as_json: Json = False) -> None:
    """Forget the directory."""
    confirm("End the sessions and API tokens of every user of the directory?", yes)
    print_result(with_api(lambda api: api.remove_directory(Nothing())), "Removed.", as_json)


@sso.command("set")
def set_provider(
    issuer: Annotated[str, typer.Argument(help="The provider's https URL.")],
    client_id: Annotated[str, typer.Option(help="As registered at the provider.")],
    label: Annotated[str, typer.Option(help="The name on the button.")] = "single sign-on",
    ca: Authorities = None,
    scopes: Annotated[str, typer.Option(help="Beside openid, with spaces between.")] = "profile",
    name_claim: Annotated[
        str, typer.Option(help="The claim that names a user.")
    ] = "preferred_username",
    groups_claim: Annotated[
        str, typer.Option(help="The claim that lists their groups.")
    ] = "groups",
    as_json: Json = False,
) -> None:
    """Replace the settings. Asks for the client's secret, or reads standard input."""
    fields = {
        "label": label,
        "issuer": issuer,
        "authorities": read_authorities(ca),
        "client_id": client_id,
        "scopes": scopes,
        "name_claim": name_claim,
        "groups_claim": groups_claim,
    }
    request = sign_in.SetProvider(
        provider=decode_request(sign_in.Provider, fields),
        client_secret=ask_password("The client's secret"),
    )
    done = with_api(lambda api: api.set_provider(request))
    redirect = f"https://CONTROLLER{sign_in.RETURN_PATH}"
    print_result(done, f"Saved. At the provider, register the redirect URI {redirect}.", as_json)


@sso.command("show")
def show_provider(as_json: Json = False) -> None:
    """Show the settings."""
    _show(with_api(lambda api: api.get_sign_in_settings(Nothing())).provider, "provider", as_json)


@sso.command("test")
def try_provider(as_json: Json = False) -> None:
    """Check the provider's description, its keys and the client's secret."""
    _explain(with_api(lambda api: api.try_provider(Nothing())), as_json)


@sso.command("remove")
def remove_provider(yes: Yes = False, as_json: Json = False) -> None:
    """Forget the provider."""
    confirm("End the sessions and API tokens of every user of the provider?", yes)
    print_result(with_api(lambda api: api.remove_provider(Nothing())), "Removed.", as_json)


@factor.command()
def enable(as_json: Json = False) -> None:
    """Add an authenticator app. Asks for your password, and then for the app's first code."""
    proof = sign_in.ProvePassword(password=ask_password("Your password"))
    new = with_api(lambda api: api.begin_second_factor(proof))
    say(f"Enter this key in your authenticator app: {new.secret}")
    code = sign_in.ProveCode(code=ask_password("The code that it shows"))
    _print_codes(with_api(lambda api: api.confirm_second_factor(code)), as_json)


@factor.command()
def renew(as_json: Json = False) -> None:
    """Replace your recovery codes. Asks for your password and a code."""
    proof = _ask_both()
    _print_codes(with_api(lambda api: api.renew_recovery_codes(proof)), as_json)


@factor.command()
def disable(as_json: Json = False) -> None:
    """Turn your second factor off. Asks for your password and a code."""
    proof = _ask_both()
    done = with_api(lambda api: api.remove_second_factor(proof))
    print_result(done, "The second factor is off.", as_json)


@factor.command("list")
def list_holders(as_json: Json = False) -> None:
    """List the users who have a second factor."""
    print_list(
        with_api(lambda api: every(api.list_second_factors, Paged())),
        {
            "user": lambda each: each.name,
            "since": lambda each: local_time(each.enabled_at),
            "recovery codes": lambda each: each.recovery_codes_left,
        },
        "Nobody has a second factor.",
        as_json,
    )


@factor.command()
def reset(
    user: Annotated[str, typer.Argument(help="Their name or id.")],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove the second factor of a user who has lost it."""
    confirm(f"Let {user} sign in with a password alone?", yes)

    async def run(api: ControllerApi) -> Done:
        holders = await every(api.list_second_factors, Paged())
        found = pick("user with a second factor", user, holders)
        return await api.reset_second_factor(sign_in.FactorHolderRef(id=found.id))

    print_result(with_api(run), f"{user} has no second factor now.", as_json)


def _ask_both() -> sign_in.ProveBoth:
    password = ask_password("Your password")
    return sign_in.ProveBoth(password=password, code=ask_password("A one-time code"))


def _print_codes(recovery: sign_in.RecoveryCodes, as_json: bool) -> None:
    say("Keep these recovery codes. Each works once, and they are never shown again.")
    if as_json:
        print_json(recovery)
    else:
        print("\n".join(recovery.codes))


def _show(settings: sign_in.Directory | sign_in.Provider | None, noun: str, as_json: bool) -> None:
    if settings is None:
        raise NotFound(f"No {noun} is set up.")
    details = {
        name.replace("_", " "): " ".join(value) if isinstance(value, list) else value
        for name, value in msgspec.structs.asdict(settings).items()
    }
    details["authorities"] = "your own" if settings.authorities else "the public ones"
    print_details(settings, details, as_json)


def _explain(trial: sign_in.SignInTrial, as_json: bool) -> None:
    if as_json:
        print_json(trial)
    else:
        rows = {
            each.name: f"{'passed' if each.passed else 'FAILED'}  {each.detail}"
            for each in trial.steps
        }
        print_details(trial, rows, as_json)
    if not trial.passed:
        raise Failed(f"The test failed at the step {trial.steps[-1].name}.")
