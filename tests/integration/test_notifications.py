"""Alarms by e-mail and webhook, and logs by syslog, each to a real server."""

import json
import uuid

import pytest
from estate import eventually
from receivers import SECRET, inbox_fixture, lines_of, receiver  # noqa: F401

RSYSLOG = """
global(workDirectory="{0}" defaultNetstreamDriverCAFile="{0}/certificate.pem"
    defaultNetstreamDriverCertFile="{0}/certificate.pem"
    defaultNetstreamDriverKeyFile="{0}/key.pem")
module(load="imtcp")
template(name="fields" type="string"
    string="%protocol-version%|%hostname%|%app-name%|%syslogseverity-text%|%msg%\\n")
ruleset(name="tcp") {{ action(type="omfile" file="{0}/tcp" template="fields") }}
ruleset(name="tls") {{ action(type="omfile" file="{0}/tls" template="fields") }}
input(type="imtcp" port="514" ruleset="tcp")
input(type="imtcp" port="6514" ruleset="tls"
    streamDriver.name="gtls" streamDriver.mode="1" streamDriver.authMode="anon")
action(type="omfile" file="{0}/own")
"""
MAIL = ("--from", "moorage@example.org", "--to", "ops@example.org")


def add(estate, name, url, *options, secret=SECRET):
    return estate.json("channel", "add", name, url, *map(str, options), input=secret + "\n")


def channel(estate, name):
    return next(c for c in estate.api("GET", "/channels")["items"] if c["name"] == name)


@pytest.mark.slow
def test_a_test_says_why_it_failed_and_no_secret_comes_back(estate, inbox):
    smtp, trust = f"smtp://{inbox.address}", ("--ca", str(inbox.ca))
    add(estate, "mail", smtp, *MAIL, "--username", "moorage", secret="wrong")
    add(estate, "tls", f"smtps://{inbox.address}", *MAIL)
    add(estate, "hook", inbox.url)
    for name in ("mail", "tls", "hook"):
        assert "is not trusted" in estate.refused("channel", "test", name)
    assert "not trusted" in channel(estate, "hook")["error"]
    assert inbox.mails() == inbox.notifications() == []

    assert "`secret` must be given" in estate.refused("channel", "edit", "mail", *trust)
    estate.cli("channel", "edit", "mail", *trust, "--new-secret", input="wrong\n")
    assert "answered 535" in estate.refused("channel", "test", "mail")
    estate.cli("channel", "edit", "mail", "--new-secret", input=SECRET + "\n")
    for name in ("tls", "hook"):
        estate.cli("channel", "edit", name, *trust)
    for name in ("mail", "tls", "hook"):
        estate.cli("channel", "test", name)
    assert [each["To"] for each in inbox.mails()] == ["ops@example.org"] * 2
    assert [each["event"] for each in inbox.notifications()] == ["test"]
    assert estate.cli("channel", "list").count("Delivered") == 3

    stored = estate.sql("TABLE channels; TABLE audit").stdout
    shown = estate.cli("channel", "list", "--json") + estate.on("controller", "journalctl", "-q")
    assert inbox.url in stored
    assert SECRET not in stored + shown
    assert SECRET.encode().hex() not in stored


