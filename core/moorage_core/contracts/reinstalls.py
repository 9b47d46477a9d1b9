"""Hosts that seem to have been installed again, and paired under a new id."""

from moorage_core.contracts.common import HostId, Record, Request


class Reinstall(Record, frozen=True, kw_only=True):
    """The entry `id` is unreachable, and the successor has since been paired with its hardware.

    `vms_left` counts the entry's VMs that no other host reports.
    """

    id: HostId
    name: str
    successor_id: HostId
    successor: str
    successor_address: str
    hardware_ids: list[str]
    vms_left: int


class Reinstalls(Record, frozen=True, kw_only=True):
    items: list[Reinstall]


class ConfirmReinstall(Request, frozen=True, kw_only=True):
    id: HostId
    successor_id: HostId
