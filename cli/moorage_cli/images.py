"""The verbs of `moorage image`."""

import json
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, get_args
from uuid import UUID, uuid5

import msgspec
import typer
from yarl import URL

from moorage_cli.calls import with_api, with_client
from moorage_cli.lookup import (
    DatastoreOption,
    HostOption,
    RequiredDatastore,
    datastore_on,
    datastores_of,
    find_image,
    pick,
)
from moorage_cli.output import Json, print_list, print_result, say, show_bytes
from moorage_cli.prompts import Yes, confirm
from moorage_cli.transfers import uploading
from moorage_cli.waiting import NoWait, print_task, run_task, wait_for
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import UploadId
from moorage_core.contracts.fleet import Datastore, DeleteImage, DownloadImage, UploadImage
from moorage_core.contracts.storage import ImageFormat, UploadRef
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Conflict, Invalid
from moorage_core.sizes import show_mib

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient

Name = Annotated[str | None, typer.Option(help="By default, the file's, without its ending.")]
Format = Annotated[
    str | None, typer.Option(help="qcow2, raw or iso. By default, the file name's ending.")
]

_FORMATS: dict[str, ImageFormat] = {each: each for each in get_args(ImageFormat)}
_UPLOADS = UUID("6f1c2b0e-8a47-4d53-9c1e-3b7d5a90e2c4")


def list_images(as_json: Json = False) -> None:
    """List images and ISOs."""
    print_list(
        [_row(image, each) for each in datastores_of() for image in each.images],
        {
            "name": lambda row: row["name"],
            "format": lambda row: row["format"],
            "capacity": lambda row: show_mib(row["capacity_mib"]),
            "datastore": _home,
            "id": lambda row: row["id"],
        },
        "No images. Store one with `moorage image upload`.",
        as_json,
    )


def upload(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A qcow2, raw or ISO file.")
    ],
    datastore: RequiredDatastore,
    host: HostOption = None,
    name: Name = None,
    format: Format = None,
    sha256: Annotated[str | None, typer.Option(help="Refuse it if its checksum differs.")] = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Upload a disk image or an ISO. If it breaks off, the same command sends the rest."""
    declared, name = format_of(file, format), name or file.stem
    home, id = datastore_on(datastore, host), upload_id_of(name, file)
    request = UploadImage(
        id=home.id,
        name=name,
        format=declared,
        size_bytes=file.stat().st_size,
        sha256=sha256,
        upload_id=id,
        offset=next((each.received_bytes for each in home.uploads if each.id == id), 0),
    )
    if request.offset:
        say(f"Resuming the upload after {_progress(request.offset, request.size_bytes)}.")

    async def send(client: "HttpClient") -> Task:
        with uploading(file, request.size_bytes, request.offset) as body:
            task = await client.upload(ControllerApi.upload_image, request, body)
        return task if no_wait else await wait_for(ControllerApi(client), task)

    print_task(with_client(send), as_json)


def download(
    url: Annotated[str, typer.Argument(help="An http or https URL.")],
    sha256: Annotated[str, typer.Option(help="The checksum that the file must have.")],
    datastore: RequiredDatastore,
    host: HostOption = None,
    name: Name = None,
    format: Format = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Have Moorage fetch a disk image or an ISO from a URL."""
    try:
        file = PurePosixPath(URL(url).name)
    except (ValueError, IndexError) as error:
        raise Invalid(f"{url!r} is not a URL: {error}.") from None
    if not name and not file.stem:
        raise Invalid("The URL ends in no file name. Give the image one with --name.")
    request = DownloadImage(
        format=format_of(file, format),
        id=datastore_on(datastore, host).id,
        name=name or file.stem,
        url=url,
        sha256=sha256,
    )
    run_task(lambda api: api.download_image(request), no_wait, as_json)


def uploads(as_json: Json = False) -> None:
    """List the uploads that have not ended."""
    print_list(
        [_row(upload, each) for each in datastores_of() for upload in each.uploads],
        {
            "name": lambda row: row["name"],
            "format": lambda row: row["format"],
            "received": lambda row: _progress(row["received_bytes"], row["size_bytes"]),
            "datastore": _home,
            "id": lambda row: row["id"],
        },
        "No unfinished uploads.",
        as_json,
    )


def discard(
    upload: Annotated[str, typer.Argument(help="Its name or id, as `image uploads` lists it.")],
    datastore: DatastoreOption = None,
    host: HostOption = None,
    as_json: Json = False,
) -> None:
    """Discard what has arrived of an upload that broke off."""
    datastores = [datastore_on(datastore, host)] if datastore else datastores_of(host)
    found = pick("unfinished upload", upload, [u for each in datastores for u in each.uploads])
    home, *others = (each for each in datastores if any(u.id == found.id for u in each.uploads))
    if others:
        raise Conflict(f"More than one datastore has {found.name}. Say which, with --datastore.")
    done = with_api(lambda api: api.discard_upload(UploadRef(id=home.id, upload_id=found.id)))
    print_result(done, f"Discarded the upload of {found.name} to {home.name}.", as_json)


def delete(
    image: Annotated[str, typer.Argument(help="Its name or id.")],
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Delete an image. VMs that were made from it have their own copies."""
    home, found = with_api(lambda api: find_image(api, image))
    confirm(f"Delete the image {found.name} from {home.name} for good?", yes)
    run_task(
        lambda api: api.delete_image(DeleteImage(id=home.id, image_id=found.id)), no_wait, as_json
    )


def format_of(file: PurePath, typed: str | None) -> ImageFormat:
    if declared := _FORMATS.get((typed or file.suffix.removeprefix(".")).lower()):
        return declared
    raise Invalid(f"Say what {file.name or 'it'} is, with --format qcow2, raw or iso.")


def upload_id_of(name: str, file: Path) -> UploadId:
    """A file that has changed gets another id, so that its bytes are not joined to old ones."""
    facts = file.stat()
    identity = [name, str(file.resolve()), facts.st_size, facts.st_mtime_ns]
    return UploadId(uuid5(_UPLOADS, json.dumps(identity)))


def _row(item: msgspec.Struct, home: Datastore) -> dict[str, Any]:
    place = {"datastore": home.name, "datastore_id": home.id, "stale": home.stale}
    return msgspec.structs.asdict(item) | place


def _home(row: dict[str, Any]) -> str:
    return f"{row['datastore']} (stale)" if row["stale"] else str(row["datastore"])


def _progress(received: int, size: int) -> str:
    return f"{show_bytes(received)} of {show_bytes(size)}"
