"""What this controller tells the controller of an estate that may keep a replica."""

import hashlib
from collections.abc import Awaitable, Callable

import msgspec

from moorage_commandd.federation.estates import Estates, Joined
from moorage_commandd.fleet.ledger import Ledger
from moorage_commandd.fleet.logs import LogSearch
from moorage_commandd.fleet.publisher import Publisher
from moorage_commandd.inventory import hosts
from moorage_commandd.parts import Parts
from moorage_commandd.tasks.store import TASK_COLUMNS
from moorage_core import __version__
from moorage_core.api.capabilities import DIAGNOSE_CONTROLLER, DIAGNOSE_HOSTS
from moorage_core.api.host import HostApi
from moorage_core.api.operation import Deadline, Operation, Rep, Req
from moorage_core.api.replicas import ReplicaOwnerApi
from moorage_core.contracts import replicas
from moorage_core.contracts.host import ReadInventory
from moorage_core.contracts.merged import SearchFarLogs
from moorage_core.contracts.tasks import MAX_PAGE, Task
from moorage_core.errors import Forbidden, Timeout, TlsPin, Unavailable, Unreachable
from moorage_core.public.rights import Rights

_ALARMS_AGE_S = 10


def answer_estates(
    parts: Parts, estates: Estates, ledger: Ledger, publisher: Publisher, logs: LogSearch
) -> None:
    database = parts.database

    def answer(operation: Operation[Req, Rep], handler: Callable[[Req], Awaitable[Rep]]) -> None:
        async def consented(request: Req, asker: Joined) -> Rep:
            if not asker.agreed.replicas:
                raise Forbidden("Replicas need both estates' consent.")
            return await handler(request)

        estates.answer(operation, consented)

    async def read_records(request: replicas.ReadRecords) -> replicas.RecordPage:
        await publisher.sweep()
        return await ledger.page(request.after)

    async def relay_sighting(request: replicas.RelaySighting) -> replicas.Sighting:
        link = parts.links.get((await hosts.get_answering_host(database, request.id)).id)
        patience_s = Deadline.POLL.value * parts.unit.config.deadline_scale * 3 / 4
        since = ReadInventory(since=request.since)
        try:
            inventory = await link.call_within(patience_s, HostApi.get_inventory, since)
        except (Timeout, TlsPin, Unreachable) as error:
            # Passed on as they are, the asker would take them for this controller's silence.
            raise Unavailable(str(error)) from None
        return replicas.Sighting.of(inventory)

    async def read_activity(request: replicas.ReadActivity) -> replicas.Activity:
        # A task's end is dated before it is committed.
        since = await database.value("SELECT now() - interval '15 seconds'")
        tasks = await database.rows(
            Task,
            f"""SELECT {TASK_COLUMNS} FROM tasks
            WHERE finished_at IS NULL OR finished_at > coalesce(%(since)s, '-infinity'::timestamptz)
            ORDER BY finished_at DESC LIMIT {MAX_PAGE}""",
            {"since": request.since},
        )
        alarms = (await parts.centre.result().look(_ALARMS_AGE_S)).alarms
        digest = hashlib.sha256(msgspec.json.encode(alarms)).hexdigest()
        return replicas.Activity(
            release=__version__,
            since=since,
            tasks=tasks,
            alarms_digest=digest,
            alarms=None if digest == request.alarms_digest else alarms[:MAX_PAGE],
            alarms_left_out=len(alarms[MAX_PAGE:]),
        )

    async def search_logs(request: SearchFarLogs) -> replicas.NodeLogs:
        held = [DIAGNOSE_HOSTS, DIAGNOSE_CONTROLLER] if request.controller else [DIAGNOSE_HOSTS]
        return await logs.here(request, Rights.of(held))

    answer(ReplicaOwnerApi.read_records, read_records)
    answer(ReplicaOwnerApi.relay_sighting, relay_sighting)
    answer(ReplicaOwnerApi.read_activity, read_activity)
    answer(ReplicaOwnerApi.search_logs, search_logs)
