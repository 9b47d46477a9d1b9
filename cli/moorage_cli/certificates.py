"""`moorage certificate`: that of the controller or, with `--host`, of a host."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec import UNSET
from msgspec.structs import asdict, replace

from moorage_cli.calls import with_api, with_client
from moorage_cli.connection import login_file, saved_client, trusted_login
from moorage_cli.lookup import find_host, host_named
from moorage_cli.output import Json, local_time, print_details, print_json, print_result, say
from moorage_cli.pem_files import read_pem_file
from moorage_cli.prompts import Fingerprint, ask_password, confirm_fingerprint
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import Operation, Rep
from moorage_core.contracts.certificates import (
    AcmeSettings,
    CertificateStatus,
    RequestCertificate,
    SelfSign,
    TrustHost,
    UploadCertificate,
)
from moorage_core.contracts.common import Done, Nothing, Request
from moorage_core.contracts.fleet import ProbeHost
from moorage_core.errors import Invalid, NotFound
from moorage_core.http.client import HttpClient

certificate = typer.Typer(
    help="Show and replace the certificate of the controller or, with --host, of a host.",
    no_args_is_help=True,
)

Host = Annotated[str | None, typer.Option("--host", help="A host's name or id.")]
Names = Annotated[list[str], typer.Argument(help="Host names and IP addresses.")]


def add_commands(app: typer.Typer) -> None:
    app.add_typer(certificate, name="certificate")


@certificate.command()
def show(
    host: Host = None,
    pem: Annotated[bool, typer.Option("--pem", help="Print the chain itself.")] = False,
    as_json: Json = False,
) -> None:
    """Show the certificate that is served."""
    status = _ask(
        host,
        ControllerApi.get_controller_certificate,
        ControllerApi.get_host_certificate,
        Nothing(),
    )
    if pem and not as_json:
        print(status.served.pem, end="")
    else:
        _print(status, as_json)


@certificate.command()
def install(
    files: Annotated[
        list[Path], typer.Argument(help="PEM files: the certificate, its issuers and its key.")
    ],
    host: Host = None,
    any_name: Annotated[
        bool, typer.Option("--any-name", help="Even if it lacks the name that the machine has now.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check a certificate, and serve it. One that answers `request` needs no key.

    Asks for an encrypted key's passphrase, or reads standard input.
    """
    text = "\n".join(map(read_pem_file, files))
    encrypted = "ENCRYPTED PRIVATE KEY" in text or "4,ENCRYPTED" in text
    passphrase = ask_password("The key's passphrase") if encrypted else None
    _change(
        host,
        ControllerApi.upload_controller_certificate,
        ControllerApi.upload_host_certificate,
        UploadCertificate(secret_pem=text, passphrase=passphrase, any_name=any_name),
        as_json,
    )


@certificate.command()
def request(
    names: Names,
    host: Host = None,
    rsa: Annotated[bool, typer.Option("--rsa", help="RSA 3072, not ECDSA P-256.")] = False,
    as_json: Json = False,
) -> None:
    """Print a signing request for a CA. Its key stays on the machine, in place of any earlier."""
    made = _ask(
        host,
        ControllerApi.request_controller_certificate,
        ControllerApi.request_host_certificate,
        RequestCertificate(names=names, key_type="rsa" if rsa else "ecdsa"),
    )
    if as_json:
        print_json(made)
    else:
        print(made.pem, end="")


@certificate.command("self-sign")
def self_sign(
    names: Annotated[list[str] | None, typer.Argument(help="More names than its own.")] = None,
    host: Host = None,
    as_json: Json = False,
) -> None:
    """Serve a new self-signed certificate, with a new key."""
    wanted = SelfSign(names=names or [])
    _change(host, ControllerApi.self_sign_controller, ControllerApi.self_sign_host, wanted, as_json)


@certificate.command()
def acme(
    names: Names,
    directory: Annotated[str, typer.Option(help="The URL of the ACME server's directory.")],
    host: Host = None,
    email: Annotated[str, typer.Option(help="Where the CA sends notices.")] = "",
    ca: Annotated[Path | None, typer.Option(help="The CA of the server's own certificate.")] = None,
    agree: Annotated[bool, typer.Option("--agree-to-terms", help="Accept the CA's terms.")] = False,
    as_json: Json = False,
    dns: Annotated[bool, typer.Option("--dns", help="Prove them in a `door zone`.")] = False,
) -> None:
    """Get a certificate from an ACME server, and keep it renewed. By default it calls port 80."""
    settings = AcmeSettings(
        directory_url=directory,
        names=names,
        email=email,
        authority=read_pem_file(ca) if ca else "",
        agree_to_terms=agree,
        dns_challenge=dns or UNSET,
    )
    _change(host, ControllerApi.set_controller_acme, ControllerApi.set_host_acme, settings, as_json)


