"""Wires commandd's parts to its routes."""

import asyncio.sslproto
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from moorage_commandd.accounts import DatabaseAccounts
from moorage_commandd.database import Database
from moorage_commandd.declaring import Declaring
from moorage_commandd.hci.fleet import Fleet
from moorage_commandd.hci.pooling import Pooling
from moorage_commandd.hci.pools import Pools
from moorage_commandd.hci.reach import Reach
from moorage_commandd.hci.tables import Tables
from moorage_commandd.hci.tending import Tending
from moorage_commandd.links import Link, Links
from moorage_commandd.mobility.authority import load_authority
from moorage_commandd.mobility.checking import Checking
from moorage_commandd.mobility.cpus import Cpus
from moorage_commandd.mobility.enrolment import Enrolment
from moorage_commandd.mobility.migrating import Migrating
from moorage_commandd.mobility.settings import ClusterSettings
from moorage_commandd.mobility.strays import Strays
from moorage_commandd.mobility.traffic import Traffic
from moorage_commandd.pairing import Pairing
from moorage_commandd.parts import Parts
from moorage_commandd.poller import Poller
from moorage_commandd.recovery.restoring import finish_restore
from moorage_commandd.routes.appliance import add_appliance_routes
from moorage_commandd.routes.audit import add_audit_routes
from moorage_commandd.routes.availability import add_availability_routes
from moorage_commandd.routes.backups import add_backup_routes
from moorage_commandd.routes.certificates import add_certificates_routes
from moorage_commandd.routes.contents import add_content_routes
from moorage_commandd.routes.federation import add_federation_routes
from moorage_commandd.routes.fleet import add_fleet_routes
from moorage_commandd.routes.gate import ControllerGate
from moorage_commandd.routes.hci import add_hci_routes
from moorage_commandd.routes.health import add_health_routes
from moorage_commandd.routes.imports import add_import_routes
from moorage_commandd.routes.migration import add_migration_routes
from moorage_commandd.routes.networks import add_network_routes
from moorage_commandd.routes.people import add_people_routes
from moorage_commandd.routes.quorum import add_quorum_routes
from moorage_commandd.routes.recovery import add_recovery_routes
from moorage_commandd.routes.reinstalls import add_reinstall_routes
from moorage_commandd.routes.rollouts import add_rollouts_routes
from moorage_commandd.routes.scheduling import add_scheduling_routes
from moorage_commandd.routes.sign_in import add_sign_in_routes
from moorage_commandd.routes.storage import add_storage_routes
from moorage_commandd.routes.stretch import add_stretch_routes
from moorage_commandd.routes.updates import add_update_routes
from moorage_commandd.routes.upkeep import add_upkeep_routes
from moorage_commandd.routes.vms import add_vm_routes
from moorage_commandd.schema import migrate, read_migrations
from moorage_commandd.sealing import Sealer
from moorage_commandd.tasks.runner import Runner
from moorage_commandd.tasks.store import TaskStore, system_origin
from moorage_core.api.appliance import ApplianceApi
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_health import MetricsApi
from moorage_core.api.health import HealthApi
from moorage_core.bus.client import BusClient
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.certificates import server_context
from moorage_core.config import read_first_password
from moorage_core.contracts.common import Health, HostId
from moorage_core.http import server
from moorage_core.http.openapi import controller_document
from moorage_core.http.streams import BusUploader
from moorage_core.public.access import add_access_routes
from moorage_core.public.activity import add_activity_routes
from moorage_core.public.events import Events
from moorage_core.public.host_admin import add_host_admin_routes
from moorage_core.public.web_ui import add_web_ui
from moorage_core.service import Unit, run_unit


