"""What a request means as hardware, its domain XML, and the cloud-init seed."""

import io
import json
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from msgspec.structs import replace
from pycdlib.pycdlib import PyCdlib

from moorage_core.contracts.cloud_init import CloudInit
from moorage_core.contracts.deploying import InstallController
from moorage_core.contracts.hardware import DiskSize, HardwareChange, NewDisk, NewHardware, NewNic
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_hostd import controller_install
from moorage_hostd.cloud_seed import inherited_by_clones, seed_documents, write_seed
from moorage_hostd.domain_xml import write_domain
from moorage_hostd.hardware_rules import changed_hardware, new_hardware
from moorage_hostd.hardware_xml import read_hardware, write_hardware
from moorage_installerd.answers import parse_answers

ID = UUID(int=0xABCDEF)
FOLDER = Path("/mnt/d/vms", str(ID))
MAC = "52:54:00:12:34:56"

buses = st.sampled_from(["virtio", "scsi", "sata", "pvscsi", "lsisas"])
devices = st.lists(st.sampled_from(["vda", "vdb", "vdc", "sda", "sdb"]), max_size=1)
changes = st.builds(
    HardwareChange,
    vcpus=st.none() | st.integers(1, 8),
    memory_mib=st.none() | st.sampled_from([128, 1024, 4096]),
    add_disks=st.lists(st.builds(NewDisk, size_mib=st.just(16), bus=buses), max_size=3),
    grow_disks=devices.map(lambda names: [DiskSize(device=e, size_mib=32) for e in names]),
    detach_disks=devices,
    attach_disks=devices,
    erase_disks=devices,
    add_nics=st.lists(st.just(NewNic()), max_size=1),
    disk_bus=st.none() | buses.filter(lambda bus: bus != "virtio"),
    nic_model=st.sampled_from([None, "virtio", "e1000"]),
)


def essentials(hardware):
    def disks(among):
        return sorted((each.device, each.path, each.bus, each.capacity_mib) for each in among)

    sizes = hardware.vcpus, hardware.memory_mib, hardware.boot_order
    return sizes, hardware.nics, disks(hardware.disks), disks(hardware.detached_disks)


@given(buses, st.lists(changes, max_size=12))
def test_every_edit_reads_back_and_no_two_disks_share_a_file_or_a_port(bus, edits):
    first = new_hardware(ID, FOLDER, 1, 128, NewHardware(disk_bus=bus), None)
    domain = etree.fromstring(write_domain(ID, "vm", FOLDER, first, kvm=False))
    for number, change in enumerate(edits):
        before = read_hardware(domain, domain, lambda _: ID)
        with suppress(Conflict, Invalid, NotFound):
            after = changed_hardware(before, change, FOLDER, None, UUID(int=number))
            write_hardware(domain, before, after)
            assert essentials(read_hardware(domain, domain, lambda _: ID)) == essentials(after)
            paths = [each.path for each in [*after.disks, *after.detached_disks]]
            assert len(set(paths)) == len(paths)
            ports = [
                (each.getparent().find("target").get("bus"), *each.values())
                for each in domain.iterfind("devices/disk/address")
            ]
            assert len(set(ports)) == len(ports)


def test_a_seed_is_a_cidata_disc_on_which_a_mac_is_a_string(tmp_path):
    wanted = CloudInit(user="ops", hostname="one", addresses=[" 192.0.2.9/24"])
    write_seed(tmp_path, wanted, seed_documents(wanted, ID, "vm", MAC))
    disc, network = PyCdlib(), io.BytesIO()
    disc.open(str(tmp_path / "seed.iso"))
    disc.get_file_from_iso_fp(network, joliet_path="/network-config")
    assert disc.pvd.volume_identifier.strip() == b"CIDATA"
    disc.close()
    (nic,) = json.loads(network.getvalue())["ethernets"].values()
    assert (nic["match"], nic["addresses"]) == ({"macaddress": MAC}, ["192.0.2.9/24"])
    assert inherited_by_clones(tmp_path) == CloudInit(user="ops")


@pytest.mark.parametrize(
    ("name", "hostname"), [("Büro / Web_1", "buro-web-1"), ("東京", "vm-00000000"), ("-a-", "a")]
)
def test_any_name_gives_a_host_name(name, hostname):
    identity = json.loads(seed_documents(CloudInit(), ID, name, MAC)["meta-data"])
    assert identity["local-hostname"] == hostname


def test_user_data_saved_on_windows_runs():
    wanted = CloudInit(user_data="\ufeff\r\n#!/bin/sh\r\ntrue\r\n")
    assert seed_documents(wanted, ID, "vm", MAC)["user-data"] == b"#!/bin/sh\ntrue\n"


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        (CloudInit(user_data="packages: [git]"), "would ignore"),
        (CloudInit(user_data="#cloud-config", user="ops"), "replaces the user"),
        (CloudInit(addresses=["192.0.2.9"]), "prefix length"),
        (CloudInit(addresses=["192.0.2.9/24"], gateways=["192.0.3.1"]), "none of the addresses"),
    ],
)
def test_a_seed_that_would_not_work_is_refused(wanted, cause):
    with pytest.raises(Invalid, match=cause):
        seed_documents(wanted, ID, "vm", MAC)


def test_the_installer_takes_the_answers_for_a_controller():
    request = InstallController(
        **dict.fromkeys(("id", "iso_id", "datastore_id"), ID),
        **dict.fromkeys(("vcpus", "memory_mib", "disk_mib"), 2048),
        admin_password="a long pass phrase",
        name="vm",
        hostname="one",
        address="192.0.2.9/24",
        gateway="192.0.2.1",
        dns=["192.0.2.53"],
    )
    hashed = "$argon2id$v=19$m=65536,t=3,p=4$c29tZXNhbHRzb21lc2FsdA$" + "A" * 43
    network = controller_install.network_of(request)
    answers = parse_answers(controller_install.answers("one", hashed, network))
    assert (answers.network, answers.disk.serial) == (network, "moorage-vda")
    with pytest.raises(Invalid, match="needs a static address"):
        controller_install.network_of(replace(request, address=None))
