"""Keeps netd's filters equal to those in the VMs' definitions."""

import asyncio
import logging
from functools import partial
from typing import NoReturn

from lxml import etree
from msgspec.structs import replace

from moorage_core.api.host import HostApi
from moorage_core.api.network import NetworkApi
from moorage_core.bus.server import BusServer
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import Job, Nothing, VmId
from moorage_core.contracts.firewall import PortFilters, RuleSet, VmFirewall
from moorage_core.contracts.host import FilterVm, HostVm, RenewRuleSet, VmRef
from moorage_core.errors import Failed, MoorageError, Unsupported
from moorage_core.firewall_rules import checked_filters, checked_firewall, checked_rules
from moorage_core.jobs import Jobs, Progress
from moorage_core.journal import log_fields
from moorage_core.vm_rules import require_revision
from moorage_hostd.datastores import Datastores
from moorage_hostd.firewall_xml import firewall_of, read_firewall, unfiltered_nics
from moorage_hostd.hypervisor import AS_STORED
from moorage_hostd.network import Networks
from moorage_hostd.ownership import update_record
from moorage_hostd.settings_xml import last_edit, read_settings, with_settings
from moorage_hostd.vm_watch import VmWatch

log = logging.getLogger(__name__)

_SWEEP_INTERVAL_S = 10
_PROBLEMS_SHOWN = 3
_RENEWED_AT_ONCE = 4


