"""The kernel's WireGuard, which only a host with a kernel of its own has."""

import pytest
from estate import Estate, eventually
from meshes import failures, has_interface, nodes, whole

from moorage_lab import lifecycle

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]


def test_a_host_uses_its_kernels_wireguard(own_lab):
    estate = Estate(lifecycle.up(own_lab("mesh"), hosts=1, backend="qemu", lean=True, say=print))
    estate.cli("mesh", "enable")
    whole(estate, timeout=240)
    assert nodes(estate)["host1"]["tunnel"]["driver"] == "kernel"
    assert estate.lab.exec("host1", ["systemctl", "is-active", "moorage-wireguard"]).returncode
    assert [key for key in failures(estate) if key[1] in ("mesh", "management")] == []
    estate.cli("mesh", "disable")
    eventually(lambda: not has_interface(estate, "host1"), 120)
