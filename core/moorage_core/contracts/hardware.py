"""A VM's virtual hardware: as it is reported, chosen at creation, and changed."""

from typing import Annotated, Literal

from msgspec import Meta, field

from moorage_core.contracts.common import (
    NO_CONTROLS,
    DatastoreId,
    DiskMib,
    ImageId,
    Label,
    MemoryMib,
    Record,
    Request,
    Vcpus,
)
from moorage_core.contracts.devices import PciAddresses

MAX_DISKS = 16
MAX_DISKS_ON_LSISAS = 8
MAX_NICS = 10
DEFAULT_CPU = "default"
DEFAULT_NETWORK = "management"

Preset = Literal["linux", "windows"]
Firmware = Literal["bios", "uefi"]
DiskBus = Literal["virtio", "scsi", "sata", "pvscsi", "lsisas"]
"""`scsi` is virtio's. The last two are VMware's, for guests that have only their drivers."""
SdBus = Literal["scsi", "sata", "pvscsi", "lsisas"]
"""Those whose disks are named sda, sdb and so on."""
NicModel = Literal["virtio", "e1000e", "e1000", "vmxnet3"]
BootDevice = Literal["disk", "cdrom", "network"]
BootOrder = Annotated[
    list[BootDevice],
    Meta(min_length=1, max_length=3, description="one or more of disk, cdrom and network"),
]
Mac = Annotated[
    str,
    Meta(
        pattern=NO_CONTROLS + r"[0-9A-Fa-f]{2}([:-][0-9A-Fa-f]{2}){5}$",
        description="a MAC address, such as 02:00:5e:10:00:01",
    ),
]
CpuModel = Annotated[
    str,
    Meta(
        pattern=NO_CONTROLS + r"[A-Za-z0-9_.-]{1,64}$",
        description="default, host-passthrough, or the name of a CPU model",
    ),
]
PinnedCpus = Annotated[
    list[Annotated[int, Meta(ge=0, le=8191)]],
    Meta(max_length=255, description="the number of a host CPU for each vCPU"),
]
DiskName = Annotated[
    str, Meta(pattern=NO_CONTROLS + r"[a-z]{3,8}$", description="a disk's device, such as vdb")
]
DiskNames = Annotated[list[DiskName], Meta(max_length=MAX_DISKS, description="at most 16 disks")]


class Disk(Record, frozen=True, kw_only=True):
    """An `own` disk lies in its VM's folder on a datastore, and is erased with the VM."""

    device: str
    path: str
    datastore_id: DatastoreId | None = None
    capacity_mib: int | None = None
    own: bool = False
    bus: str = "virtio"


class Nic(Record, frozen=True, kw_only=True):
    """An `unfiltered` NIC has a filter that is not in force until its VM next starts."""

    mac: str
    network: str
    model: str = "virtio"
    unfiltered: bool = False


class Disc(Record, frozen=True, kw_only=True):
    """What is in the CD-ROM drive."""

    path: str
    datastore_id: DatastoreId | None = None
    image_id: ImageId | None = None
    guest_tools: bool = False


class Hardware(Record, frozen=True, kw_only=True):
    """The first disk and the first NIC are those that `boot_order` means."""

    vcpus: int
    memory_mib: int
    disks: list[Disk]
    nics: list[Nic]
    preset: Preset = "linux"
    cores_per_socket: int = 1
    threads_per_core: int = 1
    cpu_model: str = DEFAULT_CPU
    pinned_cpus: list[int] = field(default_factory=list)
    firmware: Firmware = "bios"
    secure_boot: bool = False
    tpm: bool = False
    boot_order: list[BootDevice] = field(default_factory=list)
    disc: Disc | None = None
    cloud_init: bool = False
    detached_disks: list[Disk] = field(default_factory=list)
    pci_devices: list[str] = field(default_factory=list)


class NewDisk(Request, frozen=True, kw_only=True):
    """A blank disk, by default on the bus of the first."""

    size_mib: DiskMib
    bus: DiskBus | None = None


class NewNic(Request, frozen=True, kw_only=True):
    """`network` is the name or the id of one of the host's networks."""

    network: Label = DEFAULT_NETWORK
    model: NicModel | None = None
    mac: Mac | None = None


NewDisks = Annotated[list[NewDisk], Meta(max_length=MAX_DISKS, description="at most 16 disks")]
NewNics = Annotated[list[NewNic], Meta(max_length=MAX_NICS, description="at most 10 NICs")]


class HardwareChoice(Request, frozen=True, kw_only=True):
    """What can be set at creation, and changed later.

    Each of `pci_devices` brings the rest of its IOMMU group.
    """

    cores_per_socket: Vcpus | None = None
    threads_per_core: Vcpus | None = None
    cpu_model: CpuModel | None = None
    pinned_cpus: PinnedCpus | None = None
    boot_order: BootOrder | None = None
    iso_id: ImageId | None = None
    add_disks: NewDisks = field(default_factory=list)
    pci_devices: PciAddresses | None = None


class NewHardware(HardwareChoice, frozen=True, kw_only=True):
    """The preset decides what is left out. Without `nics` there is one."""

    preset: Preset = "linux"
    firmware: Firmware | None = None
    secure_boot: bool | None = None
    tpm: bool | None = None
    disk_bus: DiskBus | None = None
    nics: NewNics | None = None


class DiskSize(Request, frozen=True, kw_only=True):
    device: DiskName
    size_mib: DiskMib


class NicNetwork(Request, frozen=True, kw_only=True):
    mac: Mac
    network: Label


class HardwareChange(HardwareChoice, frozen=True, kw_only=True):
    """What is left out stays. A detached disk keeps its data until it is erased.

    `disk_bus` is for all the disks that are named sda, sdb and so on, and `nic_model` for all NICs.
    """

    vcpus: Vcpus | None = None
    memory_mib: MemoryMib | None = None
    eject: bool = False
    insert_guest_tools: bool = False
    grow_disks: Annotated[
        list[DiskSize], Meta(max_length=MAX_DISKS, description="at most 16 disks")
    ] = field(default_factory=list)
    detach_disks: DiskNames = field(default_factory=list)
    attach_disks: DiskNames = field(default_factory=list)
    erase_disks: DiskNames = field(default_factory=list)
    add_nics: NewNics = field(default_factory=list)
    remove_nics: Annotated[
        list[Mac], Meta(max_length=MAX_NICS, description="at most 10 MAC addresses")
    ] = field(default_factory=list)
    connect_nics: Annotated[
        list[NicNetwork], Meta(max_length=MAX_NICS, description="at most 10 NICs")
    ] = field(default_factory=list)
    disk_bus: SdBus | None = None
    nic_model: NicModel | None = None


def plain_mac(mac: str) -> str:
    """As libvirt prints it."""
    return mac.lower().replace("-", ":")
