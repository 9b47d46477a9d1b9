"""Writes a backup to a datastore at an interval, through a host, and prunes the oldest."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID

from msgspec.structs import asdict

from moorage_commandd import audit
from moorage_commandd.inventory import datastores
from moorage_commandd.liveness import Notice
from moorage_commandd.looping import doze, repeat
from moorage_commandd.parts import Parts
from moorage_commandd.recovery.backups import STAMP, Backup, Backups
from moorage_core.api.host import HostApi
from moorage_core.contracts import recovery
from moorage_core.contracts.common import DatastoreId
from moorage_core.contracts.monitoring import Alarm
from moorage_core.errors import Conflict, Failed, Invalid, MoorageError, NotFound
from moorage_core.failures import as_moorage_error
from moorage_core.public.alarms import alarm
from moorage_core.public.datastores import is_working
from moorage_core.public.wording import THE_CONTROLLER

_LOOK_S = 30
_LATE = timedelta(hours=1)
_SEALED_FOR = UUID("6d6f6f72-6167-6520-6261-636b75707321")
# A success that lies in the future, by a clock that was wrong, must not put the next one off.
_SELECT = """SELECT *, (SELECT restored_at FROM controller), CASE WHEN succeeded_at <= now()
    THEN succeeded_at + make_interval(hours => every_hours) ELSE set_at END AS due_at
    FROM backup_schedule"""


class _Stored(recovery.BackupSchedule, frozen=True, kw_only=True):
    sealed_passphrase: bytes
    not_before: datetime
    set_at: datetime
    restored_at: datetime | None


class Schedule:
    def __init__(self, parts: Parts, backups: Backups, replaced: Callable[[], object]) -> None:
        self._parts = parts
        self._database = parts.database
        self._backups = backups
        self._replaced = replaced
        self._last_read: _Stored | None = None
        self._unpruned = ""
        self._changed = asyncio.Event()
        self._running = asyncio.Lock()

    async def show(self) -> recovery.BackupSchedule | None:
        if (stored := await self._read()) is None:
            return None
        fields = recovery.BackupSchedule.__struct_fields__
        return recovery.BackupSchedule(**{name: getattr(stored, name) for name in fields})

    async def set(self, request: recovery.SetBackupSchedule) -> None:
        """The first backup under the new terms is due at once."""
        await datastores.get_datastore(self._database, request.datastore_id)
        async with self._running:
            if request.passphrase:
                sealed = self._parts.sealer.seal(_SEALED_FOR, request.passphrase)
            elif present := await self._read():
                sealed = present.sealed_passphrase
            else:
                raise Invalid("`passphrase` is needed for a first schedule.")
            async with self._database.transaction() as queries:
                await queries.execute("DELETE FROM backup_schedule")
                await queries.execute(
                    "INSERT INTO backup_schedule (datastore_id, every_hours, keep,"
                    " sealed_passphrase) VALUES (%(datastore_id)s, %(every_hours)s, %(keep)s,"
                    " %(sealed)s)",
                    asdict(request) | {"sealed": sealed},
                )
        self._changed.set()

    async def end(self) -> None:
        await self._database.execute("DELETE FROM backup_schedule")
        self._last_read = None

    async def find(self, request: recovery.ListStoredBackups) -> recovery.StoredBackups:
        stored = await self._read()
        if (id := request.datastore_id or (stored.datastore_id if stored else None)) is None:
            return recovery.StoredBackups(items=[])
        return (await self._reach(id))[1]

    async def read_piece(self, request: recovery.ReadStoredBackup) -> recovery.Piece:
        host, _ = await self._reach(request.datastore_id)
        return await host.read_controller_backup(request)

    async def keep_up(self) -> None:
        await doze(self._changed, _LOOK_S)
        work = partial(self.run, only_if_due=True)
        await repeat("The controller was not backed up", work, _LOOK_S, self._changed)

    async def run(self, *, only_if_due: bool = False) -> None:
        async with self._running:
            stored = await self._read()
            if only_if_due and not (stored and _is_due(stored)):
                return
            if stored is None:
                raise Conflict("No backups are scheduled. Set a schedule first.")
            title = "Back the controller up to a datastore"
            try:
                async with audit.attempt(self._database, "controller.backup", title):
                    host, outdated = await self._store(stored)
            except Exception as raised:
                error = as_moorage_error(raised)
                await self._note(title, error, new=str(error) != stored.failure)
                raise error from None
            await self._prune(host, stored.datastore_id, outdated)
            await self._note(title, None, new=True)

    def alarms(self) -> Iterator[Alarm]:
        if (stored := self._last_read) is None:
            return
        if self._unpruned:
            yield alarm(
                "controller.pruning",
                "warning",
                THE_CONTROLLER,
                self._unpruned,
                affects="Old backups take up room on the datastore.",
                remedy="Mend the cause. The next backup tries again.",
            )
        if stored.failure:
            message = f"The controller's scheduled backup failed. {stored.failure}"
        elif datetime.now(UTC) > stored.due_at + _LATE:
            message = f"The controller's backup of {stored.due_at:%Y-%m-%d %H:%M} UTC was missed."
        else:
            return
        yield alarm(
            "controller.backup",
            "warning",
            THE_CONTROLLER,
            message,
            affects="If the controller is lost, so is all that changed since its last backup.",
            remedy="Mend the cause, then run the backup under Settings, Controller backups.",
        )

    async def _read(self) -> _Stored | None:
        self._last_read = await self._database.row(_Stored, _SELECT)
        return self._last_read

    async def _store(self, stored: _Stored) -> tuple[HostApi, list[str]]:
        """Returns the host that wrote it, and the backups that are now too many."""
        if self._replaced():
            raise Conflict("A newer controller has replaced this one, and makes the backups.")
        passphrase = self._parts.sealer.unseal(_SEALED_FOR, stored.sealed_passphrase)
        if passphrase is None:
            raise Failed("The passphrase cannot be read. Set it again.")
        id = stored.datastore_id
        host, earlier = await self._reach(id)
        backup = await self._backups.make(passphrase)
        with backup.file:
            await _send(host, id, backup)
        estate = backup.name.rpartition("-")[0]
        own = {each.name for each in earlier.items if each.name.startswith(estate)} - {backup.name}
        # A schedule out of a backup deletes nothing older than the restore: it may be the newer.
        if stored.restored_at and stored.set_at < stored.restored_at:
            own = {name for name in own if name > f"{estate}-{stored.restored_at:{STAMP}}"}
        return host, sorted(own, reverse=True)[stored.keep - 1 :]

    async def _prune(self, host: HostApi, id: DatastoreId, names: list[str]) -> None:
        """Its failure is not the backup's, whose retries would fill the datastore."""
        self._unpruned = ""
        for name in names:
            old = recovery.StoredBackupRef(datastore_id=id, name=name)
            try:
                async with audit.attempt(self._database, "controller.backup", f"Delete {name}"):
                    await host.delete_controller_backup(old)
            except MoorageError as error:
                self._unpruned = f"The controller's old backup {name} was not deleted. {error}"

    async def _note(self, title: str, error: MoorageError | None, *, new: bool) -> None:
        await self._database.execute(
            """UPDATE backup_schedule SET failure = %(failure)s,
                succeeded_at = CASE WHEN %(failure)s = '' THEN now() ELSE succeeded_at END,
                not_before = now() + interval '5 minutes'""",
            {"failure": str(error or "")},
        )
        await self._read()
        self._parts.events.inventory_changed()
        if new:
            problem = error.problem() if error else None
            await self._parts.tasks.note(
                Notice("controller.backup", title, THE_CONTROLLER, problem)
            )

    async def _reach(self, id: DatastoreId) -> tuple[HostApi, recovery.StoredBackups]:
        """A host that can keep backups there, and those that it finds."""
        datastore = await datastores.get_datastore(self._database, id)
        why = "No host that answers has it ready."
        for mount in filter(is_working, datastore.mounts):
            host = HostApi(self._parts.links.get(mount.host_id))
            try:
                request = recovery.ListStoredBackups(datastore_id=id)
                return host, await host.list_controller_backups(request)
            except NotFound:
                why = f"{mount.host} must be updated before it can keep backups."
            except MoorageError as error:
                why = str(error)
        raise Conflict(f"The datastore {datastore.name} cannot be reached. {why}")


def _is_due(stored: _Stored) -> bool:
    now = datetime.now(UTC)
    resting = now < stored.not_before < now + _LATE
    return not resting and (bool(stored.failure) or stored.due_at <= now)


async def _send(host: HostApi, datastore: DatastoreId, backup: Backup) -> None:
    for offset in range(0, backup.size_bytes, recovery.WRITE_BYTES):
        piece = recovery.WriteStoredBackup(
            datastore_id=datastore,
            name=backup.name,
            offset=offset,
            size_bytes=backup.size_bytes,
            content=backup.read(offset, recovery.WRITE_BYTES),
        )
        await host.write_controller_backup(piece)
