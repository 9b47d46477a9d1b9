"""Does one thing to the pool's images, in a process that can be killed if the pool hangs.

An image carries the token of the pointer that it was made for. It is made and removed under a name
with that token in it, so its plain name stands only for a whole image, whose owner is known.
"""

import errno
import json
import random
import sys
import time
from contextlib import suppress
from datetime import UTC
from typing import Any

import rados
import rbd

_TOKEN = "moorage.token"
_SAMPLE = 512
# A client that was killed counts as a user of its image for 30 s.
_DEAD_USER_S = 45


def create(pool: Any, name: str, token: str, size: int) -> None:
    """With no exclusive lock: it fences nothing, and a dead owner's would hold up a failover."""
    draft = f"{name}.{token}"
    rbd.RBD().create(pool, draft, size, old_format=False, features=rbd.RBD_FEATURE_LAYERING)
    with rbd.Image(pool, draft) as image:
        image.metadata_set(_TOKEN, token)
        # Saved memory is good only if no write has come since.
        image.metadata_set("conf_rbd_mtime_update_interval", "1")
    rbd.RBD().rename(pool, draft, name)


def remove(pool: Any, name: str, token: str) -> None:
    draft, give_up_at = f"{name}.{token}", time.monotonic() + _DEAD_USER_S
    pool.set_osdmap_full_try()
    with suppress(rbd.ImageNotFound):
        with _open(pool, name, token):
            pass
        rbd.RBD().rename(pool, name, draft)
    with suppress(rbd.ImageNotFound), rbd.Image(pool, draft) as image:
        for snapshot in list(image.list_snaps()):
            image.remove_snap(snapshot["name"])
    with suppress(rbd.ImageNotFound):
        while True:
            try:
                return rbd.RBD().remove(pool, draft)  # type: ignore[no-any-return]
            except rbd.ImageBusy:
                if time.monotonic() > give_up_at:
                    raise
            time.sleep(1)


def rename(pool: Any, name: str, token: str, to: str) -> None:
    with suppress(rbd.ImageNotFound), _open(pool, to, token):
        return
    _open(pool, name, token).close()
    rbd.RBD().rename(pool, name, to)


def describe(pool: Any, name: str, token: str) -> dict[str, int]:
    with _open(pool, name, token) as image:
        since_1970 = image.modify_timestamp().replace(tzinfo=UTC).timestamp()
        return {"size_bytes": image.size(), "modified_at": int(since_1970)}


def measure(pool: Any, tokens: dict[str, str]) -> dict[str, dict[str, int]]:
    """Leaves out those that have no image."""
    found = {}
    for name, token in tokens.items():
        with suppress(rbd.ImageNotFound), _open(pool, name, token) as image:
            found[name] = describe(pool, name, token) | {"used_bytes": _used(pool, image.stat())}
    return found


def extents(pool: Any, name: str, token: str) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    with _open(pool, name, token) as image:
        image.diff_iterate(
            0, image.size(), None, lambda at, size, _: found.append((at, size)), whole_object=True
        )
    return found


def changes(pool: Any, name: str, token: str, since: str | None, until: str) -> list[list[int]]:
    """What was written or discarded between two snapshots. With no `since`, all its data."""
    found: list[list[int]] = []
    with _open(pool, name, token) as image:
        image.set_snap(until)
        image.diff_iterate(0, image.size(), since, lambda at, size, _: found.append([at, size]))
    return found


def _used(pool: Any, image: dict[str, Any]) -> int:
    """From a sample of its objects, since a large disk has millions."""
    count, sizes = image["num_objs"], []
    sample = random.Random(0).sample(range(count), min(count, _SAMPLE))
    names = (f"{image['block_name_prefix']}.{number:016x}" for number in sample)
    asked = [pool.aio_stat(name, lambda _, size, __: sizes.append(size or 0)) for name in names]
    for each in asked:
        each.wait_for_complete_and_cb()
    return int(sum(sizes) * count // max(1, len(sample)))


def _open(pool: Any, name: str, token: str) -> Any:
    image = rbd.Image(pool, name, read_only=True)
    if dict(image.metadata_list()).get(_TOKEN) != token:
        image.close()
        raise rbd.ImageNotFound(f"{name} was made for another pointer", errno.ENOENT)
    return image


def main(conf: str, part: str, action: str) -> None:
    actions = create, remove, rename, describe, measure, extents, changes
    work: Any = {each.__name__: each for each in actions}
    try:
        with rados.Rados(conffile=conf, rados_id=part) as cluster, cluster.open_ioctx(part) as pool:
            answer = {"result": work[action](pool, **json.load(sys.stdin))}
    except (rados.Error, rbd.Error) as error:
        print(error, file=sys.stderr)
        # Only an image can be missing. Whatever else is, such as a key, says nothing of the disk.
        missing = isinstance(error, rbd.ImageNotFound)
        code = abs(getattr(error, "errno", None) or errno.EIO)
        answer = {"errno": errno.ENOENT if missing else errno.EIO if code == errno.ENOENT else code}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
