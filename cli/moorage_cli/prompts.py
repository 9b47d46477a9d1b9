"""Questions to the person at the terminal. They go to standard error, like all but the result."""

import sys
from typing import Annotated

import typer

from moorage_cli.output import printable, say
from moorage_core.errors import Cancelled, Invalid

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Fingerprint = Annotated[
    str | None,
    typer.Option(help="The certificate's SHA-256 fingerprint. Without it, you are asked."),
]


def confirm(question: str, yes: bool, flag: str = "--yes") -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Invalid(f"{question} Nobody is at a terminal to answer; pass {flag}.")
    if not typer.confirm(printable(question), err=True):
        raise Cancelled("Nothing was changed.")


def confirm_at_terminal(question: str, yes: bool) -> None:
    """For the verbs that scripts run with no flag."""
    confirm(question, yes or not sys.stdin.isatty())


def confirm_fingerprint(address: str, fingerprint: str) -> str:
    say(f"{address} has a certificate with the SHA-256 fingerprint")
    say(f"  {fingerprint}")
    confirm("Is that the machine's own fingerprint?", False, "--fingerprint")
    return fingerprint


def ask_password(label: str, *, twice: bool = False) -> str:
    """From a pipe it takes one line, so that no password need be an argument."""
    if sys.stdin.isatty():
        return str(typer.prompt(label, hide_input=True, confirmation_prompt=twice, err=True))
    try:
        if password := sys.stdin.readline().rstrip("\r\n"):
            return password
    except UnicodeDecodeError:
        raise Invalid(f"{label} was expected on standard input, as UTF-8.") from None
    raise Invalid(f"{label} was expected on standard input, on a line of its own.")
