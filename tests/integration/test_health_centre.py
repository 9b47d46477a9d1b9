"""Clocks, links, who sees which alarm, and the metrics as the real Prometheus reads them."""

import json
import shutil
from pathlib import Path

import pytest
from estate import eventually, request
from receivers import receiver

RULES = Path(__file__).parents[2] / "docs/prometheus"
DROP_IN = "/run/systemd/system/moorage-hostd.service.d/zz-clock.conf"
# Containers share one clock, so only the service that reports it can be a day ahead.
A_DAY_AHEAD = """[Service]
ExecStart=
ExecStart=/usr/bin/python3 -I -c "import runpy, time; real = time.time; \\
time.time = lambda: real() + 86400; runpy.run_module('moorage_hostd', run_name='__main__')"
"""


def alarms(estate, kind, **options):
    found = estate.http("GET", "/alarms", **options).json["items"]
    return [each for each in found if each["kind"] == kind]


def scrape(estate, token):
    return request(estate.lab.url, "GET", "/metrics", token=token, ca=estate.lab.ca)


@pytest.fixture
def grant(estate):
    """Returns the token of a new user who has a role, on the fleet or on less."""
    made = []

    def token(role, **scope):
        offer = {"name": f"watcher{len(made)}", "password": "a-long-enough-password"}
        made.append(estate.api("POST", "/users", offer)["id"])
        (found,) = estate.api("GET", f"/roles?name={role}")["items"]
        estate.api("POST", "/grants", {"role_id": found["id"], "user_id": made[-1], **scope})
        offer |= {"username": offer["name"]}
        return estate.http("POST", "/tokens/exchange", offer, token=None).json["secret"]

    yield token
    for id in made:
        estate.api("DELETE", f"/users/{id}")


@pytest.fixture
def own_switch(estate):
    nic = estate.lab.machine("host3").nic_mac("spare1")
    estate.cli("host", "switch", "add", "host3", "own", "--uplink", nic)
    yield
    estate.cli("host", "switch", "remove", "host3", "own", "--yes")


def test_the_metrics_need_a_token_and_the_fleet_is_charted(estate):
    assert scrape(estate, None).status == 401
    assert b'vm="demo"' in scrape(estate, estate.lab.token).body
    eventually(lambda: estate.api("GET", "/fleet/samples?span=hour")["samples"])
    assert estate.http("PUT", "/alarms/none/silence", {"minutes": 0}).status == 400
    assert estate.http("PUT", "/alarms/none/silence", {"minutes": 1}).status == 404


@pytest.mark.slow
def test_a_dead_link_is_seen_and_handled_only_by_those_who_may(estate, grant, own_switch):
    outsider, viewer = grant("operator", folder="Elsewhere"), grant("read-only")
    insider = grant("operator", cluster_id=estate.host("host3")["cluster_id"])
    estate.lab.cut("host3", "spare1")
    (alarm,) = eventually(lambda: alarms(estate, "network.switch", token=insider))
    assert (alarm["target"]["name"], alarm["severity"]) == ("host3", "critical")
    assert "has no link" in alarm["message"]
    assert alarms(estate, "network.switch", token=outsider) == []

    path = f"/alarms/{alarm['id']}/silence"
    tried = [estate.http("PUT", path, {"minutes": 5}, token=t) for t in (outsider, viewer, insider)]
    assert [each.status for each in tried] == [404, 403, 200]
    assert "silenced" in estate.cli("alarm", "list")
    assert "What to do" in estate.cli("alarm", "show", "network.switch")
    assert estate.json("alarm", "silence", "network.switch", "--undo")["silenced"] is None
    assert [scrape(estate, each).status for each in (insider, viewer)] == [403, 200]
    estate.lab.heal("host3", "spare1")
    eventually(lambda: not alarms(estate, "network.switch"))


@pytest.mark.slow
def test_a_clock_that_is_a_day_off_is_named(estate):
    restart = "systemctl daemon-reload; systemctl restart moorage-hostd"
    estate.on("host3", "install", "-D", "-m", "644", "/dev/stdin", DROP_IN, input=A_DAY_AHEAD)
    try:
        estate.on("host3", "sh", "-c", restart)
        (alarm,) = eventually(lambda: alarms(estate, "host.clock"))
        assert alarm["message"] == "The clock of host3 is 24 hours ahead of the controller's."
    finally:
        estate.on("host3", "sh", "-c", f"rm {DROP_IN}; {restart}")
    eventually(lambda: not alarms(estate, "host.clock"))


@pytest.mark.slow
def test_prometheus_scrapes_it_and_a_silent_hosts_series_end(estate):
    with receiver(estate, "prometheus") as peer:
        shutil.copytree(RULES, peer.folder, dirs_exist_ok=True)
        shutil.copy(estate.lab.ca, peer.folder / "controller.pem")
        job = {
            "job_name": "moorage",
            "scheme": "https",
            "authorization": {"credentials": estate.lab.token},
            "tls_config": {"ca_file": "controller.pem", "server_name": "localhost"},
            "static_configs": [{"targets": [estate.lab.machine("controller").address]}],
        }
        settings = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": ["alerts.yml"],
            "scrape_configs": [job],
        }
        (peer.folder / "settings.yml").write_text(json.dumps(settings))
        (peer.folder / "scraped").write_bytes(scrape(estate, estate.lab.token).body)
        peer.run(["sh", "-c", f"promtool check metrics < {peer.inside}/scraped"])
        check = f"TMPDIR={peer.inside} promtool test rules {peer.inside}/alerts.test.yml"
        peer.run(["sh", "-c", check])
        options = {
            "config.file": peer.inside / "settings.yml",
            "storage.tsdb.path": peer.inside / "data",
            "web.listen-address": f"{peer.address}:9090",
        }
        peer.start(["prometheus", *(f"--{k}={v}" for k, v in options.items())], b"Server is ready")

        def query(expression, label):
            ask = ["promtool", "query", "instant", "-o", "json", f"http://{peer.address}:9090"]
            return sorted(e["metric"][label] for e in json.loads(peer.run([*ask, expression])))

        eventually(lambda: query("moorage_host_cpus", "host") == ["host1", "host2", "host3"])
        assert query('moorage_vm_state{state="running"}', "vm") == ["demo"]
        estate.lab.cut("host1", "management")
        eventually(lambda: query("moorage_host_cpus", "host") == ["host2", "host3"])
        assert query("moorage_vm_state", "vm") == []
        down = 'moorage_host_liveness{liveness="unreachable"} == 1'
        eventually(lambda: query(down, "host") == ["host1"])
        eventually(lambda: query('ALERTS{area="hosts"}', "object") == ["host1"])


def test_the_checklist_ticks_what_the_lab_has_and_leads_to_commands_that_exist(estate):
    steps = estate.json("checklist")
    done = [each["key"] for each in steps if each["done"]]
    assert done == ["host", "vm", "cluster", "storage", "migration"]
    for step in steps[len(done) :]:
        assert "Usage" in estate.cli(*step["command"].split()[1:], "--help")
