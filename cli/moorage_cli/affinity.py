"""`moorage cluster affinity`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.estate_option import offer_estate
from moorage_cli.lookup import (
    ClusterArgument,
    NameArgument,
    complete_host,
    complete_vm,
    find_cluster,
    find_host,
    find_vm,
    pick,
)
from moorage_cli.output import Json, print_list, print_result, say
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.scheduling import (
    AffinityKind,
    AffinityRule,
    AffinityRuleRef,
    CreateAffinityRule,
    EditAffinityRule,
)
from moorage_core.errors import Invalid

app = typer.Typer(help="Keep VMs together, apart, or on certain hosts.", no_args_is_help=True)

RuleArgument = Annotated[str, typer.Argument(help="The rule's name or id.")]
Hosts = Annotated[
    list[str] | None,
    typer.Option(
        "--host", help="A host that they may run on. Repeat it.", autocompletion=complete_host
    ),
]
_HARD = "A hard rule is never broken, even if a VM then stays down."


@app.command("list")
def list_rules(cluster: ClusterArgument, as_json: Json = False) -> None:
    """List a cluster's rules, and whether each is met now."""
    print_list(
        with_api(lambda api: _rules_of(api, cluster)),
        {
            "name": lambda rule: rule.name,
            "kind": lambda rule: f"{rule.kind}, {'hard' if rule.hard else 'soft'}",
            "vms": lambda rule: ", ".join(vm.name for vm in rule.vms) or None,
            "hosts": lambda rule: ", ".join(host.name for host in rule.hosts) or None,
            "met": _met,
        },
        "No rules. Make one with `moorage cluster affinity create`.",
        as_json,
    )


@app.command()
def create(
    cluster: ClusterArgument,
    name: NameArgument,
    kind: Annotated[AffinityKind, typer.Argument(help="Where it keeps them.")],
    vms: Annotated[list[str], typer.Argument(help="Names or ids.", autocompletion=complete_vm)],
    hosts: Hosts = None,
    hard: Annotated[bool, typer.Option("--hard/--soft", help=_HARD)] = True,
    as_json: Json = False,
) -> None:
    """Keep VMs on one host, each on its own, or on the hosts given. This moves none of them."""

    async def run(api: ControllerApi) -> AffinityRule:
        request = CreateAffinityRule(
            id=(await find_cluster(api, cluster)).id,
            name=name,
            kind=kind,
            vm_ids=await _vm_ids(api, vms),
            host_ids=await _host_ids(api, hosts or []),
            hard=hard,
        )
        return await api.create_affinity_rule(request)

    _report("Created", with_api(run), as_json)


@app.command()
def edit(
    cluster: ClusterArgument,
    rule: RuleArgument,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    vms: Annotated[
        list[str] | None,
        typer.Option("--vm", help="One of its VMs. Repeat it.", autocompletion=complete_vm),
    ] = None,
    hosts: Hosts = None,
    hard: Annotated[bool | None, typer.Option("--hard/--soft", help=_HARD)] = None,
    as_json: Json = False,
) -> None:
    """Change a rule. The VMs or hosts that are given replace those that it has."""
    if name is None and hard is None and not vms and not hosts:
        raise Invalid("Say what to change: --name, --vm, --host, --hard or --soft.")

    async def run(api: ControllerApi) -> AffinityRule:
        old = pick("rule", rule, await _rules_of(api, cluster))
        request = EditAffinityRule(
            id=old.cluster_id,
            rule_id=old.id,
            revision=old.revision,
            name=name,
            vm_ids=await _vm_ids(api, vms) if vms else None,
            host_ids=await _host_ids(api, hosts) if hosts else None,
            hard=hard,
        )
        return await api.edit_affinity_rule(request)

    _report("Changed", with_api(run), as_json)


@app.command()
def delete(
    cluster: ClusterArgument, rule: RuleArgument, yes: Yes = False, as_json: Json = False
) -> None:
    """Delete a rule. Its VMs stay where they are."""
    old = pick("rule", rule, with_api(lambda api: _rules_of(api, cluster)))
    confirm_at_terminal(f"Delete the rule {old.name}?", yes)
    ref = AffinityRuleRef(id=old.cluster_id, rule_id=old.id)
    done = with_api(lambda api: api.delete_affinity_rule(ref))
    print_result(done, f"Deleted the rule {old.name}.", as_json)


async def _rules_of(api: ControllerApi, cluster: str) -> list[AffinityRule]:
    ref = ClusterRef(id=(await find_cluster(api, cluster)).id)
    return (await api.list_affinity_rules(ref)).items


async def _vm_ids(api: ControllerApi, typed: list[str]) -> list[VmId]:
    return [(await find_vm(api, each)).id for each in typed]


async def _host_ids(api: ControllerApi, typed: list[str]) -> list[HostId]:
    return [(await find_host(api, each)).id for each in typed]


def _met(rule: AffinityRule) -> str:
    if rule.unsatisfiable:
        return f"no host can satisfy it: {rule.unsatisfiable}"
    if rule.met is None:
        return "unknown: a host does not report"
    return "yes" if rule.met else f"no: {' '.join(rule.violations)}"


def _report(verb: str, rule: AffinityRule, as_json: bool) -> None:
    print_result(rule, f"{verb} the rule {rule.name}.", as_json)
    if rule.unsatisfiable:
        say(f"No host can satisfy it. {rule.unsatisfiable}")
    if rule.violations:
        say(f"It is not met now: {' '.join(rule.violations)}")


offer_estate(app)
