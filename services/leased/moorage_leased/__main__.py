"""Wires the lease protocol to this host's files, pool, watchdog, processes and bus."""

import asyncio
import ctypes
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from moorage_core.api.leases import LEASE, SERVICE, LeaseApi
from moorage_core.api.peers import PeerApi
from moorage_core.bus.client import BusClient
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.bus.server import BusServer
from moorage_core.clock import SystemClock
from moorage_core.contracts.leases import HaConfig, LeaseFacts, PeerRef
from moorage_core.host_identity import published_host_id, read_boot_id
from moorage_core.service import Unit, run_unit
from moorage_leased import processes
from moorage_leased.answers import Answers, config_file
from moorage_leased.protocol.guard import Guard
from moorage_leased.protocol.lease import Stance
from moorage_leased.protocol.ports import World
from moorage_leased.resets import Resets
from moorage_leased.watchdog import WatchdogDevice

log = logging.getLogger(__name__)

_MCL_CURRENT_FUTURE_ONFAULT = 7


@asynccontextmanager
async def serve(unit: Unit) -> AsyncIterator[None]:
    # A page that had to be read back from disk could make a feed late.
    if ctypes.CDLL(None).mlockall(_MCL_CURRENT_FUTURE_ONFAULT):
        log.warning("leased cannot lock its memory, and may be late under memory pressure")
    scale, clock = unit.config.deadline_scale, SystemClock()
    while not (host := published_host_id()):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    boot_id = read_boot_id()
    bus = await connect_to_system_bus(unit.tasks)
    peers, watchdog = PeerApi(BusClient(bus, scale)), WatchdogDevice(unit.config.watchdog)
    world = World(
        host,
        boot_id,
        clock,
        watchdog,
        processes.kill,
        lambda other: peers.ask_promise(PeerRef(host_id=other)),
        processes.kill_pool_clients,
    )
    resets = Resets(unit.state_dir, boot_id, clock)
    stance = Stance(config_file(unit.state_dir).read() or HaConfig(), resets.are_too_many)
    guard = Guard(world, unit.tasks, stance)
    run_dir = Path(os.environ["RUNTIME_DIRECTORY"])
    answers = Answers(host, guard, resets, unit.state_dir, run_dir, scale)
    guard.tend()
    unit.tasks.create_task(guard.run())
    unit.tasks.create_task(resets.keep_counting(lambda: watchdog.status.armed))

    server = BusServer(bus, unit.tasks, LeaseApi.operations(), scale)
    server.answer(LeaseApi.get_leases, answers.status)
    server.answer(LeaseApi.configure_ha, answers.configure)
    server.answer(LeaseApi.end_quarantine, answers.end_quarantine)
    server.answer(LeaseApi.watch_datastores, answers.watch)
    server.answer(LeaseApi.acquire, answers.acquire)
    server.answer(LeaseApi.admit, answers.admit)
    server.answer(LeaseApi.release, answers.release)
    server.answer(LeaseApi.inspect_vms, answers.inspect)
    server.answer(LeaseApi.retire_holder, answers.retire)
    server.answer(LeaseApi.probe_locking, answers.probe)
    server.answer(LeaseApi.surrender, answers.surrender)
    server.answer(LeaseApi.promise, answers.promise)
    server.objects(LEASE).publish(host, LeaseFacts())
    await server.start(SERVICE)
    try:
        yield
    finally:
        if guard.guards_nothing:
            for lease in guard.leases.values():
                if lease.tenure:  # Against a claim that ends before this process does.
                    lease.tenure.lapsed = True
            watchdog.disarm()
            resets.note(on_trial=False)


if __name__ == "__main__":
    run_unit("leased", serve)
