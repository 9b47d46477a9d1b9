"""`moorage host pci` and `host disks`."""

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import HostArgument, every, host_named
from moorage_cli.output import Json, print_json, print_list
from moorage_core.contracts.common import VmId
from moorage_core.contracts.devices import HostDisk, IommuGroup
from moorage_core.contracts.fleet import HostRef, ListVms
from moorage_core.sizes import show_mib

app = typer.Typer()


@app.command()
def pci(host: HostArgument, as_json: Json = False) -> None:
    """List a host's PCI devices by IOMMU group. A VM takes a group whole."""
    found = host_named(host)
    groups = with_api(lambda api: api.list_host_pci(HostRef(id=found.id))).groups
    if as_json:
        print_json(groups)
        return
    vms = with_api(lambda api: every(api.list_vms, ListVms(host_id=found.id)))
    names = {vm.id: vm.name for vm in vms}
    print_list(
        [(group, device) for group in groups for device in group.devices],
        {
            "group": lambda row: row[0].number,
            "address": lambda row: row[1].address,
            "ids": lambda row: row[1].ids,
            "kind": lambda row: row[1].kind,
            "name": lambda row: row[1].name,
            "driver": lambda row: row[1].driver or None,
            "use": lambda row: "stays with the host" if row[1].bridge else _use(row[0], names),
        },
        f"{found.name} has no IOMMU groups, so it cannot pass devices to VMs.",
        as_json=False,
    )


@app.command()
def disks(host: HostArgument, as_json: Json = False) -> None:
    """List a host's disks, and say which can become datastores."""
    request = HostRef(id=host_named(host).id)
    print_list(
        with_api(lambda api: api.list_host_disks(request)).disks,
        {
            "id": lambda disk: disk.id,
            "device": lambda disk: disk.device,
            "model": lambda disk: disk.model or None,
            "size": lambda disk: show_mib(disk.size_mib),
            "use": _content,
        },
        "The host reports no disks.",
        as_json,
    )


def _use(group: IommuGroup, names: dict[VmId, str]) -> str:
    holders = ", ".join(names.get(id, str(id)) for id in group.vm_ids)
    return group.refusal or (f"given to {holders}" if holders else "free")


def _content(disk: HostDisk) -> str:
    return disk.refusal or ("holds a datastore" if disk.holds_datastore else "blank")
