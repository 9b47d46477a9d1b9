"""`moorage checklist`."""

from moorage_cli.calls import with_api
from moorage_cli.output import Json, print_list
from moorage_core.contracts.common import Nothing


def checklist(as_json: Json = False) -> None:
    """Show the steps from one host to a protected cluster, and which are done."""
    print_list(
        with_api(lambda api: api.get_checklist(Nothing())).steps,
        {
            "step": lambda each: each.title,
            "done": lambda each: "yes" if each.done else "no",
            "how": lambda each: "" if each.done else each.command,
        },
        "",
        as_json,
    )
