"""Which way a call to a host takes, and when it is sent again."""

import asyncio

import pytest

from moorage_commandd.mesh.tunnel import Tunnel
from moorage_core.api.health import HealthApi
from moorage_core.api.host import HostApi
from moorage_core.api.leases import LeaseApi
from moorage_core.api.mesh import MeshApi
from moorage_core.errors import TlsPin, Unreachable


class Way:
    """It answers `answers` calls, and then fails with `error`, or is silent."""

    def __init__(self, answers=99, error=None):
        self.answers, self.error, self.sent = answers, error, []

    async def call(self, operation, _=None):
        if operation is not MeshApi.echo:
            self.sent.append(operation)
        self.answers -= 1
        if self.answers < 0:
            if self.error:
                raise self.error
            await asyncio.Future()
        return self


def carried(operation, mesh, direct):
    async def run():
        tunnel = Tunnel(mesh, "host1", 0.002)
        tunnel.up = True
        return await tunnel.carry(operation, lambda way: way.call(operation), direct)

    return asyncio.run(run())


def test_liveness_and_leases_never_take_the_mesh():
    mesh, direct = Way(), Way()
    assert carried(HostApi.get_inventory, mesh, direct) is mesh
    for operation in (HealthApi.health, *LeaseApi.routed()):
        assert carried(operation, mesh, direct) is direct


@pytest.mark.parametrize("error", [None, Unreachable("No."), TlsPin("Another.")])
@pytest.mark.parametrize("operation", [HostApi.get_inventory, HostApi.start_vm])
def test_a_lost_mesh_fails_no_call(operation, error):
    mesh, direct = Way(0, error), Way()
    assert carried(operation, mesh, direct) is direct
    assert HostApi.start_vm not in mesh.sent


def test_a_change_that_may_have_arrived_is_not_sent_again():
    direct = Way()
    with pytest.raises(Unreachable, match="broke before it had answered"):
        carried(HostApi.start_vm, Way(1), direct)
    assert direct.sent == []
