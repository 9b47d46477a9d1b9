"""A backup that an earlier release's controller made, of two simulated hosts, opens whole."""

from pathlib import Path

import pytest
from estate import Estate, request
from recovering import PASSPHRASE, restore_words

from moorage_lab import lifecycle

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

SAMPLES = sorted(Path(__file__).parents[1].glob("released/*.backup"))
ADMIN = {"username": "admin", "password": "a long pass phrase", "name": "test"}


class Bare(Estate):
    def environment(self):
        return {}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_its_database_is_migrated_with_all_that_it_held(own_lab, sample):
    lab = lifecycle.up(own_lab("released"), hosts=1, provision=False, say=print)
    Bare(lab).cli(*restore_words(lab, sample), input=f"{lab.password}\n{PASSPHRASE}\n")
    token = request(lab.url, "POST", "/api/v1/tokens/exchange", ADMIN).json["secret"]

    def items(path):
        return request(lab.url, "GET", f"/api/v1{path}", token=token).json["items"]

    assert [each["name"] for each in items("/users")] == ["admin", "viewer"]
    assert [(each["host_count"], each["ha_enabled"]) for each in items("/clusters")] == [(2, True)]
    vms = items("/vms?search=SIMULATED")
    assert len(vms) == 6
    assert all(each["stale"] and each["folder"].startswith("Team ") for each in vms)
    assert request(lab.url, "POST", "/api/v1/audit/verify", {}, token=token).json["intact"]