@certificate.command("stop-acme")
def stop_acme(host: Host = None, as_json: Json = False) -> None:
    """Stop renewing the certificate. It is served until it is replaced."""
    stop = ControllerApi.stop_controller_acme, ControllerApi.stop_host_acme
    _print(_ask(host, *stop, Nothing()), as_json)


@certificate.command()
def trust(
    host: Host = None,
    fingerprint: Fingerprint = None,
    ca: Annotated[
        Path | None, typer.Option(help="Trust the CAs in this file, so that renewals need no step.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Trust a changed certificate: the controller's, in your saved login, or a host's."""
    if ca and (host or fingerprint):
        raise Invalid(
            "--ca is for the saved login, and goes with neither --host nor --fingerprint."
        )
    if host is None:
        _trust_controller(fingerprint, ca, as_json)
        return
    found = host_named(host)
    if fingerprint is None:
        seen = with_api(lambda api: api.probe_host(ProbeHost(address=found.address)))
        fingerprint = confirm_fingerprint(found.name, seen.fingerprint)
    wanted = TrustHost(id=found.id, fingerprint=fingerprint)
    trusted = with_api(lambda api: api.trust_host(wanted))
    print_result(trusted, f"{trusted.name} is trusted again, and {trusted.liveness}.", as_json)


def _trust_controller(fingerprint: str | None, ca: Path | None, as_json: bool) -> None:
    saved = login_file().read()
    if saved is None:
        raise NotFound("No login is saved. Run `moorage login ADDRESS`.")
    if ca:
        saved.authority = str(ca.resolve())
    else:
        saved.fingerprint, saved.authority = trusted_login(saved.url, fingerprint).fingerprint, None

    async def try_it() -> None:
        async with saved_client(saved) as client:
            await ControllerApi(client).get_welcome(Nothing())

    asyncio.run(try_it())
    login_file().write(saved)
    print_result(Done(), f"The saved login trusts {saved.url} again.", as_json)


def _ask(
    host: str | None, own: Operation[Any, Rep], of_host: Operation[Any, Rep], fields: Request
) -> Rep:
    async def ask(client: HttpClient) -> Rep:
        if host is None:
            return await client.call(own, fields)
        found = await find_host(ControllerApi(client), host)
        return await client.call(of_host, of_host.request(id=found.id, **asdict(fields)))

    return with_client(ask)


def _change(
    host: str | None,
    own: Operation[Any, CertificateStatus],
    of_host: Operation[Any, CertificateStatus],
    fields: Request,
    as_json: bool,
) -> None:
    reading = ControllerApi.get_controller_certificate, ControllerApi.get_host_certificate
    before = _ask(host, *reading, Nothing()).served
    status = _ask(host, own, of_host, fields)
    # The reply came from the holder of the old certificate, so it vouches for the new one.
    saved = login_file().read()
    if saved and saved.fingerprint == before.fingerprint and not saved.authority:
        login_file().write(replace(saved, fingerprint=status.served.fingerprint))
        say("The saved login now trusts the new certificate.")
    _print(status, as_json)


def _print(status: CertificateStatus, as_json: bool) -> None:
    served, acme = status.served, status.acme
    details = {
        "Subject": served.subject,
        "Names": ", ".join(served.names),
        "Issued by": ", under ".join(served.issuers) or "itself",
        "Valid": f"{local_time(served.valid_from)} to {local_time(served.valid_until)}",
        "Key": served.key,
        "Fingerprint": served.fingerprint,
        "Being replaced by": status.next_fingerprint,
        "Signing request": ", ".join(status.request.names) if status.request else None,
        "Renewed by": acme.settings.directory_url if acme else None,
        "Next attempt": local_time(acme.next_attempt_at) if acme else None,
        "Last failure": acme.failure if acme and acme.failure else None,
    }
    print_details(status, details, as_json)
