"""`moorage firewall`."""

from pathlib import Path
from typing import Annotated

import typer

from moorage_cli import network_options as options
from moorage_cli.calls import with_api
from moorage_cli.lookup import NameArgument, every
from moorage_cli.network_lookup import RuleSetArgument, find_rule_set
from moorage_cli.notation import refuse_together
from moorage_cli.output import Json, print_json, print_list, print_result, printable
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.rule_notation import EXAMPLE, parse_rule, read_rules, show_rule
from moorage_cli.waiting import NoWait, run_work
from moorage_core.contracts.firewall import CreateRuleSet, EditRuleSet, Rule, RuleSetRef
from moorage_core.contracts.fleet import ListByName
from moorage_core.errors import Invalid

app = typer.Typer(no_args_is_help=True)

Typed = Annotated[
    list[str] | None,
    typer.Option(
        "--rule",
        metavar="RULE",
        help=f"Such as '{EXAMPLE}', or 'out drop udp to 192.0.2.1 # why'. Repeat it, in order.",
    ),
]
Saved = Annotated[
    Path | None, typer.Option("--rules", metavar="FILE", help="A file with a rule on each line.")
]


@app.command("list")
def list_rule_sets(as_json: Json = False) -> None:
    """List rule sets."""
    print_list(
        with_api(lambda api: every(api.list_rule_sets, ListByName())),
        {
            "name": lambda each: each.name,
            "rules": lambda each: len(each.rules),
            "vms": lambda each: each.vm_count,
            "older copies": lambda each: len(each.behind) or None,
            "id": lambda each: each.id,
        },
        "No rule sets. Make one with `moorage firewall create`.",
        as_json,
    )


@app.command()
def show(rule_set: RuleSetArgument, as_json: Json = False) -> None:
    """Print a rule set, as a file that --rules takes."""
    found = with_api(lambda api: find_rule_set(api, rule_set))
    if as_json:
        print_json(found)
        return
    lines = [f"# {found.name}, revision {found.revision}. VMs that have it: {found.vm_count}."]
    if found.behind:
        lines.append(f"# Older copies, for `moorage firewall apply`: {', '.join(found.behind)}.")
    lines += [show_rule(each) for each in found.rules] or ["# No rules."]
    print(*map(printable, lines), sep="\n")


@app.command()
def create(
    name: NameArgument, rule: Typed = None, rules: Saved = None, as_json: Json = False
) -> None:
    """Create a rule set. The first rule that matches decides."""
    request = CreateRuleSet(name=name, rules=_rules(rule, rules) or [])
    made = with_api(lambda api: api.create_rule_set(request))
    print_result(made, f"Created the rule set {made.name}. Rules: {len(made.rules)}.", as_json)


@app.command()
def edit(
    rule_set: RuleSetArgument,
    name: options.NewName = None,
    rule: Typed = None,
    rules: Saved = None,
    no_rules: Annotated[bool, typer.Option("--no-rules", help="Take out every rule.")] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Rename a rule set, or replace all its rules, for every VM that has it."""
    refuse_together({"--rule": rule, "--rules": rules, "--no-rules": no_rules})
    options.require_change("firewall edit", name, rule, rules, no_rules)
    new = [] if no_rules else _rules(rule, rules)
    old = with_api(lambda api: find_rule_set(api, rule_set))
    request = EditRuleSet(id=old.id, revision=old.revision, name=name, rules=new)
    done = f"Changed the rule set {old.name}."
    run_work(lambda api: api.edit_rule_set(request), done, no_wait, as_json)


@app.command()
def apply(rule_set: RuleSetArgument, no_wait: NoWait = False, as_json: Json = False) -> None:
    """Bring the VMs' older copies of a rule set up to date."""
    found = with_api(lambda api: find_rule_set(api, rule_set))
    done = f"Applying {found.name} again."
    run_work(lambda api: api.apply_rule_set(RuleSetRef(id=found.id)), done, no_wait, as_json)


@app.command()
def delete(rule_set: RuleSetArgument, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a rule set that no VM has."""
    old = with_api(lambda api: find_rule_set(api, rule_set))
    confirm_at_terminal(f"Delete {old.name} and its rules ({len(old.rules)}) for good?", yes)
    done = with_api(lambda api: api.delete_rule_set(RuleSetRef(id=old.id)))
    print_result(done, f"Deleted the rule set {old.name}.", as_json)


def _rules(typed: list[str] | None, file: Path | None) -> list[Rule] | None:
    refuse_together({"--rule": typed, "--rules": file})
    if file:
        return read_rules(file)
    rules = []
    for number, text in enumerate(typed or [], 1):
        try:
            rules.append(parse_rule(text))
        except Invalid as error:
            raise Invalid(f"Rule {number}: {error}") from None
    return rules or None
