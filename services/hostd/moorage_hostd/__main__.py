"""Wires hostd's parts to the operations that they answer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from moorage_core.api.host import DATASTORE, HOST, JOB, SERVICE, VM, HostApi
from moorage_core.api.leases import LeaseApi
from moorage_core.api.mounts import MountApi
from moorage_core.api.network import NetworkApi
from moorage_core.bus.client import BusClient
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.bus.server import BusServer
from moorage_core.clock import SystemClock
from moorage_core.host_identity import publish_host_id
from moorage_core.jobs import Jobs
from moorage_core.service import Unit, run_unit
from moorage_hostd.autostart import Autostart
from moorage_hostd.backing_up.operations import answer_backups
from moorage_hostd.browsing import Browsing
from moorage_hostd.consoles import Consoles
from moorage_hostd.controller_backups import answer_controller_backups
from moorage_hostd.cpu import Cpus
from moorage_hostd.creating import Creating
from moorage_hostd.custody.adopting import Adopting
from moorage_hostd.custody.restarting import Restarting
from moorage_hostd.datastores import Datastores
from moorage_hostd.deleting import Deleting
from moorage_hostd.deploying import Deploying
from moorage_hostd.editing import Editing
from moorage_hostd.facts import load_host_id
from moorage_hostd.firewalls import Firewalls, answer_networking
from moorage_hostd.firmware import Firmware
from moorage_hostd.guests import Guests
from moorage_hostd.host import Host
from moorage_hostd.host_limits import HostLimits
from moorage_hostd.hypervisor import Hypervisor, start_libvirt_events
from moorage_hostd.images import Images
from moorage_hostd.importing.operations import answer_imports
from moorage_hostd.keeper import Keeper
from moorage_hostd.kept_vms import KeptVms
from moorage_hostd.moving.certificates import Certificates
from moorage_hostd.moving.means import Means
from moorage_hostd.moving.operations import answer_moves
from moorage_hostd.moving.roster import Roster
from moorage_hostd.network import Networks
from moorage_hostd.parts import Parts
from moorage_hostd.power import Power
from moorage_hostd.refitting import Refitting
from moorage_hostd.registering import Registering
from moorage_hostd.room_watch import resume_when_there_is_room
from moorage_hostd.sampling import Sampling
from moorage_hostd.saved_memory import SavedMemory
from moorage_hostd.snapshot_steps import SnapshotSteps
from moorage_hostd.snapshots import Snapshots
from moorage_hostd.staging import Staging
from moorage_hostd.suspensions import Suspensions
from moorage_hostd.turns import Turns
from moorage_hostd.vm_watch import VmWatch

_FIRST_LOOK_S = 3


@asynccontextmanager
async def serve(unit: Unit) -> AsyncIterator[None]:
    # systemd lists `datastores` first, and that is unencrypted and outlives a reinstall.
    unit = replace(unit, state_dir=unit.state_dir.with_name("hostd"))
    scale = unit.config.deadline_scale
    start_libvirt_events()
    bus = await connect_to_system_bus(unit.tasks)
    server = BusServer(bus, unit.tasks, HostApi.operations(), scale)

    host_id = load_host_id(unit.state_dir)
    publish_host_id(host_id)
    libvirt = Hypervisor(scale)
    jobs = Jobs(unit.tasks, server.objects(JOB))
    mounts = MountApi(BusClient(bus, scale))
    datastores = Datastores(unit, host_id, server.objects(DATASTORE), mounts)
    suspensions = Suspensions(unit.state_dir)
    watch = VmWatch(unit, server.objects(VM), datastores, suspensions)
    netd = NetworkApi(BusClient(bus, scale))
    networks = Networks(netd, watch, libvirt)
    host = Host(host_id, watch, datastores, server.objects(HOST), networks)
    staging = Staging(datastores, watch, LeaseApi(BusClient(bus, scale)))
    datastores.before_unmounting.append(staging.custody.read)
    firewalls = Firewalls(netd, watch, datastores, staging.locks, jobs)
    certificates = Certificates(unit.state_dir, host_id)
    roster = Roster(unit.state_dir, netd, certificates)
    cpus = Cpus(watch, datastores, libvirt, host.facts, roster.baseline)
    guests = Guests(watch, scale)
    images = Images(watch, datastores, staging, jobs)
    limits = HostLimits(watch, libvirt, host.facts, networks)
    memory = SavedMemory(watch, datastores, suspensions, scale)
    firmware = Firmware(watch, datastores)
    steps = SnapshotSteps(watch, datastores, guests, memory, firmware)
    turns = Turns(watch, datastores, staging, steps, firewalls)
    creating = Creating(watch, datastores, staging, turns, jobs, limits, host.facts)
    refitting = Refitting(watch, datastores, staging, limits, guests)
    editing = Editing(watch, datastores, staging, turns, jobs, refitting)
    power = Power(watch, datastores, staging, turns, jobs, memory, guests, cpus)
    snapshots = Snapshots(watch, turns, jobs, steps, guests, limits, scale)
    registering = Registering(watch, datastores, staging, jobs, limits, steps, host.facts)
    turns.finish_restore = registering.finish_restore
    deleting = Deleting(watch, datastores, staging, jobs, libvirt)
    consoles = Consoles(unit, watch, libvirt)
    deploying = Deploying(unit, watch, datastores, turns, jobs, creating, deleting, power, consoles)
    restarting = Restarting(watch, datastores, staging, power, networks.are_up_for)
    adopting = Adopting(watch, datastores, staging, jobs, registering, power, restarting)
    host.leases, host.restarts = adopting.leases, restarting.recent
    browsing = Browsing(datastores)
    sampling = Sampling(watch, datastores, libvirt)

    server.answer(HostApi.get_facts, host.get_facts)
    server.answer(HostApi.get_inventory, host.get_inventory)
    server.answer(HostApi.list_vms, host.list_vms)
    server.answer(HostApi.create_vm, creating.create)
    server.answer(HostApi.clone_vm, creating.clone)
    server.answer(HostApi.delete_vm, deleting.delete)
    server.answer(HostApi.start_vm, power.start)
    server.answer(HostApi.stop_vm, power.stop)
    server.answer(HostApi.reboot_vm, power.reboot)
    server.answer(HostApi.reset_vm, power.reset)
    server.answer(HostApi.pause_vm, power.pause)
    server.answer(HostApi.suspend_vm, power.suspend)
    server.answer(HostApi.edit_vm, editing.edit)
    server.answer(HostApi.get_guest, guests.describe)
    server.answer(HostApi.run_in_guest, guests.run)
    server.answer(HostApi.read_guest_file, guests.read_file)
    server.answer(HostApi.write_guest_file, guests.write_file)
    server.answer_stream(HostApi.open_console, consoles.open_screen)
    server.answer_stream(HostApi.open_serial, consoles.open_serial)
    server.answer(HostApi.create_snapshot, snapshots.take)
    server.answer(HostApi.revert_snapshot, snapshots.revert)
    server.answer(HostApi.delete_snapshot, snapshots.delete)
    server.answer(HostApi.register_vm, registering.register)
    server.answer(HostApi.unregister_vm, registering.unregister)
    server.answer(HostApi.adopt_vm, adopting.answer)
    server.answer(HostApi.install_controller, deploying.install)
    server.answer(HostApi.get_samples, sampling.of_host)
    server.answer(HostApi.get_latest_samples, sampling.latest)
    server.answer(HostApi.get_vm_samples, sampling.of_vm)
    server.answer(HostApi.list_pci, host.list_pci)
    server.answer(HostApi.list_disks, mounts.list_disks)
    server.answer(HostApi.rename_datastore, datastores.rename)
    server.answer(HostApi.list_files, browsing.list_files)
    server.answer(HostApi.list_stored_vms, browsing.list_vms)
    server.answer(HostApi.discard_upload, images.discard_upload)
    server.answer(HostApi.list_datastores, host.list_datastores)
    server.answer(HostApi.add_datastore, host.add_datastore)
    server.answer(HostApi.remove_datastore, host.remove_datastore)
    server.answer_stream(HostApi.store_image, images.store)
    server.answer(HostApi.delete_image, images.delete)
    server.answer(HostApi.get_cpu, cpus.of_host)
    server.answer(HostApi.get_vm_cpu, cpus.of_vm)
    answer_controller_backups(server, datastores)
    answer_networking(server, networks, firewalls)
    server.answer(HostApi.get_job, jobs.wait)
    server.answer(HostApi.cancel_job, jobs.cancel)

    await datastores.load()
    means = Means(
        unit, jobs, libvirt, watch, datastores, staging, turns, firmware, certificates, roster
    )
    host.mobility = answer_moves(server, means, networks, firewalls)
    parts = Parts(
        unit,
        server,
        BusClient(bus, scale),
        host_id,
        host,
        libvirt,
        jobs,
        watch,
        datastores,
        staging,
        turns,
        limits,
        firmware,
        guests,
        creating,
        registering,
        power,
        deleting,
    )
    answer_imports(parts)
    answer_backups(parts)
    unit.tasks.create_task(networks.run())
    unit.tasks.create_task(firewalls.run())
    unit.tasks.create_task(watch.run(host.prepare))
    unit.tasks.create_task(staging.keep_sweeping())
    unit.tasks.create_task(KeptVms(watch, datastores, staging, host.facts).run())
    autostart = Autostart(unit.state_dir, watch, datastores, power, host.facts, networks.are_up_for)
    unit.tasks.create_task(autostart.run())
    unit.tasks.create_task(memory.finish_interrupted(staging.locks))
    unit.tasks.create_task(deploying.finish_interrupted())
    unit.tasks.create_task(turns.keep_mending())
    unit.tasks.create_task(resume_when_there_is_room(watch, datastores, turns))
    unit.tasks.create_task(firmware.keep_mirroring())
    unit.tasks.create_task(sampling.run())
    unit.tasks.create_task(staging.custody.run())
    unit.tasks.create_task(restarting.run())
    unit.tasks.create_task(Keeper(host_id, SystemClock(), adopting).run())
    await server.start(SERVICE)
    # Be ready with the objects in place if libvirt is quick, and without them if it is not.
    await watch.until(lambda: True, _FIRST_LOOK_S)
    yield


if __name__ == "__main__":
    run_unit("hostd", serve)
