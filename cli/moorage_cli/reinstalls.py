"""`moorage host reinstalled`."""

from contextlib import suppress
from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import pick
from moorage_cli.output import Json, print_result, say
from moorage_cli.prompts import Yes, confirm
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.reinstalls import ConfirmReinstall, Reinstall
from moorage_core.errors import MoorageError


def reinstalled(
    host: Annotated[str, typer.Argument(help="The earlier entry's name or id.")],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Give a host that was reinstalled, and paired again, the entry that it had."""
    found = pick("unreachable host, whose hardware was paired again,", host, _matches())
    confirm(
        f"{found.successor} at {found.successor_address} has the NICs of {found.name}: "
        f"{', '.join(found.hardware_ids)}. Is it that machine? The earlier installation's leases "
        f"are freed, and its VMs that no other host has ({found.vms_left}) must be registered.",
        yes,
    )
    request = ConfirmReinstall(id=found.id, successor_id=found.successor_id)
    kept = with_api(lambda api: api.confirm_reinstall(request))
    print_result(kept, f"{kept.name} has its entry again.", as_json)


def offer(paired: Host) -> None:
    with suppress(MoorageError):  # The pairing is done, whatever this controller can say.
        for each in _matches():
            if each.successor_id == paired.id:
                say(
                    f"It has the hardware of {each.name}, which is unreachable. To keep that "
                    f"entry, run `moorage host reinstalled {each.id}`."
                )


def _matches() -> list[Reinstall]:
    return with_api(lambda api: api.list_reinstalls(Nothing())).items
