"""Why a host cannot take a VM, whatever else runs there.

Each reason is a clause that follows "host2 cannot take web-1:".
"""

from collections.abc import Iterable, Iterator, Mapping

from moorage_core.contracts.common import DatastoreId
from moorage_core.contracts.hardware import DEFAULT_CPU, Hardware, HardwareChoice
from moorage_core.contracts.moves import CpuFeatures, HostCpu
from moorage_core.listing import some_of
from moorage_core.placement.estate import Needs, Node
from moorage_core.placement.networks import NetworkMatch, match_keys

HOST_PASSTHROUGH = "host-passthrough"
_NAMED_FEATURES = 12


def refusal(host: str, vm: str, reasons: Iterable[str]) -> str:
    return f"{host} cannot take {vm}: {'; '.join(reasons)}."


def closures(node: Node) -> Iterator[str]:
    """What keeps every VM away."""
    if node.liveness != "online":
        yield f"{node.name} is {node.liveness}"
    elif node.stale:
        yield f"{node.name} has not reported lately"
    yield from withdrawals(
        node.name, maintenance=node.maintenance, quarantined=node.quarantined, witness=node.witness
    )


def withdrawals(
    host: str, *, maintenance: bool, quarantined: bool, witness: bool = False
) -> Iterator[str]:
    if witness:
        yield f"{host} is the witness, which holds no VMs"
    if maintenance:
        yield f"{host} is in maintenance"
    if quarantined:
        yield f"{host} is quarantined"


def lacks(
    needs: Needs, node: Node, names: Mapping[DatastoreId, str], *, live: bool
) -> Iterator[str]:
    for id in sorted(needs.datastores - node.datastores):
        yield f"datastore {names.get(id, id)} is not available there"
    if live:
        for id in sorted(needs.discs - needs.datastores - node.datastores):
            yield f"its disc is on datastore {names.get(id, id)}, which is not available there"
    if needs.networks:
        yield from networks_on(needs, node, live=live).reasons
    if needs.accelerator != node.accelerator:
        here, there = show_accelerator(needs.accelerator), show_accelerator(node.accelerator)
        yield f"it runs under {here}, and {node.name} runs VMs under {there}"
    elif node.cpu:
        yield from model_faults(needs.cpu_model, node.cpu)
    if node.cpus < needs.cpus:
        yield f"it needs {needs.cpus} CPUs, and {node.name} has only {node.cpus}"


def networks_on(needs: Needs, node: Node, *, live: bool) -> NetworkMatch:
    keys = [each.key for each in needs.networks]
    return match_keys(keys, [], needs.networks, node.networks, live=live)


def cpus_needed(vcpus: int, own_cpus: int) -> int:
    """One that has more than its own host's CPUs must still be able to leave for an equal."""
    return min(vcpus, own_cpus)


def hardware_ties(hardware: Iterable[Hardware | HardwareChoice], host: str) -> Iterator[str]:
    for each in hardware:
        if each.pinned_cpus:
            yield f"its vCPUs are pinned to CPUs of {host}"
        for address in each.pci_devices or ():
            yield f"the PCI device {address} of {host} is passed through to it"


def show_accelerator(accelerator: str) -> str:
    return "KVM" if accelerator == "kvm" else "emulation"


def model_faults(model: str, offered: HostCpu) -> Iterator[str]:
    """The two choices that are no model follow the host."""
    if model not in (DEFAULT_CPU, HOST_PASSTHROUGH, *offered.models):
        yield f"the CPU there cannot provide its model {model}"


def feature_faults(needed: CpuFeatures, offered: HostCpu, remedy: str) -> Iterator[str]:
    """For a guest that goes on running. One that starts afresh learns its CPU anew."""
    if needed.vendor and offered.vendor and needed.vendor != offered.vendor:
        yield f"it runs on a CPU by {needed.vendor}, and the one there is by {offered.vendor}"
    elif missing := sorted(set(needed.features) - set(offered.features)):
        yield f"the CPU there lacks {some_of(missing, _NAMED_FEATURES)} ({remedy})"
