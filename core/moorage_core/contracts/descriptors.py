"""What another platform's description of its VMs says, before any choice of Moorage's."""

from typing import Literal

from msgspec import field

from moorage_core.contracts.common import Record
from moorage_core.contracts.hardware import Firmware

SourceBus = Literal["ide", "sata", "scsi", "nvme", "virtio", "unknown"]


class SourceFile(Record, frozen=True, kw_only=True):
    """`path` is relative to the descriptor, with `/`, and never leaves its folder.

    With `chunk_bytes` it is stored as `path.000000000`, `path.000000001` and so on, which are
    joined before they are unpacked.
    """

    path: str
    size_bytes: int | None = None
    gzipped: bool = False
    chunk_bytes: int | None = None


class SourceDisk(Record, frozen=True, kw_only=True):
    """One with no `file` is blank. `controller` is in lower case, such as `lsilogic` or `pvscsi`.

    `format` is qemu-img's name for what the descriptor declares, if it declares any. With a
    `problem`, the disk cannot be read from the package, and its VM cannot be imported.
    """

    capacity_bytes: int | None
    file: SourceFile | None = None
    format: str | None = None
    bus: SourceBus = "unknown"
    controller: str = ""
    problem: str | None = None


class SourceNic(Record, frozen=True, kw_only=True):
    """`model` is in lower case, such as `vmxnet3`, `e1000` or `pcnet32`, or empty."""

    network: str
    model: str = ""
    mac: str | None = None
    connected: bool = True


class SourceProperty(Record, frozen=True, kw_only=True):
    """`key` is the whole one, by which a guest finds it in its OVF environment."""

    key: str
    label: str = ""
    description: str = ""
    type: str = "string"
    qualifiers: str = ""
    value: str = ""
    configurable: bool = False
    secret: bool = False


class SourceVm(Record, frozen=True, kw_only=True):
    """The boot disk is first. `lost` has a sentence for each thing that cannot be carried over."""

    id: str
    name: str
    vcpus: int
    memory_mib: int
    firmware: Firmware
    disks: list[SourceDisk]
    nics: list[SourceNic]
    cores_per_socket: int = 1
    threads_per_core: int = 1
    secure_boot: bool = False
    tpm: bool = False
    windows: bool = False
    guest_os: str = ""
    notes: str = ""
    disc: SourceFile | None = None
    properties: list[SourceProperty] = field(default_factory=list)
    transports: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


class Configuration(Record, frozen=True, kw_only=True):
    id: str
    label: str = ""
    description: str = ""


class Descriptor(Record, frozen=True, kw_only=True):
    """`vms` are as in `configuration`. `files` are all that the package says it holds."""

    kind: Literal["ovf", "vmx", "disk"]
    vms: list[SourceVm]
    configurations: list[Configuration] = field(default_factory=list)
    configuration: str | None = None
    files: list[SourceFile] = field(default_factory=list)
    licences: list[str] = field(default_factory=list)
