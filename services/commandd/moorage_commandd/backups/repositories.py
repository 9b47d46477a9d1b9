"""The repositories that this estate has the keys of, and the hosts through which it reads them."""

import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID, uuid4

import msgspec
from msgspec.structs import replace
from psycopg.errors import ForeignKeyViolation, UniqueViolation

from moorage_commandd.database import Database, Queries
from moorage_commandd.inventory import datastores, hosts
from moorage_commandd.links import Links
from moorage_commandd.people.tables import require_revision
from moorage_commandd.sealing import Sealer
from moorage_core.api.host import HostApi
from moorage_core.contracts.backup_catalogue import AddRepository, EditRepository, Repository
from moorage_core.contracts.common import DatastoreId, HostId
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.restore_points import OpenedRepository, OpenRepository, RepositoryAccess
from moorage_core.errors import Conflict, Failed, Invalid, NotFound, Unreachable, Unsupported

T = TypeVar("T")

MAX_REPOSITORIES = 100
_HOSTS_TRIED = 3


@dataclass(frozen=True)
class Opened:
    id: UUID
    name: str
    access: RepositoryAccess


async def all_repositories(queries: Queries, id: UUID | None = None) -> list[Repository]:
    return await queries.rows(
        Repository,
        """SELECT *, coalesce(nullif(unread, ''), unpruned) AS problem,
            (SELECT count(*) FROM restore_points WHERE repository_id = r.id) AS point_count
        FROM backup_repositories r WHERE id = coalesce(%(id)s, id) ORDER BY name""",
        {"id": id},
    )


async def get_repository(queries: Queries, id: UUID) -> Repository:
    for found in await all_repositories(queries, id):
        return found
    raise NotFound(f"There is no backup repository {id}.")


async def default_id(queries: Queries) -> UUID:
    id: UUID | None = await queries.value("SELECT id FROM backup_repositories WHERE is_default")
    if id is None:
        raise Conflict("There is no default backup repository. Add one, or make one the default.")
    return id


async def hosts_reaching(queries: Queries, datastore: DatastoreId | None) -> list[Host]:
    """With no datastore it is on S3, and any host may do."""
    fleet = [each for each in await hosts.all_hosts(queries) if not (each.stale or each.problem)]
    if datastore:
        mounts = await datastores.sightings_of(queries, datastore)
        ready = {each.host_id for each in mounts if each.report.state == "ready"}
        fleet = [each for each in fleet if each.id in ready]
    return sorted(fleet, key=lambda each: each.maintenance != "no")


async def require_hosts(queries: Queries, datastore: DatastoreId | None) -> list[Host]:
    if found := await hosts_reaching(queries, datastore):
        return found
    lack = "that answers has its datastore ready" if datastore else "answers"
    raise Conflict(f"The backup repository cannot be reached: no host {lack}.")


@contextmanager
def if_up_to_date(links: Links, host: HostId) -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        if not str(error).startswith("Nothing is at "):
            raise
        name = links.get(host).peer.name
        raise Unsupported(f"{name} needs an update before it can back up or restore.") from None


