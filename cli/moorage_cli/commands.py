"""The words that can follow `moorage`. Only the one that is typed has its modules imported."""

from collections import UserDict
from copy import copy
from functools import cache
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

# Under each heading of the help: a word, its summary, and its sources. A source is `module:name`
# for a group or a function, or a module whose `add_commands` adds it, or adds to it.
_PANELS = {
    "Getting started": [
        ("setup", "Create a new controller's admin account, and sign in.", ".access:setup"),
        ("login", "Sign in, and save a token.", ".access:login"),
        ("logout", "Revoke the saved token, and forget it.", ".access:logout"),
        ("checklist", "Show the steps to a protected cluster.", ".checklist:checklist"),
    ],
    "VMs": [
        ("vm", "Create, edit, power, move and enter VMs.", ".vms:app .importing"),
        ("image", "Keep disk images and ISOs to create VMs from.", ".datastores:images"),
        ("backup", "Back VMs up, restore them, and test that they boot.", ".backups"),
        ("apply", "Make VMs, networks and datastores as a file describes them.", ".applying"),
    ],
    "Hosts, storage and networks": [
        ("host", "Pair, inspect, network and maintain hosts.", ".hosts:app"),
        ("cluster", "Group hosts, for HA, balancing and updates.", ".clusters:app .rollouts"),
        ("controller", "Deploy, back up and look into the controller.", ".deploying .recovery"),
        ("datastore", "Choose where VMs keep their disks.", ".datastores:app"),
        ("hci", "Pool the hosts' own disks into one datastore.", ".hci:app"),
        ("switch", "Declare switches once for a whole cluster.", ".switches:app"),
        ("firewall", "Keep rule sets for `vm firewall` to put on NICs.", ".firewall:app"),
        ("update", "Update one host, or the controller.", ".updates:app .rollouts"),
        ("certificate", "Show and replace the controller's or a host's.", ".certificates"),
    ],
    "Watching": [
        ("alarm", "See what needs attention.", ".monitoring:alarms"),
        ("task", "Follow and cancel tasks.", ".activity:tasks"),
        ("audit", "List, export and verify the audit record.", ".audit"),
        ("channel", "Send alarms by e-mail or webhook, and logs to syslog.", ".health"),
        ("doctor", "Check the paths between nodes, and their time and DNS.", ".mesh"),
    ],
    "People": [
        ("password", "Change your password.", ".access:password"),
        ("token", "Make and revoke API tokens.", ".access:tokens"),
        ("session", "List and end sessions and tokens.", ".people"),
        ("user", "Manage who can sign in.", ".people"),
        ("group", "Manage groups of users.", ".people"),
        ("role", "Manage roles, which are sets of capabilities.", ".people"),
        ("grant", "Give roles on the fleet, a cluster or a folder.", ".people"),
        ("directory", "Sign in by LDAP or Active Directory.", ".sign_in"),
        ("sso", "Sign in at an OpenID Connect provider.", ".sign_in"),
        ("second-factor", "Ask for one-time codes at sign-in.", ".sign_in"),
    ],
    "Federation": [
        ("estate", "Join other estates, as equals.", ".estates .far"),
        ("fleet", "See this estate and those that it has joined as one.", ".fleet"),
        ("mesh", "Encrypt traffic between nodes with WireGuard.", ".mesh"),
        ("door", "Reach hosts and the controller by DNS names.", ".doors"),
    ],
    "Building and testing": [
        ("lab", "Run real hosts and a controller on this machine.", "moorage_lab.cli:app"),
        ("iso", "Build, sign and verify the appliances' ISOs.", "moorage_lab.iso.cli:app"),
        ("sim", "Run the shipped code against simulated faults.", ".simulator:app"),
    ],
}


@cache
def _load(word: str, summary: str, sources: str) -> Any:
    root = typer.Typer()
    for source in sources.split():
        module, _, name = source.partition(":")
        part = getattr(import_module(module, __package__), name or "add_commands")
        if not name:
            part(root)
        elif isinstance(part, typer.Typer):
            root.add_typer(part, name=word)
        else:
            root.command(word)(part)
    command = typer.main.get_group(root).commands[word]
    command.help = command.help or summary
    return command


class _OnDemand(UserDict[str, Any]):
    def __getitem__(self, word: str) -> Any:
        return _load(*self.data[word])


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _OnDemand({row[0]: row for rows in _PANELS.values() for row in rows})

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.commands)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        listing = copy(self)
        listing.commands = {
            word: TyperCommand(word, help=summary, rich_help_panel=panel)
            for panel, rows in _PANELS.items()
            for word, summary, _ in rows
        }
        TyperGroup.format_help(listing, ctx, formatter)
