"""Segments, stamps and tags; when a backup must be full; and what a restore makes of a point."""

import os
from pathlib import Path
from uuid import uuid4

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_core.contracts.common import MAX_DISK_MIB, MIB
from moorage_core.contracts.restore_points import Point
from moorage_core.errors import Failed, Invalid
from moorage_hostd import chains
from moorage_hostd.backing_up import contents
from moorage_hostd.chains import Chain, Link, Seen
from moorage_hostd.repository import points

VM = uuid4()
MAC = "02:00:00:00:00:01"
seeded = settings(derandomize=True, max_examples=40, deadline=None)
sizes = st.integers(1, MAX_DISK_MIB * MIB // 512).map(lambda sectors: sectors * 512)


@seeded
@given(sizes, st.data())
def test_segments_cover_a_disk_of_any_size_and_their_names_lead_back(size, data):
    count = points.segment_count(size)
    assert count <= points.MAX_SEGMENTS
    assert sum(points.segment_span(size, count - 1)) == size
    offset, length = points.segment_span(size, data.draw(st.integers(0, count - 1)))
    path = f"vda/00000000/{points.segment_name(offset)}"
    assert points.place_of(path, length, {"vda": size}) == ("vda", offset)


@pytest.mark.parametrize(
    ("path", "mib"),
    [
        ("vda/00000000/00000001", 2),
        ("vda/00000000/00000002", 1),
        ("vda/00000000/00000008", 2),
        ("vdb/00000000/00000000", 2),
        ("../00000000/00000000", 2),
    ],
)
def test_a_file_that_is_no_segment_is_refused(path, mib):
    with pytest.raises(Failed, match="no segment"):
        points.place_of(path, mib * MIB, {"vda": 8 * MIB})


def test_an_extent_touches_each_segment_that_it_reaches_into():
    extents = [(2 * MIB - 1, 2), (6 * MIB, 2 * MIB), (4 * MIB + 1, 0), (10 * MIB, 9 * MIB)]
    assert list(points.touched(11 * MIB, extents)) == [1, 1, 0, 1, 0, 1]


def test_a_changed_segment_never_keeps_its_stamp_and_an_unchanged_one_always_does():
    every, yes, no = bytes(range(256)), b"\1" * 256, bytes(256)
    assert all(
        new not in (old, points.HOLE) for old, new in enumerate(points.next_stamps(every, yes, yes))
    )
    assert points.next_stamps(every, no, yes) == points.next_stamps(every, no, no) == every
    assert points.next_stamps(every, yes, no) == no


@seeded
@given(st.text("a,%=2C é\u00a0", max_size=12))
def test_a_point_comes_back_from_its_tags_as_restic_keeps_them(text):
    sized = {"capacity_bytes": 1, "data_bytes": 0, "added_bytes": 3}
    named = {"vm_name": f"x{text}x", "label": text, "tags": ["a=b", "%2C"]}
    point = Point(id="a" * 64, vm_id=VM, taken_at=5, quiesced=False, **sized, **named)
    kept = [part.strip() for tag in points.tags_of(point) for part in tag.split(",")]
    assert points.point_of(point.id, kept, 3) == point
    assert points.point_of(point.id, kept[1:], 3) is None
    assert points.point_of(point.id, [*kept, "vm_name=a%0Ab"], 3) is None


CHAIN = Chain("point", "mark", {"vda": Link("/a", 512, b"\1")})


@pytest.mark.parametrize(
    ("device", "now", "why"),
    [
        ("vda", Seen(Path("/a"), 512, {"mark": True, "other": False}), None),
        ("vda", Seen(Path("/a"), 512, {"mark": False}), "crashed"),
        ("vda", Seen(Path("/a"), 512, {"other": True}), "crashed"),
        ("vda", Seen(Path("/a"), 1024, {"mark": True}), "resized"),
        ("vda", Seen(Path("/b"), 512, {"mark": True}), "moved"),
        ("vdb", Seen(Path("/a"), 512, {"mark": True}), "disks"),
    ],
)
def test_only_a_sound_mark_on_the_same_disk_allows_an_increment(device, now, why):
    assert chains.why_full(CHAIN, {device: now}) == why


def test_a_revert_breaks_every_chain_and_only_a_few_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(chains, "FOLDER", tmp_path)
    for repository in "abcde":
        chains.keep_chain(VM, repository, CHAIN)
    os.utime(tmp_path / str(VM) / "e.json", (0, 0))
    assert chains.read_chains(VM)["e"].mark == ""
    chains.break_chains(VM, "reverted")
    assert [each.broken for each in chains.read_chains(VM).values()] == ["reverted"] * 4
    assert "e" in chains.read_chains(VM)
    chains.forget_chains(VM)
    assert chains.read_chains(VM) == {}


def read(definition=(), **changes):
    hardware = {"nics": [{"mac": MAC}], "boot_order": ["network"], "pci_devices": ["0000:01:00.0"]}
    record = {"host_id": VM, "name": "web", "vcpus": 1, "memory_mib": 64, "hardware": hardware}
    record |= {"protected": True, "firewall": {"filters": [{"mac": MAC}]}} | dict(definition)
    disks = [{"device": "vda", "size_bytes": 512, "segments": 1}]
    manifest = {"format": 1, "vm_id": VM, "disks": disks, "definition": record} | changes
    return contents.read_contents("id", {points.MANIFEST: msgspec.json.encode(manifest)}).record


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format": 2}, "format 2"),
        ({"disks": [{"device": "vda", "size_bytes": 2**60, "segments": 1}]}, "size_bytes"),
        ({"disks": [{"device": "vdb", "size_bytes": 512, "segments": 1}]}, "not those"),
        ({"definition": {"vcpus": 10**6}}, "vcpus"),
        ({"definition": {"disks": [{"device": "../"}]}}, "device"),
        ({"definition": {"hardware": {"firmware": "uefi"}}}, "UEFI variables"),
    ],
)
def test_a_point_that_moorage_would_not_have_made_is_refused(changes, words):
    with pytest.raises(Failed, match=words):
        read(**changes)


def test_a_copy_has_new_macs_behind_the_same_firewall_and_a_test_has_no_nic():
    record = read()
    assert record.hardware.pci_devices is None
    copy = contents.as_another(record, uuid4())
    assert copy.firewall.filters[0].mac == copy.hardware.nics[0].mac != MAC
    test = contents.for_test(record)
    assert (test.hardware.nics, test.hardware.boot_order, test.protected) == ([], None, False)
    with pytest.raises(Invalid, match="one network for each"):
        contents.on_networks(record, [])


def test_in_place_the_hardware_goes_back_and_the_settings_stay():
    present = read({"name": "renamed", "vcpus": 4, "firewall": {}})
    back = contents.in_place_of(present, read())
    assert (back.name, back.vcpus, back.firewall.filters) == ("renamed", 1, [])
