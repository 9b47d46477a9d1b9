"""A standalone host's share of the public API. The rest says that it needs a controller."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from aiohttp import web

from moorage_bridged.standalone import work
from moorage_bridged.standalone.accounts import LocalAccounts
from moorage_bridged.standalone.downloads import download_image
from moorage_bridged.standalone.importing import add_import_routes
from moorage_bridged.standalone.inventory import OwnInventory, Snapshot
from moorage_bridged.standalone.moving import check_move, move_disks
from moorage_bridged.standalone.reads import add_read_routes
from moorage_bridged.standalone.rule_sets import OwnRuleSets
from moorage_bridged.standalone.tasks import LocalTasks, OwnWork, Work
from moorage_bridged.standalone.transfers import add_stream_routes
from moorage_bridged.standalone.updates import add_update_routes
from moorage_core.api import capabilities, controller
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_audit import AuditOperations
from moorage_core.api.controller_availability import AvailabilityOperations
from moorage_core.api.controller_backups import BackupOperations
from moorage_core.api.controller_certificates import ON_A_STANDALONE_HOST, CertificateOperations
from moorage_core.api.controller_doors import DoorOperations
from moorage_core.api.controller_estates import EstateOperations
from moorage_core.api.controller_far import FarOperations
from moorage_core.api.controller_fleet import FleetOperations
from moorage_core.api.controller_hci import HciOperations
from moorage_core.api.controller_health import HealthOperations
from moorage_core.api.controller_mesh import MeshOperations
from moorage_core.api.controller_people import PeopleOperations
from moorage_core.api.controller_quorum import QuorumOperations
from moorage_core.api.controller_recovery import RecoveryOperations
from moorage_core.api.controller_rollouts import RolloutOperations
from moorage_core.api.controller_scheduling import SchedulingOperations
from moorage_core.api.controller_sign_in import SignInOperations
from moorage_core.api.controller_stretch import StretchOperations
from moorage_core.api.controller_upkeep import UpkeepOperations
from moorage_core.api.host import HostApi
from moorage_core.api.operation import PUBLIC, Operation, Req, Transport
from moorage_core.bus.client import BusClient
from moorage_core.contracts import fleet
from moorage_core.contracts.access import Welcome
from moorage_core.contracts.common import HostId, VmId
from moorage_core.contracts.host import DatastoreRef
from moorage_core.contracts.migration import CheckMigration, Fits
from moorage_core.contracts.tasks import AuditOutcome, Target, Task
from moorage_core.errors import Timeout, Unavailable, Unsupported
from moorage_core.http import server
from moorage_core.http.openapi import controller_document
from moorage_core.http.streams import BusUploader
from moorage_core.pairing_record import PAIRING
from moorage_core.public.access import add_access_routes
from moorage_core.public.activity import add_activity_routes
from moorage_core.public.callers import Caller, Origin
from moorage_core.public.events import Events
from moorage_core.public.gate import Gate
from moorage_core.public.host_admin import add_host_admin_routes
from moorage_core.public.networking import add_networking_routes
from moorage_core.public.own_certificate import add_own_certificate_routes
from moorage_core.public.questions import add_question_routes
from moorage_core.public.vm_jobs import VM_VERBS
from moorage_core.service import Unit
from moorage_core.tls.keyring import Keyring

log = logging.getLogger(__name__)

_CAPABILITIES = controller.CAPABILITIES - {
    capabilities.MANAGE_HOSTS,
    capabilities.MANAGE_CLUSTERS,
    capabilities.MANAGE_PEOPLE,
    capabilities.HANDLE_ALARMS,
    capabilities.BACK_UP_VMS,
    *capabilities.FLEET_WIDE.keys() - {capabilities.MANAGE_CERTIFICATES},
}
_ABOUT_A_CONTROLLER = (
    ControllerApi.set_up,
    ControllerApi.get_controller_update,
    *AvailabilityOperations.operations(),
    *HciOperations.operations(),
    *QuorumOperations.operations(),
    *SchedulingOperations.operations(),
    *StretchOperations.operations(),
    *PeopleOperations.operations(),
    *SignInOperations.operations(),
    *HealthOperations.operations(),
    *set(CertificateOperations.operations()).difference(ON_A_STANDALONE_HOST),
    *RecoveryOperations.operations(),
    *RolloutOperations.operations(),
    *AuditOperations.operations(),
    *UpkeepOperations.operations(),
    *MeshOperations.operations(),
    *EstateOperations.operations(),
    *FarOperations.operations(),
    *FleetOperations.operations(),
    *DoorOperations.operations(),
    *BackupOperations.operations(),
)


def add_standalone_routes(
    app: web.Application,
    unit: Unit,
    bus: BusClient,
    fingerprint: str,
    keyring: Keyring | None = None,
) -> None:
    """With no `keyring`, the certificate with this `fingerprint` cannot be replaced."""
    host, events = HostApi(bus), Events()
    accounts = LocalAccounts(unit.state_dir, ApplianceApi(bus))
    gate = Gate(app, "host", _CAPABILITIES, accounts, _record_in_journal)
    inventory = OwnInventory(host, lambda: keyring.served.fingerprint if keyring else fingerprint)
    tasks = LocalTasks(unit.tasks, host, events)
    unit.tasks.create_task(inventory.keep_announcing(events))

    async def identify(id: HostId) -> Target:
        # Diagnostics and a rollback matter most when hostd is down. The id cannot be checked then,
        # and a client that could not learn it sends zeros, which must outlast hostd's return.
        with suppress(Unavailable, Timeout):
            own = (await inventory.read()).own(id if id.int else None)
            return Target(kind="host", id=own.id, name=own.name)
        return Target(kind="host", id=id, name=socket.gethostname())

    async def reach(id: HostId) -> Transport:
        await identify(id)
        return bus

    async def reach_host_of(_: VmId) -> Transport:
        return bus

    gate.welcome(_welcome)
    add_access_routes(gate)
    add_host_admin_routes(gate, reach)
    if keyring:
        add_own_certificate_routes(gate, keyring, identify)
    add_activity_routes(gate, tasks, tasks.cancel, events)
    add_read_routes(gate, inventory, host)
    add_question_routes(gate, reach, reach_host_of)
    add_networking_routes(gate, reach, reach_host_of)
    OwnRuleSets(unit.state_dir, inventory, tasks, host, events).add_routes(gate)
    _add_work(gate, inventory, tasks, bus, unit.config.deadline_scale)
    add_stream_routes(gate, inventory, tasks, bus, unit.config.deadline_scale)
    add_import_routes(gate, inventory, tasks, bus)
    add_update_routes(gate, identify, tasks, BusUploader(bus), unit.config.deadline_scale)
    gate.answer(ControllerApi.discard_upload, lambda request, _: host.discard_upload(request))
    refused = (*_ABOUT_A_CONTROLLER, *(() if keyring else ON_A_STANDALONE_HOST))
    for operation in ControllerApi.operations():
        if operation in refused or operation.permission not in (PUBLIC, *_CAPABILITIES):
            server.add_route(app, operation, _needs_controller)
    gate.require_exactly(ControllerApi.operations())
    server.add_fixed_reply(app, f"{ControllerApi.prefix}/openapi.json", controller_document())


async def _welcome() -> Welcome:
    if paired := PAIRING.read():
        return Welcome(role="host", stage="paired", controller=paired.address)
    return Welcome(role="host", stage="sign-in")


async def _needs_controller(_: web.Request) -> web.Response:
    raise Unsupported("This is a host, and that needs a controller.")


async def _record_in_journal(
    origin: Origin, action: str, outcome: AuditOutcome, detail: str
) -> None:
    log.info("%s from %s: %s %s %s", origin.actor, origin.source, action, outcome, detail)


def _add_work(
    gate: Gate, inventory: OwnInventory, tasks: LocalTasks, bus: BusClient, deadline_scale: float
) -> None:
    host = HostApi(bus)

    def submit(
        operation: Operation[Req, Task], plan: Callable[[HostApi, Snapshot, Req], Work | OwnWork]
    ) -> None:
        async def accept(request: Req, caller: Caller) -> Task:
            seen, actor = await inventory.read(), caller.user.name
            return tasks.earlier(request, actor) or tasks.start(
                request, actor, plan(host, seen, request)
            )

        gate.answer(operation, accept)

    async def register_vm(request: fleet.RegisterVm, caller: Caller) -> Task:
        actor = caller.user.name
        if earlier := tasks.earlier(request, actor):
            return earlier
        stored = await host.list_stored_vms(DatastoreRef(id=request.id))
        seen = await inventory.read()
        return tasks.start(request, actor, work.register_vm(host, seen, request, stored.vms))

    async def check_migration(request: CheckMigration, _: Caller) -> Fits:
        return check_move(await inventory.read(), request)

    gate.answer(ControllerApi.register_vm, register_vm)
    gate.answer(ControllerApi.check_migration, check_migration)
    submit(ControllerApi.migrate_vm, move_disks)
    submit(ControllerApi.deploy_controller, work.deploy_controller)
    submit(ControllerApi.create_vm, work.create_vm)
    submit(ControllerApi.clone_vm, work.clone_vm)
    submit(ControllerApi.start_vm, work.start_vm)
    submit(ControllerApi.stop_vm, work.stop_vm)
    submit(ControllerApi.delete_vm, work.delete_vm)
    for verb in VM_VERBS:
        submit(verb.public, partial(work.run_job, verb))
    submit(ControllerApi.add_datastore, work.add_datastore)
    submit(ControllerApi.remove_datastore, work.remove_datastore)
    submit(ControllerApi.delete_image, work.delete_image)
    submit(ControllerApi.rename_datastore, work.rename_datastore)
    submit(ControllerApi.download_image, partial(download_image, bus, deadline_scale))
