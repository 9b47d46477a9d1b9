"""This estate's records, each of which gets a new version when it changes or goes."""

import asyncio
from collections.abc import Mapping
from uuid import UUID

from moorage_commandd.database import Database, as_json
from moorage_commandd.fleet import sources
from moorage_core.contracts.common import HostId
from moorage_core.contracts.replicas import PAGE_BYTES, PAGE_RECORDS, Entry, RecordPage

# Versions follow the clock, so that a controller restored from an old backup starts above all
# that it has forgotten. They rise all the same if the clock goes back.
_NEXT = """row_number() OVER () + greatest((SELECT max(version) FROM own_records),
    (extract(epoch FROM clock_timestamp()) * 1000000)::bigint)"""
_ISSUE = f"""INSERT INTO own_records SELECT %(kind)s, id, {_NEXT}, body FROM changed
    ON CONFLICT (kind, id) DO UPDATE SET version = excluded.version, body = excluded.body"""
_ALL_OF_A_KIND = f"""WITH changed AS (
    SELECT id, new.body FROM (SELECT id, body FROM own_records WHERE kind = %(kind)s) old
    FULL JOIN (SELECT key::uuid AS id, value AS body FROM jsonb_each(%(all)s)) new USING (id)
    WHERE old.body IS DISTINCT FROM new.body) {_ISSUE}"""
# After a restore, a silent host's reports can be older than the records. So only a host that
# answers changes a record or ends one.
_VMS = f"""WITH reported AS (
    SELECT DISTINCT ON (id) id, host_id = ANY(%(answering)s::uuid[]) AND state <> 'unknown' AS sure,
        report - ARRAY['state', 'guest_agent', 'fault'] || jsonb_build_object('host_id', host_id)
            AS body
    FROM vm_reports WHERE id IN (
        SELECT id FROM vm_reports WHERE host_id = ANY(%(stirred)s::uuid[])
        UNION SELECT id FROM own_records WHERE host_id = ANY(%(stirred)s::uuid[]))
    ORDER BY id, host_id <> ALL(%(answering)s::uuid[]), state = 'stopped', host_id),
changed AS (
    SELECT new.id, new.body FROM reported new
    LEFT JOIN own_records old ON old.kind = 'vm' AND old.id = new.id
    WHERE old.id IS NULL OR (sure AND old.body IS DISTINCT FROM new.body)
    UNION ALL SELECT id, NULL FROM own_records old
    WHERE host_id IS NOT NULL AND NOT EXISTS (SELECT FROM vm_reports WHERE id = old.id)
    AND (host_id = ANY(%(answering)s::uuid[]) OR host_id NOT IN (SELECT id FROM hosts))) {_ISSUE}"""

Cursors = Mapping[HostId, str | None]
"""Each host's cursor at its last stored report, or None while it does not answer."""


class Ledger:
    def __init__(self, database: Database) -> None:
        self.sources = sources.built_in(database)
        self._database = database
        self._turn = asyncio.Lock()
        self._cursors: Cursors | None = None
        self._swept: dict[str, Mapping[UUID, object]] = {}

    async def head(self) -> int:
        return int(await self._database.value("SELECT max(version) FROM own_records") or 0)

    async def has_more_than(self, count: int, after: int) -> bool:
        sql = "SELECT true FROM own_records WHERE version > %(after)s OFFSET %(count)s LIMIT 1"
        return bool(await self._database.value(sql, {"after": after, "count": count}))

    async def page(self, after: int) -> RecordPage:
        entries = await self._database.rows(
            Entry,
            f"""SELECT kind, id, version, body FROM (
                SELECT *, sum(size) OVER (ORDER BY version) - size AS before FROM (
                    SELECT *, coalesce(octet_length(body::text), 0) AS size FROM own_records
                    WHERE version > %(after)s ORDER BY version LIMIT {PAGE_RECORDS}) next) sized
            WHERE before < {PAGE_BYTES} ORDER BY version""",
            {"after": after},
        )
        return RecordPage(entries=entries, head=await self.head())

    async def sweep(self, cursors: Cursors) -> None:
        """Looks at the VMs of only those hosts whose cursor has moved."""
        async with self._turn:
            for kind, source in self.sources.items():
                await self._replace(kind, await source())
            if cursors != (before := self._cursors):
                values = {
                    "kind": "vm",
                    "answering": [id for id, at in cursors.items() if at is not None],
                    "stirred": [
                        id for id, at in cursors.items() if (before or {}).get(id, 0) != at
                    ],
                }
                if await self._database.execute(_VMS, values) or before is None:
                    self._cursors = None
                    for kind, records in (await sources.named_by_vms(self._database)).items():
                        await self._replace(kind, records)
                self._cursors = cursors

    async def take_back(self, entries: list[Entry], after: int) -> None:
        """For what a host holds past the version that it was last known to have.

        Those are records from before a restore. The next sweep ends or corrects what is no longer
        so. Ours from the same span are issued anew, as a reader that has passed it lacks them.
        """
        values = {"entries": as_json(entries), "after": after, "upto": entries[-1].version}
        async with self._turn:
            await self._database.execute(
                f"""WITH span AS (SELECT DISTINCT ON (kind, id) kind, id, body FROM (
                    SELECT e.* FROM jsonb_to_recordset(%(entries)s)
                        e(kind text, id uuid, version bigint, body jsonb)
                    WHERE NOT EXISTS (SELECT FROM own_records o
                        WHERE (o.kind, o.id) = (e.kind, e.id) AND o.version > %(upto)s)
                    UNION ALL SELECT kind, id, version, body FROM own_records
                    WHERE version > %(after)s AND version <= %(upto)s) both_sides
                    ORDER BY kind, id, version DESC)
                INSERT INTO own_records
                SELECT kind, id, greatest({_NEXT}, %(upto)s + row_number() OVER ()), body FROM span
                ON CONFLICT (kind, id) DO UPDATE
                SET version = excluded.version, body = excluded.body""",
                values,
            )
            self._cursors, self._swept = None, {}

    async def _replace(self, kind: str, records: Mapping[UUID, object]) -> None:
        if self._swept.get(kind) != records:
            await self._database.execute(_ALL_OF_A_KIND, {"kind": kind, "all": as_json(records)})
            self._swept[kind] = records
