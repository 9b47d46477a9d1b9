"""Decides which VMs a package and an operator's choices come to, and what is lost on the way."""

import re
from collections.abc import Collection, Iterator
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from moorage_core.contracts.common import MAX_DISK_MIB, MAX_NOTES, MIB, VmId
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.descriptors import SourceFile, SourceVm
from moorage_core.contracts.hardware import (
    DEFAULT_NETWORK,
    MAX_DISKS,
    MAX_DISKS_ON_LSISAS,
    DiskBus,
    NewHardware,
    NewNic,
    NicModel,
)
from moorage_core.contracts.imports import (
    ImportChoices,
    ImportedVm,
    ImportPlan,
    PackageSurvey,
    PlannedDisk,
    PlannedNic,
    PlannedVm,
    VmChoice,
)
from moorage_core.errors import Invalid
from moorage_core.packages import properties

_BUSES: dict[str, DiskBus] = {"pvscsi": "pvscsi", "lsisas1068": "lsisas"}
_MODELS: dict[str, NicModel] = {
    "e1000": "e1000",
    "e1000e": "e1000e",
    "vmxnet3": "vmxnet3",
    "virtio": "virtio",
}
_MAX_VALUE_CHARACTERS = 4 * MIB
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def plan_import(
    survey: PackageSurvey, choices: ImportChoices, folder: str = "", networks: Collection[str] = ()
) -> tuple[ImportPlan, list[ImportedVm]]:
    """A network that is not mapped goes to its namesake in `networks`, or else to management."""
    descriptor = survey.descriptor
    chosen = _chosen(descriptor.vms, choices.vms)
    _require_known(descriptor.vms, choices)
    namesakes = {each.casefold(): each for each in networks}
    mapped = {each.source: each.network for each in choices.networks}
    for nic in (nic for vm, _ in chosen for nic in vm.nics):
        mapped.setdefault(nic.network, namesakes.get(nic.network.casefold(), DEFAULT_NETWORK))
    shown, made, problems = [], [], list(survey.problems)
    characters = 0
    for source, choice in chosen:
        given, faults = properties.with_values(source, choices.properties)
        characters += sum(len(each.value) for each in given)  # One value can go to every VM.
        if characters > _MAX_VALUE_CHARACTERS:
            raise Invalid("The VMs have more than 4 MiB of property values between them.")
        vm = _planned(replace(source, properties=given), choice, mapped, choices.keep_macs)
        faults += _faults(source, vm)
        try:
            made.append(_definition(vm, source, folder))
        except Invalid as error:
            faults.append(str(error))
        problems += [f"{vm.name}: {each}" for each in faults]
        hidden = [replace(each, value="") if each.secret else each for each in given]
        shown.append(replace(vm, properties=hidden))
    owners: dict[str, PlannedVm] = {}
    for vm in shown:
        for mac in filter(None, (nic.mac for nic in vm.nics)):
            if mac in owners:
                problems.append(mac_clash(vm, mac, owners[mac].name))
            owners[mac] = vm
    plan = ImportPlan(
        vms=shown,
        configurations=descriptor.configurations,
        configuration=descriptor.configuration,
        licences=descriptor.licences,
        warnings=survey.warnings,
        problems=problems,
    )
    return plan, made


def mac_clash(vm: PlannedVm, mac: str, owner: str) -> str:
    return f"{vm.name}: {owner} already has the MAC address {mac}. Import with new MAC addresses."


def _chosen(vms: list[SourceVm], choices: list[VmChoice]) -> list[tuple[SourceVm, VmChoice]]:
    chosen: dict[str, tuple[SourceVm, VmChoice]] = {}
    for choice in choices or [VmChoice(source=vm.id) for vm in vms]:
        found = [vm for vm in vms if choice.source in (None, vm.id)]
        found = found or [vm for vm in vms if choice.source == vm.name]
        if len(found) != 1:
            wanted = f"no single VM {choice.source}" if choice.source else "more than one VM"
            raise Invalid(f"The package has {wanted}. Name one of: {_few([vm.id for vm in vms])}.")
        if found[0].id in chosen:
            raise Invalid(f"The VM {found[0].id} is chosen twice.")
        chosen[found[0].id] = found[0], choice
    return list(chosen.values())


def _require_known(vms: list[SourceVm], choices: ImportChoices) -> None:
    networks = {nic.network for vm in vms for nic in vm.nics}
    for name in {each.source for each in choices.networks} - networks:
        raise Invalid(f"The package has no network {name}. It has: {_few(sorted(networks))}.")
    keys = {(who, p.key) for vm in vms for p in vm.properties for who in (None, vm.id, vm.name)}
    for each in choices.properties:
        if (each.vm, each.key) not in keys:
            raise Invalid(f"{each.vm or 'The package'} has no property {each.key}.")


