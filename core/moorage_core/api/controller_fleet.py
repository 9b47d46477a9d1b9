"""All estates' objects in one list."""

from moorage_core.api.capabilities import DIAGNOSE_HOSTS, MANAGE_HOSTS, READ
from moorage_core.api.operation import Api, Operation
from moorage_core.contracts import fleet, merged
from moorage_core.contracts.tasks import Paged


class FleetOperations(Api):
    prefix = "/api/v1"

    list_fleet_estates = Operation(
        "GET /fleet/estates",
        Paged,
        merged.FleetEstates,
        READ,
        "List the estates whose objects the caller may see, and what of them is silent",
    )
    list_fleet_vms = Operation(
        "GET /fleet/vms", merged.ListFleetVms, merged.FleetVms, READ, "List all estates' VMs"
    )
    list_fleet_folders = Operation(
        "GET /fleet/folders", Paged, merged.FleetFolders, READ, "List all estates' folders"
    )
    list_fleet_hosts = Operation(
        "GET /fleet/hosts",
        merged.ListFleetHosts,
        merged.FleetHosts,
        READ,
        "List all estates' hosts, by provider",
    )
    list_fleet_tasks = Operation(
        "GET /fleet/tasks",
        merged.ListFleetTasks,
        merged.FleetTasks,
        READ,
        "List all estates' tasks, newest first",
    )
    list_fleet_alarms = Operation(
        "GET /fleet/alarms",
        merged.SearchFleet,
        merged.FleetAlarms,
        READ,
        "List what needs attention in any estate",
    )
    list_fleet_versions = Operation(
        "GET /fleet/versions",
        merged.SearchFleet,
        merged.FleetVersions,
        READ,
        "List the release that each machine of each estate runs",
    )
    search_fleet_logs = Operation(
        "GET /fleet/logs",
        merged.SearchFleetLogs,
        merged.FleetLogs,
        DIAGNOSE_HOSTS,
        "Search the journals of all estates' machines",
    )
    get_verdict = Operation(
        "GET /estates/{id}/verdict",
        merged.VerdictOf,
        merged.Verdict,
        READ,
        "Compare an estate's records with those of ours that have the same ids",
    )
    set_host_provider = Operation(
        "PUT /hosts/{id}/provider",
        merged.SetHostProvider,
        fleet.Host,
        MANAGE_HOSTS,
        "Label a host with its provider",
    )
