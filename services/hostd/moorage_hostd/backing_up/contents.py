"""Decides what VM a restore point becomes. A repository's content is input like any other."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from moorage_core.contracts.common import VmId
from moorage_core.contracts.firewall import VmFirewall
from moorage_core.contracts.hardware import NewNic, plain_mac
from moorage_core.contracts.restore_points import RESTORE_TEST_TAG, PointContents
from moorage_core.errors import Invalid
from moorage_hostd.hardware_rules import generated_mac
from moorage_hostd.repository import points
from moorage_hostd.vm_record import VmRecord

_AS_THEY_ARE_NOW = (
    *("host_id", "name", "notes", "tags", "folder", "template", "protected", "priority"),
    *("autostart", "start_order", "start_delay_s"),
)


@dataclass(frozen=True)
class Contents:
    point_id: str
    manifest: points.Manifest
    record: VmRecord
    files: dict[str, bytes]

    def describe(self) -> PointContents:
        record = self.record
        return PointContents(
            vm_id=self.manifest.vm_id,
            vm_name=record.name,
            vcpus=record.vcpus,
            memory_mib=record.memory_mib,
            firmware=record.hardware.firmware or "bios",
            tpm=bool(record.hardware.tpm),
            disk_bytes=[each.size_bytes for each in self.manifest.disks],
            networks=[nic.network for nic in record.hardware.nics or []],
        )


def read_contents(point_id: str, files: dict[str, bytes]) -> Contents:
    manifest = points.read_manifest(files.get(points.MANIFEST, b""))
    try:
        record = msgspec.convert(manifest.definition, VmRecord)
    except msgspec.ValidationError as error:
        raise points.damaged(f"its definition cannot be read ({error})") from None
    devices = [each.device for each in record.disks]
    if devices != [each.device for each in manifest.disks] or len({*devices}) < len(devices):
        raise points.damaged("its disks are not those of its definition")
    if record.hardware.firmware == "uefi" and points.VARIABLES not in files:
        raise points.damaged("its UEFI variables are missing")
    hardware = replace(record.hardware, iso_id=None, add_disks=[], pci_devices=None)
    record = replace(record, hardware=hardware, snapshots=[], snapshot_id=None)
    seeded = record.cloud_init and points.SEED in files
    return Contents(point_id, manifest, replace(record, cloud_init=seeded), files)


def on_networks(record: VmRecord, networks: Sequence[str] | None) -> VmRecord:
    nics = record.hardware.nics or []
    if networks is None:
        return with_nics(record, nics)
    if len(networks) != len(nics):
        raise Invalid(f"The restore point has {len(nics)} NICs. Name one network for each.")
    return with_nics(record, [replace(n, network=k) for n, k in zip(nics, networks, strict=True)])


def with_nics(record: VmRecord, nics: list[NewNic]) -> VmRecord:
    return replace(record, hardware=replace(record.hardware, nics=nics))


def as_another(record: VmRecord, id: VmId) -> VmRecord:
    """With new MAC addresses, which its firewall follows."""
    nics = record.hardware.nics or []
    macs = {plain_mac(nic.mac or ""): generated_mac(id, n) for n, nic in enumerate(nics)}
    filters = [replace(e, mac=macs[e.mac]) for e in record.firewall.filters if e.mac in macs]
    record = replace(record, firewall=replace(record.firewall, filters=filters))
    return with_nics(record, [replace(e, mac=generated_mac(id, n)) for n, e in enumerate(nics)])


def as_new(record: VmRecord, name: str, folder: str | None) -> VmRecord:
    """Nothing starts it, or holds room for it, until somebody says so."""
    hardware = replace(record.hardware, pinned_cpus=[])
    tags = [each for each in record.tags if each != RESTORE_TEST_TAG]
    record = replace(record, hardware=hardware, tags=tags, autostart=False, protected=False)
    return replace(record, name=name, folder=record.folder if folder is None else folder)


def for_test(record: VmRecord) -> VmRecord:
    record = as_new(record, f"Restore test of {record.name}"[:128].strip(), None)
    order = [each for each in record.hardware.boot_order or [] if each != "network"]
    hardware = replace(record.hardware, nics=[], boot_order=order or None)
    record = replace(record, hardware=hardware, firewall=VmFirewall(), template=False)
    return replace(record, tags=[RESTORE_TEST_TAG])


def in_place_of(present: VmRecord, record: VmRecord) -> VmRecord:
    """Its hardware goes back, and its settings do not. Nor does a firewall that still fits."""
    then, now = ({nic.mac for nic in each.hardware.nics or []} for each in (record, present))
    kept = [*_AS_THEY_ARE_NOW, *(["firewall"] if then == now else [])]
    return replace(record, **{name: getattr(present, name) for name in kept})
