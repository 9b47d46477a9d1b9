"""The verbs of `moorage vm` that bring a VM to a host, and `unregister`, which undoes one."""

from typing import Annotated

import typer
from msgspec.structs import replace

from moorage_cli import cloud_init as seed
from moorage_cli import hardware_options as hw
from moorage_cli import notation
from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    DatastoreOption,
    HostOption,
    RequiredDatastore,
    VmArgument,
    datastore_id_of,
    find_datastore,
    find_image,
    find_vm,
    host_id_of,
    iso_id_of,
    pick,
    vm_named,
)
from moorage_cli.output import Json, print_json
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.waiting import NoWait, Submit, finish_task, print_task, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import VmId
from moorage_core.contracts.fleet import CloneVm, CreateVm, RegisterVm, StartVm
from moorage_core.contracts.hardware import DiskBus, Firmware, NewHardware, Preset
from moorage_core.contracts.host import DatastoreRef, VmRef
from moorage_core.contracts.leases import Priority
from moorage_core.contracts.tasks import Task
from moorage_core.sizes import parse_mib

NewName = Annotated[str, typer.Argument(help="The new VM's name.")]
Start = Annotated[bool, typer.Option("--start", help="Start it too.")]


def create(
    name: NewName,
    image: Annotated[str | None, typer.Option(help="The image to copy, by name or id.")] = None,
    host: HostOption = None,
    datastore: DatastoreOption = None,
    memory: Annotated[str, hw.option(help="Such as 128M or 4G.")] = "512M",
    vcpus: Annotated[int, hw.option(help="In all sockets together.")] = 1,
    disk: Annotated[
        str | None,
        hw.option(help="The disk's size. By default the image's, or 8G (64G for Windows)."),
    ] = None,
    preset: Annotated[Preset, hw.option(help="Chooses the devices that you do not.")] = "linux",
    firmware: Annotated[Firmware | None, hw.option(help="By default, the preset's.")] = None,
    secure_boot: Annotated[bool | None, hw.option(help="Needs UEFI.")] = None,
    tpm: Annotated[bool | None, hw.option(help="An emulated TPM 2.0.")] = None,
    bus: Annotated[
        DiskBus | None, hw.option("--bus", "--disk-bus", help="The first disk's bus.")
    ] = None,
    cores: hw.Cores = None,
    threads: hw.Threads = None,
    cpu_model: hw.CpuModel = None,
    pin: hw.Pin = None,
    boot: hw.Boot = None,
    iso: hw.Iso = None,
    add_disk: hw.AddDisks = None,
    nic: Annotated[list[str] | None, hw.option(metavar="SPEC", help=hw.NIC_HELP)] = None,
    no_nic: Annotated[bool, hw.option("--no-nic", help="Give it no network.")] = False,
    pci: hw.Pci = None,
    cloud_init: seed.Wanted = False,
    hostname: seed.Hostname = None,
    user: seed.User = None,
    ssh_key: seed.KeyFiles = None,
    address: seed.Addresses = None,
    gateway: seed.Gateways = None,
    dns: seed.Dns = None,
    user_data: seed.UserData = None,
    network_config: seed.NetworkConfig = None,
    start: Start = False,
    protected: Annotated[
        bool, typer.Option("--protected", help="Restart it elsewhere if its host dies.")
    ] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
    priority: Annotated[Priority, typer.Option(help="Higher ones fail over first.")] = "normal",
    folder: Annotated[str, typer.Option(help="Such as Production/Web.")] = "",
) -> None:
    """Create a VM. With --json it prints the VM, or with --no-wait the task."""
    notation.refuse_together({"--nic": nic, "--no-nic": no_nic})
    memory_mib, disk_mib = parse_mib(memory), None if disk is None else parse_mib(disk)
    hardware = NewHardware(
        preset=preset,
        firmware=firmware,
        secure_boot=secure_boot,
        tpm=tpm,
        disk_bus=bus,
        cores_per_socket=cores,
        threads_per_core=threads,
        cpu_model=cpu_model,
        pinned_cpus=None if pin is None else notation.parse_pins(pin),
        boot_order=None if boot is None else notation.parse_boot_order(boot),
        add_disks=[notation.parse_new_disk(each) for each in add_disk or []],
        nics=[notation.parse_nic(each) for each in nic or []] if nic or no_nic else None,
        pci_devices=pci,
    )
    first_boot = seed.from_options(
        cloud_init, hostname, user, ssh_key, address, gateway, dns, user_data, network_config
    )

    async def submit(api: ControllerApi) -> Task:
        host_id = await host_id_of(api, host)
        request = CreateVm(
            name=name,
            host_id=host_id,
            datastore_id=await datastore_id_of(api, datastore, host_id),
            image_id=(await find_image(api, image, host_id))[1].id if image else None,
            vcpus=vcpus,
            memory_mib=memory_mib,
            disk_mib=disk_mib,
            start=start,
            hardware=replace(hardware, iso_id=await iso_id_of(api, iso, host_id)),
            cloud_init=first_boot,
            protected=protected,
            priority=priority,
            folder=notation.parse_folder(folder),
        )
        return await api.create_vm(request)

    _bring_vm(submit, no_wait, as_json)


