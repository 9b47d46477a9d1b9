"""An import reaches the pool from a sandbox that has no network, and an export leaves it."""

import random

import pools
import pytest
from foreign import MIB, simple_ova

from moorage_lab import ceph_tools

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

lab = pools.lab_fixture("import-hci", hci=True)


def test_a_disk_goes_to_the_pool_thin_and_comes_back_byte_for_byte(estate, tmp_path):
    pools.whole(estate)
    data = random.Random(1).randbytes(MIB) + bytes(62 * MIB) + random.Random(2).randbytes(MIB)
    package = simple_ova(tmp_path / "web.ova", data)
    id = estate.json("vm", "import", package, "--datastore", "hci")["target"]["id"]
    assert f"{id}.disk-0" in ceph_tools.images(estate.lab.machine("host1"))
    files = estate.api("GET", f"/datastores/{estate.datastore('hci')['id']}/files?path=vms/{id}")
    assert sum(each["used_bytes"] for each in files["items"]) < 16 * MIB
    estate.cli("vm", "start", id)
    estate.cli("vm", "stop", id, "--force")

    estate.cli("vm", "export", id, "-o", tmp_path / "out.ova")
    words = ("--new-macs", "--datastore", "shared")
    vm = estate.vm(estate.json("vm", "import", tmp_path / "out.ova", *words)["target"]["id"])
    raw = ("qemu-img", "convert", "-f", "qcow2", vm["disks"][0]["path"], "/mnt/shared/back.raw")
    estate.on(vm["host"], *raw)
    assert (estate.lab.folder / "shared/back.raw").read_bytes() == data
