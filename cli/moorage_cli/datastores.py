"""`moorage datastore` and `moorage image`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.datastore_add import add
from moorage_cli.images import delete, discard, download, list_images, upload, uploads
from moorage_cli.lookup import (
    DatastoreArgument,
    HostOption,
    datastore_on,
    datastores_of,
    every,
    host_id_of,
)
from moorage_cli.notation import show_nfs
from moorage_cli.output import (
    Json,
    local_unix_time,
    observed,
    print_details,
    print_json,
    print_list,
    say,
    show_bytes,
)
from moorage_cli.prompts import Yes, confirm
from moorage_cli.waiting import NoWait, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.fleet import Datastore, Mount, RemoveDatastore
from moorage_core.contracts.host import DatastoreRef
from moorage_core.contracts.storage import ListFiles, RenameDatastore, StoredVm
from moorage_core.contracts.tasks import Task
from moorage_core.sizes import show_mib

app = typer.Typer(no_args_is_help=True)
app.command()(add)

images = typer.Typer(no_args_is_help=True)
images.command("list")(list_images)
for verb in (upload, download, uploads, discard, delete):
    images.command()(verb)


@app.command("list")
def list_datastores(host: HostOption = None, as_json: Json = False) -> None:
    """List datastores."""
    print_list(
        datastores_of(host),
        {
            "name": lambda each: each.name,
            "kind": lambda each: each.kind,
            "space": _space,
            "hosts": lambda each: ", ".join(f"{m.host} {_state(m)}" for m in each.mounts),
            "id": lambda each: each.id,
        },
        "No datastores. Every host brings one; pair a host with `moorage host add`.",
        as_json,
    )


@app.command()
def show(datastore: DatastoreArgument, host: HostOption = None, as_json: Json = False) -> None:
    """Show one datastore, as each of its hosts sees it."""
    found = datastore_on(datastore, host)
    details = {
        "Name": found.name,
        "Id": found.id,
        "Kind": found.kind,
        "Export": found.nfs and f"{show_nfs(found.nfs)}, NFS {found.nfs.version}",
        "Disk": found.disk_id,
        "Made of": "the hosts' own disks: see `moorage hci show`" if found.kind == "hci" else None,
        "Space": _space(found),
        "Images": ", ".join(image.name for image in found.images) or None,
        "Unfinished uploads": ", ".join(each.name for each in found.uploads) or None,
        **{f"On {m.host}": f"{m.path}: {_state(m)}. {m.detail}" for m in found.mounts},
    }
    print_details(found, details, as_json)


@app.command()
def rename(
    datastore: DatastoreArgument,
    name: Annotated[str, typer.Argument(help="The new name.")],
    host: HostOption = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Rename a datastore, on every host. Its VMs are not affected."""
    request = RenameDatastore(id=datastore_on(datastore, host).id, name=name)
    run_task(lambda api: api.rename_datastore(request), no_wait, as_json)


@app.command()
def files(
    datastore: DatastoreArgument,
    path: Annotated[str, typer.Argument(help="A folder inside it.")] = "",
    host: HostOption = None,
    as_json: Json = False,
) -> None:
    """List a folder of a datastore."""
    request = ListFiles(id=datastore_on(datastore, host).id, path=path.strip("/"))
    print_list(
        with_api(lambda api: every(api.list_files, request)),
        {
            "name": lambda each: each.name + ("/" if each.kind == "folder" else ""),
            "size": lambda each: show_bytes(each.size_bytes) if each.kind == "file" else None,
            "used": lambda each: show_bytes(each.used_bytes) if each.kind == "file" else None,
            "modified": lambda each: local_unix_time(each.modified_at),
            "holds": lambda each: each.label or None,
        },
        "The folder is empty.",
        as_json,
    )


@app.command()
def orphans(datastore: DatastoreArgument, host: HostOption = None, as_json: Json = False) -> None:
    """List the VMs and disks on a datastore that no known host uses."""
    request = DatastoreRef(id=datastore_on(datastore, host).id)
    found = with_api(lambda api: api.list_orphans(request))
    if as_json:
        print_json(found)
        return
    rows = [
        ("VM", vm.name or None, sum(disk.used_bytes for disk in vm.disks), vm.id, _caveat(vm))
        for vm in found.vms
    ]
    print_list(
        [*rows, *(("disk", disk.path, disk.used_bytes, None, None) for disk in found.disks)],
        {
            "kind": lambda row: row[0],
            "name": lambda row: row[1],
            "used": lambda row: show_bytes(row[2]),
            "id": lambda row: row[3],
            "note": lambda row: row[4],
        },
        "No orphans.",
        as_json=False,
    )
    if found.unsure_of:
        say(f"The reports of {', '.join(found.unsure_of)} are old, so this list may be wrong.")


@app.command()
def remove(
    datastore: DatastoreArgument,
    host: HostOption = None,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Stop using a datastore, on one host or on all. Its files stay."""
    found = datastore_on(datastore, host)
    confirm(f"Stop using the datastore {found.name} on {host or 'every host'}?", yes)

    async def submit(api: ControllerApi) -> Task:
        host_id = await host_id_of(api, host)
        return await api.remove_datastore(RemoveDatastore(id=found.id, host_id=host_id))

    run_task(submit, no_wait, as_json)


def _caveat(vm: StoredVm) -> str | None:
    return vm.problem or (f"Registered to the host {vm.host_id}." if vm.host_id else None)


def _space(datastore: Datastore) -> str:
    if datastore.space is None or datastore.stale:
        return "unknown"
    return f"{show_mib(datastore.space.free_mib)} free of {show_mib(datastore.space.capacity_mib)}"


def _state(mount: Mount) -> str:
    return observed(mount.state, mount.stale, mount.age_s)
