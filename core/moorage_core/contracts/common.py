"""Ids, constrained values, and the two bases of every record."""

from typing import Annotated, Literal, NewType
from uuid import UUID

import msgspec
from msgspec import Meta

from moorage_core.errors import Problem

AdapterId = NewType("AdapterId", UUID)
ClusterId = NewType("ClusterId", UUID)
ControllerId = NewType("ControllerId", UUID)
DatastoreId = NewType("DatastoreId", UUID)
EstateId = NewType("EstateId", UUID)
HostId = NewType("HostId", UUID)
ImageId = NewType("ImageId", UUID)
JobId = NewType("JobId", UUID)
MoveId = NewType("MoveId", UUID)
NetworkId = NewType("NetworkId", UUID)
RuleSetId = NewType("RuleSetId", UUID)
SnapshotId = NewType("SnapshotId", UUID)
SwitchId = NewType("SwitchId", UUID)
TaskId = NewType("TaskId", UUID)
TokenId = NewType("TokenId", UUID)
UploadId = NewType("UploadId", UUID)
VmId = NewType("VmId", UUID)

MIB = 1024 * 1024
MAX_DISK_MIB = 64 * MIB
MAX_IMAGE_BYTES = 2 * MIB * MIB
MAX_LABEL = 128
MAX_NOTES = 4000

# A description completes the sentence "<field> must be ...", in errors as in the API document.
NO_CONTROLS = r"^(?![\s\S]*[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff])"
Label = Annotated[
    str,
    Meta(
        max_length=MAX_LABEL,
        pattern=NO_CONTROLS + r"\S([\s\S]*\S)?$",
        description=f"1 to {MAX_LABEL} characters on one line, with no space at either end",
    ),
]
Text = Annotated[
    str,
    Meta(max_length=256, pattern=NO_CONTROLS, description="at most 256 characters on one line"),
]
Tag = Annotated[
    str,
    Meta(
        max_length=64,
        pattern=NO_CONTROLS + r"[^\s,]([^,]*[^\s,])?$",
        description="1 to 64 characters on one line, with no comma and no space at either end",
    ),
]
Tags = Annotated[
    list[Tag],
    Meta(max_length=32, description="at most 32 tags of 1 to 64 characters, with no comma"),
]
_FOLDER_NAME = r"[^\s/]([^/]*[^\s/])?"
FolderPath = Annotated[
    str,
    Meta(
        max_length=256,
        pattern=NO_CONTROLS + rf"({_FOLDER_NAME}(/{_FOLDER_NAME}){{0,7}})?$",
        description="at most 8 names joined by /, such as Production/Web, in 256 characters",
    ),
]
Notes = Annotated[
    str,
    Meta(
        max_length=MAX_NOTES,
        pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]*$",
        description="at most 4,000 characters of text",
    ),
]
Password = Annotated[str, Meta(min_length=1, max_length=1024, description="1 to 1024 characters")]
NewPassword = Annotated[
    str, Meta(min_length=12, max_length=1024, description="12 to 1024 characters")
]
AbsolutePath = Annotated[
    str,
    Meta(max_length=1024, pattern=NO_CONTROLS + "/", description="an absolute path"),
]
Vcpus = Annotated[int, Meta(ge=1, le=255, description="a whole number from 1 to 255")]
MemoryMib = Annotated[int, Meta(ge=32, le=16 * MIB, description="from 32 MiB to 16 TiB")]
DiskMib = Annotated[int, Meta(ge=1, le=MAX_DISK_MIB, description="from 1 MiB to 64 TiB")]
ImageBytes = Annotated[int, Meta(ge=1, le=MAX_IMAGE_BYTES, description="from 1 byte to 2 TiB")]
Revision = Annotated[int, Meta(ge=1, lt=2**31, description="the revision that was read")]
StartOrder = Annotated[int, Meta(ge=1, le=1000, description="a whole number from 1 to 1000")]
StartDelaySeconds = Annotated[int, Meta(ge=0, le=3600, description="from 0 to 3600 seconds")]
WaitSeconds = Annotated[int, Meta(ge=0, le=10, description="from 0 to 10 seconds")]
TimeoutSeconds = Annotated[int, Meta(ge=1, le=450, description="from 1 to 450 seconds")]
Argv = Annotated[
    list[Annotated[str, Meta(max_length=65536, pattern=r"^[^\x00]*$")]],
    Meta(
        min_length=1,
        max_length=256,
        description="a program and its arguments: at most 256 words of 64 KiB, with no NUL",
    ),
]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """A reply. Readers skip fields that they do not know, so releases can be mixed."""


class Request(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A request. A misspelt field is refused rather than ignored."""


class Nothing(Request, frozen=True, kw_only=True):
    """No fields."""


class Done(Record, frozen=True, kw_only=True):
    """The operation succeeded, and has nothing to report."""


class Health(Record, frozen=True, kw_only=True):
    service: str


JobState = Literal["running", "succeeded", "failed", "cancelled"]


class Job(Record, frozen=True, kw_only=True):
    """A long operation on a host. It does not outlive its service."""

    id: JobId
    operation: str
    state: JobState
    percent: int
    message: str
    error: Problem | None = None


class JobRequest(Request, frozen=True, kw_only=True):
    """A request sent again with the same `job_id` finds its first job."""

    job_id: JobId | None = None


class JobRef(Request, frozen=True, kw_only=True):
    id: JobId


class WaitForJob(JobRef, frozen=True, kw_only=True):
    wait_s: WaitSeconds = 0
