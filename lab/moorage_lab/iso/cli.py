"""`moorage iso`. Each verb imports what it needs, so that the others start fast."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from moorage_lab.cli import say, unwind_on_signals

app = typer.Typer(no_args_is_help=True)


class RoleChoice(enum.StrEnum):
    HOST = "host"
    CONTROLLER = "controller"


KeyFolder = Annotated[
    Path, typer.Option("--keys", envvar="MOORAGE_KEYS", help="The folder of the signing keys.")
]
Iso = Annotated[Path, typer.Argument(metavar="ISO", help="An appliance's ISO.")]
_KEYS = Path("keys")


@app.command()
def build(
    keys: KeyFolder = _KEYS,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where the ISOs go.")] = Path(
        "build"
    ),
    only: Annotated[RoleChoice | None, typer.Option(help="Build one appliance.")] = None,
) -> None:
    """Build and sign the ISOs. Keys that are missing are made first."""
    from moorage_lab.iso import build
    from moorage_lab.iso.keys import Keys

    unwind_on_signals()
    roles = [role for role in build.ROLES if only in (None, role)]
    build.build(output, Keys(keys), roles=roles, say=say)


@app.command()
def sign(iso: Iso, keys: KeyFolder = _KEYS) -> None:
    """Add the signatures of a key folder to an ISO, in place."""
    from moorage_core.release import signing
    from moorage_lab.iso.keys import Keys

    manifest = signing.sign(iso, Keys(keys).signers())
    print(f"Signed Moorage {manifest.role} {manifest.version}. The file's checksum has changed.")


@app.command()
def verify(
    iso: Iso,
    key: Annotated[
        list[Path] | None,
        typer.Option(help="A public key to trust. By default, moorage-update.pem by the ISO."),
    ] = None,
) -> None:
    """Check an ISO's signature and content, as an appliance does before an update."""
    from moorage_core.release import verifying
    from moorage_lab.iso.keys import read_public_key

    trusted = [read_public_key(each) for each in key or [iso.with_name("moorage-update.pem")]]
    with iso.open("rb") as file:
        manifest = verifying.verify(file, trusted)
    signers = " or ".join(map(verifying.key_id, trusted))
    print(f"Moorage {manifest.role} {manifest.version}, whole, and signed by {signers}.")


@app.command()
def feed(
    isos: Annotated[
        list[Path],
        typer.Argument(metavar="ISO...", exists=True, dir_okay=False, help="Signed ISOs."),
    ],
    base_url: Annotated[str, typer.Option(help="Where the output's folder is served.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path(
        "feed.json"
    ),
    keys: KeyFolder = _KEYS,
) -> None:
    """Write a signed release feed, which lists ISOs that lie in its folder or below."""
    from moorage_lab.iso.feed import publish
    from moorage_lab.iso.keys import Keys

    listed = publish(isos, base_url, output, Keys(keys).signers())
    print(f"{output} lists {', '.join(f'{each.role} {each.version}' for each in listed)}.")


@app.command()
def rotate_key(keys: KeyFolder = _KEYS) -> None:
    """Replace the update key. The old one still signs, and new ISOs no longer trust it."""
    from moorage_core.release.verifying import key_id
    from moorage_lab.iso.keys import Keys

    folder = Keys(keys)
    folder.rotate()
    print(f"ISOs built from now on trust {key_id(folder.update_key().public_key())} alone.")
