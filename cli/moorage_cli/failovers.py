"""The verbs that show failovers, and those that an operator needs after one."""

from contextlib import suppress
from typing import Annotated
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import HostArgument, cluster_id_of, every, find_vm, host_named
from moorage_cli.output import Json, local_time, print_details, print_list, print_result
from moorage_cli.prompts import Yes, confirm
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.availability import Failover, FailoverId, FailoverRef, ListFailovers
from moorage_core.contracts.common import HostId
from moorage_core.contracts.fleet import HostRef
from moorage_core.errors import Conflict, Forbidden, NotFound


def failovers(
    cluster: Annotated[str | None, typer.Argument(help="By default, every cluster.")] = None,
    vm: Annotated[str | None, typer.Option(help="Only this VM's, by name or id.")] = None,
    active: Annotated[bool, typer.Option("--active", help="Only those under way.")] = False,
    as_json: Json = False,
) -> None:
    """List failovers: those under way, then the newest."""

    async def fetch(api: ControllerApi) -> list[Failover]:
        request = ListFailovers(
            cluster_id=await cluster_id_of(api, cluster),
            vm_id=(await find_vm(api, vm)).id if vm else None,
            active=active,
        )
        return await every(api.list_failovers, request)

    print_list(
        with_api(fetch),
        {
            "began": lambda each: local_time(each.started_at),
            "vm": lambda each: each.vm,
            "cause": lambda each: each.cause,
            "from": lambda each: each.source,
            "to": lambda each: each.destination,
            "state": lambda each: each.state,
            "id": lambda each: each.id,
            "detail": lambda each: each.detail,
        },
        "No failovers.",
        as_json,
    )


def failover(
    id: Annotated[str, typer.Argument(help="Its id, or the start of it.")], as_json: Json = False
) -> None:
    """Show a failover's timeline: what was observed, and why HA acted or waited."""
    found = with_api(lambda api: _find(api, id))
    details = {
        "VM": f"{found.vm}, {found.priority} priority",
        "Cause": found.cause,
        "From": found.source,
        "To": found.destination,
        "State": f"{found.state}: {found.detail}",
        **{f"Not on {each.host}": "; ".join(each.reasons) for each in found.refusals},
    }
    print_details(found, details, as_json)
    if not as_json:
        print()
        print_list(
            found.timeline,
            {
                "at": lambda each: local_time(each.at),
                "after": lambda each: f"{(each.at - found.started_at).total_seconds():.1f} s",
                "kind": lambda each: each.kind,
                "what": lambda each: each.text,
            },
            "Nothing was recorded.",
            as_json=False,
        )


def retire(host: HostArgument, yes: Yes = False, as_json: Json = False) -> None:
    """Declare that a silent host is off for good, so that others may open its VMs' disks."""
    try:
        id = HostId(UUID(host))  # One that is no longer paired has only its id.
    except ValueError:
        id = host_named(host).id
    confirm(
        f"If {host} still runs, its VMs' disks can get two writers and be ruined. "
        "Is it powered off?",
        yes,
    )
    retired = with_api(lambda api: api.retire_host(HostRef(id=id)))
    sentence = f"{host} holds no VM on {', '.join(retired.datastores)} any more."
    print_result(retired, sentence, as_json)


def end_quarantine(host: HostArgument, as_json: Json = False) -> None:
    """Let a host that was reset too often arm its watchdog and run protected VMs again."""
    ref = HostRef(id=host_named(host).id)
    freed = with_api(lambda api: api.end_host_quarantine(ref))
    print_result(freed, f"{freed.name} is not quarantined.", as_json)


async def _find(api: ControllerApi, typed: str) -> Failover:
    with suppress(ValueError, NotFound, Forbidden):
        return await api.get_failover(FailoverRef(id=FailoverId(UUID(typed))))
    known = await every(api.list_failovers, ListFailovers())
    matches = [each for each in known if str(each.id).startswith(typed.lower())]
    if not matches:
        raise NotFound(f"There is no failover {typed!r}.")
    if len(matches) > 1:
        raise Conflict(f"The ids of {len(matches)} failovers start with {typed!r}.")
    return matches[0]
