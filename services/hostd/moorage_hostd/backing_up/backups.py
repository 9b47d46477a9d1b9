"""Backs a VM up. It has the VM's turn only for the instant, and gives way to whoever asks next."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from moorage_core.concurrency import Locks, until_one_ends
from moorage_core.contracts.common import VmId
from moorage_core.contracts.host import AT_REST, HostVm
from moorage_core.contracts.restore_points import (
    BackupOutcome,
    BackUpVm,
    FullReason,
    Point,
)
from moorage_core.errors import Busy, Cancelled, Conflict, MoorageError, NotFound
from moorage_core.jobs import Progress
from moorage_hostd import chains
from moorage_hostd.backing_up.capturing import Capture
from moorage_hostd.backing_up.leftovers import Leftovers
from moorage_hostd.backing_up.repositories import Repository
from moorage_hostd.backing_up.room import fail_when_nearly_full
from moorage_hostd.chains import Chain, Link
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.parts import Parts
from moorage_hostd.repository import orders

log = logging.getLogger(__name__)

MAX_AT_ONCE = 4
_TRIES = 5
_PAUSE_S = 3


class _Interrupted(Exception):
    pass


class Backups:
    def __init__(self, parts: Parts, leftovers: Leftovers) -> None:
        self._parts, self._leftovers = parts, leftovers
        self._of_vm, self._slots = Locks(), asyncio.Semaphore(MAX_AT_ONCE)

    async def back_up(
        self, request: BackUpVm, repository: Repository, progress: Progress
    ) -> BackupOutcome:
        name = self._parts.watch.get(request.id).name
        async with AsyncExitStack() as waited:
            progress.report(0, "Waiting for other backups")
            for each in (self._of_vm.of(request.id), self._slots):
                await progress.cancellable(waited.enter_async_context(each))
            for _ in range(_TRIES):
                with suppress(_Interrupted):
                    return await self._try(request, repository, progress)
                progress.report(0, "Waiting for other work on the VM")
                await progress.cancellable(asyncio.sleep(_PAUSE_S))
                if not self._is_here(request.id):
                    raise Busy(f"{name} left this host during its backup.")
        raise Busy(f"The backup of {name} gave way to other work on it {_TRIES} times.")

    async def _try(
        self, request: BackUpVm, repository: Repository, progress: Progress
    ) -> BackupOutcome:
        id, why = request.id, await self._why_if_unchained(request, repository, progress)
        progress.report(0, "Marking the disks")
        capture = None
        try:
            async with AsyncExitStack() as ending:
                async with self._parts.turns.at(id, afresh=True) as vm:
                    capture = Capture(self._parts, self._leftovers, vm, ending)
                    await self._require_steady(capture)
                    asked = ending.enter_context(self._reading(id))
                    await capture.look()
                    chain = (await on_own_disk(chains.read_chains, id)).get(repository.key)
                    if chain and not request.full:
                        why = chains.why_full(chain, capture.disks)
                    chain = None if why else chain
                    ending.push_async_callback(self._drop_unused_marks, capture)
                    await capture.take(chain.mark if chain else None, request.quiesce)
                point = _point_of(capture, request, why)
                stored = await self._store(capture, point, chain, repository, asked, progress)
                following = _chain_after(capture, stored, chain)
                await on_own_disk(chains.keep_chain, id, repository.key, following)
        except (NotFound, Conflict):
            if self._is_here(id):
                raise
            raise _Interrupted from None
        except MoorageError as error:
            await self._parts.watch.refresh(id)
            if capture and self._has_stopped(capture.vm) and not isinstance(error, Cancelled):
                raise _Interrupted from None
            raise
        return BackupOutcome(point=stored.point, read_bytes=stored.read_bytes, note=capture.note)

    async def _why_if_unchained(
        self, request: BackUpVm, repository: Repository, progress: Progress
    ) -> FullReason | None:
        if request.full:
            return "asked"
        known = await on_own_disk(chains.read_chains, request.id)
        if (has_points := request.has_points) is None:
            listing = partial(repository.do, orders.List(request.id), list[Point])
            has_points = repository.key in known or bool(await progress.cancellable(listing()))
        return "moved" if has_points else "first"

    async def _require_steady(self, capture: Capture) -> None:
        vm = capture.vm
        if vm.state == "unknown":
            raise Busy(f"libvirt has not been able to say what state {vm.name} is in.")
        if vm.state in ("stopping", "suspending"):
            raise _Interrupted
        if vm.state == "stopped" and vm.protected:  # Its restart must not wait for its backup.
            hold = await self._parts.staging.custody.take(vm.id, capture.home)
            if hold and hold.running:
                raise _Interrupted

    async def _store(
        self,
        capture: Capture,
        point: Point,
        chain: Chain | None,
        repository: Repository,
        asked: asyncio.Event,
        progress: Progress,
    ) -> orders.Stored:
        results: list[orders.Stored] = []

        async def store() -> None:
            sources, sockets = await capture.open(chain)
            bare = replace(capture.record, snapshots=[], snapshot_id=None)
            parent, definition = chain.point_id if chain else None, msgspec.to_builtins(bare)
            work = orders.Store(point, parent, definition, capture.files, sources)
            results.append(await repository.do(work, orders.Stored, sockets, progress.report))

        stopped = self._parts.watch.until(lambda: self._has_stopped(capture.vm), None)
        least_free = capture.free_bytes // 2
        watching = [fail_when_nearly_full(capture.home, least_free)] if capture.filtered else []
        watching.append(self._leftovers.keep_thawing(capture.vm.id))
        await progress.cancellable(until_one_ends(store(), asked.wait(), stopped, *watching))
        if not results:
            raise _Interrupted
        return results[0]

    @contextmanager
    def _reading(self, id: VmId) -> Iterator[asyncio.Event]:
        readers, asked, done = self._parts.staging.custody.readers, asyncio.Event(), asyncio.Event()

        async def give_way() -> None:
            asked.set()
            await done.wait()

        with self._leftovers.in_hand(id):
            readers[id] = give_way
            try:
                yield asked
            finally:
                del readers[id]
                done.set()

    async def _drop_unused_marks(self, capture: Capture) -> None:
        """What is left is dropped after the next backup."""
        id = capture.vm.id
        try:
            custody = self._parts.staging.custody
            usable = capture.may_mark and not capture.is_in_instant
            if usable and await custody.take_if_ours(id, capture.home):
                used = {e.mark for e in (await on_own_disk(chains.read_chains, id)).values()}
                await capture.marks.drop(
                    [e.path for e in capture.disks.values()], used.__contains__
                )
        except MoorageError as error:
            log.warning("%s keeps marks that no backup needs: %s", capture.vm.name, error)

    def _is_here(self, id: VmId) -> bool:
        return id in self._parts.watch.ledger.vms

    def _has_stopped(self, before: HostVm) -> bool:
        now = self._parts.watch.ledger.vms.get(before.id)
        return before.state not in AT_REST and (now is None or now.state in AT_REST)


def _point_of(capture: Capture, request: BackUpVm, why: FullReason | None) -> Point:
    return Point(
        id="0" * 64,
        vm_id=capture.vm.id,
        vm_name=capture.record.name,
        folder=capture.record.folder,
        tags=capture.record.tags,
        label=request.label,
        taken_at=capture.taken_at,
        quiesced=capture.quiesced,
        full_reason=why,
        capacity_bytes=0,
        data_bytes=0,
        added_bytes=0,
    )


def _chain_after(capture: Capture, stored: orders.Stored, before: Chain | None) -> Chain:
    """Where no new mark could be made the old one stays, since it covers all that a new would."""
    links = {
        device: Link(str(disk.path), disk.size_bytes, stamps)
        for (device, disk), stamps in zip(capture.disks.items(), stored.stamps, strict=True)
    }
    if capture.may_mark:
        return Chain(stored.point.id, capture.mark, links)
    return Chain(stored.point.id, before.mark if before else "", links, None if before else "disks")