@pytest.mark.slow
def test_a_dead_host_is_told_once_and_cleared_once_across_a_restart(estate, inbox):
    # Earlier tests have made this host flap, which would hold its news back.
    estate.on("controller", "systemctl", "stop", "moorage-commandd")
    assert estate.sql("DELETE FROM alarm_cases").returncode == 0
    estate.on("controller", "systemctl", "start", "moorage-commandd")
    add(estate, "mail", f"smtps://{inbox.address}", *MAIL, "--ca", inbox.ca, "--critical-only")
    add(estate, "hook", inbox.url, "--ca", inbox.ca)
    (inbox.folder / "refuse").touch()

    def about_host3():
        return [a for a in estate.api("GET", "/alarms")["items"] if "host3" in a["message"]]

    def told():
        return [each for each in inbox.notifications() if "host3" in each["alarm"]["message"]]

    def mailed():
        return [each for each in inbox.mails() if "host3" in each["Subject"]]

    eventually(lambda: estate.cli("cluster", "quorum", "arm", "lab", "--experimental"))
    try:
        estate.lab.power_off("host3")
        (mail,) = eventually(mailed, 90)
        # A subject that just fits a line of its own is folded there, after a space.
        assert mail["Subject"].lstrip().startswith("[Moorage] Critical: host3 is unreachable")
        assert "What to do: " in mail.get_content()
        cause, *effects = about_host3()
        assert [(a["kind"], a["cause_id"]) for a in effects] == [("quorum.peer", cause["id"])]
        assert estate.cli("alarm", "list").count("host host3") == 1
        estate.cli("alarm", "acknowledge", "host3", "--note", "On my way")
        eventually(lambda: "HTTP 503" in channel(estate, "hook")["error"])

        estate.signal("controller", "moorage-commandd", "KILL")
        (inbox.folder / "refuse").unlink()
        (raised,) = eventually(told)
        again = about_host3()[0]
        assert raised["alarm"]["since"] == again["since"] == cause["since"]
        assert again["acknowledged"]["note"] == "On my way"
    finally:
        estate.mend()
        eventually(lambda: estate.cli("cluster", "quorum", "disarm", "lab"), 90)
    eventually(lambda: len(told()) > 1 and len(mailed()) > 1, 90)
    assert [each["event"] for each in told()] == ["raised", "cleared"]
    assert [each["Subject"].split()[1] for each in mailed()] == ["Critical:", "Cleared:"]
    assert cause["since"] in [each["since"] for each in estate.json("alarm", "history")]


@pytest.mark.slow
def test_rsyslog_gets_every_journal_and_the_audit_record_and_misses_nothing_while_away(estate):
    mark = uuid.uuid4().hex

    def log(machine, text):
        estate.on(machine, "systemd-cat", "-t", "probe", "-p", "err", input=f"{mark} {text}\n")

    with receiver(estate, "rsyslog") as peer:
        (peer.folder / "rsyslog.conf").write_text(RSYSLOG.format(peer.inside))
        serve = f"echo ready; exec rsyslogd -n -iNONE -f {peer.inside}/rsyslog.conf"

        def got(name):
            return [line for line in lines_of(peer.folder / name) if mark in line]

        peer.start(["sh", "-c", serve], b"ready")
        add(estate, "tcp", f"syslog+tcp://{peer.address}")
        add(estate, "tls", f"syslog+tls://{peer.address}", "--ca", peer.folder / "certificate.pem")
        eventually(lambda: estate.cli("channel", "test", "tls"))
        waiting = "SELECT count(*) FROM channels WHERE cursors = '{}'"
        eventually(lambda: estate.sql(waiting).stdout.strip() == "0")

        log("host2", "größe")
        log("controller", "own")
        estate.cli("channel", "edit", "tcp", "--name", mark)
        for name in ("tcp", "tls"):
            eventually(lambda name=name: len(got(name)) == 3)
            audited, *logged = sorted(got(name))
            assert logged == [
                f"1|controller|probe|err|{mark} own",
                f"1|host2|probe|err|{mark} größe",
            ]
            assert json.loads(audited.split("|", 4)[4])["action"] == "edit_channel"

        peer.stop()
        log("host1", f"\n{mark} ".join([*map(str, range(700)), "end"]))
        eventually(lambda: "refused" in channel(estate, "tls")["error"])
        assert estate.host("host1")["liveness"] == "online"
        peer.start(["sh", "-c", serve], b"ready")
        for name in ("tcp", "tls"):
            eventually(lambda name=name: any(line.endswith(" end") for line in got(name)), 60)
            resumed = [line for line in got(name) if "|host1|" in line]
            assert len(resumed) == len(set(resumed)) == 701
