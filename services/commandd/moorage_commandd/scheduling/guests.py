"""What placement needs to know of a VM: one that is reported, or one that a task will change."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import msgspec

from moorage_commandd.inventory.sites import Site
from moorage_commandd.tasks import steps
from moorage_commandd.tasks.steps import Step
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import DatastoreId, HostId, VmId
from moorage_core.contracts.hardware import DEFAULT_CPU, DEFAULT_NETWORK
from moorage_core.contracts.host import ChangeVm, DefineVm, HostVm, Network, VmState
from moorage_core.placement import Guest, Needs
from moorage_core.placement.fit import cpus_needed, hardware_ties
from moorage_core.vm_rules import discs_of, disks_of

_STARTS = (HostApi.start_vm.name, HostApi.reboot_vm.name)
_CLAIMS = (*_STARTS, HostApi.revert_snapshot.name, HostApi.edit_vm.name)
# Most VMs need the same as many others, and their needs are larger than all the rest of them.
_shared_needs = lru_cache(maxsize=1024)(Needs)

Claim = steps.CreateVm | steps.CloneVm | steps.StartVm | steps.Migrate | steps.RunJob
"""The steps that can take room. What frees some counts only once its host has reported it."""


def claims_in(work: Iterable[Step]) -> list[Claim]:
    claims = [step for step in work if isinstance(step, Claim)]
    return [s for s in claims if not isinstance(s, steps.RunJob) or s.operation in _CLAIMS]


def subject(claim: Claim) -> VmId | None:
    """The VM that the step names: for a clone, its source."""
    if isinstance(claim, steps.RunJob):
        return msgspec.convert(claim.request["id"], VmId)
    return claim.request.id


def starts(claim: Claim, vm: HostVm | None) -> bool:
    if not isinstance(claim, steps.RunJob):
        return isinstance(claim, steps.StartVm)
    if claim.operation == HostApi.revert_snapshot.name and vm and claim.request.get("memory"):
        return any(s.memory and str(s.id) == claim.request["snapshot_id"] for s in vm.snapshots)
    return claim.operation in _STARTS


def takes_memory(state: VmState) -> bool:
    """A crashed VM is about to be restarted, and one in an unknown state may be running."""
    return state not in ("stopped", "suspended")


def setting(site: Site) -> object:
    """All that `reported` takes from the host."""
    datastores = [(each.id, each.name, each.kind) for each in site.datastores]
    return site.name, site.facts.cpus, site.facts.accelerator, site.networks, datastores


def reported(vm: HostVm, site: Site) -> Guest:
    """Edits that wait for the next start count, since a failover is one."""
    hardware, disks = [vm, *filter(None, [vm.next_start])], disks_of(vm)
    datastores = frozenset(disk.datastore_id for disk in disks if disk.datastore_id)
    outside = [f"its disk {d.device} lies outside its folder" for d in disks if not d.own]
    ties = [*_local(datastores, site), *outside, *hardware_ties(hardware, site.name)]
    discs = (disc.datastore_id for disc in discs_of(vm) if not disc.guest_tools)
    return Guest(
        vm.id,
        vm.name,
        site.id,
        max(each.memory_mib for each in hardware),
        _shared_needs(
            datastores,
            _networks((nic.network for each in hardware for nic in each.nics), site),
            frozenset(filter(None, discs)),
            cpus_needed(max(each.vcpus for each in hardware), site.facts.cpus),
            hardware[-1].cpu_model,
            site.facts.accelerator,
        ),
        running=takes_memory(vm.state),
        protected=vm.protected,
        priority=vm.priority,
        start_order=vm.start_order,
        start_delay_s=vm.start_delay_s,
        ties=tuple(dict.fromkeys(ties if disks else ["it has no folder on a datastore"])),
    )


def claimed(
    claim: Claim, guest: Guest | None, vm: HostVm | None, sites: Mapping[HostId, Site]
) -> Guest | None:
    """What the step makes of its subject. Applied twice, it gives the same."""
    if isinstance(claim, steps.CreateVm) and claim.host in sites:
        return guest or _defined(claim.request, sites[claim.host])
    if guest is None or guest.host_id not in sites:
        return None
    site = sites[guest.host_id]
    if isinstance(claim, steps.CloneVm) and (copy := claim.request).new_id:
        clone = Guest(
            copy.new_id, copy.name, claim.host, guest.memory_mib, guest.needs, running=False
        )
        return _stored(clone, copy.datastore_id, site, site)
    if isinstance(claim, steps.Migrate):
        to, wanted = claim.request.host_id or site.id, claim.request.datastore_id
        moving = replace(guest, bound_for=None if to == site.id else to)
        # It may yet fail, so a VM that is leaving shared storage keeps its part of the reserve.
        if to not in sites or (
            wanted and _local([wanted], sites[to]) and site.cluster_id == sites[to].cluster_id
        ):
            return moving
        return _stored(moving, wanted, site, sites[to])
    if isinstance(claim, steps.RunJob) and claim.operation == HostApi.edit_vm.name:
        return _edited(guest, msgspec.convert(claim.request, ChangeVm), site)
    return replace(guest, running=True) if starts(claim, vm) else guest


def _defined(vm: DefineVm, site: Site) -> Guest:
    assert vm.id
    chosen, datastores = vm.hardware, frozenset([vm.datastore_id])
    names = [DEFAULT_NETWORK] if chosen.nics is None else [nic.network for nic in chosen.nics]
    needs = Needs(
        datastores,
        _networks(names, site),
        cpus=cpus_needed(vm.vcpus, site.facts.cpus),
        cpu_model=chosen.cpu_model or DEFAULT_CPU,
        accelerator=site.facts.accelerator,
    )
    return Guest(
        vm.id,
        vm.name,
        site.id,
        vm.memory_mib,
        needs,
        running=False,
        protected=vm.protected,
        priority=vm.priority,
        ties=(*_local(datastores, site), *hardware_ties([chosen], site.name)),
    )


def _edited(guest: Guest, edit: ChangeVm, site: Site) -> Guest:
    guest = replace(guest, protected=guest.protected or bool(edit.protected))
    if (change := edit.hardware) is None:
        return guest
    names = [nic.network for nic in change.add_nics] + [n.network for n in change.connect_nics]
    needs = replace(
        guest.needs,
        networks=tuple(dict.fromkeys(guest.needs.networks + _networks(names, site))),
        cpus=max(guest.needs.cpus, cpus_needed(change.vcpus or 1, site.facts.cpus)),
        cpu_model=change.cpu_model or guest.needs.cpu_model,
    )
    return replace(guest, needs=needs, memory_mib=max(guest.memory_mib, change.memory_mib or 0))


def _stored(guest: Guest, datastore: DatastoreId | None, old: Site, new: Site) -> Guest:
    if datastore is None:
        return guest
    gone = _local(guest.needs.datastores, old)
    ties = (*_local([datastore], new), *(tie for tie in guest.ties if tie not in gone))
    return replace(guest, needs=replace(guest.needs, datastores=frozenset([datastore])), ties=ties)


def _local(datastores: Iterable[DatastoreId], site: Site) -> list[str]:
    found = filter(None, map(site.datastore, sorted(datastores)))
    return [
        f"its disks are on datastore {each.name}, which is local to {site.name}"
        for each in found
        if each.kind == "local"
    ]


def _networks(names: Iterable[str], site: Site) -> tuple[Network, ...]:
    """By key, or by name as a request may give it."""

    def find(name: str) -> Network:
        for each in site.networks:
            if name.casefold() in (each.key, each.name.casefold(), str(each.id)):
                return each
        return Network(name=name, key=name, bridge="", ready=False)

    return tuple(dict.fromkeys(map(find, names)))
