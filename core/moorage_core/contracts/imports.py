"""Importing VMs from another platform's files, and exporting them."""

from typing import Annotated, Literal

from msgspec import Meta, field

from moorage_core.contracts.common import (
    MAX_IMAGE_BYTES,
    NO_CONTROLS,
    DatastoreId,
    FolderPath,
    HostId,
    JobId,
    JobRequest,
    Label,
    MemoryMib,
    Notes,
    Record,
    Request,
    Vcpus,
    VmId,
)
from moorage_core.contracts.descriptors import Configuration, Descriptor, SourceProperty
from moorage_core.contracts.hardware import DiskBus, Firmware, NewHardware, NicModel
from moorage_core.contracts.storage import InnerPath
from moorage_core.contracts.tasks import TaskRequest

MAX_MEMBERS = 4096

DiskFormat = Literal["qcow2", "raw", "vmdk", "vhdx"]
SourceName = Annotated[
    str,
    Meta(max_length=1024, pattern=NO_CONTROLS, description="at most 1,024 characters on one line"),
]


class SentFile(Request, frozen=True, kw_only=True):
    """`name` is relative to the folder of the package's main file."""

    name: SourceName
    size_bytes: Annotated[int, Meta(ge=0, le=MAX_IMAGE_BYTES, description="at most 2 TiB")]


class PackageSource(Request, frozen=True, kw_only=True):
    """`path` is the OVA, the descriptor or the disk: on the datastore, or else among `files`.

    The bytes of `files` are sent afterwards, one after another in one body.
    `format` is a bare disk's, where its name's ending does not say.
    """

    path: InnerPath
    datastore_id: DatastoreId | None = None
    files: Annotated[
        list[SentFile], Meta(max_length=MAX_MEMBERS, description="at most 4,096 files")
    ] = field(default_factory=list)
    format: DiskFormat | None = None
    configuration: SourceName | None = None


class SentDescriptor(Request, frozen=True, kw_only=True):
    """A copy of the .ovf or .vmx file in an upload, which may be compressed with gzip."""

    name: SourceName
    data: bytes


class NetworkChoice(Request, frozen=True, kw_only=True):
    source: SourceName
    network: Label


class PropertyChoice(Request, frozen=True, kw_only=True):
    """With no `vm`, it is for each VM that has the property."""

    key: SourceName
    value: Annotated[
        str,
        Meta(
            max_length=65535,
            pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]*$",
            description="at most 65,535 characters of text",
        ),
    ]
    vm: SourceName | None = None


class VmChoice(Request, frozen=True, kw_only=True):
    """`source` is the VM's id or name in the package, and may be left out if it is alone there."""

    source: SourceName | None = None
    name: Label | None = None
    vcpus: Vcpus | None = None
    memory_mib: MemoryMib | None = None
    firmware: Firmware | None = None
    windows: bool | None = None
    disk_bus: DiskBus | None = None
    nic_model: NicModel | None = None


class ImportChoices(Request, frozen=True, kw_only=True):
    """With no `vms`, all are imported as they are."""

    vms: list[VmChoice] = field(default_factory=list)
    networks: list[NetworkChoice] = field(default_factory=list)
    properties: list[PropertyChoice] = field(default_factory=list)
    keep_macs: bool = True


class ImportVms(TaskRequest, frozen=True, kw_only=True):
    """An upload needs its `descriptor`, unless it is a bare disk.

    A host and a datastore are chosen where none is given.
    """

    source: PackageSource
    descriptor: SentDescriptor | None = None
    choices: ImportChoices = field(default_factory=ImportChoices)
    host_id: HostId | None = None
    datastore_id: DatastoreId | None = None
    folder: FolderPath = ""


class PlannedDisk(Record, frozen=True, kw_only=True):
    """One with no `file` is blank."""

    capacity_bytes: int | None
    file: str | None
    bus: DiskBus


class PlannedNic(Record, frozen=True, kw_only=True):
    """One with no `mac` gets a new one."""

    source_network: str
    network: str
    model: NicModel
    mac: str | None


class PlannedVm(Record, frozen=True, kw_only=True):
    """`lost` is what cannot be carried over. No secret property shows its value."""

    source: str
    name: str
    vcpus: int
    cores_per_socket: int
    threads_per_core: int
    memory_mib: int
    firmware: Firmware
    secure_boot: bool
    tpm: bool
    windows: bool
    disks: list[PlannedDisk]
    nics: list[PlannedNic]
    disc: str | None
    properties: list[SourceProperty]
    lost: list[str]


class ImportPlan(Record, frozen=True, kw_only=True):
    """Any of `problems` stops the import. `host` and `datastore` are where the VMs would go."""

    vms: list[PlannedVm]
    configurations: list[Configuration]
    configuration: str | None
    licences: list[str]
    warnings: list[str]
    problems: list[str]
    host: str | None = None
    datastore: str | None = None


class PackageSurvey(Record, frozen=True, kw_only=True):
    """The descriptor has what the disks' own headers add to it."""

    descriptor: Descriptor
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class ImportedVm(Request, frozen=True, kw_only=True):
    """Its disks are those of the package's VM `source`. `environment` is its OVF environment."""

    id: VmId
    source: str
    name: Label
    vcpus: Vcpus
    memory_mib: MemoryMib
    hardware: NewHardware
    notes: Notes = ""
    folder: FolderPath = ""
    environment: str = ""


class ConvertPackage(JobRequest, frozen=True, kw_only=True):
    source: PackageSource
    datastore_id: DatastoreId
    vms: Annotated[list[ImportedVm], Meta(min_length=1, max_length=64, description="1 to 64 VMs")]


class JobStream(Request, frozen=True, kw_only=True):
    job_id: JobId
