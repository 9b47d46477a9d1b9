"""Reading other platforms' packages, and what importing them would make."""

import gzip
import struct
import tarfile
from contextlib import suppress
from uuid import UUID

import pytest
from foreign import (
    MAC,
    MIB,
    extent_list,
    manifest,
    ova,
    ovf,
    stream_optimized,
    system,
    vmx,
    write_all,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from moorage_core.contracts.hardware import Disk, Nic
from moorage_core.contracts.host import HostVm
from moorage_core.contracts.imports import (
    ImportChoices,
    ImportVms,
    NetworkChoice,
    PackageSource,
    PackageSurvey,
    PropertyChoice,
    VmChoice,
)
from moorage_core.descriptors.reading import read_descriptor
from moorage_core.errors import Conflict, Invalid, MoorageError, TooLarge
from moorage_core.packages.manifest import verify
from moorage_core.packages.planning import plan_import
from moorage_core.public.gate import describe
from moorage_hostd.importing.ovf_writing import PackedDisk, write_ovf
from moorage_hostd.importing.sources import package_on

DISK = stream_optimized(b"x" * MIB)
FILES = {"web.ovf": ovf([("d.vmdk", MIB)]), "d.vmdk": DISK}
FLAT = 'RW 2 VMFS "{}"'.format
PROPERTIES = """<ProductSection>
<Property ovf:key="port" ovf:type="uint16" ovf:userConfigurable="true" ovf:value="80"/>
<Property ovf:key="word" ovf:userConfigurable="true" ovf:password="true"
  ovf:qualifiers="MinLen(4)"/>
<Property ovf:key="size" ovf:userConfigurable="true" ovf:qualifiers='ValueMap{"a b","c"}'/>
<Property ovf:key="fixed" ovf:value="1"/></ProductSection>"""


def opened(path):
    package = package_on(path.parent, PackageSource(path=path.name))
    for digest, parts in package.digests:
        list(verify(digest, parts))
    return package


def problems(path):
    return " ".join(plan_import(opened(path).survey(), ImportChoices())[0].problems)


def planned(*systems, networks=(), **choices):
    descriptor = read_descriptor(ovf([("d.vmdk", MIB)], *systems), "web.ovf")
    return plan_import(PackageSurvey(descriptor=descriptor), ImportChoices(**choices), "", networks)


@pytest.mark.parametrize(
    ("label", "algorithm", "form"),
    [
        ("SHA1", "sha1", "{}({})= {}\n"),
        ("SHA2-256", "sha256", "{}({})={}\r\n"),
        ("sha256", "sha256", "  {} ({}) = {} \r"),
        ("SHA-512", "sha512", "{}(./{})\t=\t{}\n\n"),
    ],
)
def test_every_digest_is_verified_however_it_is_spelt(tmp_path, label, algorithm, form):
    listed = {"web.mf": manifest(FILES, label, algorithm, form).upper()}
    members = dict(reversed((FILES | listed).items()))
    package = opened(ova(tmp_path / "a.ova", members, "./export/"))
    assert (len(package.digests), package.survey().warnings) == (2, [])
    for name, content in FILES.items():
        with pytest.raises(Invalid, match="digest is not the one in the manifest"):
            opened(ova(tmp_path / "a.ova", members | {name: content + b" "}))


def test_a_gzipped_disk_in_chunks_is_verified_in_parts_and_whole_and_then_joined(tmp_path):
    packed = gzip.compress(DISK[:1000]) + gzip.compress(DISK[1000:])
    chunks = {f"d.gz.{n:09}": packed[n * 99 : n * 99 + 99] for n in range(-(-len(packed) // 99))}
    descriptor = {"web.ovf": ovf([("d.gz", MIB, 'ovf:compression="gzip" ovf:chunkSize="99"')])}
    listed = {"web.mf": manifest(descriptor | chunks | {"d.gz": packed})}
    package = opened(ova(tmp_path / "a.ova", descriptor | chunks | listed))
    assert len(package.digests) == len(chunks) + 2
    assert b"".join(package.unpacked(package.descriptor.files[0], MIB)) == DISK


def test_a_file_that_unpacks_to_far_more_than_its_disk_is_refused(tmp_path):
    files = {"web.ovf": ovf([("d.gz", MIB)]), "d.gz": gzip.compress(bytes(MIB)) * 70}
    package = opened(write_all(tmp_path, files) / "web.ovf")
    with pytest.raises(TooLarge, match="unpacks to more than"):
        sum(map(len, package.unpacked(package.descriptor.files[0], MIB)))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ([("../a", tarfile.REGTYPE)], "outside the package"),
        ([("/a", tarfile.REGTYPE)], "outside the package"),
        ([("a", tarfile.SYMTYPE)], "is a link"),
        ([("a", tarfile.LNKTYPE)], "is a link"),
        ([("web.ovf", tarfile.REGTYPE)], "twice"),
        ([("other.ovf", tarfile.REGTYPE)], "holds 2 .ovf"),
        ([("a", tarfile.DIRTYPE)] * 4096, "more than 4,096 members"),
    ],
)
def test_an_archive_that_is_unsafe_or_unclear_is_refused(tmp_path, members, cause):
    with tarfile.open(path := ova(tmp_path / "a.ova", FILES), "a") as archive:
        for name, kind in members:
            entry = tarfile.TarInfo(name)
            entry.type = kind
            archive.addfile(entry)
    with pytest.raises(MoorageError, match=cause):
        opened(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vmdk", extent_list(FLAT("/srv/other")), "outside the package"),
        ("a.vmdk", extent_list(FLAT("..\\other")), "outside the package"),
        ("a.vmdk", extent_list(FLAT("link")), "links are not followed"),
        ("a.vmdk", extent_list(FLAT("vms/disk")), "a folder of Moorage's own"),
        ("a.vmdk", extent_list(FLAT("flat"), parent=("../b.vmdk", "1")), "outside the package"),
        ("a.vmdk", extent_list(FLAT("flat"), parent=("a.vmdk", "1")), "more than 32 snapshots"),
        ("a.vmdk", extent_list('RW 3 VMFS "flat"'), "shorter than"),
        ("a.vmdk", extent_list('RW 2 VMFSRDM "flat"'), "raw device mapping"),
        ("a.vmdk", DISK[:12] + bytes(8) + DISK[20:], "names extents outside itself"),
        ("a.vmdk", bytes(1024), "no VMDK, qcow2 or VHDX header"),
        ("a.qcow2", struct.pack(">4sIQ", b"QFI\xfb", 3, 99).ljust(512, b"\0"), "backing file"),
        ("a.img", DISK, "given as raw, but is a VMDK"),
        ("a.vhdx", b"vhdxfile" + bytes(512), "not whole"),
        ("a.ova", gzip.compress(b""), "packed with gzip as a whole"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_disk_that_leads_elsewhere_or_is_not_one_is_refused(tmp_path, name, content, cause):
    write_all(tmp_path, {name: content, "flat": bytes(1024)})
    write_all(tmp_path / "vms", {"disk": bytes(1024)})
    (tmp_path / "link").symlink_to("flat")
    with pytest.raises(MoorageError, match=cause):
        opened(tmp_path / name)


def test_a_vmx_is_followed_through_its_snapshot_in_any_letter_case(tmp_path):
    files = {
        "vm.vmx": vmx("DISK-000001.vmdk"),
        "disk-000001.vmdk": extent_list(FLAT("Top"), cid="2", parent=("Disk.vmdk", "AAAAAAAA")),
        "disk.vmdk": extent_list('RW 1 FLAT "a" 1', 'RW 1 FLAT "B" 0'),
    }
    path = write_all(tmp_path, files | dict.fromkeys(["top", "a", "b"], bytes(1024))) / "vm.vmx"
    package = opened(path)
    image = package.image(package.descriptor.vms[0].disks[0])
    assert [(e.member.name, e.start) for e in image.parent.extents] == [("a", 1), ("b", 0)]
    assert (image.capacity, problems(path)) == (1024, "")

    (tmp_path / "b").write_bytes(bytes(2048))
    with pytest.raises(Conflict, match="changed while it was being read"):
        image.parent.extents[1].member.read(0, 1)
    (tmp_path / ".lck-0a1b").touch()
    (tmp_path / "disk.vmdk").unlink()
    assert "seems to be running" in problems(path)
    assert "lacks Disk.vmdk" in problems(path)


def test_a_disk_larger_than_declared_and_a_file_that_only_the_manifest_has_stop_it(tmp_path):
    files = FILES | {"d.vmdk": stream_optimized(bytes(3 * MIB))}
    said = problems(ova(tmp_path / "a.ova", files | {"web.mf": manifest(files | {"gone": b""})}))
    assert "declares only 1,048,576" in said
    assert "lacks gone" in said


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 255)), max_size=8), st.data())
def test_a_damaged_archive_gives_a_plan_or_a_sentence(tmp_path_factory, damage, data):
    path = ova(tmp_path_factory.getbasetemp() / "damaged.ova", FILES | {"web.mf": manifest({})})
    content = bytearray(path.read_bytes())
    for at, byte in damage:
        content[at] = byte
    path.write_bytes(content[: data.draw(st.sampled_from([700, 4000, len(content)]))])
    with suppress(MoorageError):
        problems(path)


