"""The host's own view of its cluster, which needs no controller."""

from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.quorum import quorum_page
from moorage_console.views.text import Line
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.quorum import HostView, ReadView
from moorage_core.errors import MoorageError


async def read_view(services: Services) -> HostView | MoorageError | None:
    """`None` in no cluster. bridged is asked first, as a call to clusterd would start it."""
    if services.peers is None or services.cluster is None:
        return None
    try:
        if (await services.peers.get_membership(Nothing())).cluster_id is None:
            return None
        return await services.cluster.get_view(ReadView())
    except MoorageError as error:
        return error


async def show(display: Display, services: Services) -> None:
    async def fetch() -> list[Line]:
        return quorum_page(await read_view(services))

    await display.read("Cluster", "Reading this host's view of its cluster...", fetch)
