"""Describes a VM in OVF 1.1, with devices that VMware, VirtualBox and virt-v2v all know."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from lxml import etree
from lxml.builder import ElementMaker

from moorage_core.contracts.host import HostVm
from moorage_hostd.device_xml import Element

_CIM = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_"
_NAMESPACES = {
    "ovf": "http://schemas.dmtf.org/ovf/envelope/1",
    "rasd": _CIM + "ResourceAllocationSettingData",
    "vssd": _CIM + "VirtualSystemSettingData",
    "vmw": "http://www.vmware.com/schema/ovf",
}
_OVF, _RASD, _VSSD, _VMW = (
    ElementMaker(namespace=each, nsmap=_NAMESPACES) for each in _NAMESPACES.values()
)
_STREAM_OPTIMIZED = "http://www.vmware.com/interfaces/specifications/vmdk.html#streamOptimized"
_CPU, _MEMORY, _SCSI, _NIC, _DISK, _SATA, _OTHER = 3, 4, 6, 10, 17, 20, 1
_CONTROLLERS = {"pvscsi": (_SCSI, "VirtualSCSI"), "lsisas": (_SCSI, "lsilogicsas")}
_MODELS = {"e1000e": "E1000E", "vmxnet3": "VmxNet3"}
_SCSI_CONTROLLERS_OWN_UNIT = 7
# CIM's numbers, and VMware's names.
_SYSTEMS = {"linux": ("101", "otherLinux64Guest"), "windows": ("1", "windows9_64Guest")}


@dataclass(frozen=True)
class PackedDisk:
    name: str
    size_bytes: int
    capacity_bytes: int


def write_ovf(vm: HostVm, disks: list[PackedDisk], networks: dict[str, str]) -> bytes:
    """`networks` are the names of its NICs' keys."""
    system, os_type = _SYSTEMS[vm.preset]
    files, declared = [], []
    for n, disk in enumerate(disks):
        files.append(_OVF.File(_of("ovf", id=f"file{n}", href=disk.name, size=disk.size_bytes)))
        capacity = {"capacity": disk.capacity_bytes, "capacityAllocationUnits": "byte"}
        about = _of("ovf", diskId=f"disk{n}", fileRef=f"file{n}", format=_STREAM_OPTIMIZED)
        declared.append(_OVF.Disk(about | _of("ovf", **capacity)))
    settings = {
        "firmware": "efi" if vm.firmware == "uefi" else "bios",
        "bootOptions.efiSecureBootEnabled": str(vm.secure_boot).lower(),
    }
    hardware = _OVF.VirtualHardwareSection(
        _OVF.Info("Virtual hardware"),
        _OVF.System(
            _VSSD.ElementName("Virtual Hardware Family"),
            _VSSD.InstanceID("0"),
            _VSSD.VirtualSystemType("vmx-14"),
        ),
        *_items(vm, networks),
        *(
            _VMW.Config(_of("ovf", required="false"), _of("vmw", key=key, value=value))
            for key, value in settings.items()
        ),
    )
    envelope = _OVF.Envelope(
        _OVF.References(*files),
        _OVF.DiskSection(_OVF.Info("Virtual disks"), *declared),
        _OVF.NetworkSection(
            _OVF.Info("Networks"),
            *(_OVF.Network(_of("ovf", name=name)) for name in dict.fromkeys(networks.values())),
        ),
        _OVF.VirtualSystem(
            _OVF.Info("A virtual machine"),
            _OVF.Name(vm.name),
            _OVF.AnnotationSection(_OVF.Info("Notes"), _OVF.Annotation(vm.notes)),
            _OVF.OperatingSystemSection(
                _OVF.Info("The guest's system"), _of("ovf", id=system), _of("vmw", osType=os_type)
            ),
            hardware,
            _of("ovf", id=vm.name),
        ),
    )
    return etree.tostring(envelope, xml_declaration=True, encoding="UTF-8", pretty_print=True)


def _items(vm: HostVm, networks: dict[str, str]) -> Iterator[Element]:
    ids = count(1)

    def item(kind: int, name: str, **more: object) -> Element:
        """The schema wants the elements in the order of their names."""
        fields = {"ResourceType": kind, "ElementName": name, "InstanceID": next(ids), **more}
        return _OVF.Item(*(_RASD(key, str(value)) for key, value in sorted(fields.items())))

    kind, model = _CONTROLLERS.get(vm.disks[0].bus, (_SATA, "vmware.sata.ahci"))
    yield item(kind, "Disk controller", Address=0, ResourceSubType=model)
    cpus = item(_CPU, "CPUs", AllocationUnits="hertz * 10^6", VirtualQuantity=vm.vcpus)
    in_a_socket = vm.cores_per_socket * vm.threads_per_core
    cpus.append(_VMW.CoresPerSocket(str(in_a_socket), _of("ovf", required="false")))
    yield cpus
    yield item(_MEMORY, "Memory", AllocationUnits="byte * 2^20", VirtualQuantity=vm.memory_mib)
    for n in range(len(vm.disks)):
        unit = n + (kind == _SCSI and n >= _SCSI_CONTROLLERS_OWN_UNIT)
        place = {"AddressOnParent": unit, "Parent": 1, "HostResource": f"ovf:/disk/disk{n}"}
        yield item(_DISK, f"Hard disk {n + 1}", **place)
    for n, nic in enumerate(vm.nics):
        yield item(
            _NIC,
            f"Network adapter {n + 1}",
            Address=nic.mac,
            AutomaticAllocation="true",
            Connection=networks[nic.network],
            ResourceSubType=_MODELS.get(nic.model, "E1000"),
        )
    if vm.tpm:
        tpm = item(_OTHER, "Virtual TPM", ResourceSubType="vmware.vtpm")
        tpm.attrib.update(_of("ovf", required="false"))
        yield tpm


def _of(prefix: str, **attributes: object) -> dict[str, str]:
    return {f"{{{_NAMESPACES[prefix]}}}{key}": str(value) for key, value in attributes.items()}
