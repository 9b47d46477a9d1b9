"""Brings a VM's files and memory to the destination, and hands it over."""

import asyncio
from dataclasses import dataclass

from lxml import etree

from moorage_core.api.operation import Deadline
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.moves import SendVm
from moorage_core.errors import Conflict, Failed, Unsupported
from moorage_core.jobs import Progress
from moorage_hostd.datastore import Datastore
from moorage_hostd.device_xml import as_text
from moorage_hostd.firmware import read_working_copy
from moorage_hostd.hypervisor import AS_IT_RUNS, AS_STORED, Domain
from moorage_hostd.moving import live, steps
from moorage_hostd.moving.channel import Channel, Destination
from moorage_hostd.moving.leaving import Leaving
from moorage_hostd.moving.messages import AwaitWhole, Hello, Offer, Prepare, Settle
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.relocation import without_overlays


@dataclass(frozen=True)
class Sending:
    request: SendVm
    vm: HostVm
    home: Datastore
    destination: Destination
    leaving: Leaving
    progress: Progress

    async def run(self) -> None:
        """Returns once the destination has settled. A failure says nothing of the verdict."""
        hello = Hello(self.request.move_id, self.request.ticket)
        async with self.destination.connect(hello) as channel:
            await self._bring_over(channel)

    async def _bring_over(self, channel: Channel) -> None:
        vm, home, progress, record = self.vm, self.home, self.progress, self.leaving.record
        copied = channel.greeting != str(home.attachment.id)
        pooled = home.attachment.is_pooled
        if pooled and channel.pooled is None:
            raise Unsupported("The destination's release cannot take a VM from HCI. Update it.")
        if converting := copied and (pooled or bool(channel.pooled)):
            steps.require_convertible(vm)
        overlaid = copied and await steps.shield_snapshots(home, vm)
        stored, running = await home.libvirt.on_vm(vm.id, _definitions)
        prepare = Prepare(stored, running if record.live else "")
        definition = await progress.cancellable(channel.ask(prepare))
        disks = {}
        if copied:
            await self.leaving.note_the_copy()
            copying = steps.copy_all_but_open_disks(
                home, vm, channel.ask, self.request.bandwidth_mib, progress.report, converting
            )
            disks = await progress.cancellable(copying)
        firmware = await on_own_disk(read_working_copy, vm.id)
        await progress.cancellable(channel.ask(Offer(firmware, record.resume)))
        if record.live:
            address = self.destination.address
            copy = live.Copy(self.request, address, definition, list(disks), overlaid, pooled)
            await self._bring_live(copy, channel)
        elif await home.libvirt.on_vm(vm.id, lambda domain: domain.isActive()):
            raise Conflict(f"{vm.name} was started meanwhile.")
        else:
            await self._hand_over(channel)

    async def _bring_live(self, copy: live.Copy, channel: Channel) -> None:
        leaving, scale, lost = self.leaving, self.destination.deadline_scale, asyncio.Event()

        async def before_loss() -> None:
            lost.set()
            if leaving.verdict == "left":
                await steps.until_it_works("Ending a VM that has left", leaving.end_guest)

        async def hand_over_when_whole() -> None:
            await channel.ask(AwaitWhole())
            if lost.is_set():  # Unless libvirt succeeds, it may have let the guest go on here.
                await asyncio.shield(running)
            await self._hand_over(channel)

        hello = Hello(self.request.move_id, self.request.ticket, libvirt=True)
        async with (
            self.destination.connect(hello) as other,
            live.tunnel_through(other, before_loss) as tunnel,
        ):
            running = asyncio.ensure_future(
                live.copy_memory(
                    copy, tunnel, lost, other.close, self.home.libvirt, scale, self.progress
                )
            )
            handing = asyncio.ensure_future(hand_over_when_whole())
            await asyncio.wait([running])
            failure = running.exception()
            if not failure:  # The answer never comes if the guest has died there since.
                await asyncio.wait([handing], timeout=Deadline.POLL.value * scale)
            if leaving.verdict != "left":
                handing.cancel()
                await asyncio.gather(handing, return_exceptions=True)
                raise failure or Failed("The destination did not say that it has the VM.")
            await handing

    async def _hand_over(self, channel: Channel) -> None:
        await self.leaving.leave()
        await channel.ask(Settle("left"))


def _definitions(domain: Domain) -> tuple[str, str]:
    stored = without_overlays(etree.fromstring(domain.XMLDesc(AS_STORED)))
    return as_text(stored), domain.XMLDesc(AS_IT_RUNS)
