"""What bridged answers about reach: to its own controller, and to other estates'."""

from typing import Any

from moorage_core.api.host import HostApi
from moorage_core.api.operation import Api, Deadline, Operation, Rep
from moorage_core.contracts import reach
from moorage_core.contracts.common import Done, Nothing, Text
from moorage_core.contracts.host import HostVm, VmRef

REACH = "reach"
"""The permission of what takes the token of a reach bundle."""
TUNNEL = "tunnel"
"""The permission of what is answered to an asker that is known by its tunnel."""
_CONTROLLER = "controller"


class GrantsApi(Api):
    prefix = HostApi.prefix

    get_granted = Operation(
        "GET /reach",
        Nothing,
        reach.Granted,
        _CONTROLLER,
        "Read which estates hold reach, and their uses of it",
        deadline=Deadline.POLL,
    )
    grant = Operation(
        "PUT /reach/{estate}", reach.Grant, Done, _CONTROLLER, "Honour an estate's credentials"
    )
    withdraw = Operation(
        "DELETE /reach/{estate}", reach.HolderRef, Done, _CONTROLLER, "Drop an estate's credentials"
    )
    forget_uses = Operation(
        "POST /reach-uses/forget",
        reach.ForgetUses,
        Done,
        _CONTROLLER,
        "Drop the uses that are in the audit record now",
    )


def _attributed(own: Operation[Any, Rep]) -> Operation[Any, Rep]:
    """The agent's operation, which also names the person who asks."""
    request = reach.extended(own.request, "actor", Text)
    return Operation(
        own.route, request, own.reply, REACH, own.summary, None, own.deadline, own.stream
    )


class FarHostApi(Api):
    """All that a reach token can do. An operation has the name of the agent's that it leads to."""

    prefix = "/api/v1/far"

    get_bundle = Operation(
        "GET /bundle",
        Nothing,
        reach.SignedBundle,
        TUNNEL,
        "Fetch the credentials that were minted for the asker's estate",
        deadline=Deadline.POLL,
    )
    get_vm = Operation("GET /vms/{id}", VmRef, HostVm, REACH, "Read a VM", deadline=Deadline.POLL)
    start_vm = _attributed(HostApi.start_vm)
    stop_vm = _attributed(HostApi.stop_vm)
    reboot_vm = _attributed(HostApi.reboot_vm)
    reset_vm = _attributed(HostApi.reset_vm)
    pause_vm = _attributed(HostApi.pause_vm)
    suspend_vm = _attributed(HostApi.suspend_vm)
    get_job = _attributed(HostApi.get_job)
    cancel_job = _attributed(HostApi.cancel_job)
    get_guest = _attributed(HostApi.get_guest)
    run_in_guest = _attributed(HostApi.run_in_guest)
    read_guest_file = _attributed(HostApi.read_guest_file)
    write_guest_file = _attributed(HostApi.write_guest_file)
    open_console = _attributed(HostApi.open_console)
    open_serial = _attributed(HostApi.open_serial)
