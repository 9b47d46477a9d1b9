"""Backups of disks on the pool, as the disks and Ceph's own tools confirm."""

import host_backups
import pools
import pytest
from guests import inside
from host_backups import chain_with_a_migration_and_a_power_cut, digest, scribble

from moorage_lab import ceph_tools

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

lab = pools.lab_fixture("hci-backups", hci=True)
repository = host_backups.repository


def snapshots_by_image(estate):
    host = estate.lab.machine("host1")
    return {image: ceph_tools.snapshots(host, image) for image in ceph_tools.images(host)}


def test_a_pooled_vm_goes_back_in_place_and_leaves_no_image(estate, new_vm, repository):
    pools.whole(estate)
    before = snapshots_by_image(estate)
    vm = new_vm("pooled", "--datastore", "hci", "--add-disk", "64M", "--start")
    inside(estate, vm, "echo one >/data/mark")
    scribble(estate, vm, 8, 4)
    point, held = repository.back_up(vm)["point"], digest(estate, vm)
    inside(estate, vm, "echo two >/data/mark; sync")
    scribble(estate, vm, 30)
    estate.cli("vm", "stop", "pooled", "--force")
    later = repository.back_up(vm)["point"]
    assert later["full_reason"] is None
    assert digest(estate, repository.restore(later, "on-files")) == digest(estate, vm)
    ours = [found for image, found in snapshots_by_image(estate).items() if vm["id"] in image]
    assert list(map(len, ours)) == [1, 1]

    estate.cli("vm", "edit", "pooled", "--add-disk", "8M")
    repository.ask("host2", "restore_in_place", id=vm["id"], point_id=point["id"])
    assert digest(estate, vm) == held
    images = {f"{vm['id']}.disk-{each}": [] for each in ("0", "vdb")}
    assert snapshots_by_image(estate) == before | images
    estate.cli("vm", "start", "pooled")
    assert inside(estate, vm, "cat /data/mark") == "one"


def test_disks_match_after_a_chain_with_a_migration_and_a_power_cut(estate, new_vm, repository):
    pools.whole(estate)
    vm = new_vm("chained", "--datastore", "hci", "--add-disk", "64M", "--start")
    reasons = chain_with_a_migration_and_a_power_cut(estate, repository, vm, "hci")
    assert reasons == ["first", None, "moved", None, None, None]  # A snapshot outlives a crash.
