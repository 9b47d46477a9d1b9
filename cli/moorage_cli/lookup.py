"""Turns what was typed, an id or a unique name, into an object; and completes names."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Annotated, Protocol, TypeVar
from uuid import UUID

import typer
from msgspec.structs import replace

from moorage_cli.calls import with_api
from moorage_cli.far_estate import FAR
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import (
    MAX_LABEL,
    ClusterId,
    DatastoreId,
    HostId,
    ImageId,
    Nothing,
    VmId,
)
from moorage_core.contracts.fleet import (
    Cluster,
    Datastore,
    Host,
    ListByName,
    ListDatastores,
    ListHosts,
    ListVms,
    Vm,
)
from moorage_core.contracts.host import Image, VmRef
from moorage_core.contracts.tasks import MAX_PAGE, Paged
from moorage_core.errors import Conflict, Invalid, MoorageError, NotFound, Timeout, Unavailable


class Named(Protocol):
    @property
    def id(self) -> UUID: ...
    @property
    def name(self) -> str: ...


N = TypeVar("N", bound=Named)
P = TypeVar("P", bound=Paged)
T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


class Page(Protocol[T_co]):
    @property
    def items(self) -> Sequence[T_co]: ...
    @property
    def total(self) -> int: ...


async def every(fetch: Callable[[P], Awaitable[Page[T]]], request: P) -> list[T]:
    items: list[T] = []
    while True:
        page = await fetch(replace(request, offset=len(items), limit=MAX_PAGE))
        items += page.items
        if len(items) >= page.total or not page.items:
            return items


def pick(noun: str, typed: str, candidates: Sequence[N]) -> N:
    by_id = [each for each in candidates if str(each.id) == typed.lower()]
    matches = {each.id: each for each in by_id or candidates if by_id or each.name == typed}
    if not matches:
        raise NotFound(f"There is no {noun} with the name or id {typed!r}.")
    if len(matches) > 1:
        ids = ", ".join(map(str, list(matches)[:10]))
        raise Conflict(f"More than one {noun} is named {typed!r}. Use an id: {ids}.")
    return next(iter(matches.values()))


async def find_vm(api: ControllerApi, typed: str) -> Vm:
    with suppress(ValueError, NotFound):
        return await api.get_vm(VmRef(id=VmId(UUID(typed))))
    return pick("VM", typed, await every(api.list_vms, ListVms(name=typed)))


def _as_name(typed: str) -> str | None:
    """What narrows a list to it, unless it may be an id, or no name can be so."""
    with suppress(ValueError):
        UUID(typed)
        return None
    return typed if typed.isprintable() and len(typed) <= MAX_LABEL else None


async def find_host(api: ControllerApi, typed: str) -> Host:
    return pick("host", typed, await every(api.list_hosts, ListHosts(name=_as_name(typed))))


async def find_cluster(api: ControllerApi, typed: str) -> Cluster:
    if FAR.get():  # Another estate's are known by their hosts.
        hosts = await every(api.list_hosts, ListHosts())
        counts = Counter((h.cluster_id, h.cluster) for h in hosts if h.cluster_id and h.cluster)
        found = [Cluster(id=id, name=n, revision=1, host_count=c) for (id, n), c in counts.items()]
        return pick("cluster", typed, found)
    return pick("cluster", typed, await every(api.list_clusters, ListByName()))


async def find_datastore(api: ControllerApi, typed: str, host: HostId | None = None) -> Datastore:
    """Every host has a datastore named `local`; a host tells which is meant."""
    request = ListDatastores(host_id=host, name=_as_name(typed))
    candidates = await every(api.list_datastores, request)
    return pick("datastore on that host" if host else "datastore", typed, candidates)


async def find_image(
    api: ControllerApi, typed: str, host: HostId | None = None
) -> tuple[Datastore, Image]:
    datastores = await every(api.list_datastores, ListDatastores(host_id=host))
    homes = {image: datastore for datastore in datastores for image in datastore.images}
    image = pick("image on that host" if host else "image", typed, list(homes))
    return homes[image], image


async def find_iso(api: ControllerApi, typed: str, host: HostId | None = None) -> Image:
    _, image = await find_image(api, typed, host)
    if image.format != "iso":
        raise Invalid(f"{image.name} is a {image.format} disk image, not an ISO.")
    return image


def cluster_named(typed: str) -> Cluster:
    return with_api(lambda api: find_cluster(api, typed))


def host_named(typed: str) -> Host:
    return with_api(lambda api: find_host(api, typed))


def vm_named(typed: str) -> Vm:
    return with_api(lambda api: find_vm(api, typed))


def datastores_of(host: str | None = None) -> list[Datastore]:
    async def fetch(api: ControllerApi) -> list[Datastore]:
        return await every(api.list_datastores, ListDatastores(host_id=await host_id_of(api, host)))

    return with_api(fetch)


def datastore_on(typed: str, host: str | None) -> Datastore:
    async def find(api: ControllerApi) -> Datastore:
        return await find_datastore(api, typed, await host_id_of(api, host))

    return with_api(find)


def completer(
    fetch: Callable[[ControllerApi, str], Awaitable[Page[Named]]],
) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        try:
            page = with_api(lambda api: asyncio.wait_for(fetch(api, incomplete), COMPLETION_S))
        except (MoorageError, TimeoutError):
            return []
        return sorted({each.name for each in page.items if each.name.startswith(incomplete)})

    return complete


COMPLETION_S = 3
complete_vm = completer(lambda api, text: api.list_vms(ListVms(search=text)))
complete_host = completer(lambda api, text: api.list_hosts(ListHosts(search=text)))
complete_cluster = completer(lambda api, _: api.list_clusters(ListByName()))
complete_datastore = completer(lambda api, _: api.list_datastores(ListDatastores()))

_HELP = "Its name or id."
NameArgument = Annotated[str, typer.Argument(help="What to call it.")]
VmArgument = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_vm)]
HostArgument = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_host)]
ClusterArgument = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_cluster)]
DatastoreArgument = Annotated[str, typer.Argument(help=_HELP, autocompletion=complete_datastore)]
HostOption = Annotated[
    str | None, typer.Option(help="A host's name or id.", autocompletion=complete_host)
]
ClusterOption = Annotated[
    str | None, typer.Option(help="A cluster's name or id.", autocompletion=complete_cluster)
]
DatastoreOption = Annotated[
    str | None, typer.Option(help="A datastore's name or id.", autocompletion=complete_datastore)
]
RequiredDatastore = Annotated[
    str, typer.Option(help="A datastore's name or id.", autocompletion=complete_datastore)
]


async def host_to_examine(api: ControllerApi, typed: str) -> HostId:
    """A host alone cannot name itself while hostd is down, but there is only one to be meant."""
    try:
        return (await find_host(api, typed)).id
    except (Unavailable, Timeout):
        if (await api.get_session(Nothing())).role != "host":
            raise
        return HostId(UUID(int=0))


async def host_id_of(api: ControllerApi, typed: str | None) -> HostId | None:
    return None if typed is None else (await find_host(api, typed)).id


async def cluster_id_of(api: ControllerApi, typed: str | None) -> ClusterId | None:
    return None if typed is None else (await find_cluster(api, typed)).id


async def datastore_id_of(
    api: ControllerApi, typed: str | None, host: HostId | None = None
) -> DatastoreId | None:
    return (await find_datastore(api, typed, host)).id if typed else None


async def iso_id_of(api: ControllerApi, typed: str | None, host: HostId | None) -> ImageId | None:
    return None if typed is None else (await find_iso(api, typed, host)).id
