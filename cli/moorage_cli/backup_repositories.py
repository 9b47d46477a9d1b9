"""`moorage backup repository`."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.lookup import DatastoreOption, HostOption, NameArgument, datastore_on, every, pick
from moorage_cli.output import Json, local_time, print_list, print_result, say
from moorage_cli.pem_files import read_authorities
from moorage_cli.prompts import Yes, ask_password, confirm
from moorage_cli.waiting import NoWait, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import backup_catalogue as catalogue
from moorage_core.contracts.backup_catalogue import Repository, RepositoryRef, TendRepository
from moorage_core.contracts.restore_points import S3Bucket
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Invalid

app = typer.Typer(help="Where backups are kept: on a datastore, or on S3.", no_args_is_help=True)

Named = Annotated[str, typer.Argument(help="The repository's name or id.")]
RepositoryOption = Annotated[str | None, typer.Option(help="A repository's name or id.")]
AccessKey = Annotated[
    str | None, typer.Option(help="For S3. The secret key is asked for, or read from a pipe.")
]


async def repository_id_of(api: ControllerApi, typed: str | None) -> UUID | None:
    return None if typed is None else (await _find_in(api, typed)).id


@app.command()
def add(
    name: NameArgument,
    datastore: DatastoreOption = None,
    host: HostOption = None,
    folder: Annotated[str, typer.Option(help="Its folder under backups/ there.")] = "default",
    s3: Annotated[str | None, typer.Option(help="https://SERVER/BUCKET, and any prefix.")] = None,
    access_key: AccessKey = None,
    region: Annotated[str, typer.Option(help="The bucket's region.")] = "",
    ca: Annotated[Path | None, typer.Option(help="The S3 server's CA, as a PEM file.")] = None,
    attach: Annotated[
        bool, typer.Option("--attach", help="It exists. Its key is asked for, after S3's.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Create a repository and print its key, or attach one that exists."""
    if (datastore is None) == (s3 is None):
        raise Invalid("Give either --datastore or --s3.")
    request = catalogue.AddRepository(
        name=name,
        datastore_id=None if datastore is None else datastore_on(datastore, host).id,
        folder=folder,
        s3=None if s3 is None else _bucket(s3, access_key, region, ca),
        password=ask_password("The repository's key") if attach else None,
    )
    added = with_api(lambda api: api.add_repository(request))
    found = added.repository
    if attach:
        held = found.problem or f"Restore points: {found.point_count}."
        print_result(found, f"Attached {name}. {held}", as_json)
        return
    say(f"Created {name}. Keep its key away from this estate: nothing is restored without it.")
    print_result(added, added.password, as_json)


@app.command("list")
def list_repositories(as_json: Json = False) -> None:
    """List the repositories."""
    print_list(
        with_api(lambda api: every(api.list_repositories, Paged())),
        {
            "name": lambda each: each.name + (" (default)" if each.is_default else ""),
            "location": lambda each: each.location,
            "points": lambda each: each.point_count,
            "scanned": lambda each: each.scanned_at and local_time(each.scanned_at),
            "checked": lambda each: each.checked_at and local_time(each.checked_at),
            "problem": lambda each: each.damage or each.problem or None,
        },
        "No repositories. Add one with `moorage backup repository add`.",
        as_json,
    )


@app.command()
def key(repository: Named, as_json: Json = False) -> None:
    """Print a repository's key. The audit record notes who asked."""
    request = RepositoryRef(id=_find(repository).id)
    found = with_api(lambda api: api.reveal_repository_key(request))
    print_result(found, found.password, as_json)


@app.command()
def edit(
    repository: Named,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
    default: Annotated[bool, typer.Option("--default", help="Make it the default.")] = False,
    access_key: AccessKey = None,
    as_json: Json = False,
) -> None:
    """Rename a repository, make it the default, or change its S3 credentials."""
    found = _find(repository)
    request = catalogue.EditRepository(
        id=found.id,
        revision=found.revision,
        name=name,
        make_default=default,
        access_key=access_key,
        secret_key=ask_password("The S3 secret key") if access_key else None,
    )
    print_result(with_api(lambda api: api.edit_repository(request)), "Saved.", as_json)


@app.command()
def remove(repository: Named, yes: Yes = False, as_json: Json = False) -> None:
    """Forget a repository and its key. Its files stay."""
    found = _find(repository)
    confirm(f"Forget {found.name}? Without your own copy of its key, its backups are lost.", yes)
    done = with_api(lambda api: api.remove_repository(RepositoryRef(id=found.id)))
    print_result(done, f"Forgot {found.name}. Its files stay at {found.location}.", as_json)


@app.command()
def scan(repository: Named, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Read again which restore points it holds."""
    request = TendRepository(id=_find(repository).id)
    run_task(lambda api: api.scan_repository(request), no_wait, as_json)


@app.command()
def prune(repository: Named, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Remove what its jobs no longer keep, and free all unused room."""
    request = TendRepository(id=_find(repository).id)
    run_task(lambda api: api.prune_repository(request), no_wait, as_json)


@app.command()
def check(
    repository: Named,
    read: Annotated[int, typer.Option(help="The percentage of its data to read too.")] = 0,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Look for damage in it."""
    request = catalogue.CheckBackups(id=_find(repository).id, read_percent=read)
    run_task(lambda api: api.check_backups(request), no_wait, as_json)


def _bucket(url: str, access_key: str | None, region: str, ca: Path | None) -> S3Bucket:
    try:
        parts = urlsplit(url.removeprefix("s3:"))
    except ValueError:
        parts = urlsplit("")
    bucket, _, prefix = parts.path.strip("/").partition("/")
    if not (parts.netloc and bucket and access_key):
        raise Invalid("Give --s3 as https://SERVER/BUCKET[/PREFIX], with --access-key.")
    return S3Bucket(
        endpoint=f"{parts.scheme}://{parts.netloc}",
        bucket=bucket,
        prefix=prefix,
        region=region,
        access_key=access_key,
        secret_key=ask_password("The S3 secret key"),
        ca_pem=read_authorities(ca),
    )


async def _find_in(api: ControllerApi, typed: str) -> Repository:
    return pick("backup repository", typed, await every(api.list_repositories, Paged()))


def _find(typed: str) -> Repository:
    return with_api(lambda api: _find_in(api, typed))
