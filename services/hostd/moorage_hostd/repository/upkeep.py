"""Opening, listing, pruning and checking a repository."""

from datetime import datetime
from typing import Annotated

import msgspec

from moorage_core.contracts.restore_points import MAX_POINTS, OpenedRepository, Point
from moorage_core.errors import Failed, NotFound, TooLarge
from moorage_hostd.repository import orders, points
from moorage_hostd.repository.restic import Restic


class _Config(msgspec.Struct):
    id: Annotated[str, msgspec.Meta(max_length=64, pattern="^[0-9a-f]+$")]


class _Summary(msgspec.Struct):
    data_added_packed: int = 0


class _Snapshot(msgspec.Struct):
    id: str
    time: datetime
    tags: list[str] = []
    summary: _Summary = msgspec.field(default_factory=_Summary)


def open_repository(restic: Restic, work: orders.Open) -> OpenedRepository:
    try:
        said, created = restic.run("cat", "--no-lock", "config"), False
    except NotFound:
        if not work.create:
            raise
        said, created = restic.run("init", "--json", "--repository-version=2"), True
    return OpenedRepository(id=msgspec.json.decode(said, type=_Config).id, created=created)


def list_points(restic: Restic, work: orders.List) -> list[Point]:
    found = [each for each in _points(restic) if work.vm_id in (None, each.vm_id)]
    if len(found) > MAX_POINTS:
        raise TooLarge(f"The repository holds more than {MAX_POINTS:,} restore points.")
    return found


def forget(restic: Restic, work: orders.Forget) -> None:
    """Never a snapshot that something else has put in the repository."""
    ids = {each.id for each in _points(restic)}.intersection(work.point_ids)
    if ids:
        restic.run("forget", "--quiet", *(["--prune"] if work.prune else []), *ids)
    elif work.prune:
        restic.run("prune", "--quiet")


def check(restic: Restic, work: orders.Check) -> None:
    data = [f"--read-data-subset={work.read_percent}%"] if work.read_percent else []
    try:
        restic.run("check", "--quiet", *data)
    except Failed as error:
        if "contains errors" not in str(error):
            raise
        raise Failed(
            "The repository is damaged, and some of its points may not restore. "
            "`restic check --read-data` names the files, and `restic repair` mends the rest."
        ) from None


def _points(restic: Restic) -> list[Point]:
    said = restic.run("snapshots", "--no-lock", "--json", f"--tag={points.OURS}")
    found = msgspec.json.decode(said, type=list[_Snapshot])
    found.sort(key=lambda each: each.time, reverse=True)
    ours = (points.point_of(e.id, e.tags, e.summary.data_added_packed) for e in found)
    return list(filter(None, ours))
