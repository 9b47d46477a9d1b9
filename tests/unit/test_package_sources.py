"""Where on a datastore a package may lie."""

import pytest

from moorage_core.contracts.imports import PackageSource
from moorage_core.errors import Invalid
from moorage_hostd.importing.sources import package_on


@pytest.mark.parametrize("top", ["backups", "Backups", "controller-backups", "vms"])
def test_nothing_is_imported_from_a_folder_of_moorages_own(tmp_path, top):
    (tmp_path / top).mkdir()
    (tmp_path / top / "disk.img").write_bytes(bytes(1024))
    with pytest.raises(Invalid, match="a folder of Moorage's own"):
        package_on(tmp_path, PackageSource(path=f"{top}/disk.img"))