def clone(
    source: VmArgument,
    name: NewName,
    datastore: DatastoreOption = None,
    cloud_init: seed.Wanted = False,
    hostname: seed.Hostname = None,
    user: seed.User = None,
    ssh_key: seed.KeyFiles = None,
    address: seed.Addresses = None,
    gateway: seed.Gateways = None,
    dns: seed.Dns = None,
    user_data: seed.UserData = None,
    network_config: seed.NetworkConfig = None,
    start: Start = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Copy a stopped VM or a template. With --json it prints the copy.

    With no cloud-init option, the copy gets the source's user, keys and user data, and DHCP.
    With any, it gets only what the options say.
    """
    first_boot = seed.from_options(
        cloud_init, hostname, user, ssh_key, address, gateway, dns, user_data, network_config
    )

    async def submit(api: ControllerApi) -> Task:
        found = await find_vm(api, source)
        request = CloneVm(
            id=found.id,
            name=name,
            datastore_id=await datastore_id_of(api, datastore, found.host_id),
            cloud_init=first_boot,
            start=start,
        )
        return await api.clone_vm(request)

    _bring_vm(submit, no_wait, as_json)


def register(
    vm: Annotated[str, typer.Argument(help="Its name or id, as `datastore orphans` lists it.")],
    datastore: RequiredDatastore,
    host: HostOption = None,
    take_over: Annotated[
        bool,
        typer.Option("--take-over", help="Even if another host has it. It must not run there."),
    ] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Put a VM that lies on a datastore on a host. With --json it prints the VM."""

    async def submit(api: ControllerApi) -> Task:
        host_id = await host_id_of(api, host)
        home = await find_datastore(api, datastore, host_id)
        orphans = await api.list_orphans(DatastoreRef(id=home.id))
        found = pick(f"unregistered VM on {home.name}", vm, orphans.vms)
        return await api.register_vm(
            RegisterVm(id=home.id, vm_id=found.id, host_id=host_id, take_over=take_over)
        )

    _bring_vm(submit, no_wait, as_json)


def unregister(
    vm: VmArgument, yes: Yes = False, no_wait: NoWait = False, as_json: Json = False
) -> None:
    """Take a stopped VM off its host. Its files stay, for `vm register`."""
    found = vm_named(vm)
    confirm_at_terminal(f"Take {found.name} off {found.host}, and leave its files?", yes)
    run_task(lambda api: api.unregister_vm(StartVm(id=found.id)), no_wait, as_json)


def _bring_vm(submit: Submit, no_wait: bool, as_json: bool) -> None:
    task = finish_task(submit, no_wait)
    if as_json and not no_wait and task.target.id:
        made = VmRef(id=VmId(task.target.id))
        print_json(with_api(lambda api: api.get_vm(made)))
    else:
        print_task(task, as_json)
