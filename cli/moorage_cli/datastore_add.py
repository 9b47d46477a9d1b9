"""`moorage datastore add`."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterOption, cluster_id_of, complete_host, every, find_host
from moorage_cli.notation import parse_nfs, refuse_together
from moorage_cli.output import Json
from moorage_cli.prompts import Yes, confirm
from moorage_cli.waiting import NoWait, run_task, run_tasks
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.declarations import DeclareDatastore
from moorage_core.contracts.fleet import AddDatastore, Host, HostRef, ListHosts
from moorage_core.contracts.storage import DatastoreKind, NfsVersion
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.sizes import show_mib


def add(
    name: Annotated[
        str, typer.Argument(help="What to call it. One that was used before keeps its name.")
    ],
    path: Annotated[
        str | None, typer.Option(help="A directory under /mnt or /srv on the hosts.")
    ] = None,
    nfs: Annotated[
        str | None, typer.Option(metavar="SERVER:/EXPORT", help="An NFS export.")
    ] = None,
    nfs_version: Annotated[NfsVersion | None, typer.Option(help="By default, 4.1.")] = None,
    disk: Annotated[
        str | None, typer.Option(metavar="ID", help="From `host disks`. A blank one is formatted.")
    ] = None,
    host: Annotated[
        list[str] | None,
        typer.Option(help="A host; may be repeated.", autocompletion=complete_host),
    ] = None,
    cluster: ClusterOption = None,
    local: Annotated[
        bool, typer.Option("--local", help="Each host's own directory, rather than a shared one.")
    ] = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Use a directory, an NFS export or a disk as a datastore.

    With --cluster and not --local, it is declared: present and future members get it.
    """
    refuse_together({"--path": path, "--nfs": nfs, "--disk": disk})
    refuse_together({"--nfs": nfs, "--local": local})
    if path is None and nfs is None and disk is None:
        raise Invalid("Say where the datastore lies, with --path, --nfs or --disk.")
    if nfs_version and nfs is None:
        raise Invalid("--nfs-version goes with --nfs.")
    if disk is not None and (cluster is not None or len(host or []) != 1):
        raise Invalid("A disk is in one host. Give exactly one --host, and no --cluster.")
    export = None if nfs is None else parse_nfs(nfs, nfs_version or "4.1")
    kind: DatastoreKind = "nfs" if export else "local" if local or disk else "shared-directory"
    hosts = with_api(lambda api: _find_hosts(api, host or []))
    cluster_id = with_api(lambda api: cluster_id_of(api, cluster))
    if disk is not None:
        _confirm_formatting(hosts[0], disk, yes)

    async def add_to(api: ControllerApi, chosen: list[Host]) -> Task:
        if not chosen:
            raise Invalid("Name the hosts with --host, or a cluster that has some with --cluster.")
        ids = list(dict.fromkeys(each.id for each in chosen))
        return await api.add_datastore(
            AddDatastore(name=name, kind=kind, path=path, nfs=export, disk_id=disk, host_ids=ids)
        )

    if cluster_id is None:
        run_task(lambda api: add_to(api, hosts), no_wait, as_json)
    elif local:
        members = with_api(lambda api: every(api.list_hosts, ListHosts(cluster_id=cluster_id)))
        run_task(lambda api: add_to(api, hosts + members), no_wait, as_json)
    else:
        declaration = DeclareDatastore(id=cluster_id, name=name, path=path, nfs=export)
        outsiders = [each for each in hosts if each.cluster_id != cluster_id]

        async def declare(api: ControllerApi) -> list[Task]:
            tasks = (await api.declare_datastore(declaration)).items
            return [*tasks, await add_to(api, outsiders)] if outsiders else tasks

        run_tasks(declare, f"Declared {name}.", no_wait, as_json, json_of=_as_one_task)


def _as_one_task(tasks: list[Task]) -> dict[str, object]:
    """Scripts read one task from this verb: the first that has not succeeded, or else the last."""
    telling = [each for each in tasks if each.state != "succeeded"][:1] or tasks[-1:]
    return {**(asdict(telling[0]) if telling else {}), "tasks": tasks}


async def _find_hosts(api: ControllerApi, typed: list[str]) -> list[Host]:
    return [await find_host(api, each) for each in typed]


def _confirm_formatting(host: Host, disk_id: str, yes: bool) -> None:
    disks = with_api(lambda api: api.list_host_disks(HostRef(id=host.id))).disks
    disk = next((each for each in disks if each.id == disk_id), None)
    if disk is None:
        raise NotFound(
            f"{host.name} has no disk with the id {disk_id!r}. `moorage host disks` lists them."
        )
    if disk.holds_datastore:
        return
    if disk.refusal:
        raise Conflict(f"The disk {disk.id} cannot become a datastore. {disk.refusal}")
    confirm(f"Format {disk.id} ({disk.device}, {show_mib(disk.size_mib)}) on {host.name}?", yes)
