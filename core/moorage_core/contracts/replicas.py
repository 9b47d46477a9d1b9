"""The records that an estate owns, and what else it lets the estates that it has joined read."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta

from moorage_core.contracts.appliance import LogEntry
from moorage_core.contracts.common import ClusterId, EstateId, HostId, Record, Request, Text, VmId
from moorage_core.contracts.fleet import Maintenance
from moorage_core.contracts.host import (
    GuestAgent,
    HostFacts,
    HostLoad,
    Inventory,
    Network,
    ReadInventory,
    VmState,
)
from moorage_core.contracts.monitoring import Alarm
from moorage_core.contracts.tasks import MAX_PAGE, Task

PAGE_RECORDS = 500
PAGE_BYTES = 256 * 1024
"""A page ends with the record that takes it past this."""
MAX_RECORD_BYTES = 1024 * 1024
MAX_RECORDS = 500_000
MAX_VMS_ON_A_HOST = 20_000

Version = Annotated[int, Meta(ge=0, lt=2**53, description="a version that was read")]
Kind = Annotated[str, Meta(pattern=r"^[a-z_-]{1,32}\Z", description="a kind of record")]


class Entry(Record, frozen=True, kw_only=True):
    """A record at one version, or with no `body` its tombstone.

    All of an estate's records draw on one rising series of versions.
    """

    kind: Kind
    id: UUID
    version: Version
    body: dict[str, Any] | None


Entries = Annotated[list[Entry], Meta(max_length=PAGE_RECORDS, description="at most 500 records")]


class ReadRecords(Request, frozen=True, kw_only=True):
    after: Version = 0


class RecordPage(Record, frozen=True, kw_only=True):
    """Oldest first. `head` is the newest version that the holder has."""

    entries: Entries
    head: Version


class ShelveRecords(Request, frozen=True, kw_only=True):
    """They are taken only if the host's newest version is `after`. With no readers, all go."""

    readers: list[EstateId]
    after: Version
    entries: Entries


class Shelved(Record, frozen=True, kw_only=True):
    taken: bool
    head: Version


class HostRecord(Record, frozen=True, kw_only=True):
    name: str
    address: str
    fingerprint: str
    revision: int
    cluster: str | None
    cluster_id: ClusterId | None
    provider: str
    maintenance: Maintenance
    facts: HostFacts
    networks: list[Network]


class VmSighting(Record, frozen=True, kw_only=True):
    """All that a VM's record leaves out, because only its host can know it."""

    id: VmId
    state: VmState = "unknown"
    guest_agent: GuestAgent = "disconnected"
    fault: str = ""


class Sighting(Record, frozen=True, kw_only=True):
    """With `complete`, `vms` are all of the host's. `head` is that of the records that it holds."""

    cursor: Text
    complete: bool
    facts: HostFacts
    load: HostLoad
    vms: Annotated[list[VmSighting], Meta(max_length=MAX_VMS_ON_A_HOST)]
    head: Version = 0

    @classmethod
    def of(cls, inventory: Inventory, head: int = 0) -> "Sighting":
        seen = [
            VmSighting(id=vm.id, state=vm.state, guest_agent=vm.guest_agent, fault=vm.fault)
            for vm in inventory.vms
        ]
        return cls(
            cursor=inventory.cursor,
            complete=inventory.complete,
            facts=inventory.facts,
            load=inventory.load,
            vms=seen + [VmSighting(id=id) for id in inventory.unread],
            head=head,
        )


class RelaySighting(ReadInventory, frozen=True, kw_only=True):
    id: HostId


class ReadActivity(Request, frozen=True, kw_only=True):
    """Both fields come from the last reply."""

    since: datetime | None = None
    alarms_digest: Text = ""


class Activity(Record, frozen=True, kw_only=True):
    """`tasks` are under way, or have ended since. `alarms` is absent while they are the same."""

    release: Text
    since: datetime
    tasks: Annotated[list[Task], Meta(max_length=MAX_PAGE)]
    alarms_digest: Text
    alarms: Annotated[list[Alarm], Meta(max_length=MAX_PAGE)] | None
    alarms_left_out: int = 0


class NodeLogEntry(LogEntry, frozen=True, kw_only=True):
    """A controller's `node_id` is its estate's id."""

    unix_time_us: Annotated[int, Meta(ge=0, lt=2**53)]
    node: str
    node_id: UUID


class NodeLogs(Record, frozen=True, kw_only=True):
    """Newest first. `gaps` say which machines were not searched."""

    entries: Annotated[list[NodeLogEntry], Meta(max_length=MAX_PAGE)]
    gaps: list[str]