@pytest.mark.parametrize(
    ("scsi", "firmware", "bus", "lost"),
    [
        ("VirtualSCSI", None, "pvscsi", False),
        ("lsilogicsas", None, "lsisas", False),
        ("lsilogic", None, "sata", True),
        ("VirtualSCSI", "uefi", "sata", True),
    ],
)
def test_a_guest_keeps_a_controller_that_its_firmware_can_boot_from(scsi, firmware, bus, lost):
    plan, (made,) = planned(system("web", scsi=scsi), vms=[VmChoice(firmware=firmware)])
    assert made.hardware.disk_bus == bus
    assert any("disks go on sata" in each for each in plan.vms[0].lost) == lost


def test_vms_are_picked_and_named_and_a_mac_that_two_have_is_named():
    both = system("a"), system("b", nic="PCNet32")
    assert f"b: a already has the MAC address {MAC}" in planned(*both)[0].problems[0]
    assert planned(*both, keep_macs=False)[0].problems == []
    plan, (made,) = planned(*both, vms=[VmChoice(source="b", name="new")], networks=["vm network"])
    (nic,) = made.hardware.nics
    assert (made.name, nic.mac, nic.model, nic.network) == ("new", MAC, "e1000", "vm network")
    assert "Its pcnet32 NIC becomes an e1000." in plan.vms[0].lost
    with pytest.raises(Invalid, match="more than one VM"):
        planned(*both, vms=[VmChoice(name="new")])