class Firewalls:
    """`locks` are those that every job on a VM holds."""

    def __init__(
        self, netd: NetworkApi, watch: VmWatch, datastores: Datastores, locks: Locks, jobs: Jobs
    ) -> None:
        self.expected: set[VmId] = set()
        """VMs that are about to arrive, whose filters stay."""
        self._netd = netd
        self._watch = watch
        self._datastores = datastores
        self._locks = locks
        self._jobs = jobs
        self._giving = Locks()
        self._renewing = asyncio.Semaphore(_RENEWED_AT_ONCE)
        self._given: dict[VmId, VmFirewall] = {}

    async def get_firewall(self, request: VmRef) -> VmFirewall:
        return firewall_of(self._watch.get(request.id))

    async def filter_vm(self, request: FilterVm) -> Job:
        checked_filters(request.firewall.filters, self._watch.get(request.id))
        work = partial(self._filter, replace(request, firewall=checked_firewall(request.firewall)))
        with log_fields(vm=request.id):
            return self._jobs.start(request.job_id, "filter_vm", work)

    async def renew_rule_set(self, request: RenewRuleSet) -> Job:
        self._watch.require_current()
        newer = replace(request.rule_set, rules=checked_rules(request.rule_set.rules))
        return self._jobs.start(request.job_id, "renew_rule_set", partial(self._renew_all, newer))

    async def ensure(self, vm: HostVm) -> None:
        """The caller holds the VM's lock."""
        if vm.filters:
            await self._give(vm.id, firewall_of(vm))

    async def ensure_definition(self, id: VmId, xml: str) -> None:
        """For a VM that is already in `expected`. It replaces what an earlier stay has left."""
        firewall = read_firewall(etree.fromstring(xml))
        if firewall.filters or id in self._given:
            await self._give(id, firewall)

    async def run(self) -> NoReturn:
        said = ""
        while True:
            await self._watch.until(lambda: True, None)
            problems = " ".join((await self.sweep())[:_PROBLEMS_SHOWN])
            if problems and problems != said:
                log.warning("%s", problems)
            said = problems
            await asyncio.sleep(_SWEEP_INTERVAL_S)

    async def sweep(self) -> list[str]:
        """Makes good what a crash left, and removes the filters of VMs that are gone."""
        try:
            in_force = set((await self._netd.list_filtered(Nothing())).ids)
        except MoorageError as error:
            return [f"The VMs' filters cannot be checked. {error}"]
        problems = []
        for id in in_force | {vm.id for vm in self._watch.ledger.vms.values() if vm.filters}:
            if (lock := self._locks.of(id)).locked():
                continue
            try:
                async with lock:
                    await self._mend(id, id in in_force)
            except MoorageError as error:
                problems.append(str(error))
        return problems

    async def _mend(self, id: VmId, in_force: bool) -> None:
        if id in self.expected or id in self._watch.hidden:  # Its move is not settled.
            return
        if (vm := self._watch.find(id)) and vm.state == "unknown":
            return
        wanted = firewall_of(vm) if vm else VmFirewall()
        if not in_force or self._given.get(id) != wanted:
            await self._give(id, wanted)

    async def _filter(self, request: FilterVm, progress: Progress) -> None:
        async with self._locks.of(request.id):
            vm, job = self._watch.get(request.id), progress.job.id
            xml = await self._stored(vm)
            if last_edit(xml) != str(job):  # Or it was made just before a crash.
                require_revision(replace(vm, **read_settings(xml)), request.revision)
                changes = {"firewall": request.firewall, "revision": request.revision + 1}
                xml = with_settings(xml, changes, job)
                if beyond := unfiltered_nics(domain := etree.fromstring(xml), domain):
                    raise Unsupported(f"The NIC {min(beyond)} is on no bridge to filter at.")
            await self._redefine(vm, xml)

    async def _renew_all(self, newer: RuleSet, _: Progress) -> None:
        """Side by side, so that a VM that is busy or stuck keeps the new rules from no other."""

        async def renew(vm: HostVm) -> str:
            try:
                await self._renew(vm.id, newer)
            except MoorageError as error:
                return f"{vm.name} keeps the older rules. {error}"
            return ""

        users = [vm for vm in self._watch.all() if any(e.id == newer.id for e in vm.rule_sets)]
        if problems := [each for each in await asyncio.gather(*map(renew, users)) if each]:
            more = len(problems) - _PROBLEMS_SHOWN
            rest = [f"So do {more} more VMs."] if more > 0 else []
            raise Failed(" ".join(problems[:_PROBLEMS_SHOWN] + rest))

    async def _renew(self, id: VmId, newer: RuleSet) -> None:
        async with self._locks.of(id), self._renewing:
            if (vm := self._watch.find(id)) is None:
                return
            xml = await self._stored(vm)
            before = read_firewall(etree.fromstring(xml))
            copies = [
                newer if each.id == newer.id and each.revision < newer.revision else each
                for each in before.rule_sets
            ]
            if copies != before.rule_sets:
                after = replace(before, rule_sets=copies)
                await self._redefine(vm, with_settings(xml, {"firewall": after}))

    async def _stored(self, vm: HostVm) -> str:
        hypervisor = self._datastores.libvirt_for(vm)
        xml: str = await hypervisor.on_vm(vm.id, lambda domain: domain.XMLDesc(AS_STORED))
        return xml

    async def _redefine(self, vm: HostVm, xml: str) -> None:
        """netd goes first, so that no filter is shown before it holds. The sweep undoes that."""
        await self._give(vm.id, read_firewall(etree.fromstring(xml)))
        await self._datastores.libvirt_for(vm).call(lambda libvirtd: libvirtd.defineXML(xml))
        await self._watch.refresh(vm.id)
        await update_record(self._datastores, self._watch.get(vm.id))

    async def _give(self, id: VmId, firewall: VmFirewall) -> None:
        async with self._giving.of(id):
            self._given.pop(id, None)
            try:
                await self._netd.filter_ports(PortFilters(vm_id=id, firewall=firewall))
            except MoorageError as error:
                raise type(error)(f"The VM's firewall could not be put in force. {error}") from None
            if firewall.filters:
                self._given[id] = firewall


def answer_networking(server: BusServer, networks: Networks, firewalls: Firewalls) -> None:
    server.answer(HostApi.get_networking, networks.get_networking)
    server.answer(HostApi.change_networking, networks.change_networking)
    server.answer(HostApi.confirm_networking, networks.confirm_networking)
    server.answer(HostApi.undo_networking, networks.undo_networking)
    server.answer(HostApi.exchange_frames, networks.exchange_frames)
    server.answer(HostApi.measure_path, networks.measure_path)
    server.answer(HostApi.get_firewall, firewalls.get_firewall)
    server.answer(HostApi.filter_vm, firewalls.filter_vm)
    server.answer(HostApi.renew_rule_set, firewalls.renew_rule_set)
