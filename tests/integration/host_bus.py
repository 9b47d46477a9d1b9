"""Calls hostd on its host's bus, with no controller between."""

import json

CALL = """
import asyncio, sys, msgspec
from moorage_core.api.host import HostApi
from moorage_core.bus.client import BusClient
from moorage_core.bus.connection import connect_to_system_bus
from moorage_core.contracts.common import Job, WaitForJob
from moorage_core.contracts.restore_points import OutcomeRef
from moorage_core.errors import MoorageError

async def answer(api, name, wait):
    request = msgspec.json.decode(sys.stdin.read(), type=getattr(HostApi, name).request)
    reply = await getattr(api, name)(request)
    while wait and isinstance(reply, Job) and reply.state == "running":
        reply = await api.get_job(WaitForJob(id=reply.id, wait_s=10))
    if isinstance(reply, Job) and reply.state == "succeeded":
        if reply.operation in ("back_up_vm", "boot_point"):
            outcome = await api.get_backup_outcome(OutcomeRef(job_id=reply.id))
            return outcome.backup or outcome.boot
    return reply

async def main():
    async with asyncio.TaskGroup() as tasks:
        api = HostApi(BusClient(await connect_to_system_bus(tasks), 1))
        try:
            reply = await answer(api, sys.argv[1], sys.argv[2] == "True")
        except MoorageError as error:
            reply = {"error": error.problem()}
        print(msgspec.json.encode(reply).decode(), flush=True)
        __import__("os")._exit(0)

asyncio.run(main())
"""


def call_hostd(estate, host, name, fields, wait=True):
    """With `wait`, a job is followed to its end."""
    words = ["python3", "-c", CALL, name, wait]
    return json.loads(estate.on(host, *words, input=json.dumps(fields)))
