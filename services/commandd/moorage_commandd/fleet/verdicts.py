"""Compares two estates' records. Those with one id merge only if they are equal."""

from collections.abc import Iterator
from typing import Any

import msgspec

from moorage_commandd.database import Queries
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.merged import Difference, Tally, Verdict

MAX_DIFFERING = 100
_MAX_FIELDS = 20
_MAX_VALUE = 200

# Where a VM last ran, and how often a record was edited, are no part of what it says.
_PAIRS = """WITH pairs AS (SELECT kind, id,
        ours.body - ARRAY['host_id', 'revision'] AS ours,
        theirs.body - ARRAY['host_id', 'revision'] AS theirs
    FROM (SELECT * FROM own_records WHERE body IS NOT NULL) ours
    FULL JOIN (SELECT * FROM far_records WHERE estate = %(estate)s AND body IS NOT NULL) theirs
    USING (kind, id))"""


async def judge(queries: Queries, estate: EstateId, name: str) -> Verdict:
    tallies = await queries.rows(
        Tally,
        f"""{_PAIRS} SELECT kind, count(ours) AS ours, count(theirs) AS theirs,
            count(*) FILTER (WHERE ours = theirs) AS merged,
            count(*) FILTER (WHERE ours <> theirs) AS differ
        FROM pairs GROUP BY kind ORDER BY kind""",
        {"estate": estate},
    )
    differing = await queries.rows(
        dict[str, Any],
        f"{_PAIRS} SELECT * FROM pairs WHERE ours <> theirs ORDER BY 1, 2 LIMIT {MAX_DIFFERING}",
        {"estate": estate},
    )
    differences = [
        Difference(
            kind=row["kind"],
            id=row["id"],
            name=str(row["ours"].get("name", "")),
            field=field[:_MAX_VALUE],
            ours=_shown(ours),
            theirs=_shown(theirs),
        )
        for row in differing
        for field, ours, theirs in list(unequal_fields(row["ours"], row["theirs"]))[:_MAX_FIELDS]
    ]
    differ = sum(each.differ for each in tallies)
    summary = (
        f"{name} has {_records(sum(each.theirs for each in tallies))}. "
        f"Equal to ours, and merged: {sum(each.merged for each in tallies)}. "
        f"With an id of ours but different, and kept apart: {differ}."
    )
    return Verdict(
        outcome="differs" if differ else "merged",
        summary=summary,
        tallies=tallies,
        differences=differences,
    )


def unread(why: str) -> Verdict:
    summary = f"The records have not been compared. {why}"
    return Verdict(outcome="unread", summary=summary, tallies=[], differences=[])


def unequal_fields(ours: object, theirs: object, at: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The innermost parts that differ, such as `disks[0].capacity_mib`."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted(ours.keys() | theirs.keys()):
            inner = f"{at}.{key}" if at else key
            if key in ours and key in theirs:
                yield from unequal_fields(ours[key], theirs[key], inner)
            else:
                yield inner, ours.get(key, msgspec.UNSET), theirs.get(key, msgspec.UNSET)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from unequal_fields(*pair, at=f"{at}[{index}]")
    elif ours != theirs:
        yield at, ours, theirs


def _shown(value: object) -> str:
    text = "(absent)" if value is msgspec.UNSET else msgspec.json.encode(value).decode()
    return text if len(text) <= _MAX_VALUE else f"{text[:_MAX_VALUE]}…"


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"
