"""The steps that tasks are made of. They are stored, so a tag and its fields never change."""

from contextlib import suppress
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import replace

from moorage_commandd.inventory import declarations, hosts
from moorage_commandd.tasks.delegated import Delegated
from moorage_commandd.tasks.means import Means
from moorage_commandd.tasks.network_steps import NetworkStep, SetFilters
from moorage_commandd.tasks.pool_steps import OnPool
from moorage_commandd.tasks.stretch_steps import Stretch
from moorage_commandd.tasks.update_steps import Roll, StageRelease, SwitchRelease
from moorage_commandd.tasks.upload import fetch_image, send_image
from moorage_core.api.host import HostApi, PairingApi
from moorage_core.api.leases import LeaseApi
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, Nothing
from moorage_core.contracts.fleet import DownloadImage
from moorage_core.contracts.host import (
    AttachDatastore,
    CopyVm,
    DatastoreRef,
    DefineVm,
    HaltVm,
    ImageRef,
    StoreImage,
    VmJob,
)
from moorage_core.contracts.leases import HaConfig
from moorage_core.contracts.migration import MigrateVm
from moorage_core.contracts.moves import SetPeers
from moorage_core.contracts.storage import RenameDatastore
from moorage_core.contracts.upkeep import PlanMaintenance
from moorage_core.errors import Conflict, HostAuth, MoorageError, NotFound, Unavailable


class OnHost(msgspec.Struct, frozen=True, tag_field="step"):
    host: HostId

    async def undo(self, means: Means) -> str | None:
        """A last step is never undone, so only the others say more."""
        return None


class CreateVm(OnHost, frozen=True, tag="create-vm"):
    request: DefineVm

    async def do(self, means: Means) -> None:
        await means.run_job(self.host, HostApi.create_vm, self.request)

    async def undo(self, means: Means) -> str | None:
        # The guest may have run and written since, so only an operator deletes it.
        return f"{self.request.name} was created, and is kept."


class CloneVm(OnHost, frozen=True, tag="clone-vm"):
    request: CopyVm

    async def do(self, means: Means) -> None:
        await means.run_job(self.host, HostApi.clone_vm, self.request)

    async def undo(self, means: Means) -> str | None:
        return f"{self.request.name} was created, and is kept."


class StartVm(OnHost, frozen=True, tag="start-vm"):
    request: VmJob

    async def do(self, means: Means) -> None:
        await means.run_job(self.host, HostApi.start_vm, self.request)


class StopVm(OnHost, frozen=True, tag="stop-vm"):
    request: HaltVm

    async def do(self, means: Means) -> None:
        await means.run_job(self.host, HostApi.stop_vm, self.request)

    async def undo(self, means: Means) -> str | None:
        return "The VM was stopped, and stays so."


class DeleteVm(OnHost, frozen=True, tag="delete-vm"):
    request: VmJob

    async def do(self, means: Means) -> None:
        await means.run_job(self.host, HostApi.delete_vm, self.request)


class RunJob(OnHost, frozen=True, tag="run-job"):
    """A task's only step. `operation` is its name in `HostApi`, which never changes either."""

    operation: str
    request: dict[str, Any]

    async def do(self, means: Means) -> None:
        operation = getattr(HostApi, self.operation)
        run = means.run_job_once if operation is HostApi.revert_snapshot else means.run_job
        await run(self.host, operation, msgspec.convert(self.request, operation.request))


class Migrate(OnHost, frozen=True, tag="migrate-vm"):
    """A task's only step. It keeps its own limits on hosts, and polls them itself."""

    request: MigrateVm
    checked_at: float

    async def do(self, means: Means) -> None:
        assert means.migrate
        await means.migrate(means, self.request, self.host, self.checked_at)


class Evacuate(OnHost, frozen=True, tag="enter-maintenance"):
    """A task's only step. Each move that it makes is a task of its own."""

    request: PlanMaintenance

    async def do(self, means: Means) -> None:
        assert means.caretaker
        await means.caretaker.enter(means, self.request)


class EndMaintenance(OnHost, frozen=True, tag="exit-maintenance"):
    async def do(self, means: Means) -> None:
        assert means.caretaker
        await means.caretaker.leave(self.host)