def test_a_network_is_mapped_and_a_misspelt_one_is_refused():
    plan, _ = planned()
    assert plan.vms[0].nics[0].network == "management"
    survey = PackageSurvey(descriptor=read_descriptor(FILES["web.ovf"], "web.ovf"))

    def mapping(source):
        return plan_import(
            survey, ImportChoices(networks=[NetworkChoice(source=source, network="x")])
        )

    assert mapping("VM Network")[1][0].hardware.nics[0].network == "x"
    with pytest.raises(Invalid, match="It has: VM Network"):
        mapping("VM Net")


def test_properties_reach_the_environment_as_text_and_a_secret_is_never_shown():
    choices = [
        PropertyChoice(key="word", value='<hush "&>'),
        PropertyChoice(key="size", value="a b"),
    ]
    plan, (made,) = planned(system("web", inside=PROPERTIES), properties=choices)
    found = etree.fromstring(made.environment.encode()).iterfind(".//{*}Property")
    assert dict(each.values() for each in found) == {
        "port": "80",
        "word": '<hush "&>',
        "size": "a b",
        "fixed": "1",
    }
    request = ImportVms(source=PackageSource(path="a"), choices=ImportChoices(properties=choices))
    assert plan.problems == []
    assert "hush" not in repr(plan) + describe(request)


@pytest.mark.parametrize(
    ("key", "cause"),
    [("port", "whole number"), ("word", "at least 4"), ("size", "a b, c"), ("fixed", "is fixed")],
)
def test_a_value_that_its_property_does_not_allow_stops_the_import(key, cause):
    plan, _ = planned(
        system("a", inside=PROPERTIES), properties=[PropertyChoice(key=key, value="x")]
    )
    assert cause in plan.problems[0]


def test_an_exported_descriptor_reads_back_as_the_same_machine():
    vm = HostVm(
        id=UUID(int=1),
        name='<a> & "b"',
        state="stopped",
        guest_agent="absent",
        vcpus=4,
        cores_per_socket=2,
        memory_mib=3072,
        preset="windows",
        firmware="uefi",
        secure_boot=True,
        tpm=True,
        notes="Notes",
        disks=[Disk(device=f"sd{each}", path="") for each in "abcdefghijk"],
        nics=[Nic(mac=MAC, network="key", model="vmxnet3")],
    )
    disks = [PackedDisk(f"d{n}.vmdk", 1, (n + 1) * MIB) for n in range(11)]
    (read,) = read_descriptor(write_ovf(vm, disks, {"key": "Web"}), "a.ovf").vms
    settings = ("name", "notes", "vcpus", "cores_per_socket", "memory_mib")
    for field in (*settings, "firmware", "secure_boot", "tpm"):
        assert getattr(read, field) == getattr(vm, field)
    assert [each.capacity_bytes for each in read.disks] == [each.capacity_bytes for each in disks]
    assert [(e.mac, e.network, e.model) for e in read.nics] == [(MAC, "Web", "vmxnet3")]
    assert read.windows


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_vmdk_descriptor_is_in_the_encoding_that_it_declares_and_no_other(tmp_path, line_end):
    def extent_of(declared, encoding):
        text = (declared + extent_list(FLAT("Büro")).decode()).replace("\n", line_end)
        write_all(tmp_path, {"a.vmdk": text.encode(encoding), "Büro": bytes(1024)})
        package = opened(tmp_path / "a.vmdk")
        return package.image(package.descriptor.vms[0].disks[0]).extents[0].member.name

    assert extent_of('Encoding = "windows-1252"\n', "cp1252") == "Büro"
    assert extent_of('encoding="windows-1252"\n', "utf-8-sig") == "Büro"
    with pytest.raises(Invalid, match=r'a.vmdk cannot .* not UTF-8 .* as encoding = "windows'):
        extent_of("", "cp1252")
    with pytest.raises(Invalid, match="encoding 'klingon'"):
        extent_of('encoding="klingon"\n', "utf-8")


def test_a_stray_byte_in_the_descriptor_inside_a_disk_does_not_stop_it(tmp_path):
    odd = DISK.replace(b"Disk DescriptorFile", b"D\xfcsk DescriptorFile")
    assert odd != DISK
    assert problems(write_all(tmp_path, {"a.vmdk": odd}) / "a.vmdk") == ""
