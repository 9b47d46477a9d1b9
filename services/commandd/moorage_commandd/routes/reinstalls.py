"""Reinstalled hosts."""

import asyncio
from functools import partial

from moorage_commandd import audit
from moorage_commandd.declaring import Declaring
from moorage_commandd.ha import observed
from moorage_commandd.ha.retiring import retire
from moorage_commandd.hci.tables import require_unpooled
from moorage_commandd.inventory import hosts, reinstalls
from moorage_commandd.links import Link
from moorage_commandd.liveness import Notice
from moorage_commandd.parts import Parts
from moorage_commandd.quorum.rounds import Rounds
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.fleet import Host
from moorage_core.contracts.reinstalls import ConfirmReinstall
from moorage_core.contracts.tasks import Target
from moorage_core.errors import Conflict
from moorage_core.public.callers import Caller

_LOOK_S, _AGAIN_S = 5, 24 * 3600


def add_reinstall_routes(parts: Parts, declaring: Declaring) -> None:
    database, one_at_a_time = parts.database, asyncio.Lock()

    async def note(link: Link) -> float:
        await reinstalls.note_hardware(database, link)
        return _AGAIN_S

    async def keep_noting() -> None:
        rounds = Rounds(parts.unit.tasks, "The hardware ids", _LOOK_S)
        while True:
            for link in parts.links:
                if (watched := parts.poller.watched(link.peer.id)) and watched.last:
                    rounds.visit_if_due(link, watched.last.facts.boot_id, partial(note, link))
            await asyncio.sleep(_LOOK_S)

    async def free_leases(id: HostId) -> list[str]:
        """Refuses while the earlier installation's heartbeat moves: then it is still there."""
        seen = any(
            beat.host_id == id and member.renews(lease.datastore_id)
            for member in await observed.all_members(database)
            for lease in (member.leases.datastores if member.leases else [])
            for beat in lease.beats
        )
        return (await retire(database, parts.links, id))[1] if seen else []

    async def confirm(request: ConfirmReinstall, caller: Caller) -> Host:
        async with one_at_a_time:
            old = await hosts.get_host(database, request.id)
            new = await hosts.get_answering_host(database, request.successor_id)
            matches = (await reinstalls.list_reinstalls(database, Nothing())).items
            if (old.id, new.id) not in {(each.id, each.successor_id) for each in matches}:
                raise Conflict(
                    f"{new.name} is not a new installation of {old.name}: that needs {old.name} "
                    "unreachable since before the other was paired, and most of its NICs there."
                )
            if old.cluster_id and new.cluster_id not in (None, old.cluster_id):
                raise Conflict(f"Take {new.name} out of the cluster {new.cluster} first.")
            await require_unpooled(database, old.id)
            freed = ", ".join(await free_leases(old.id)) or "no datastore"
            title = f"Give the entry of {old.name} to its new installation"
            async with database.transaction() as queries:
                await reinstalls.hand_over(queries, old.id, new.id)
                detail = f"{title}: {old.id} is now {new.id}, and is retired on {freed}"
                await audit.record(queries, caller.origin, "host.reinstall", "succeeded", detail)
            await parts.pairing.forget(old.id)
        target = Target(kind="host", id=new.id, name=new.name)
        await parts.tasks.note(Notice("host.reinstall", title, target, None), caller.origin)
        await declaring.serve_newcomers(caller.origin)
        return await hosts.get_host(database, new.id)

    parts.gate.read(ControllerApi.list_reinstalls, reinstalls.list_reinstalls)
    parts.gate.answer(ControllerApi.confirm_reinstall, confirm)
    parts.loops.append(keep_noting)
