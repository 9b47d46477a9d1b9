"""Files on this machine that a command uploads, or saves."""

import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from moorage_cli.output import printable
from moorage_cli.waiting import progress_bar
from moorage_core.errors import Invalid
from moorage_core.http.files import read_chunks
from moorage_core.state import sync_path


@contextmanager
def uploading(file: Path, size: int, offset: int = 0) -> Iterator[AsyncIterator[bytes]]:
    """The body of an upload, which shows its progress."""
    with file.open("rb") as source, progress_bar() as bar:
        if offset:
            source.seek(offset)
        row = bar.add_task(printable(f"Upload {file.name}"), total=size, completed=offset)
        yield read_chunks(source, lambda sent: bar.advance(row, sent))


@contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """It gets its name once it is whole. A file that it replaces passes its mode on."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise Invalid(f"{path} is not a file in a folder that exists.")
    with TemporaryDirectory(prefix=".moorage-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
        sync_path(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
