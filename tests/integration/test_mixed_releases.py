"""This tree's controller with the hosts of the release before, and the other way round.

That release's code and units are built over this tree's Debian packages.
"""

import subprocess

import pytest
import rolling
from estate import Estate, eventually
from guests import BOOT_ID
from msgspec.structs import replace
from releases import CHECKOUT
from updatable import dress_hosts

from moorage_lab import images, lifecycle, sources
from moorage_lab.home import Home
from moorage_lab.tools import Tools

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

# Move both on at each release.
PREVIOUS = "6f81bb82a3e3f25c62332c8164301d3635416669"
ADDED_SINCE = "leases_mark"
CORE = "/usr/lib/python3/dist-packages/moorage_core"


def with_previous(role, folder):
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", PREVIOUS], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout has no commit {PREVIOUS}")
    folder.mkdir()
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    (folder / "web/dist").symlink_to(CHECKOUT / "web/dist")
    built, home = lifecycle.build(say=print), Home.from_environment()
    packages, layer = sources.of_image(CHECKOUT, f"{role}-packages"), sources.of_image(folder, role)
    with images.building(home, print) as (cache, _):
        layers = images.appliance(cache, Tools(home, built.tools), role, packages, layer)
    return replace(built, **{role: layers})


@pytest.mark.parametrize("older", ["host", "controller"])
def test_a_controller_and_hosts_one_release_apart_work_together(own_lab, tmp_path, older):
    built = with_previous(older, tmp_path / "previous")
    estate = Estate(lifecycle.up(own_lab("mixed"), hosts=2, built=built, say=print))
    for role, machine in (("host", "host1"), ("controller", "controller")):
        lacks_it = estate.lab.exec(machine, ["grep", "-rq", ADDED_SINCE, CORE]).returncode != 0
        assert lacks_it == (role == older)

    def boot_of_demo():
        return eventually(lambda: estate.cli("vm", "exec", "demo", "--", "cat", BOOT_ID), 90)

    boot = boot_of_demo()
    estate.cli("vm", "snapshot", "create", "demo", "before")
    estate.cli("vm", "snapshot", "delete", "demo", "before", "--yes")
    eventually(lambda: estate.cli("cluster", "ha", "enable", "lab"), pause=1)
    if older == "host":
        hosts, (iso, version) = dress_hosts(estate), rolling.newer_iso(tmp_path)
        estate.cli("cluster", "update", "start", "lab", iso, "--yes")
        assert rolling.versions(hosts) == dict.fromkeys(hosts, version)
    else:
        estate.cli("host", "maintenance", "enter", "host1")
        assert estate.json("vm", "show", "demo")["host"] == "host2"
    assert boot_of_demo() == boot
    estate.wait_until_healthy()
