"""Serves one cluster of simulated hosts: python -m moorage_lab.simulated NUMBER HOSTS FOLDER"""

import asyncio
import random
import sys
from pathlib import Path

from aiohttp import web

from moorage_lab.simulated import reports
from moorage_lab.simulated.cluster import PORT, READY, address_of, name_of
from moorage_lab.simulated.host import SimulatedHost


async def serve(number: int, count: int, folder: Path) -> None:
    store = reports.datastore(name_of(number), random.Random(number))
    cluster = []
    for index in range(1, count + 1):
        name, address = f"{name_of(number)}-host{index}", address_of(number, index)
        (folder / name).mkdir()
        host = SimulatedHost(name, address, store, folder / name)
        cluster.append(host.facts.id)
        host.cluster = cluster
        runner = web.AppRunner(host.app(), access_log=None)
        await runner.setup()
        await web.TCPSite(runner, address, PORT, ssl_context=host.tls).start()
    print(READY, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])))
