"""One datastore: the threads that may wait on it, and what was last seen of it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from uuid import UUID

import msgspec
from msgspec.structs import replace

from moorage_core.api.mounts import MountApi
from moorage_core.api.operation import Deadline
from moorage_core.bus.objects import Objects
from moorage_core.contracts.common import DatastoreId, HostId
from moorage_core.contracts.host import DatastoreState, HostDatastore
from moorage_core.contracts.mounts import MountStorage
from moorage_core.contracts.storage import DatastoreKind, NfsExport
from moorage_core.errors import Conflict, Failed, MoorageError, Timeout
from moorage_hostd.disks import Disks
from moorage_hostd.hypervisor import Hypervisor
from moorage_hostd.lanes import Lane
from moorage_hostd.layout import Layout, Survey
from moorage_hostd.pooled.disks import PooledDisks

log = logging.getLogger(__name__)

_SURVEY_INTERVAL_S = 2
_SLOW_FOR_S = 15
_LONGEST_REMOUNT_PAUSE_S = 30
_FULL = "It is full. VMs that write to it wait, and go on by themselves when there is room."
_UNMOUNTED = "The pool's folders are not mounted on this host. After a boot, that takes a moment."


class Attachment(msgspec.Struct, frozen=True):
    """What the host was told. Whether it works is found out afresh, and never stored."""

    id: DatastoreId
    name: str
    kind: DatastoreKind
    path: str
    nfs: NfsExport | None = None
    disk_id: str | None = None

    @property
    def is_ours_to_mount(self) -> bool:
        return bool(self.nfs or self.disk_id)

    @property
    def is_pooled(self) -> bool:
        return self.kind == "hci"


class Datastore:
    def __init__(
        self, attachment: Attachment, host_id: HostId, objects: Objects, deadline_scale: float
    ) -> None:
        self.attachment = attachment
        self.layout = Layout(Path(attachment.path), attachment.id, host_id)
        self.files = Lane(f"The datastore at {attachment.path}", 4, deadline_scale)
        self.disks = (PooledDisks if attachment.is_pooled else Disks)(self.files, self.layout)
        self.libvirt = Hypervisor(deadline_scale)
        self.vm_reads = Hypervisor(deadline_scale)
        self.staged: list[UUID] = []
        self.mounting = asyncio.Lock()
        self.sweeping = asyncio.Lock()
        """One stage at a time, which leaves the other threads to jobs."""
        self.notice = ""
        """What an operator should know of it even while it is ready."""
        self.status = HostDatastore(
            **msgspec.structs.asdict(attachment),
            state="unknown",
            detail="It has not been read yet.",
            images=[],
        )
        # A lane of its own, so that a busy datastore does not look like a hung one.
        self._surveys = Lane(f"The datastore at {attachment.path}", 1, deadline_scale)
        self._objects = objects
        self._withdrawn = False
        self._scale = deadline_scale
        self._silent_since: float | None = None
        self._mount_fault = ""
        objects.publish(attachment.id, self.status)

    async def require_ready(self) -> None:
        if self.status.state == "unknown":
            await self.survey()
        if self.status.state != "ready":
            raise Conflict(
                f"The datastore {self.status.name} is {self.status.state}. {self.status.detail}"
            )

    async def survey(self) -> None:
        before, began = self.status.state, time.monotonic()
        try:
            seen = await self._surveys.run(self._read, Deadline.POLL)
        except MoorageError as error:
            state, detail = self._judge(error, began)
            self.status = replace(self.status, state=state, detail=detail, space=None)
            self.staged = []
        else:
            self._silent_since, self._mount_fault = None, ""
            full = self.attachment.is_pooled and not seen.space.free_mib
            self.status = replace(
                self.status,
                name=seen.name,
                state="ready",
                detail=_FULL if full else self.notice,
                space=seen.space,
                images=seen.images,
                uploads=seen.uploads,
            )
            self.staged = seen.staged
        if self.status.state != before:
            log.info("%s is %s. %s", self.attachment.path, self.status.state, self.status.detail)
        if not self._withdrawn:
            self._objects.publish(self.attachment.id, self.status)

    async def keep_surveying(
        self, mounts: MountApi, remember: Callable[[], Awaitable[None]]
    ) -> None:
        """`remember` stores the attachments, after another host has renamed this one."""
        pause_s = _SURVEY_INTERVAL_S
        while not self._withdrawn:
            await self.survey()
            if self.status.name != self.attachment.name:
                self.attachment = replace(self.attachment, name=self.status.name)
                await remember()
            if self.status.state == "missing" and not await self._mount(mounts):
                pause_s = min(2 * pause_s, _LONGEST_REMOUNT_PAUSE_S)
            else:
                pause_s = _SURVEY_INTERVAL_S
            await asyncio.sleep(pause_s)

    async def clear_stage(self, id: UUID) -> None:
        await self.disks.release(self.layout.stage_of(id))
        await self.files.run(lambda: self.layout.clear_stage(id), Deadline.LONG)

    def withdraw(self) -> None:
        self._withdrawn = True
        self._objects.withdraw(self.attachment.id)

    def _read(self) -> Survey:
        try:
            return self.layout.survey()
        except PermissionError:
            # A pool's mount point is closed to all while nothing is mounted on it.
            if self.attachment.is_pooled and not self.layout.root.is_mount():
                raise Failed(_UNMOUNTED) from None
            raise

    async def _mount(self, mounts: MountApi) -> bool:
        """False if it was tried in vain."""
        attachment = self.attachment
        async with self.mounting:
            if attachment.is_ours_to_mount and not self._withdrawn:
                try:
                    await mounts.mount(MountStorage(nfs=attachment.nfs, disk_id=attachment.disk_id))
                    self._mount_fault = ""
                except MoorageError as error:
                    self._mount_fault = str(error)
                await self.survey()
                return self.status.state == "ready"
        return True

    def _judge(self, error: MoorageError, began: float) -> tuple[DatastoreState, str]:
        if not isinstance(error, Timeout):
            self._silent_since = None
            return "missing", self._mount_fault or str(error)
        self._silent_since = self._silent_since or began
        slow = time.monotonic() - self._silent_since < _SLOW_FOR_S * self._scale
        return "slow" if slow else "unreachable", str(error)
