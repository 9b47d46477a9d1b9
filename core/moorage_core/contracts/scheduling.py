"""Affinity rules, the failover reserve, and what the loss of hosts would do."""

from typing import Annotated, Literal, NewType
from uuid import UUID

from msgspec import Meta, field

from moorage_core.contracts.ceph import SiteId
from moorage_core.contracts.common import (
    NO_CONTROLS,
    ClusterId,
    HostId,
    Label,
    Record,
    Request,
    Revision,
    VmId,
)
from moorage_core.contracts.leases import Priority

AffinityRuleId = NewType("AffinityRuleId", UUID)
AffinityKind = Literal["together", "apart", "hosts"]
"""Its VMs run on one host, each on a host of its own, or only on the rule's hosts."""
RoomState = Literal["open", "lost", "silent", "maintenance", "quarantined", "witness"]
ReserveState = Literal["held", "broken", "unproven"]
_UUID = "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"
RuleVms = Annotated[list[VmId], Meta(min_length=1, max_length=64, description="1 to 64 VM ids")]
RuleHosts = Annotated[list[HostId], Meta(max_length=64, description="at most 64 host ids")]


class NamedVm(Record, frozen=True, kw_only=True):
    id: VmId
    name: str


class NamedHost(Record, frozen=True, kw_only=True):
    id: HostId
    name: str


class AffinityRule(Record, frozen=True, kw_only=True):
    """It binds running VMs. `vms` and `hosts` are those that are still in the cluster.

    `met` is null while a host of one of its VMs does not report. `violations` are sentences.
    `unsatisfiable` says why no choice of the cluster's hosts could meet it.
    """

    id: AffinityRuleId
    cluster_id: ClusterId
    name: str
    revision: int
    kind: AffinityKind
    hard: bool
    vms: list[NamedVm]
    hosts: list[NamedHost]
    met: bool | None
    violations: list[str]
    unsatisfiable: str | None = None


class AffinityRules(Record, frozen=True, kw_only=True):
    items: list[AffinityRule]
    total: int


class CreateAffinityRule(Request, frozen=True, kw_only=True):
    """A `hard` rule is never broken, even if a VM then stays down. A soft one is a preference.

    Only the kind `hosts` takes `host_ids`. The others need two VMs or more.
    """

    id: ClusterId
    name: Label
    kind: AffinityKind
    vm_ids: RuleVms
    host_ids: RuleHosts = field(default_factory=list)
    hard: bool = True


class AffinityRuleRef(Request, frozen=True, kw_only=True):
    id: ClusterId
    rule_id: AffinityRuleId


class EditAffinityRule(AffinityRuleRef, frozen=True, kw_only=True):
    """A field that is left out stays as it is."""

    revision: Revision
    name: Label | None = None
    vm_ids: RuleVms | None = None
    host_ids: RuleHosts | None = None
    hard: bool | None = None


class WhatIf(Request, frozen=True, kw_only=True):
    """It takes hosts, a site, or both."""

    id: ClusterId
    lose: (
        Annotated[
            str,
            Meta(
                pattern=NO_CONTROLS + rf"{_UUID}(,{_UUID}){{0,63}}$",
                description="1 to 64 host ids, joined by commas",
            ),
        ]
        | None
    ) = None
    lose_site: SiteId | None = None


class AffectedVm(NamedVm, frozen=True, kw_only=True):
    """`host` is where it runs now."""

    host: str
    host_id: HostId
    memory_mib: int
    priority: Priority


class WouldRestart(AffectedVm, frozen=True, kw_only=True):
    target: str
    target_id: HostId
    warnings: list[str]


class WouldStayDown(AffectedVm, frozen=True, kw_only=True):
    """`tied`: by local storage, a device, pinning or a rule. `reasons` are sentences."""

    cause: Literal["no-fit", "tied", "unprotected"]
    reasons: list[str]


class HostRoom(NamedHost, frozen=True, kw_only=True):
    """`memory_mib` is what VMs may have. `arriving_mib` is what a what-if would add."""

    state: RoomState
    memory_mib: int
    running_mib: int
    protected_mib: int
    arriving_mib: int = 0


class Forecast(Record, frozen=True, kw_only=True):
    """Without `ha_enabled` nothing would restart, and this shows what turning it on would do."""

    ha_enabled: bool
    restarts: list[WouldRestart]
    down: list[WouldStayDown]
    hosts: list[HostRoom]


class ReserveGap(Record, frozen=True, kw_only=True):
    """`site` names the site, if the lost hosts are one."""

    lost: list[NamedHost]
    stranded: list[WouldStayDown]
    site: str | None = None


class ClusterReserve(Record, frozen=True, kw_only=True):
    """`enforced` while HA is on and `host_failures` is not 0. `summary` is a sentence.

    `gaps` are the five worst losses. `uncovered` are protected VMs that no room would help.
    With `sites`, room is kept for the loss of a site too, and is enforced while HA is on.
    """

    enforced: bool
    host_failures: int
    state: ReserveState
    summary: str
    gaps: list[ReserveGap]
    uncovered: list[WouldStayDown]
    hosts: list[HostRoom]
    sites: bool = False
