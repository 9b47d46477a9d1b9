"""The `moorage` command's entry point."""

import gc
import io
import sys
from typing import Annotated

import typer

from moorage_cli.commands import Commands
from moorage_cli.output import printable
from moorage_core import __version__
from moorage_core.errors import MoorageError

app = typer.Typer(cls=Commands, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"moorage {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Run VMs on Moorage. Uses MOORAGE_URL, MOORAGE_TOKEN and MOORAGE_CA, or a saved login."""


def main() -> None:
    gc.set_threshold(200_000)  # Imports leave little garbage, and looking for it slows them by 1/3.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every locale has a tree's lines, or a name.
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except MoorageError as error:
        sys.exit(printable(str(error), keep_lines=True))
    except OSError as error:
        sys.exit(
            printable(f"{error.filename or 'The system reported'}: {error.strerror or error}.")
        )
    except UnicodeEncodeError:
        sys.exit("An argument is not valid UTF-8.")
    finally:
        gc.freeze()  # Spares the collection at exit.
