"""Rule sets, and the filters that put them on VMs."""

from moorage_commandd.database import Database
from moorage_commandd.inventory import hosts, rule_sets, vms
from moorage_commandd.links import Links
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.tasks.fan_out import submit_each
from moorage_commandd.tasks.network_steps import RenewCopies, SetFilters
from moorage_commandd.tasks.plan import Plan
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.steps import Step
from moorage_core.api.controller import ControllerApi
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import Done
from moorage_core.contracts.firewall import (
    CreateRuleSet,
    EditRuleSet,
    RuleSet,
    RuleSetRef,
    RuleSetWork,
    SetFirewall,
)
from moorage_core.contracts.host import VmRef
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Conflict
from moorage_core.firewall_rules import checked_rules
from moorage_core.listing import some_of
from moorage_core.public import rule_sets as shared
from moorage_core.public.callers import Caller
from moorage_core.public.events import Events


def add_rule_set_routes(
    gate: ControllerGate, database: Database, links: Links, runner: Runner, events: Events
) -> None:
    async def renew(rule_set: RuleSet, caller: Caller) -> RuleSetWork:
        behind = await rule_sets.hosts_behind(database, rule_set.id)
        plans: list[Plan[Step]] = [
            Plan(shared.renew_rule_set(rule_set, host), [RenewCopies(host.id, rule_set.id)])
            for host in await hosts.all_hosts(database)
            if host.id in behind
        ]
        return RuleSetWork(rule_set=rule_set, tasks=await submit_each(runner, caller.origin, plans))

    async def create(request: CreateRuleSet, _: Caller) -> RuleSet:
        created = await rule_sets.create(database, request.name, checked_rules(request.rules))
        events.inventory_changed()
        return created

    async def edit(request: EditRuleSet, caller: Caller) -> RuleSetWork:
        before = await rule_sets.get_rule_set(database, request.id)
        if (after := shared.edited(before, request)) != before:
            after = await rule_sets.store_edit(database, after, before.revision)
            events.inventory_changed()
        return await renew(after, caller)

    async def apply(request: RuleSetRef, caller: Caller) -> RuleSetWork:
        return await renew(await rule_sets.get_rule_set(database, request.id), caller)

    async def delete(request: RuleSetRef, _: Caller) -> Done:
        rule_set = await rule_sets.get_rule_set(database, request.id)
        if users := await rule_sets.vms_having(database, rule_set.id):
            raise Conflict(
                f"The rule set {rule_set.name} is on {some_of(users)}. Take it off first."
            )
        await rule_sets.delete(database, rule_set.id)
        events.inventory_changed()
        return Done()

    async def prepare(request: SetFirewall) -> Plan[Step]:
        vm = await vms.get_sole_vm(database, request.id)
        await hosts.get_answering_host(database, vm.host_id)
        named = {id for each in request.filters for id in each.rule_set_ids}
        known = await rule_sets.among(database, named)
        if any(shared.has_copy(vm, id) for id in named - known.keys()):
            # The VM brought it from elsewhere, and its own copy is the only one.
            own = await HostApi(links.get(vm.host_id)).get_firewall(VmRef(id=vm.id))
            known = {each.id: each for each in own.rule_sets} | known
        step = SetFilters(vm.host_id, shared.filter_job(vm, request, known.values()))
        return Plan(shared.set_firewall(vm), [step])

    async def set_firewall(request: SetFirewall, caller: Caller) -> Task:
        return await runner.submit_prepared(request, caller.origin, lambda: prepare(request))

    gate.read_visible(ControllerApi.list_rule_sets, rule_sets.list_rule_sets)
    gate.read_visible(
        ControllerApi.get_rule_set,
        lambda queries, ref, sight: rule_sets.get_use(queries, ref.id, sight),
    )
    gate.answer(ControllerApi.create_rule_set, create)
    gate.answer(ControllerApi.edit_rule_set, edit)
    gate.answer(ControllerApi.apply_rule_set, apply)
    gate.answer(ControllerApi.delete_rule_set, delete)
    gate.answer(ControllerApi.set_firewall, set_firewall)
