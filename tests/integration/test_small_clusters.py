"""HA needs no majority, since the datastore decides. Two hosts are enough, and one is not."""

import pytest
from estate import Estate, eventually

from moorage_lab import lifecycle

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]


def test_two_hosts_fail_over_to_each_other_and_one_is_refused(own_lab):
    estate = Estate(lifecycle.up(own_lab("pair"), hosts=2, say=print))

    def runs_on(host):
        # Between its definition there and its start, both hosts' copies are listed.
        listed = [(vm["host"], vm["state"], vm["stale"]) for vm in estate.json("vm", "list")]
        assert listed == [(host, "running", False)]
        return True

    estate.cli("cluster", "remove-host", "lab", "host2")
    assert "from 2 to 64 hosts" in estate.refused("cluster", "ha", "enable", "lab")
    estate.cli("cluster", "add-host", "lab", "host2")
    assert estate.json("cluster", "ha", "check", "lab")["ready"]
    estate.cli("vm", "edit", "demo", "--protected")

    for dying, surviving in (("host1", "host2"), ("host2", "host1")):
        members = estate.json("cluster", "ha", "enable", "lab")["members"]
        assert [each["leases"][0]["takers"] for each in members] == [["host2"], ["host1"]]
        estate.cli("vm", "exec", "demo", "--", "sh", "-c", f"echo {dying} >/data/was; sync")
        estate.lab.power_off(dying)
        eventually(lambda: runs_on(surviving), 60, pause=0.5)  # noqa: B023
        assert estate.cli("vm", "exec", "demo", "--", "cat", "/data/was") == f"{dying}\n"
        estate.mend()
        eventually(lambda: estate.domains(dying) == [], pause=1)  # noqa: B023

    members = estate.json("cluster", "ha", "disable", "lab")["members"]
    assert [(m["watchdog"]["armed"], m["leases"][0]["takers"]) for m in members] == [
        (False, [])
    ] * 2
