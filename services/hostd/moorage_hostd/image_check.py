"""Checks a disk image that is a file of its own."""

from pathlib import Path

from moorage_core.contracts.storage import ImageFormat
from moorage_core.image_check import HEAD_BYTES, check_image

__all__ = ["check_image", "check_image_file"]


def check_image_file(path: Path, format: ImageFormat) -> int:
    with path.open("rb") as file:
        return check_image(file.read(HEAD_BYTES), path.stat().st_size, format)
