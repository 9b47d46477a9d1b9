"""Shows what an import would make."""

from collections.abc import Iterator

from moorage_cli.output import print_json, printable, say, show_bytes
from moorage_core.contracts.imports import ImportPlan, PlannedVm
from moorage_core.sizes import show_mib


def print_plan(plan: ImportPlan, as_json: bool) -> None:
    if as_json:
        print_json(plan)
        return
    for line in _lines(plan):
        print(printable(line))


def say_losses(plan: ImportPlan) -> None:
    for sentence in plan.warnings:
        say(sentence)
    for vm in plan.vms:
        for sentence in vm.lost:
            say(f"{vm.name}: {sentence}")


def _lines(plan: ImportPlan) -> Iterator[str]:
    for vm in plan.vms:
        yield vm.name if vm.name == vm.source else f"{vm.name} (in the package: {vm.source})"
        yield from (f"  {label:<9} {text}" for label, text in _facts(vm))
    if plan.host:
        yield f"Goes to {plan.host}, on the datastore {plan.datastore}."
    for each in plan.configurations:
        chosen = " (chosen)" if each.id == plan.configuration else ""
        yield f"Configuration {each.id}{chosen}: {each.label}"
    if plan.licences:
        yield "The package comes with licence terms, which --json shows."
    yield from (f"Warning: {each}" for each in plan.warnings)
    yield from (f"Stops the import: {each}" for each in plan.problems)


def _facts(vm: PlannedVm) -> Iterator[tuple[str, str]]:
    yield "vCPUs", f"{vm.vcpus}, {vm.cores_per_socket * vm.threads_per_core} to a socket"
    yield "Memory", show_mib(vm.memory_mib)
    yield "Firmware", vm.firmware + ", Secure Boot" * vm.secure_boot + ", TPM" * vm.tpm
    for disk in vm.disks:
        size = "size unknown" if disk.capacity_bytes is None else show_bytes(disk.capacity_bytes)
        yield "Disk", f"{disk.file or 'blank'}, {size}, on {disk.bus}"
    if vm.disc:
        yield "Disc", vm.disc
    for nic in vm.nics:
        yield "NIC", f"{nic.model}, {nic.mac or 'new MAC'}, {nic.source_network} to {nic.network}"
    for each in vm.properties:
        if each.configurable:
            yield "Property", f"{each.key}={'(secret)' if each.secret else each.value}"
    yield from (("Not kept", each) for each in vm.lost)