class Attach(OnHost, frozen=True, tag="attach-datastore"):
    request: AttachDatastore
    had: list[DatastoreId]

    async def do(self, means: Means) -> None:
        request, memo = self.request, means.progress.memo
        if request.kind != "local" and memo:
            # Every later host must find the directory that the first one marked.
            request = replace(request, expected_id=DatastoreId(UUID(next(iter(memo.values())))))
        memo[str(self.host)] = str((await means.call(self.host, HostApi.add_datastore, request)).id)

    async def undo(self, means: Means) -> str | None:
        id = DatastoreId(UUID(means.progress.memo[str(self.host)]))
        if id not in self.had:
            await _detach(means, self.host, id)
        return None


class Detach(OnHost, frozen=True, tag="detach-datastore"):
    id: DatastoreId
    reattach: AttachDatastore

    async def do(self, means: Means) -> None:
        await _detach(means, self.host, self.id)

    async def undo(self, means: Means) -> str | None:
        await means.call(self.host, HostApi.add_datastore, self.reattach)
        return None


class GiveDeclared(OnHost, frozen=True, tag="give-declared-datastore"):
    cluster_id: ClusterId
    id: DatastoreId

    async def do(self, means: Means) -> None:
        host = await hosts.get_answering_host(means.database, self.host)
        # Either may have changed while the task was queued.
        if host.cluster_id != self.cluster_id:
            raise Conflict(f"{host.name} has left the cluster.")
        declared = await declarations.get_declared(means.database, self.cluster_id, self.id)
        await means.call(self.host, HostApi.add_datastore, declared.attachment())


class Withdraw(OnHost, frozen=True, tag="withdraw-declarations"):
    """Follows the last `Detach`, whose host it names."""

    id: DatastoreId

    async def do(self, means: Means) -> None:
        await declarations.withdraw(means.database, self.id)


class Rename(OnHost, frozen=True, tag="rename-datastore"):
    request: RenameDatastore

    async def do(self, means: Means) -> None:
        await means.call(self.host, HostApi.rename_datastore, self.request)
        with suppress(Unavailable):  # It is renamed, and hosts' reports outrank this label.
            await declarations.relabel(means.database, self.request.id, self.request.name)


class FetchImage(OnHost, frozen=True, tag="fetch-image"):
    request: DownloadImage

    async def do(self, means: Means) -> None:
        await fetch_image(means, self.host, self.request)


class SendImage(OnHost, frozen=True, tag="send-image"):
    request: StoreImage

    async def do(self, means: Means) -> None:
        await send_image(means, self.host, self.request)


class DeleteImage(OnHost, frozen=True, tag="delete-image"):
    request: ImageRef

    async def do(self, means: Means) -> None:
        await means.call(self.host, HostApi.delete_image, self.request)


class Unpair(OnHost, frozen=True, tag="unpair"):
    force: bool

    async def do(self, means: Means) -> None:
        with suppress(NotFound):  # It was forgotten just before a crash.
            link = means.links.get(self.host)
            async with link.observing:
                with suppress(MoorageError):  # The others drop it from their rosters in any case.
                    alone = SetPeers(digest="", peers=[])
                    await link.call_within(2 * means.deadline_scale, HostApi.set_peers, alone)
                with suppress(MoorageError):  # Or its watchdog would stay armed.
                    off = HaConfig()
                    await link.call_within(5 * means.deadline_scale, LeaseApi.configure_ha, off)
                if self.force:
                    with suppress(MoorageError):
                        await link.call(PairingApi.unpair, Nothing())
                else:
                    with suppress(HostAuth):  # The token is already worthless.
                        await means.call(self.host, PairingApi.unpair, Nothing())
                await means.forget_host(self.host)


async def _detach(means: Means, host: HostId, id: DatastoreId) -> None:
    with suppress(NotFound):
        await means.call(host, HostApi.remove_datastore, DatastoreRef(id=id))


Step = (
    CreateVm
    | CloneVm
    | StartVm
    | StopVm
    | DeleteVm
    | RunJob
    | Migrate
    | Evacuate
    | EndMaintenance
    | Attach
    | Detach
    | GiveDeclared
    | Withdraw
    | Rename
    | FetchImage
    | SendImage
    | DeleteImage
    | Unpair
    | StageRelease
    | SwitchRelease
    | Roll
    | NetworkStep
    | OnPool
    | Stretch
    | Delegated
)
OnVm = StartVm | StopVm | DeleteVm | RunJob | SetFilters
"""The steps that go to whichever host has their task's VM."""
