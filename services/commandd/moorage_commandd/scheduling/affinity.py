"""Makes, changes and shows affinity rules."""

import asyncio
from dataclasses import replace
from uuid import uuid4

import msgspec

from moorage_commandd.database import Database, Queries
from moorage_commandd.inventory import clusters
from moorage_commandd.scheduling import rules, snapshot
from moorage_commandd.scheduling.rules import StoredRule
from moorage_core.contracts.common import ClusterId
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.scheduling import (
    AffinityRule,
    AffinityRuleRef,
    AffinityRules,
    CreateAffinityRule,
    EditAffinityRule,
    NamedHost,
    NamedVm,
)
from moorage_core.errors import Conflict, Invalid, NotFound
from moorage_core.placement import Estate
from moorage_core.placement.affinity import contradiction, violations
from moorage_core.placement.health import impossibilities

MAX_RULES = 500


async def list_rules(queries: Queries, ref: ClusterRef) -> AffinityRules:
    await clusters.get_cluster(queries, ref.id)
    found = await rules.stored(queries, ref.id)
    items = []
    if found:
        items = await asyncio.to_thread(_shown, found, await _observed(queries, ref.id))
    return AffinityRules(items=items, total=len(items))


async def create_rule(database: Database, request: CreateAffinityRule) -> AffinityRule:
    own = {"id": uuid4(), "cluster_id": request.id, "revision": 1}
    rule = msgspec.convert(msgspec.structs.asdict(request) | own, StoredRule)
    async with database.transaction() as queries:
        await rules.lock(queries, request.id)
        return await _save(queries, rule, None)


async def edit_rule(database: Database, request: EditAffinityRule) -> AffinityRule:
    async with database.transaction() as queries:
        await rules.lock(queries, request.id)
        old = await _find(queries, request)
        if old.revision != request.revision:
            raise Conflict(f"Someone else changed {old.name} meanwhile. Look again, then retry.")
        fields = {f: getattr(request, f) for f in ("name", "hard", "vm_ids", "host_ids")}
        changes = {field: value for field, value in fields.items() if value is not None}
        new = msgspec.structs.replace(old, revision=old.revision + 1, **changes)
        return await _save(queries, new, old)


async def delete_rule(database: Database, ref: AffinityRuleRef) -> StoredRule:
    async with database.transaction() as queries:
        await rules.lock(queries, ref.id)
        rule = await _find(queries, ref)
        await rules.erase(queries, rule.id)
        return rule


async def _find(queries: Queries, ref: AffinityRuleRef) -> StoredRule:
    for rule in await rules.stored(queries, ref.id):
        if rule.id == ref.rule_id:
            return rule
    raise NotFound(f"That cluster has no affinity rule {ref.rule_id}.")


async def _observed(queries: Queries, cluster_id: ClusterId) -> Estate:
    estate = (await snapshot.read(queries, cluster_id)).observed
    members = {node.id for node in estate.nodes}
    return replace(estate, guests=tuple(g for g in estate.guests if g.host_id in members))


async def _save(queries: Queries, rule: StoredRule, old: StoredRule | None) -> AffinityRule:
    cluster = await clusters.get_cluster(queries, rule.cluster_id)
    if rule.kind == "hosts" and not rule.host_ids:
        raise Invalid("A rule that keeps VMs on certain hosts needs at least one host.")
    if rule.kind != "hosts" and rule.host_ids:
        raise Invalid(f"A rule that keeps VMs {rule.kind} takes no hosts.")
    if rule.kind != "hosts" and len(set(rule.vm_ids)) < 2:
        raise Invalid(f"A rule that keeps VMs {rule.kind} needs at least two of them.")
    estate = await _observed(queries, cluster.id)
    names = {guest.id: guest.name for guest in estate.guests}
    # What the rule already named may have gone since, and must not stand in an edit's way.
    for vm in set(rule.vm_ids).difference(names, old.vm_ids if old else ()):
        raise NotFound(f"The cluster {cluster.name} has no VM {vm}.")
    members = [node.id for node in estate.nodes]
    for host in set(rule.host_ids).difference(members, old.host_ids if old else ()):
        raise NotFound(f"The cluster {cluster.name} has no host {host}.")
    others = [each for each in await rules.stored(queries, cluster.id) if each.id != rule.id]
    if len(others) >= MAX_RULES:
        raise Conflict(f"{cluster.name} has {MAX_RULES} rules, which is the most. Delete one.")
    if rule.hard and (clash := contradiction([e.rule() for e in (*others, rule)], names)):
        raise Conflict(clash)
    await rules.store(queries, rule)
    return _shown([rule], replace(estate, rules=tuple(e.rule() for e in (*others, rule))))[0]


def _shown(found: list[StoredRule], estate: Estate) -> list[AffinityRule]:
    guests = {guest.id: guest for guest in estate.guests}
    silent = {node.id for node in estate.nodes if not node.answers}
    seen = tuple(guest for guest in estate.guests if guest.host_id not in silent)
    broken = violations(replace(estate, guests=seen, rules=tuple(e.rule() for e in found)))
    # With every host silent, as just after a start, nothing is known of what they could take.
    blind = bool(silent) and len(silent) == len(estate.nodes)
    impossible = impossibilities(estate, [each.rule() for each in found])
    shown = []
    for rule, sentences, why in zip(found, broken, impossible, strict=True):
        vms = [guests[id] for id in dict.fromkeys(rule.vm_ids) if id in guests]
        unknown = not sentences and any(vm.host_id in silent for vm in vms)
        shown.append(
            AffinityRule(
                id=rule.id,
                cluster_id=rule.cluster_id,
                name=rule.name,
                revision=rule.revision,
                kind=rule.kind,
                hard=rule.hard,
                vms=[NamedVm(id=vm.id, name=vm.name) for vm in vms],
                hosts=[
                    NamedHost(id=n.id, name=n.name) for n in estate.nodes if n.id in rule.host_ids
                ],
                met=None if unknown else not sentences,
                violations=sentences,
                unsatisfiable=None if blind else why,
            )
        )
    return shown
