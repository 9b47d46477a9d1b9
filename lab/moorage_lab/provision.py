"""Sets a new lab up through the public API, as an operator would."""

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.access import ExchangePassword
from moorage_core.contracts.backup_catalogue import AddRepository
from moorage_core.contracts.common import ClusterId, DatastoreId, HostId, ImageId, VmId
from moorage_core.contracts.distributed import AddNetwork, AttachHost, CreateSwitch, MemberAdapter
from moorage_core.contracts.estates import EditOwnEstate
from moorage_core.contracts.fleet import (
    AddDatastore,
    CreateCluster,
    CreateVm,
    DeleteImage,
    EditVm,
    ListDatastores,
    ListHosts,
    ListVms,
    PairHost,
    ProbeHost,
    UploadImage,
)
from moorage_core.contracts.hardware import NewHardware, NewNic
from moorage_core.contracts.host import DatastoreRef
from moorage_core.errors import NotFound
from moorage_core.following import follow_task
from moorage_core.http.client import HttpClient
from moorage_core.http.files import read_chunks
from moorage_core.http.trust import parse_address, trusting
from moorage_lab.machine import Machine
from moorage_lab.state import CONTROLLER

_Purpose = Literal["migration", "storage"]
_SWITCHES: tuple[_Purpose, ...] = ("migration", "storage")


def set_up_estate(
    *,
    url: str,
    ca: Path,
    password: str,
    hosts: Mapping[str, str],
    demo_image: Path | None,
    deadline_scale: float,
    say: Callable[[str], None],
    machines: Mapping[str, Machine] | None = None,
) -> str:
    """Takes each host's address by its name, and returns an API token.

    With `machines`, by the same names, the hosts get migration and storage adapters.
    """

    async def set_up() -> str:
        async with HttpClient(
            parse_address(url), trusting(ca), deadline_scale=deadline_scale
        ) as client:
            api = ControllerApi(client)
            token = await _sign_in(client, password)
            say(f"Pairing {', '.join(hosts)}")
            cluster = await api.create_cluster(CreateCluster(name="lab"))
            ids = await asyncio.gather(
                *(_pair(api, address, password, cluster.id) for address in hosts.values())
            )
            if machines:
                with suppress(NotFound):  # An older release has no name.
                    name = next(iter(machines.values())).lab.name
                    await api.edit_own_estate(EditOwnEstate(name=name))
                members = {id: machines[name] for id, name in zip(ids, hosts, strict=True)}
                for purpose in _SWITCHES:
                    if all(purpose in each.nics for each in members.values()):
                        say(f"Attaching them to the switch {purpose}")
                        await _add_switch(api, cluster.id, members, purpose)
            if demo_image:
                say("Adding the shared datastore, and starting the VM demo")
            shared = await _share(api, ids)
            demo = [_start_demo(client, ids[0], shared, demo_image)] if demo_image else []
            await asyncio.gather(_add_repository(api, shared), *demo)
            return token

    return asyncio.run(set_up())


def start_controller_vm(host: Machine, disk: Path, mac: str) -> VmId:
    """On a host that is not paired yet, and so answers the public API itself."""

    async def start() -> VmId:
        trust = trusting(host.disk / "var/lib/moorage/bridged/certificate.pem")
        async with HttpClient(parse_address(host.url), trust) as client:
            api = ControllerApi(client)
            await _sign_in(client, host.lab.password)
            (own,) = (await api.list_hosts(ListHosts())).items
            shared = await _share(api, [own.id])
            image = await _upload(client, shared, CONTROLLER, disk)
            create = CreateVm(
                name=CONTROLLER,
                datastore_id=shared,
                image_id=image,
                # An emulated second CPU now and then hangs the boot.
                vcpus=2 if host.lab.kvm else 1,
                memory_mib=1024,
                hardware=NewHardware(nics=[NewNic(mac=mac)]),
                protected=True,
                priority="high",
                start=True,
            )
            await follow_task(api, await api.create_vm(create))
            await follow_task(api, await api.delete_image(DeleteImage(id=shared, image_id=image)))
            (vm,) = (await api.list_vms(ListVms())).items
            first = EditVm(id=vm.id, revision=vm.revision, autostart=True, start_order=1)
            await follow_task(api, await api.edit_vm(first))
            return vm.id

    return asyncio.run(start())


async def _sign_in(client: HttpClient, password: str) -> str:
    offer = ExchangePassword(username="admin", password=password, name="lab")
    client.token = (await ControllerApi(client).exchange_password(offer)).secret
    return client.token


async def _pair(api: ControllerApi, address: str, password: str, cluster: ClusterId) -> HostId:
    seen = await api.probe_host(ProbeHost(address=address))
    request = PairHost(
        address=address, fingerprint=seen.fingerprint, password=password, cluster_id=cluster
    )
    return (await api.pair_host(request)).id


async def _add_switch(
    api: ControllerApi, cluster: ClusterId, hosts: Mapping[HostId, Machine], purpose: _Purpose
) -> None:
    """The switch, its network and the NIC all have the purpose's name."""
    switch = await api.create_switch(CreateSwitch(cluster_id=cluster, name=purpose))
    (network,) = (await api.add_network(AddNetwork(id=switch.id, name=purpose))).switch.networks
    tasks = []
    for id, host in hosts.items():
        address = f"{host.storage_address if purpose == 'storage' else host.migration_address}/24"
        attach = AttachHost(
            id=switch.id,
            host_id=id,
            uplinks=[host.nic_mac(purpose)],
            adapters=[MemberAdapter(purpose=purpose, network_id=network.id, address=address)],
        )
        tasks += (await api.attach_host(attach)).tasks
    for task in tasks:
        await follow_task(api, task)


async def _start_demo(client: HttpClient, host: HostId, shared: DatastoreId, image: Path) -> None:
    api = ControllerApi(client)
    demo = await _upload(client, shared, "demo", image)
    create = CreateVm(name="demo", host_id=host, image_id=demo, memory_mib=128, start=True)
    await follow_task(api, await api.create_vm(create))


async def _add_repository(api: ControllerApi, shared: DatastoreId) -> None:
    with suppress(NotFound):  # An older release has no backups.
        await api.add_repository(AddRepository(name="backups", datastore_id=shared))


async def _share(api: ControllerApi, hosts: list[HostId]) -> DatastoreId:
    add = AddDatastore(name="shared", kind="shared-directory", path="/mnt/shared", host_ids=hosts)
    await follow_task(api, await api.add_datastore(add))
    (shared,) = (await api.list_datastores(ListDatastores(name="shared"))).items
    return shared.id


async def _upload(client: HttpClient, shared: DatastoreId, name: str, image: Path) -> ImageId:
    api = ControllerApi(client)
    with await asyncio.to_thread(image.open, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        upload = UploadImage(id=shared, name=name, format="qcow2", size_bytes=size)
        task = await client.upload(ControllerApi.upload_image, upload, read_chunks(file))
    await follow_task(api, task)
    images = (await api.get_datastore(DatastoreRef(id=shared))).images
    return next(each.id for each in images if each.name == name)