def _planned(vm: SourceVm, choice: VmChoice, mapped: dict[str, str], keep_macs: bool) -> PlannedVm:
    firmware, vcpus = choice.firmware or vm.firmware, choice.vcpus or vm.vcpus
    fits = vcpus % (vm.cores_per_socket * vm.threads_per_core) == 0
    bus = choice.disk_bus or _bus_of(vm, firmware == "uefi")
    planned = PlannedVm(
        source=vm.id,
        name=choice.name or vm.name,
        vcpus=vcpus,
        cores_per_socket=vm.cores_per_socket if fits else 1,
        threads_per_core=vm.threads_per_core if fits else 1,
        memory_mib=choice.memory_mib or vm.memory_mib,
        firmware=firmware,
        secure_boot=vm.secure_boot and firmware == "uefi",
        tpm=vm.tpm,
        windows=vm.windows if choice.windows is None else choice.windows,
        disks=[
            PlannedDisk(capacity_bytes=e.capacity_bytes, file=_path(e.file), bus=bus)
            for e in vm.disks
        ],
        nics=[
            PlannedNic(
                source_network=nic.network,
                network=mapped[nic.network],
                model=choice.nic_model or _MODELS.get(nic.model.removesuffix("-net"), "e1000"),
                mac=nic.mac if keep_macs else None,
            )
            for nic in vm.nics
        ],
        disc=_path(vm.disc),
        properties=vm.properties,
        lost=[],
    )
    lost = [*vm.lost, *_losses(vm, planned, choice), *properties.losses(vm)]
    return replace(planned, lost=list(dict.fromkeys(lost)))


def _bus_of(vm: SourceVm, uefi: bool) -> DiskBus:
    """The boot disk's own controller if the firmware can boot from it. Nearly all have AHCI."""
    if not vm.disks:
        return "sata"
    if vm.disks[0].bus == "virtio":
        return "scsi" if "scsi" in vm.disks[0].controller else "virtio"
    bus = "sata" if uefi else _BUSES.get(vm.disks[0].controller, "sata")
    return "sata" if bus == "lsisas" and len(vm.disks) > MAX_DISKS_ON_LSISAS else bus


def _losses(vm: SourceVm, planned: PlannedVm, choice: VmChoice) -> Iterator[str]:
    if not vm.disks:
        yield "It has no disk, and every VM here has one, so it gets a blank one of 1 MiB."
    for disk, now in zip(vm.disks, planned.disks, strict=True):
        kept = disk.bus in ("unknown", "virtio", now.bus) or _BUSES.get(disk.controller) == now.bus
        if not kept and not choice.disk_bus:
            was = disk.controller if disk.bus == "scsi" else disk.bus
            yield f"Its {was or 'SCSI'} disks go on {now.bus}. The guest needs that driver to boot."
    for nic, new in zip(vm.nics, planned.nics, strict=True):
        if nic.model and not nic.model.startswith(new.model) and not choice.nic_model:
            yield f"Its {nic.model} NIC becomes an {new.model}."
        if not nic.connected:
            yield f"Its NIC on {nic.network} was disconnected, and is connected here."
    if len(vm.notes) > MAX_NOTES:
        yield f"Its notes are cut to {MAX_NOTES:,} characters."


def _faults(source: SourceVm, vm: PlannedVm) -> Iterator[str]:
    yield from (disk.problem for disk in source.disks if disk.problem)
    bus = vm.disks[0].bus if vm.disks else None
    if len(vm.disks) > (most := MAX_DISKS_ON_LSISAS if bus == "lsisas" else MAX_DISKS):
        yield f"It has {len(vm.disks)} disks, and a VM has at most {most} on {bus}."
    if any((disk.capacity_bytes or 0) > MAX_DISK_MIB * MIB for disk in vm.disks):
        yield "It has a disk of more than 64 TiB."
    if vm.firmware == "uefi" and bus in _BUSES.values():
        yield f"UEFI cannot boot from {bus}. Choose sata."


def _definition(vm: PlannedVm, source: SourceVm, folder: str) -> ImportedVm:
    hardware = NewHardware(
        preset="windows" if vm.windows else "linux",
        cores_per_socket=vm.cores_per_socket,
        threads_per_core=vm.threads_per_core,
        firmware=vm.firmware,
        secure_boot=vm.secure_boot,
        tpm=vm.tpm,
        disk_bus=vm.disks[0].bus if vm.disks else "sata",
        nics=[NewNic(network=nic.network, model=nic.model, mac=nic.mac) for nic in vm.nics],
    )
    made = ImportedVm(
        id=VmId(uuid4()),
        source=vm.source,
        name=vm.name,
        vcpus=vm.vcpus,
        memory_mib=vm.memory_mib,
        hardware=hardware,
        notes=_NOT_TEXT.sub("", source.notes)[:MAX_NOTES],
        folder=folder,
        environment=properties.environment(source.id, vm.properties) if vm.properties else "",
    )
    return decode_request(ImportedVm, msgspec.to_builtins(made))


def _path(file: SourceFile | None) -> str | None:
    return file.path if file else None


def _few(names: list[str]) -> str:
    return ", ".join(names[:20]) or "none"