class Repositories:
    def __init__(self, database: Database, sealer: Sealer, links: Links) -> None:
        self._database = database
        self._sealer = sealer
        self._links = links

    async def open(self, id: UUID) -> Opened:
        sql = "SELECT name, sealed_access FROM backup_repositories WHERE id = %(id)s"
        if (row := await self._database.row(_Sealed, sql, {"id": id})) is None:
            raise NotFound(f"There is no backup repository {id}.")
        if (text := self._sealer.unseal(id, row.sealed_access)) is None:
            raise Failed(f"The key of {row.name} cannot be read. Remove it, and attach it again.")
        return Opened(id, row.name, msgspec.json.decode(text, type=RepositoryAccess))

    async def ask(self, access: RepositoryAccess, call: Callable[[HostApi], Awaitable[T]]) -> T:
        """A host of an older release, or one with no way to the S3 server, is passed over."""
        *others, last = (await require_hosts(self._database, access.datastore_id))[:_HOSTS_TRIED]
        for host in others:
            try:
                return await call(HostApi(self._links.get(host.id)))
            except (NotFound, Unreachable):
                continue
        with if_up_to_date(self._links, last.id):
            return await call(HostApi(self._links.get(last.id)))

    async def add(self, request: AddRepository) -> Opened:
        present = await all_repositories(self._database)
        if len(present) >= MAX_REPOSITORIES:
            raise Conflict(f"There can be at most {MAX_REPOSITORIES} backup repositories.")
        location = await self._location(request)
        for each in present:
            if each.name == request.name:
                raise Conflict(f"There already is a repository named {request.name}.")
            if (each.datastore_id, each.location) == (request.datastore_id, location):
                raise Conflict(f"The repository {each.name} is already at {location}.")
        access = RepositoryAccess(
            password=request.password or "-".join(secrets.token_hex(4) for _ in range(6)),
            datastore_id=request.datastore_id,
            folder=request.folder,
            s3=request.s3,
        )
        found, id = await self._try(access, create=request.password is None), uuid4()
        if not await self._database.execute(
            """INSERT INTO backup_repositories
                (id, name, is_default, restic_id, datastore_id, location, sealed_access, scanned_at)
            SELECT %(id)s, %(name)s, NOT EXISTS (SELECT FROM backup_repositories WHERE is_default),
                %(restic_id)s, %(datastore_id)s, %(location)s, %(sealed)s,
                CASE WHEN %(empty)s THEN now() END ON CONFLICT DO NOTHING""",
            {
                "id": id,
                "name": request.name,
                "restic_id": found.id,
                "datastore_id": request.datastore_id,
                "location": location,
                "empty": found.created,
                "sealed": self._seal(id, access),
            },
        ):
            raise Conflict("That repository, or a copy of it, is attached already.")
        return Opened(id, request.name, access)

    async def edit(self, request: EditRepository) -> None:
        present = await get_repository(self._database, request.id)
        require_revision(present.name, present.revision, request.revision)
        sealed = None
        if request.access_key or request.secret_key:
            access = (await self.open(request.id)).access
            if not (access.s3 and request.access_key and request.secret_key):
                raise Invalid("`access_key` and `secret_key` go together, for a repository on S3.")
            s3 = replace(access.s3, access_key=request.access_key, secret_key=request.secret_key)
            await self._try(replace(access, s3=s3), create=False)
            sealed = self._seal(request.id, replace(access, s3=s3))
        values = msgspec.structs.asdict(request) | {"sealed": sealed}
        async with self._database.transaction() as queries:
            try:
                changed = await queries.execute(
                    """UPDATE backup_repositories SET name = coalesce(%(name)s, name),
                        sealed_access = coalesce(%(sealed)s, sealed_access), revision = revision + 1
                    WHERE id = %(id)s AND revision = %(revision)s""",
                    values,
                )
            except UniqueViolation:
                raise Conflict(f"There already is a repository named {request.name}.") from None
            if not changed:
                raise Conflict(f"Someone else changed {present.name} meanwhile. Look again.")
            if request.make_default:
                sql = "UPDATE backup_repositories SET is_default = (id = %(id)s)"
                await queries.execute(sql, values)

    async def remove(self, id: UUID) -> None:
        name = (await get_repository(self._database, id)).name
        try:
            sql = "DELETE FROM backup_repositories WHERE id = %(id)s"
            async with self._database.transaction(unbounded=True) as queries:
                await queries.execute(sql, {"id": id})
        except ForeignKeyViolation:
            raise Conflict(f"Backup jobs write to {name}. Move or delete them first.") from None

    async def _location(self, request: AddRepository) -> str:
        if request.datastore_id and not request.s3:
            datastore = await datastores.get_datastore(self._database, request.datastore_id)
            return f"{datastore.name}:backups/{request.folder}"
        if (s3 := request.s3) and not request.datastore_id:
            return f"s3:{s3.endpoint.rstrip('/')}/{s3.bucket}/{s3.prefix}".rstrip("/")
        raise Invalid("Give either `datastore_id` or `s3`.")

    async def _try(self, access: RepositoryAccess, *, create: bool) -> OpenedRepository:
        request = OpenRepository(repository=access, create=create)
        return await self.ask(access, lambda host: host.open_repository(request))

    def _seal(self, id: UUID, access: RepositoryAccess) -> bytes:
        return self._sealer.seal(id, msgspec.json.encode(access).decode())


class _Sealed(msgspec.Struct):
    name: str
    sealed_access: bytes
