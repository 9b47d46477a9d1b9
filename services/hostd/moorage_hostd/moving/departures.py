"""The source's side of a move, from the order until the destination has heard the verdict."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from functools import partial

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import Done, Job, MoveId
from moorage_core.contracts.moves import Decided, Move, MoveRef, SendVm, Verdict
from moorage_core.errors import Failed, MoorageError, NotFound, Unsupported
from moorage_core.failures import as_moorage_error
from moorage_core.jobs import Progress
from moorage_core.journal import log_fields
from moorage_hostd.moving import steps
from moorage_hostd.moving.leaving import Leaving
from moorage_hostd.moving.means import Means
from moorage_hostd.moving.messages import Hello, Settle
from moorage_hostd.moving.records import Departure, Records
from moorage_hostd.moving.sending import Sending

log = logging.getLogger(__name__)

_TELL_AGAIN_S = 1


class Departures:
    def __init__(self, means: Means) -> None:
        self._means = means
        self._records = Records(means.unit.state_dir / "departures", Departure)
        self._underway: dict[MoveId, Leaving] = {}
        for record in self._records.all.values():
            means.unit.tasks.create_task(self._recover(self._follow(record)))

    def moves(self) -> list[Move]:
        return [
            Move(
                id=id,
                vm_id=each.record.vm_id,
                name=each.record.name,
                role="source",
                peer_id=each.record.peer_id,
                verdict=each.verdict if each.decided.is_set() else None,
            )
            for id, each in self._underway.items()
        ]

    async def send(self, request: SendVm) -> Job:
        if earlier := self._means.jobs.find(request.job_id):
            return earlier
        self._means.watch.get(request.id)
        with log_fields(vm=request.id):
            return self._means.jobs.start(request.job_id, "send_vm", partial(self._send, request))

    async def decide(self, request: MoveRef) -> Decided:
        if leaving := self._underway.get(request.move_id):
            leaving.cancel.set()
            await leaving.decided.wait()
        return Decided(verdict="left" if leaving and leaving.verdict == "left" else "stayed")

    async def forget(self, request: MoveRef) -> Done:
        leaving = self._underway.get(request.move_id)
        if leaving and (await self.decide(request)).verdict == "left":
            await leaving.restored.wait()
            await self._clear_up(leaving.record)
        return Done()

    def _follow(self, record: Departure) -> Leaving:
        leaving = self._underway[record.id] = Leaving(self._means, self._records, record)
        return leaving

    async def _send(self, request: SendVm, progress: Progress) -> None:
        means, failure = self._means, None
        destination = means.destination(request.destination_id)
        async with AsyncExitStack() as turn:
            vm = await turn.enter_async_context(means.turns.at(request.id, afresh=True))
            home = steps.home_to_leave(means.datastores, vm)
            if vm.pci_devices or (vm.next_start or vm).pci_devices:
                raise Unsupported(f"{vm.name} has a PCI device of this host.")
            if vm.id in means.watch.on_trial:
                raise Unsupported(f"{vm.name} is a restore test, and is soon removed.")
            turn.enter_context(means.watch.moving_off(vm.id))
            record = Departure(
                id=request.move_id,
                vm_id=vm.id,
                name=vm.name,
                datastore_id=home.attachment.id,
                peer_id=request.destination_id,
                ticket=request.ticket,
                live=vm.state != "stopped",
                resume=vm.state == "running",
            )
            leaving = self._follow(await self._records.keep(record))
            leaving.cancel = progress.cancel_requested
            try:
                await Sending(request, vm, home, destination, leaving, progress).run()
            except Exception as raised:
                failure = as_moorage_error(raised)
            ending = means.unit.tasks.create_task(self._end(leaving, turn.pop_all(), not failure))
        await leaving.decided.wait()
        # The rest may need the controller to carry the verdict, which it does once this job ends.
        await asyncio.wait([ending], timeout=Deadline.POLL.value * means.scale)
        if leaving.verdict == "stayed":
            raise failure or Failed("The move was given up.")
        if failure:
            log.warning("%s has left, though its move did not go smoothly. %s", vm.name, failure)

    async def _recover(self, leaving: Leaving) -> None:
        id, turn = leaving.record.vm_id, AsyncExitStack()
        with log_fields(vm=id):
            await turn.enter_async_context(self._means.staging.custody.turn(id))
            turn.enter_context(self._means.watch.moving_off(id))
            await self._means.watch.until(lambda: True, None)
            await self._end(leaving, turn, heard=False)

    async def _end(self, leaving: Leaving, turn: AsyncExitStack, heard: bool) -> None:
        what, telling = f"Ending the move of {leaving.record.name}", None
        async with turn:
            await steps.until_it_works(what, leaving.reach_verdict)
            if leaving.verdict == "stayed":
                telling = self._means.unit.tasks.create_task(self._say_it_stayed(leaving))
            await steps.until_it_works(what, leaving.restore)
        record = leaving.record
        if telling:
            del self._underway[record.id]
            await telling
            return

        async def tell() -> None:
            if record.id in self._underway:  # Or the controller has.
                await self._tell(record, "left")

        if not heard:
            await steps.until_it_works(f"Telling the new host of {record.name}", tell)
        await steps.until_it_works(what, partial(self._clear_up, record))

    async def _say_it_stayed(self, leaving: Leaving) -> None:
        """A VM that arrived whole has locked its shared disks there, and cannot go on here yet."""
        while True:
            with suppress(MoorageError):
                return await self._tell(leaving.record, "stayed")
            with suppress(TimeoutError):
                await asyncio.wait_for(leaving.restored.wait(), _TELL_AGAIN_S)
                return None  # The controller tells it otherwise.

    async def _tell(self, record: Departure, verdict: Verdict) -> None:
        destination = self._means.destination(record.peer_id)
        async with destination.connect(Hello(record.id, record.ticket)) as channel:
            await channel.ask(Settle(verdict))

    async def _clear_up(self, record: Departure) -> None:
        """The destination has the VM."""
        means = self._means
        async with means.staging.locks.of(record.vm_id):
            if record.id in self._underway:
                if record.copied:
                    with suppress(NotFound):  # The datastore was removed.
                        home = means.datastores.get(record.datastore_id)
                        await steps.erase_folder(home, record.vm_id)
                await self._records.drop(record.id)
                del self._underway[record.id]
                await means.watch.reveal(record.vm_id)
