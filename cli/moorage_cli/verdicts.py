"""Prints the comparison of two estates' records."""

from moorage_cli.output import print_list, printable
from moorage_core.contracts.merged import Verdict


def show_verdict(verdict: Verdict) -> None:
    print(printable(verdict.summary))
    if verdict.differences:
        print_list(
            verdict.differences,
            {
                "kind": lambda each: each.kind,
                "name": lambda each: each.name,
                "field": lambda each: each.field,
                "ours": lambda each: each.ours,
                "theirs": lambda each: each.theirs,
                "id": lambda each: each.id,
            },
            "",
            as_json=False,
        )