@asynccontextmanager
async def serve(unit: Unit) -> AsyncIterator[None]:
    # Each TLS connection holds a buffer of this size, 256 KiB by default, and a host has two.
    asyncio.sslproto.SSLProtocol.max_size = 64 * 1024
    scale = unit.config.deadline_scale
    database = Database(scale)
    await database.open()
    await finish_restore(database, unit.state_dir)
    await migrate(database, read_migrations())

    accounts, events, links = DatabaseAccounts(database), Events(), Links()
    tasks = TaskStore(database, events)
    poller = Poller(unit, database, links, tasks, events)
    sealer, traffic, cpus = Sealer(unit.state_dir), Traffic(), Cpus(unit, links, database)
    pairing = Pairing(database, sealer, links, poller, tasks, events, scale)
    authority = await load_authority(database, sealer)
    enrolment = Enrolment(unit, database, links, poller, authority, traffic, cpus)
    checking = Checking(database, links, poller, enrolment, traffic, cpus, scale)
    migrating = Migrating(poller, checking, traffic)
    own_bus = BusClient(await connect_to_system_bus(unit.tasks), scale)
    own_appliance = BusUploader(own_bus)
    runner = Runner(
        unit, tasks, links, poller, pairing.forget, own_appliance, database, migrating.run
    )
    declaring = Declaring(database, links, poller, runner)
    pools = Pools(Tables(database, sealer), events)
    await pools.load()
    runner.pooling = pooling = Pooling(
        unit.tasks, pools, Reach(links, own_bus, scale), Fleet(database), events
    )

    async def reach(id: HostId) -> Link:
        """Whatever its liveness: a degraded host is the one whose logs are wanted."""
        return links.get(id)

    app = server.new_app()
    gate = ControllerGate(app, database, accounts, runner)
    parts = Parts(
        unit,
        app,
        server_context(unit.state_dir),
        gate,
        database,
        sealer,
        accounts,
        events,
        links,
        poller,
        pairing,
        tasks,
        runner,
        pooling,
        own_appliance,
    )
    add_access_routes(gate)
    add_appliance_routes(gate, accounts, ApplianceApi(own_appliance))
    add_update_routes(gate, database, links, tasks, runner, ApplianceApi(own_appliance))
    add_host_admin_routes(gate, reach)
    add_fleet_routes(gate, database, pairing, declaring, tasks, events)
    add_vm_routes(gate, database, links, scale)
    add_migration_routes(
        gate, checking, ClusterSettings(database, enrolment, cpus), runner, tasks, events
    )
    add_network_routes(gate, database, links, poller, runner, tasks, events, scale)
    add_storage_routes(gate, database, runner)
    add_content_routes(gate, database, links, poller, runner)
    start_ha = add_availability_routes(gate, unit, database, links, poller, tasks, events)
    add_scheduling_routes(gate, database, tasks, events)
    add_upkeep_routes(gate, unit, database, links, poller, checking, runner, tasks, events)
    quorum = add_quorum_routes(gate, unit, database, links, tasks, events)
    add_hci_routes(gate, pooling, runner)
    stretch = add_stretch_routes(
        gate, unit, database, links, poller, runner, tasks, events, pooling
    )
    parts.alarms.extend([quorum.alarms, pooling.alarms, stretch.alarms])
    add_activity_routes(gate, tasks, runner.cancel, events)
    add_people_routes(parts)
    add_sign_in_routes(parts)
    add_health_routes(parts)
    add_certificates_routes(parts)
    unadopted_pools = await add_recovery_routes(parts)
    add_rollouts_routes(parts)
    add_audit_routes(parts)
    add_reinstall_routes(parts, declaring)
    add_import_routes(parts)
    add_backup_routes(parts)
    estates = await add_federation_routes(parts)
    gate.require_exactly([*ControllerApi.operations(), MetricsApi.scrape])
    estates.add_routes()
    server.add_fixed_reply(app, HealthApi.health.path, Health(service="commandd"))
    server.add_fixed_reply(app, f"{ControllerApi.prefix}/openapi.json", controller_document())
    add_web_ui(app)

    await accounts.create_admin(read_first_password())
    await pairing.resume()
    await runner.resume()
    start_ha()
    unit.tasks.create_task(Tending(unit.tasks, pooling, runner, unadopted_pools).keep_up())
    unit.tasks.create_task(enrolment.keep_up())
    unit.tasks.create_task(Strays(unit, database, links, poller, events).keep_settling())
    await declaring.serve_newcomers(system_origin())
    for loop in parts.loops:
        unit.tasks.create_task(loop())
    # Reports of a large fleet outlive a poll, so by default the whole heap is swept every few.
    gc.freeze()
    gc.set_threshold(50_000)
    async with server.listening(app, parts.tls):
        yield


if __name__ == "__main__":
    run_unit("commandd", serve)
