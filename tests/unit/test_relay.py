"""The structure of the relay between estates."""

import re
from uuid import uuid4

import pytest
from msgspec import inspect

from moorage_commandd.federation.relayed import FIELDS, OPERATIONS, listed, require_relayed_fields
from moorage_core.api import capabilities as can
from moorage_core.api import relayed
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_far import twin_of
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.fleet import EditVm
from moorage_core.errors import Forbidden

HARMLESS = {can.READ, can.MANAGE_VMS, can.MANAGE_CLUSTERS, can.MANAGE_BACKUPS}
SECRET = "password|passphrase|secret|token|key$|user_data|pem"
INTO_A_MACHINE = "argv|cloud_init|path|url|data$|pci|pinned|iso|image|network|attach|repository"


def fields_in(info, allowed):
    """The names of all fields, at any depth."""
    if isinstance(info, inspect.StructType):
        for each in info.fields:
            if each.name != "idempotency_key" and each.name in allowed.get(info.cls, [each.name]):
                yield each.name
                yield from fields_in(each.type, allowed)
    inner = [getattr(info, name, None) for name in ("type", "item_type", "value_type")]
    for each in filter(None, [*inner, *getattr(info, "types", ())]):
        yield from fields_in(each, allowed)


def dangers_of(operation):
    asked = fields_in(inspect.type_info(operation.request), FIELDS)
    told = fields_in(inspect.type_info(operation.reply), {})
    return [
        *(name for name in asked if re.search(f"{SECRET}|{INTO_A_MACHINE}", name)),
        *(name for name in told if re.search(SECRET, name)),
        *filter(None, [operation.stream]),
        *({operation.permission} - HARMLESS),
    ]


def test_no_listed_route_can_reach_a_shell_or_secrets():
    assert [(each.name, found) for each in OPERATIONS.values() if (found := dangers_of(each))] == []
    for name in ("run_in_guest", "create_vm", "clone_vm", "create_token", "open_console"):
        operation = getattr(ControllerApi, name)
        assert dangers_of(operation)
        assert relayed.is_denied(operation)


def test_every_listed_route_is_declared_and_has_a_twin_that_forwards_it():
    assert sorted(each.route for each in OPERATIONS.values()) == sorted(relayed.RELAYED)
    # A task of ours follows the owner's.
    assert [each.name for each in OPERATIONS.values() if not twin_of(each)] == ["get_task"]


def test_no_listed_route_is_shadowed_by_a_denial():
    named = [each for each in ControllerApi.operations() if each.route in relayed.RELAYED]
    assert [each.name for each in named if relayed.is_denied(each)] == []


def test_a_denial_wins_over_the_list(monkeypatch):
    everything = ControllerApi.operations()
    monkeypatch.setattr(relayed, "RELAYED", [each.route for each in everything])
    passing = {each.permission for each in everything if relayed.is_relayed(each)}
    grave = {can.RUN_IN_GUESTS, can.USE_CONSOLES, can.MANAGE_PEOPLE, can.MANAGE_HOST_USERS}
    assert passing.isdisjoint({*grave, *can.ADMINS_ONLY, *can.PERSONAL, can.UPDATE_CONTROLLER})


@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "/api/v1/vms/{id}/exec"), ("DELETE", "/api/v1/vms/{id}"), ("patch", "/vms/{id}")],
)
def test_what_is_not_listed_is_refused(method, path):
    with pytest.raises(Forbidden, match="is not relayed"):
        listed(method, path)


@pytest.mark.parametrize(
    "change",
    [
        {"pci_devices": ["0000:01:00.0"]},
        {"pinned_cpus": [0]},
        {"iso_id": str(uuid4())},
        {"attach_disks": ["vdb"]},
        {"add_nics": [{}]},
        {"connect_nics": [{"mac": "02:00:00:00:00:01", "network": "storage"}]},
    ],
)
def test_an_edit_hands_a_guest_nothing_of_the_owners(change):
    def edit(hardware):
        return decode_request(EditVm, {"id": str(uuid4()), "revision": 1, "hardware": hardware})

    require_relayed_fields(edit({"vcpus": 2}), "far")
    with pytest.raises(Forbidden, match=f"may not set `{next(iter(change))}`"):
        require_relayed_fields(edit({"vcpus": 2} | change), "far")


def test_the_fields_that_pass_exist():
    assert all(names <= set(kind.__struct_fields__) for kind, names in FIELDS.items())
