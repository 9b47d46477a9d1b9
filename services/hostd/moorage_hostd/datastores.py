"""The set of datastores that this host uses."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from uuid import uuid4

from msgspec.structs import replace

from moorage_core import pool
from moorage_core.api.mounts import MountApi
from moorage_core.bus.objects import Objects
from moorage_core.concurrency import Locks
from moorage_core.contracts.common import DatastoreId, Done, HostId
from moorage_core.contracts.host import AttachDatastore, HostDatastore, HostVm
from moorage_core.contracts.mounts import MountStorage, UnmountStorage, mount_point
from moorage_core.contracts.storage import RenameDatastore
from moorage_core.datastore_rules import require_one_source
from moorage_core.errors import Busy, Conflict, Failed, Invalid, MoorageError, NotFound, Unavailable
from moorage_core.listing import some_of
from moorage_core.service import Unit
from moorage_core.state import StateFile
from moorage_core.vm_rules import discs_of
from moorage_hostd.datastore import Attachment, Datastore
from moorage_hostd.hypervisor import Hypervisor
from moorage_hostd.lanes import Lane
from moorage_hostd.layout import Marker, claim
from moorage_hostd.own_disk import on_own_disk
from moorage_hostd.pooled.names import pool_of

log = logging.getLogger(__name__)

MAX_DATASTORES = 64
_POOL_MOUNTS_S, _LOOK_INTERVAL_S = 12, 0.2
BUILT_IN = Path("/var/lib/moorage/datastores/local")
# The unit's sandbox can write nowhere else.
_ROOTS = (BUILT_IN.parent, Path("/mnt"), Path("/srv"))


class Datastores:
    def __init__(self, unit: Unit, host_id: HostId, objects: Objects, mounts: MountApi) -> None:
        self._mounts = mounts
        self._unit = unit
        self.host_id = host_id
        self._objects = objects
        self._file = StateFile(unit.state_dir / "datastores.json", list[Attachment])
        self._all: dict[DatastoreId, Datastore] = {}
        self._editing = asyncio.Lock()
        self._mount_points = Locks()
        self._claims: dict[str, Lane] = {}
        self.deadline_scale = unit.config.deadline_scale
        self.libvirt = Hypervisor(self.deadline_scale)
        self.before_unmounting: list[Callable[[], Awaitable[None]]] = []
        self.also_used_by: list[Callable[[], Iterable[tuple[DatastoreId, str]]]] = []
        """Each gives a datastore and the name of a VM whose disks move to or from it."""
        self.unmounting: set[DatastoreId] = set()
        """Removed, but back if the unmount fails."""

    def __iter__(self) -> Iterator[Datastore]:
        return iter(list(self._all.values()))

    async def load(self) -> None:
        stored = self._file.read()
        if stored is None:
            await self._add_built_in()
        for attachment in stored or []:
            self._use(attachment)

    def built_in(self) -> Datastore | None:
        local = (each for each in self if each.attachment.kind == "local")
        return next((each for each in local if each.layout.root == BUILT_IN), None)

    def get(self, id: DatastoreId) -> Datastore:
        if id not in self._all:
            raise NotFound(f"This host has no datastore {id}.")
        return self._all[id]

    def id_of(self, path: str) -> DatastoreId | None:
        inside = PurePath(path).is_relative_to
        return next((each.attachment.id for each in self if inside(each.attachment.path)), None)

    def holding(self, vm: HostVm) -> list[Datastore]:
        paths = [disk.path for disk in vm.disks] + [disc.path for disc in discs_of(vm)]
        ids = dict.fromkeys(map(self.id_of, paths))
        return [self._all[id] for id in ids if id]

    def home_of(self, vm: HostVm) -> Datastore | None:
        """Where the VM's first own disk is."""
        ids = (disk.datastore_id for disk in vm.disks if disk.own)
        return next((self._all[id] for id in ids if id in self._all), None)

    def libvirt_for(self, vm: HostVm) -> Hypervisor:
        """Calls about a VM wait on its storage, so they queue only with others that do."""
        return next((each.libvirt for each in self.holding(vm)), self.libvirt)

    async def add(self, request: AttachDatastore) -> HostDatastore:
        if request.kind == "hci":
            return await self._add(await self._pool_folders(request), request)
        require_one_source(request.kind, request.path, request.nfs, request.disk_id)
        if request.path:
            return await self._add(request.path, request)
        nfs, disk_id = request.nfs, request.disk_id
        place = mount_point(nfs, disk_id)
        async with self._mount_points.of(place):
            known = next((each.attachment for each in self if each.layout.root == place), None)
            if known and known.nfs and nfs and known.nfs.version != nfs.version:
                raise Conflict(
                    f"This host has that export as {known.name}, by NFS {known.nfs.version}."
                )
            new = known is None and request.expected_id is None
            await self._mounts.mount(MountStorage(nfs=nfs, disk_id=disk_id, format_if_blank=new))
            try:
                return await self._add(str(place), request)
            except MoorageError:
                if known is None:
                    with suppress(MoorageError):
                        await self._mounts.unmount(UnmountStorage(nfs=nfs, disk_id=disk_id))
                raise

    async def _pool_folders(self, request: AttachDatastore) -> str:
        """poolfs mounts them, and may only just have been started."""
        if request.path or request.nfs or request.disk_id or request.expected_id is None:
            raise Invalid("A datastore of the kind hci takes its pool's id, and no other source.")
        access = pool.access_file().read()
        if access is None or access.pool_id != request.expected_id:
            raise Conflict("This host is not a member of that pool.")
        root = pool.mount_point(access.pool_id)
        if pool_of(root) is None:
            raise Invalid("A pool's id must be a random UUID, and not one of version 5.")
        lane = Lane("The pool", 1, self.deadline_scale)
        try:
            async with asyncio.timeout(_POOL_MOUNTS_S * self.deadline_scale):
                while not await lane.run(lambda: os.path.ismount(root)):  # noqa: ASYNC110
                    await asyncio.sleep(_LOOK_INTERVAL_S)
        except TimeoutError:
            raise Unavailable("The pool's folders have not appeared on this host yet.") from None
        return str(root)

    async def _add(self, path: str, request: AttachDatastore) -> HostDatastore:
        root, marker = await self._claim(path, request)
        async with self._editing:
            self._check_place(root)
            attachment = Attachment(
                marker.id, marker.name, marker.kind, str(root), request.nfs, request.disk_id
            )
            for known in self:
                if (known.attachment.id == marker.id) != (known.layout.root == root):
                    raise Conflict(
                        f"This host already has the datastore {known.attachment.name} "
                        f"at {known.layout.root}. Remove that first."
                    )
            if marker.id not in self._all:
                await self._store([*(each.attachment for each in self), attachment])
                self._use(attachment)
        datastore = self._all[marker.id]
        await datastore.survey()
        return datastore.status

    async def remove(self, id: DatastoreId, vms: Iterable[HostVm]) -> None:
        async with self._editing:
            datastore = self.get(id)
            users = {vm.name for vm in vms if datastore in self.holding(vm)}
            users |= {name for uses in self.also_used_by for on, name in uses() if on == id}
            if users:
                names = some_of(sorted(users))
                raise Conflict(f"The datastore {datastore.status.name} holds disks of {names}.")
            await self._store([each.attachment for each in self if each is not datastore])
            self._all.pop(id).withdraw()
        if datastore.attachment.is_ours_to_mount:
            self.unmounting.add(id)
            try:
                await self._unmount(datastore)
            finally:
                self.unmounting.discard(id)

    async def _unmount(self, datastore: Datastore) -> None:
        attachment = datastore.attachment
        source = UnmountStorage(nfs=attachment.nfs, disk_id=attachment.disk_id)
        async with self._mount_points.of(datastore.layout.root), datastore.mounting:
            try:
                for let_go in self.before_unmounting:
                    with suppress(MoorageError):  # The unmount says if it mattered.
                        await let_go()
                await self._mounts.unmount(source)
            except MoorageError:
                self._use(attachment)
                await self._remember()
                raise

    async def rename(self, request: RenameDatastore) -> Done:
        datastore = self.get(request.id)
        await datastore.require_ready()
        await datastore.files.run(lambda: datastore.layout.rename(request.name))
        await datastore.survey()
        return Done()

    async def _remember(self) -> None:
        async with self._editing:
            with suppress(Failed):  # It is only behind, until the next change.
                await self._store([each.attachment for each in self])

    async def _add_built_in(self) -> None:
        """One that a reinstall kept has its marker, and so keeps its id."""
        await asyncio.to_thread(BUILT_IN.mkdir, exist_ok=True)
        try:
            await self.add(AttachDatastore(name="local", kind="local", path=str(BUILT_IN)))
        except (Conflict, Failed, Invalid) as error:
            # The host must still come up. No marker has this id, so it shows as missing, with why.
            log.error("The built-in datastore is left as it is: %s", error)
            self._use(Attachment(DatastoreId(uuid4()), "local", "local", str(BUILT_IN)))

    async def _claim(self, path: str, request: AttachDatastore) -> tuple[Path, Marker]:
        """Each path has a thread of its own, so a hung one holds up no other."""
        self._claims = {key: lane for key, lane in self._claims.items() if not lane.is_idle}
        if path not in self._claims and len(self._claims) >= MAX_DATASTORES:
            raise Busy(f"{MAX_DATASTORES} directories have not yet answered.")
        lane = self._claims.setdefault(path, Lane(path, 1, self.deadline_scale))
        root = await lane.run(lambda: Path(os.path.realpath(path)))
        self._check_place(root)
        if pool_of(root) and request.kind != "hci":
            raise Invalid(f"{root} is kept for HCI. Choose another directory.")
        # Where a known datastore is not mounted, its bare mount point must get no marker.
        known = next((each.attachment.id for each in self if each.layout.root == root), None)
        expecting = replace(request, expected_id=request.expected_id or known)
        return root, await lane.run(lambda: claim(root, expecting))

    def _check_place(self, root: Path) -> None:
        if not str(root).isprintable():
            raise Invalid(f"The path leads to {root}, which is not printable UTF-8.")
        if not any(allowed in root.parents for allowed in _ROOTS):
            raise Invalid(f"A datastore must be a directory under /mnt or /srv, and {root} is not.")
        others = [each for each in self if each.layout.root != root]
        if len(others) >= MAX_DATASTORES:
            raise Conflict(f"A host has at most {MAX_DATASTORES} datastores.")
        for other in others:
            if root in other.layout.root.parents or other.layout.root in root.parents:
                raise Conflict(f"{root} overlaps the datastore {other.attachment.name}.")

    async def _store(self, attachments: list[Attachment]) -> None:
        await on_own_disk(self._file.write, attachments)

    def _use(self, attachment: Attachment) -> None:
        self._all[attachment.id] = Datastore(
            attachment, self.host_id, self._objects, self.deadline_scale
        )
        self._unit.tasks.create_task(
            self._all[attachment.id].keep_surveying(self._mounts, self._remember)
        )
