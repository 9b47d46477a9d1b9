"""Packages that lie on a datastore, where they are only ever read."""

from pathlib import Path, PurePosixPath

from moorage_core.contracts.imports import PackageSource
from moorage_core.errors import Invalid, NotFound
from moorage_core.packages.files import Folder, inside
from moorage_core.packages.package import Package
from moorage_hostd.layout import OWN_FOLDERS


def package_on(root: Path, source: PackageSource) -> Package:
    """It blocks, so it runs in a lane."""
    path = PurePosixPath(inside(source.path.lstrip("/")))
    folder = root / path.parent
    if folder.resolve() != folder:
        raise Invalid(f"{source.path} lies behind a link, and links are not followed.")
    files = Folder(folder)
    if not folder.is_dir() or not (main := files.find(path.name)):
        raise NotFound(f"The datastore has no file {source.path}.")
    package = Package(files, main, source)
    package.survey()
    for member in files.used.values():
        top, *below = member.path.relative_to(root).parts
        if below and top.casefold() in OWN_FOLDERS:
            raise Invalid(f"{member.name} is in {top}, a folder of Moorage's own.")
    return package
