"""`moorage cluster`."""

import typer

from moorage_cli import (
    affinity,
    balance,
    cluster_datastores,
    cluster_ha,
    cluster_migration,
    cluster_quorum,
    cluster_scheduling,
    cluster_stretch,
    failovers,
    monitoring,
)
from moorage_cli.calls import with_api
from moorage_cli.lookup import (
    ClusterArgument,
    HostArgument,
    NameArgument,
    every,
    find_cluster,
    find_host,
)
from moorage_cli.output import Json, print_list, print_result
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import Done
from moorage_core.contracts.fleet import (
    Cluster,
    ClusterRef,
    CreateCluster,
    Host,
    ListByName,
    MoveHost,
    RenameCluster,
)
from moorage_core.errors import Conflict

app = typer.Typer(no_args_is_help=True)
app.command()(monitoring.capacity)
app.command()(cluster_migration.migration)
app.add_typer(cluster_datastores.app)
app.add_typer(cluster_ha.app, name="ha")
app.command()(failovers.failovers)
app.command()(failovers.failover)
app.add_typer(cluster_scheduling.app)
app.add_typer(affinity.app, name="affinity")
app.add_typer(balance.app, name="balance")
app.add_typer(cluster_quorum.app)
app.add_typer(cluster_stretch.app, name="stretch")


@app.command("list")
def list_clusters(as_json: Json = False) -> None:
    """List clusters."""
    print_list(
        with_api(lambda api: every(api.list_clusters, ListByName())),
        {
            "name": lambda c: c.name,
            "hosts": lambda c: c.host_count,
            "id": lambda c: c.id,
            "ha": lambda c: "on" if c.ha_enabled else "off",
        },
        "No clusters. Make one with `moorage cluster create`.",
        as_json,
    )


@app.command()
def create(name: NameArgument, as_json: Json = False) -> None:
    """Create an empty cluster."""
    cluster = with_api(lambda api: api.create_cluster(CreateCluster(name=name)))
    print_result(cluster, f"Created the cluster {cluster.name}.", as_json)


@app.command()
def rename(cluster: ClusterArgument, name: NameArgument, as_json: Json = False) -> None:
    """Rename a cluster."""

    async def run(api: ControllerApi) -> Cluster:
        old = await find_cluster(api, cluster)
        return await api.rename_cluster(RenameCluster(id=old.id, name=name, revision=old.revision))

    print_result(with_api(run), f"Renamed the cluster to {name}.", as_json)


@app.command()
def delete(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Delete a cluster that has no hosts."""

    async def run(api: ControllerApi) -> Done:
        return await api.delete_cluster(ClusterRef(id=(await find_cluster(api, cluster)).id))

    print_result(with_api(run), f"Deleted the cluster {cluster}.", as_json)


@app.command()
def add_host(cluster: ClusterArgument, host: HostArgument, as_json: Json = False) -> None:
    """Put a host in a cluster, taking it out of any other."""

    async def run(api: ControllerApi) -> Host:
        target, found = await find_cluster(api, cluster), await find_host(api, host)
        return await api.move_host(
            MoveHost(id=found.id, cluster_id=target.id, revision=found.revision)
        )

    moved = with_api(run)
    print_result(moved, f"{moved.name} is in the cluster {moved.cluster}.", as_json)


@app.command()
def remove_host(cluster: ClusterArgument, host: HostArgument, as_json: Json = False) -> None:
    """Take a host out of its cluster. It stays paired."""

    async def run(api: ControllerApi) -> Host:
        source, found = await find_cluster(api, cluster), await find_host(api, host)
        if found.cluster_id != source.id:
            raise Conflict(f"{found.name} is not in the cluster {source.name}.")
        return await api.move_host(MoveHost(id=found.id, cluster_id=None, revision=found.revision))

    moved = with_api(run)
    print_result(moved, f"{moved.name} is in no cluster.", as_json)
