"""Giving a reinstalled host the inventory entry that it had."""

from moorage_core.api.capabilities import MANAGE_HOSTS, READ
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import fleet, reinstalls
from moorage_core.contracts.common import Nothing


class ReinstallOperations(Api):
    prefix = "/api/v1"

    list_reinstalls = Operation(
        "GET /reinstalls",
        Nothing,
        reinstalls.Reinstalls,
        READ,
        "List the unreachable hosts whose hardware has been paired again as a new host",
    )
    confirm_reinstall = Operation(
        "POST /hosts/{id}/reinstalled",
        reinstalls.ConfirmReinstall,
        fleet.Host,
        MANAGE_HOSTS,
        "Confirm that a host was reinstalled, and give its entry to the new installation",
        deadline=Deadline.LONG,
    )
