"""`moorage vm edit`."""

from typing import Annotated

import typer
from msgspec.structs import replace

from moorage_cli import hardware_options as hw
from moorage_cli import notation
from moorage_cli.calls import with_api
from moorage_cli.cluster_stretch import preference
from moorage_cli.lookup import VmArgument, iso_id_of, vm_named
from moorage_cli.output import Json, print_result, printable, say
from moorage_cli.prompts import Yes, confirm
from moorage_cli.vm_details import disk_size
from moorage_cli.waiting import NoWait, finish_task, print_task
from moorage_core.contracts.fleet import EditVm, Vm
from moorage_core.contracts.hardware import HardwareChange, NicModel, SdBus
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.leases import Priority
from moorage_core.errors import Invalid, NotFound
from moorage_core.sizes import parse_mib

Repeated = list[str] | None


def edit(
    vm: VmArgument,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    notes: Annotated[str | None, typer.Option(help="Replaces the notes.")] = None,
    tag: Annotated[Repeated, typer.Option(help="Adds a tag. Repeat it for more.")] = None,
    untag: Annotated[Repeated, typer.Option(help="Removes a tag.")] = None,
    folder: Annotated[
        str | None, typer.Option(help='Such as Production/Web, or "" for none.')
    ] = None,
    template: Annotated[bool | None, typer.Option(help="A template is only for cloning.")] = None,
    autostart: Annotated[bool | None, typer.Option(help="Start it when its host boots.")] = None,
    start_order: Annotated[
        int | None, typer.Option(help="From 1 to 1000. Lower ones start first, and stop last.")
    ] = None,
    start_delay: Annotated[
        int | None, typer.Option(help="Seconds to wait after it, before higher orders start.")
    ] = None,
    vcpus: Annotated[int | None, hw.option(help="In all sockets together.")] = None,
    memory: Annotated[str | None, hw.option(help="Such as 128M or 4G.")] = None,
    cores: hw.Cores = None,
    threads: hw.Threads = None,
    cpu_model: hw.CpuModel = None,
    pin: hw.Pin = None,
    boot: hw.Boot = None,
    iso: hw.Iso = None,
    eject: Annotated[bool, hw.option("--eject", help="Empty the CD-ROM drive.")] = False,
    guest_tools: Annotated[
        bool, hw.option("--guest-tools", help="Put the guest tools in the CD-ROM drive.")
    ] = False,
    add_disk: hw.AddDisks = None,
    grow_disk: Annotated[
        Repeated, hw.option(metavar="DEVICE=SIZE", help="Such as vda=20G.")
    ] = None,
    detach_disk: Annotated[
        Repeated, hw.option(metavar="DEVICE", help="Takes a disk out, and keeps its data.")
    ] = None,
    attach_disk: Annotated[
        Repeated, hw.option(metavar="DEVICE", help="Puts a detached disk back.")
    ] = None,
    erase_disk: Annotated[
        Repeated, hw.option(metavar="DEVICE", help="Deletes a detached disk for good.")
    ] = None,
    add_nic: Annotated[Repeated, hw.option(metavar="SPEC", help=hw.NIC_HELP)] = None,
    remove_nic: Annotated[Repeated, hw.option(metavar="MAC", help="Removes a NIC.")] = None,
    connect_nic: Annotated[
        Repeated, hw.option(metavar="MAC=NETWORK", help="Moves a NIC to another network.")
    ] = None,
    pci: hw.Pci = None,
    no_pci: Annotated[bool, hw.option("--no-pci", help="Take away every PCI device.")] = False,
    revision: Annotated[
        int | None, typer.Option(help="Refuse if it was edited since `vm show` gave this one.")
    ] = None,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
    protected: Annotated[
        bool | None, typer.Option(help="Restart it elsewhere if its host dies.")
    ] = None,
    priority: Annotated[Priority | None, typer.Option(help="Higher ones fail over first.")] = None,
    site: Annotated[
        str | None, typer.Option(help="The site of a stretched cluster that it prefers, or any.")
    ] = None,
    virtio: Annotated[
        bool, hw.option("--virtio", help="Put an imported VM's disks and NICs on virtio.")
    ] = False,
    disk_bus: Annotated[
        SdBus | None, hw.option("--disk-bus", "--bus", help="For the disks sda, sdb and so on.")
    ] = None,
    nic_model: Annotated[NicModel | None, hw.option(help="For all its NICs.")] = None,
) -> None:
    """Change a VM's settings or hardware. What cannot change live waits for the next start."""
    notation.refuse_together({"--iso": iso, "--eject": eject, "--guest-tools": guest_tools})
    notation.refuse_together({"--pci": pci, "--no-pci": no_pci})
    hardware = HardwareChange(
        vcpus=vcpus,
        memory_mib=None if memory is None else parse_mib(memory),
        cores_per_socket=cores,
        threads_per_core=threads,
        cpu_model=cpu_model,
        pinned_cpus=None if pin is None else notation.parse_pins(pin),
        boot_order=None if boot is None else notation.parse_boot_order(boot),
        eject=eject,
        insert_guest_tools=guest_tools,
        add_disks=[notation.parse_new_disk(each) for each in add_disk or []],
        grow_disks=[notation.parse_disk_size(each) for each in grow_disk or []],
        detach_disks=detach_disk or [],
        attach_disks=attach_disk or [],
        erase_disks=erase_disk or [],
        add_nics=[notation.parse_nic(each) for each in add_nic or []],
        remove_nics=remove_nic or [],
        connect_nics=[notation.parse_connection(each) for each in connect_nic or []],
        pci_devices=[] if no_pci else pci,
        disk_bus=disk_bus or ("scsi" if virtio else None),
        nic_model=nic_model or ("virtio" if virtio else None),
    )
    changes_hardware = iso is not None or hardware != HardwareChange()
    settings = (name, notes, tag, untag, folder, template, autostart, start_order, start_delay)
    edits = changes_hardware or any(each is not None for each in (*settings, protected, priority))
    if not edits and site is None:
        raise Invalid("Say what to change. `moorage vm edit --help` lists the options.")

    found = vm_named(vm)
    wish = None if site is None else with_api(lambda api: preference(api, found, site))
    if wish and not edits:
        sentence = f"{found.name} prefers {f'the site {site}' if wish.site_id else 'neither site'}."
        print_result(with_api(lambda api: api.prefer_site(wish)), sentence, as_json)
        return
    if iso is not None:
        hardware = replace(
            hardware, iso_id=with_api(lambda api: iso_id_of(api, iso, found.host_id))
        )
    request = EditVm(
        id=found.id,
        revision=found.revision if revision is None else revision,
        name=name,
        notes=notes,
        tags=_retagged(found, tag or [], untag or []) if tag or untag else None,
        folder=None if folder is None else notation.parse_folder(folder),
        template=template,
        autostart=autostart,
        start_order=start_order,
        start_delay_s=start_delay,
        hardware=hardware if changes_hardware else None,
        protected=protected,
        priority=priority,
    )
    if erase_disk:
        _confirm_erasing(found, erase_disk, yes)
    task = finish_task(lambda api: api.edit_vm(request), no_wait)
    if wish:
        with_api(lambda api: api.prefer_site(wish))
    print_task(task, as_json)
    if not no_wait:
        _tell_pending(with_api(lambda api: api.get_vm(VmRef(id=found.id))), as_json)


def _retagged(vm: Vm, added: list[str], removed: list[str]) -> list[str]:
    unwanted = {each.lower() for each in removed}
    if absent := unwanted - {each.lower() for each in vm.tags}:
        raise NotFound(f"{vm.name} has no tag {min(absent)!r}.")
    return [each for each in vm.tags if each.lower() not in unwanted] + added


def _confirm_erasing(vm: Vm, devices: list[str], yes: bool) -> None:
    sizes = {disk.device: f" ({disk_size(disk)})" for disk in vm.disks + vm.detached_disks}
    disks = ", ".join(device + sizes.get(device, "") for device in devices)
    confirm(f"Erase {disks} of {vm.name}, with all data, for good?", yes)


def _tell_pending(vm: Vm, as_json: bool) -> None:
    if not vm.pending:
        return
    sentence = f"Pending until the next start: {' '.join(vm.pending)}"
    if as_json:
        say(sentence)
    else:
        print(printable(sentence))
