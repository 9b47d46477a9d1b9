"""Disk images that VMs are created from, and ISOs for their CD-ROM drives."""

import asyncio
import socket
from functools import partial
from uuid import uuid4

from moorage_core.api.operation import Deadline
from moorage_core.contracts.common import MIB, Done, ImageId, Job, JobId, VmId
from moorage_core.contracts.hardware import Disc
from moorage_core.contracts.host import Image, ImageRef, StoreImage
from moorage_core.contracts.storage import UploadRef
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.jobs import Jobs, Progress
from moorage_core.sizes import show_mib
from moorage_core.vm_rules import require_ejected
from moorage_hostd import qemu_img
from moorage_hostd.datastore import Datastore
from moorage_hostd.datastores import Datastores
from moorage_hostd.image_check import check_image_file
from moorage_hostd.layout import image_disk, image_file, plain_size
from moorage_hostd.receiving import discard, receive
from moorage_hostd.staging import Staging
from moorage_hostd.vm_watch import VmWatch


async def find_image(datastores: Datastores, id: ImageId) -> tuple[Datastore, Image]:
    """Looks again before giving up: another host may just have stored it."""
    for again in (False, True):
        if again:
            await asyncio.gather(*(datastore.survey() for datastore in datastores))
        for datastore in datastores:
            for image in datastore.status.images:
                if image.id == id:
                    return datastore, image
    raise NotFound(f"No datastore of this host has the image {id}.")


async def find_disc(datastores: Datastores, id: ImageId | None) -> Disc | None:
    if id is None:
        return None
    library, image = await find_image(datastores, id)
    if image.format != "iso":
        raise Invalid(f"{image.name} is a disk image, and a CD-ROM drive takes an ISO.")
    await library.require_ready()
    path = image_disk(library.layout.image_folder(id))
    await library.files.run(lambda: plain_size(path))
    return Disc(path=str(path), datastore_id=library.attachment.id, image_id=id)


class Images:
    def __init__(
        self, watch: VmWatch, datastores: Datastores, staging: Staging, jobs: Jobs
    ) -> None:
        self._watch = watch
        self._datastores = datastores
        self._staging = staging
        self._jobs = jobs

    async def store(self, request: StoreImage, stream: socket.socket) -> Job:
        if earlier := self._jobs.find(request.job_id):
            return earlier
        datastore, id = self._datastores.get(request.id), request.job_id or JobId(uuid4())
        work = partial(self._store, datastore, ImageId(id), request, stream.dup())
        return self._jobs.start(id, "store_image", work)

    async def delete(self, request: ImageRef) -> Done:
        datastore, id = self._datastores.get(request.id), request.image_id
        layout = datastore.layout
        require_ejected(id, self._watch.all())
        await datastore.require_ready()
        async with self._staging.locks.of(id):
            # Staging under this id would mean that a VM of the same id is being deleted.
            if await datastore.files.run(layout.image_folder(id).exists):
                await datastore.files.run(lambda: layout.retire(id, layout.image_folder(id)))
                await self._staging.settle(datastore, id)
        await datastore.survey()
        return Done()

    async def discard_upload(self, request: UploadRef) -> Done:
        datastore, id = self._datastores.get(request.id), request.upload_id
        await datastore.require_ready()
        if (lock := self._staging.locks.of(("upload", id))).locked():
            raise Conflict("That upload is under way. Cancel its task first.")
        async with lock:
            await datastore.files.run(partial(discard, datastore.layout, id))
        await datastore.survey()
        return Done()

    async def _store(
        self,
        datastore: Datastore,
        id: ImageId,
        request: StoreImage,
        stream: socket.socket,
        progress: Progress,
    ) -> None:
        files, layout = datastore.files, datastore.layout
        with stream:
            await datastore.survey()
            await datastore.require_ready()
            _check_room(datastore, request)
            if await files.run(layout.vm_folder(VmId(id)).exists):
                raise Conflict(f"A VM already has the id {id}.")
            async with self._staging.locks.of(id), self._staging.stage(datastore, id) as stage:
                disk = image_disk(stage)
                async with self._staging.locks.of(("upload", request.upload_id or id)):
                    await receive(stream, datastore, disk, request, progress)
                progress.report(99, "Checking the image")
                capacity = await files.run(lambda: check_image_file(disk, request.format))
                if request.format == "qcow2":
                    await progress.cancellable(qemu_img.check_qcow2(disk))
                image = Image(
                    id=id, name=request.name, format=request.format, capacity_mib=capacity
                )
                await files.run(lambda: image_file(stage).write(image))
                await files.run(lambda: layout.commit(id, layout.image_folder(id)), Deadline.LONG)
        await datastore.survey()


def _check_room(datastore: Datastore, request: StoreImage) -> None:
    status = datastore.status
    if any(image.name == request.name for image in status.images):
        raise Conflict(f"The datastore {status.name} already has an image named {request.name}.")
    if status.space and request.size_bytes - request.offset > status.space.free_mib * MIB:
        raise Conflict(
            f"The image takes {show_mib(request.size_bytes // MIB)}, and the datastore "
            f"{status.name} has {show_mib(status.space.free_mib)} free."
        )
