"""The destination's side of a move. Nothing runs or is defined here before the verdict `left`."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import libvirt
from msgspec.structs import replace

from moorage_core.api.operation import Deadline
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import Done, MoveId
from moorage_core.contracts.moves import ExpectVm, Move, SettleArrival, Settled, Verdict
from moorage_core.errors import Conflict, Invalid, MoorageError, NotFound
from moorage_core.journal import log_fields
from moorage_core.vm_rules import discs_of
from moorage_hostd.datastore import Datastore
from moorage_hostd.domain_xml import read_domain
from moorage_hostd.firewalls import Firewalls
from moorage_hostd.firmware import write_working_copy
from moorage_hostd.hypervisor import Domain, destroy
from moorage_hostd.images import find_disc
from moorage_hostd.moving import messages, steps
from moorage_hostd.moving.door import Door
from moorage_hostd.moving.files import NewFolder
from moorage_hostd.moving.means import Means
from moorage_hostd.moving.records import Arrival, Records
from moorage_hostd.network import Networks
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.ownership import is_held_by, is_ours
from moorage_hostd.relocation import in_folder, on_networks, with_paths
from moorage_hostd.settings_xml import read_settings
from moorage_hostd.vm_record import keep_record, record_of

_WHOLE = [libvirt.VIR_DOMAIN_PAUSED, libvirt.VIR_DOMAIN_PAUSED_USER]
_LOOK_INTERVAL_S = 1


class Arrivals:
    def __init__(self, means: Means, networks: Networks, firewalls: Firewalls) -> None:
        self._means = means
        self._custody = means.staging.custody
        self._networks = networks
        self._firewalls = firewalls
        self._records = Records(means.unit.state_dir / "arrivals", Arrival)
        self._door = Door(
            means, lambda: networks.migration_address, lambda: self._records.all, self._answer
        )
        self._prepared: dict[MoveId, str] = {}
        self._settling = Locks()
        networks.also_used_by.append(self._networks_in_use)
        for record in self._records.all.values():
            self._make_way(record)
            if record.verdict or not record.definition:
                settle = partial(self._settle, record.id, record.verdict or "stayed")
                means.unit.tasks.create_task(steps.until_it_works(record.name, settle))

    def moves(self) -> list[Move]:
        return [
            Move(
                id=each.id,
                vm_id=each.vm_id,
                name=each.name,
                role="destination",
                peer_id=each.peer_id,
                verdict=each.verdict,
            )
            for each in self._records.all.values()
        ]

    async def keep_listening(self) -> NoReturn:
        while True:
            with suppress(MoorageError):  # The controller can bring a verdict too.
                await self._door.keep_in_step()
            await asyncio.sleep(_LOOK_INTERVAL_S)

    async def keep_ending_abandoned(self) -> NoReturn:
        """A failover would wait for ever on this host's share of the lease."""
        while True:
            for record in list(self._records.all.values()):
                lease = self._custody.lease_on(record.datastore_id)
                if lease and any(b.host_id == record.peer_id and b.expired for b in lease.beats):
                    with suppress(MoorageError):
                        await self._end_abandoned(record)
            await asyncio.sleep(_LOOK_INTERVAL_S)

    async def _end_abandoned(self, record: Arrival) -> None:
        """The verdict is unknown. If `left`, the VM must be defined here; if not, start cold."""
        if not record.definition:
            await self._settle(record.id, "stayed")
        elif not record.copy and read_settings(record.definition).get("protected"):
            await self._custody.take(record.vm_id, self._place(record)[0], alone=True)
            await self._settle(record.id, "left", cold=True, abandoned=True)

    async def expect(self, request: ExpectVm) -> Done:
        means, id = self._means, request.vm_id
        async with self._settling.of(request.move_id), means.staging.locks.of(id):
            if request.move_id in self._records.all:
                return Done()
            means.roster.address_of(request.source_id)
            home = means.datastores.get(request.datastore_id)
            await home.require_ready()
            await means.staging.settle(home, id)
            if means.watch.find(id):
                raise Conflict(f"This host already has a VM with the id of {request.name}.")
            folder = home.layout.vm_folder(id)
            if request.copy:
                await NewFolder(home.files, home.layout, id).require_absent()
            elif not await home.files.run(
                lambda: folder.exists() and is_held_by(request.source_id, folder)
            ):
                raise Conflict(f"{folder} is not the folder of a VM that its source holds.")
            record = Arrival(
                id=request.move_id,
                vm_id=id,
                name=request.name,
                datastore_id=request.datastore_id,
                peer_id=request.source_id,
                ticket=request.ticket,
                copy=request.copy,
                networks={each.source: each.destination for each in request.networks},
            )
            self._make_way(await self._records.keep(record))
        await self._door.keep_in_step()
        return Done()

    async def settle(self, request: SettleArrival) -> Settled:
        record = self._records.all.get(request.move_id)
        if record and request.cold:  # An operator has removed its source by force.
            outlast = partial(self._custody.outlast, record.vm_id, self._place(record)[0])
            self._means.unit.tasks.create_task(steps.until_it_works(record.name, outlast))
        await self._settle(request.move_id, request.verdict, request.cold)
        return Settled(in_doubt=request.move_id in self._records.all)

    def _make_way(self, record: Arrival) -> None:
        self._means.watch.hidden.add(record.vm_id)
        self._firewalls.expected.add(record.vm_id)
        self._custody.expected.add(record.vm_id)

    def _networks_in_use(self) -> list[tuple[str, str]]:
        known = {each.id: each.definition for each in self._records.all.values()} | self._prepared
        vms = [read_domain(xml, "unknown", lambda _: None) for xml in known.values() if xml]
        return [(nic.network, vm.name) for vm in vms for nic in vm.nics]

    def _place(self, record: Arrival) -> tuple[Datastore, Path]:
        home = self._means.datastores.get(record.datastore_id)
        return home, home.layout.vm_folder(record.vm_id)

    def _new_folder(self, record: Arrival) -> NewFolder:
        home, _ = self._place(record)
        return NewFolder(home.files, home.layout, record.vm_id)

    async def _answer(self, id: MoveId, message: messages.Message) -> str:
        if isinstance(message, messages.Settle):
            # The source may hang up, and the controller may ask too.
            await asyncio.shield(self._settle(id, message.verdict))
            return ""
        if isinstance(message, messages.AwaitWhole):
            await self._until_whole(self._open(id))
            return ""
        async with self._settling.of(id):
            record = self._open(id)
            if isinstance(message, messages.Prepare):
                return await self._prepare(record, message)
            if isinstance(message, messages.Offer) and id in self._prepared:
                await on_own_disk(write_working_copy, record.vm_id, message.firmware)
                offered = replace(record, definition=self._prepared[id], resume=message.resume)
                await self._records.keep(offered)
                return ""
            if isinstance(message, messages.FileWork) and record.copy:
                return await self._new_folder(record).take(message)
        raise Invalid(f"{type(message).__name__} is not expected now.")

    def _open(self, id: MoveId) -> Arrival:
        record = self._records.all.get(id)
        if record is None or record.verdict:
            raise Conflict("The move has ended.")
        return record

    async def _prepare(self, record: Arrival, offer: messages.Prepare) -> str:
        home, folder = self._place(record)
        vm = read_domain(offer.running or offer.stored, "unknown", lambda _: None, offer.stored)
        if vm.id != record.vm_id:
            raise Invalid("That is the definition of another VM.")
        await self._custody.take(vm.id, home, beside=record.peer_id)
        await home.disks.open_to(home.libvirt)
        discs = {}
        for disc in discs_of(vm):
            if found := await find_disc(self._means.datastores, disc.image_id):
                discs[disc.path] = found.path

        def fitted(xml: str) -> str:
            xml = with_paths(in_folder(xml, folder), lambda path: discs.get(path, path))
            return on_networks(xml, record.networks)

        self._prepared[record.id] = stored = fitted(offer.stored)
        await self._firewalls.ensure_definition(record.vm_id, stored)
        if record.copy:
            await self._new_folder(record).make()
        return fitted(offer.running) if offer.running else ""

    async def _until_whole(self, record: Arrival) -> None:
        home, _ = self._place(record)
        while True:
            changed = self._means.watch.next_change()
            with suppress(NotFound):
                if await home.libvirt.on_vm(record.vm_id, _state, Deadline.LONG) == _WHOLE:
                    return
            self._open(record.id)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _LOOK_INTERVAL_S)

    async def _settle(
        self, id: MoveId, verdict: Verdict | None, cold: bool = False, abandoned: bool = False
    ) -> None:
        async with self._settling.of(id):
            record = self._records.all.get(id)
            if record is None:
                return
            verdict = (record.verdict or verdict) if record.definition else "stayed"
            if verdict is None:
                return
            if abandoned and not record.verdict:
                record = replace(record, abandoned=True)
            with log_fields(vm=record.vm_id):
                async with self._means.staging.locks.of(record.vm_id):
                    await (self._take(record, cold) if verdict == "left" else self._discard(record))
                    await self._records.drop(id)
                    self._prepared.pop(id, None)
                    self._firewalls.expected.discard(record.vm_id)
                    self._custody.expected.discard(record.vm_id)
                    await self._means.watch.reveal(record.vm_id)
                    await self._custody.square(record.vm_id)
        with suppress(MoorageError):
            await self._door.keep_in_step()

    async def _take(self, record: Arrival, cold: bool) -> None:
        means, id = self._means, record.vm_id
        home, folder = self._place(record)
        if record.verdict is None:
            # Before all else, since the guest waits. The source has stored the verdict.
            with suppress(NotFound):
                if cold:
                    await home.libvirt.on_vm(id, destroy, Deadline.LONG)
                elif record.resume:
                    await home.libvirt.on_vm(id, steps.resume_if_it_was_held, Deadline.LONG)
            await self._records.keep(replace(record, verdict="left"))
        await home.require_ready()
        hosts = (record.peer_id, home.layout.host_id)
        if not await home.files.run(lambda: any(is_held_by(each, folder) for each in hosts)):
            return await self._discard(record)  # A failover has taken it from both.
        if not record.abandoned:
            # Not beside the source: had this hold been lost, the VM may have failed over to there.
            await self._custody.take(id, home)
        elif not await is_ours(home, id):
            if (await self._custody.inspect(home, [id]))[0].in_the_way:
                return await self._discard(record)  # The source is back, and has it.
            await self._custody.take(id, home, alone=True)
        xml = record.definition
        await home.libvirt.call(lambda libvirtd: libvirtd.defineXML(xml), Deadline.LONG)
        vm = read_domain(xml, "unknown", means.datastores.id_of)
        await home.files.run(lambda: keep_record(folder, record_of(vm, home.layout.host_id)))
        await means.watch.reveal(id)
        if record.copy:
            try:
                await steps.go_on(home, id, record.resume)
                await means.firmware.sync(vm)
            except Exception:
                # Until the next try: a start would bypass the overlays, and lose their writes.
                means.watch.hide(id)
                raise
        return None

    async def _discard(self, record: Arrival) -> None:
        await self._records.keep(replace(record, verdict="stayed"))
        await self._door.show_out(record.id)
        with suppress(NotFound):
            await self._means.libvirt.on_vm(record.vm_id, destroy, Deadline.LONG)
        await self._means.firmware.discard(record.vm_id)
        if record.copy:
            with suppress(NotFound):  # The datastore was removed.
                await self._new_folder(record).discard()


def _state(domain: Domain) -> list[int]:
    return list(domain.state())
