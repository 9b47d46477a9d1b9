"""The estate's records, which a host holds so that other estates can do without its controller.

These calls block. SQLite makes a change cost its own size, and survive a power cut whole.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

import msgspec

from moorage_core.contracts.common import ControllerId, EstateId
from moorage_core.contracts.replicas import (
    PAGE_BYTES,
    PAGE_RECORDS,
    Entry,
    RecordPage,
    Shelved,
    ShelveRecords,
)
from moorage_core.errors import Failed

FORMAT = 1
_SCHEMA = f"""BEGIN;
    CREATE TABLE label (json BLOB NOT NULL);
    CREATE TABLE records (
        version INTEGER PRIMARY KEY, kind TEXT, id TEXT, body BLOB, UNIQUE (kind, id));
    PRAGMA user_version = {FORMAT};
    COMMIT"""


class Label(msgspec.Struct, frozen=True):
    """Whose records they are, who may read them, and the newest version.

    The readers hold for one `tenure`: a controller that was restored may not know of them.
    """

    owner: ControllerId | None = None
    readers: frozenset[EstateId] = frozenset()
    head: int = 0
    tenure: str = ""


@dataclass(frozen=True)
class Shelf:
    path: Path

    def label(self) -> Label:
        if not self.path.exists():
            return Label()
        with self._open() as database:
            row = database.execute("SELECT json FROM label").fetchone()
        return msgspec.json.decode(row[0], type=Label) if row else Label()

    def store(self, owner: ControllerId, tenure: str, request: ShelveRecords) -> Shelved:
        label = self.label()
        if label.owner != owner or not request.readers:
            self.path.unlink(missing_ok=True)
            label = Label()
        if not request.readers:
            return Shelved(taken=True, head=0)
        taken = request.after == label.head
        new = [each for each in request.entries if taken and each.version > label.head]
        head = max((each.version for each in new), default=label.head)
        if label != (label := Label(owner, frozenset(request.readers), head, tenure)):
            with self._open() as database, database:
                database.executemany(
                    "REPLACE INTO records VALUES (?, ?, ?, ?)",
                    ((e.version, e.kind, str(e.id), msgspec.json.encode(e.body)) for e in new),
                )
                database.execute("DELETE FROM label")
                database.execute("INSERT INTO label VALUES (?)", [msgspec.json.encode(label)])
        return Shelved(taken=taken, head=head)

    def page(self, after: int) -> RecordPage:
        entries, size = list[Entry](), 0
        sql = "SELECT * FROM records WHERE version > ? ORDER BY version LIMIT ?"
        with self._open() as database:
            for version, kind, id, text in database.execute(sql, [after, PAGE_RECORDS]).fetchall():
                if size < PAGE_BYTES:
                    body = msgspec.json.decode(text)
                    entries.append(Entry(kind=kind, id=UUID(id), version=version, body=body))
                size += len(text)
        return RecordPage(entries=entries, head=self.label().head)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as database:
                (found,) = database.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise Failed(f"{self.path} has format {found}, which is a newer release's.")
                if not found:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):
                self.path.unlink(missing_ok=True)  # It is damaged. The controller sends all again.
            raise Failed(f"The host's copy of the estate's records failed: {error}.") from None
