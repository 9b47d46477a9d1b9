"""The verbs of `moorage cluster` for the datastores that its members should have."""

from dataclasses import dataclass
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import ClusterArgument, DatastoreArgument, cluster_named, pick
from moorage_cli.notation import show_nfs
from moorage_cli.output import Json, observed, print_json, print_list, print_result
from moorage_cli.waiting import NoWait, run_tasks
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import DatastoreId
from moorage_core.contracts.declarations import Declaration, DeclarationRef, Member
from moorage_core.contracts.fleet import Cluster, ClusterRef
from moorage_core.contracts.tasks import Task

app = typer.Typer()


@dataclass(frozen=True)
class _Declared:
    id: UUID
    name: str


@app.command()
def datastores(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show the datastores declared on a cluster, as each member has them."""
    _, declared = _declarations(cluster)
    if as_json:
        print_json(declared)
        return
    nobody: list[Member | None] = [None]
    print_list(
        [(each, member) for each in declared for member in each.members or nobody],
        {
            "datastore": lambda row: row[0].name,
            "declared": lambda row: _source(row[0]),
            "host": lambda row: row[1] and row[1].host,
            "state": lambda row: row[1] and observed(row[1].state, row[1].stale, row[1].age_s),
            "detail": lambda row: (row[1] and row[1].detail) or None,
        },
        "No datastore is declared. Declare one with `moorage datastore add --cluster`.",
        as_json=False,
    )


@app.command()
def apply(
    cluster: ClusterArgument,
    datastore: DatastoreArgument,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Give a declared datastore to the members that lack it."""
    request = _find(cluster, datastore)

    async def submit(api: ControllerApi) -> list[Task]:
        return (await api.apply_declaration(request)).items

    run_tasks(submit, "No member lacks it.", no_wait, as_json)


@app.command()
def withdraw(cluster: ClusterArgument, datastore: DatastoreArgument, as_json: Json = False) -> None:
    """Stop giving a datastore to new members. Those that have it keep it."""
    request = _find(cluster, datastore)
    done = with_api(lambda api: api.withdraw_declaration(request))
    print_result(done, f"Withdrew {datastore}. The hosts that have it keep it.", as_json)


def _declarations(cluster: str) -> tuple[Cluster, list[Declaration]]:
    found = cluster_named(cluster)
    return found, with_api(lambda api: api.list_declarations(ClusterRef(id=found.id))).items


def _find(cluster: str, datastore: str) -> DeclarationRef:
    """Among the declarations, since it may be that no host has the datastore."""
    found, declared = _declarations(cluster)
    candidates = [_Declared(each.datastore_id, each.name) for each in declared]
    chosen = pick(f"datastore declared on {found.name}", datastore, candidates)
    return DeclarationRef(id=found.id, datastore_id=DatastoreId(chosen.id))


def _source(declared: Declaration) -> str | None:
    return (
        f"{show_nfs(declared.nfs)}, NFS {declared.nfs.version}" if declared.nfs else declared.path
    )
