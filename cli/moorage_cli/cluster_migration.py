"""`moorage cluster migration`."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterArgument, cluster_named
from moorage_cli.network_options import given
from moorage_cli.notation import parse_bandwidth
from moorage_cli.output import Json, local_unix_time, print_details, print_list, say
from moorage_cli.vm_migrate import Bandwidth, Deadline
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.migration import ClusterMigration, MemberReadiness, SetMigrationSettings
from moorage_core.sizes import show_mib


def migration(
    cluster: ClusterArgument,
    encrypt_data: Annotated[
        bool | None, typer.Option(help="Off, guests' memory and disks travel in the clear.")
    ] = None,
    bandwidth: Bandwidth = None,
    at_once: Annotated[int | None, typer.Option(help="Migrations for each host, 1 to 8.")] = None,
    deadline: Deadline = None,
    cpu_baseline: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="For VMs with the default CPU, from their next start; or none."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show or change a cluster's migration settings, and say which members are ready."""
    changes = given(
        encrypt_data=encrypt_data,
        bandwidth_mib=None if bandwidth is None else parse_bandwidth(bandwidth),
        at_once=at_once,
        deadline_s=deadline,
    )
    if cpu_baseline is not None:
        model = cpu_baseline.strip()
        changes["cpu_baseline"] = None if model.lower() == "none" else model
    found = cluster_named(cluster)
    now = with_api(lambda api: api.get_migration_settings(ClusterRef(id=found.id)))
    if changes:
        settings = asdict(now.settings) | changes
        request = SetMigrationSettings(id=found.id, revision=now.revision, **settings)
        now = with_api(lambda api: api.set_migration_settings(request))
    print_details(now, _details(now), as_json)
    if not as_json:
        print()
        print_list(
            now.members,
            {
                "host": lambda each: each.host,
                "address": lambda each: each.address or None,
                "certificate until": _certificate,
                "ready": _readiness,
            },
            f"{found.name} has no hosts.",
            as_json=False,
        )
    if not now.settings.encrypt_data:
        say(f"Within {found.name}, the data channel is not encrypted: guests' memory can be read.")


def _details(now: ClusterMigration) -> dict[str, object]:
    settings = now.settings
    return {
        "Data channel": "encrypted" if settings.encrypt_data else "NOT ENCRYPTED",
        "Bandwidth": f"{show_mib(settings.bandwidth_mib)}/s"
        if settings.bandwidth_mib
        else "no cap",
        "At once": f"{settings.at_once} for each host",
        "Deadline": f"{settings.deadline_s} s",
        "CPU baseline": settings.cpu_baseline or "none",
        "Common models": ", ".join(now.common_models) or "none known",
    }


def _certificate(member: MemberReadiness) -> str | None:
    return local_unix_time(member.certificate_until) if member.certificate_until else None


def _readiness(member: MemberReadiness) -> str:
    verdict = f"no: {' '.join(member.reasons)}" if member.reasons else "yes"
    return f"{verdict} (stale)" if member.stale else verdict
