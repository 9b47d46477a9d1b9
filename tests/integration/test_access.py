"""The controller's door: sign-in, tokens, capabilities, CSRF, bad input and the audit record."""

import hashlib
import re
import ssl
import uuid

import pytest
from estate import connect, request
from openapi_spec_validator import validate

from moorage_core.api.capabilities import READ, SESSION
from moorage_core.api.controller import ControllerApi
from moorage_core.api.operation import PUBLIC

GUARDED = [each for each in ControllerApi.operations() if each.permission != PUBLIC]


def walk(estate, operations, **options):
    for operation in operations:
        path = re.sub(r"\{\w+\}", str(uuid.uuid4()), operation.path.removeprefix("/api/v1"))
        yield operation.name, estate.http(operation.method, path, **options).status


def sign_in(estate, password=None):
    body = {"username": "admin", "password": password or estate.lab.password}
    return estate.http("POST", "/session", body, token=None)


def cookie_of(reply):
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def test_only_signing_in_is_public_and_all_else_needs_a_known_token(estate):
    served = estate.http("GET", "/openapi.json", token=None).json
    validate(served)
    entries = [entry for path in served["paths"].values() for entry in path.values()]
    public = {entry["operationId"] for entry in entries if not entry["security"]}
    assert public == {
        "health",
        "get_welcome",
        "set_up",
        "sign_in",
        "exchange_password",
        "redeem_ticket",
        "far_redeem_ticket",
        "start_single_sign_on",
        "finish_single_sign_on",
        "begin_restore",
        "send_backup",
    }
    for token in (None, "mrt_wrong"):
        assert dict(walk(estate, GUARDED, token=token)) == {each.name: 401 for each in GUARDED}


def test_a_read_only_token_looks_and_changes_nothing(estate):
    token = estate.json("token", "create", "viewer", "--read-only")["secret"]
    assert estate.http("GET", "/vms", token=token).json["total"] == 1
    others = [each for each in GUARDED if each.permission not in (READ, SESSION)]
    assert dict(walk(estate, others, token=token)) == {each.name: 403 for each in others}
    estate.cli("token", "revoke", "viewer")
    assert "revoked" in estate.refused("vm", "list", env={"MOORAGE_TOKEN": token})


def test_a_cookie_changes_nothing_without_its_csrf_token_or_from_another_site(estate):
    reply = sign_in(estate)
    assert {"HttpOnly", "Secure", "SameSite=Strict"} <= set(reply.headers["Set-Cookie"].split("; "))
    cookie, csrf = cookie_of(reply), {"X-CSRF-Token": reply.json["csrf_token"]}
    changes = [each for each in GUARDED if each.changes_something]
    for headers in (cookie, cookie | csrf | {"Origin": "https://elsewhere.example"}):
        statuses = dict(walk(estate, changes, token=None, headers=headers))
        assert statuses == {each.name: 403 for each in changes}
    assert estate.http("GET", "/vms", token=None, headers=cookie).status == 200
    assert estate.http("DELETE", "/session", token=None, headers=cookie | csrf).status == 200
    assert estate.http("GET", "/vms", token=None, headers=cookie).status == 401


def test_a_wrong_password_is_refused_and_recorded(estate):
    reply = sign_in(estate, "not it")
    assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
    assert reply.headers["Content-Type"] == "application/problem+json"
    (entry,) = estate.json("audit", "--limit", 1)
    assert (entry["action"], entry["outcome"], entry["actor"]) == ("sign_in", "refused", "admin")


@pytest.mark.slow
def test_a_new_password_ends_sessions_and_survives_a_restart(estate):
    cookie, old, new = cookie_of(sign_in(estate)), estate.lab.password, "a longer pass phrase é"
    assert "present password is wrong" in estate.refused("password", input=f"no\n{new}\n")
    assert "12 to 1024" in estate.refused("password", input=f"{old}\nshort\n")
    estate.cli("password", input=f"{old}\r\n{new}\r\n")
    try:
        estate.on("controller", "systemctl", "restart", "moorage-commandd")
        assert estate.http("GET", "/vms", token=None, headers=cookie).status == 401
        assert (sign_in(estate, old).status, sign_in(estate, new).status) == (401, 200)
    finally:
        estate.cli("password", input=f"{new}\n{old}\n")


def test_a_saved_login_pins_the_controller_and_logout_revokes_it(estate, tmp_path):
    env = {"XDG_CONFIG_HOME": str(tmp_path), "MOORAGE_URL": "", "MOORAGE_TOKEN": ""}
    assert "moorage login" in estate.refused("vm", "list", env=env)
    password = estate.lab.password + "\n"
    asked = estate.refused("login", estate.lab.url, env=env, input=password)
    fingerprint = re.search(r"(\w\w:){31}\w\w", asked)[0]
    wrong = ["--fingerprint", estate.fingerprint("host1")]
    assert "not the trusted one" in estate.refused(
        "login", estate.lab.url, *wrong, env=env, input=password
    )
    estate.cli(
        "login", estate.lab.url, "--fingerprint", fingerprint.lower(), env=env, input=password
    )
    assert (tmp_path / "moorage/login.json").stat().st_mode & 0o777 == 0o600
    assert "demo" in estate.cli("vm", "list", env=env)
    tokens = len(estate.json("token", "list"))
    estate.cli("logout", env=env)
    assert len(estate.json("token", "list")) == tokens - 1


def test_a_new_controller_is_set_up_once_and_only_by_who_knows_the_appliance(
    estate, new_controller, tmp_path
):
    env = {"XDG_CONFIG_HOME": str(tmp_path), "MOORAGE_URL": "", "MOORAGE_TOKEN": ""}
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(estate.lab.ca.read_text())).hexdigest()
    setup, new = ["setup", estate.lab.url, "--fingerprint", digest], "a new pass phrase"
    assert estate.http("GET", "/welcome", token=None).json["stage"] == "setup"
    assert "not set up yet" in sign_in(estate).json["detail"]
    assert "appliance's admin password" in estate.refused(*setup, env=env, input=f"no\n{new}\n")

    right = f"{estate.lab.password}\n{new}\n"
    estate.cli(*setup, env=env, input=right)
    assert "demo" in estate.cli("vm", "list", env=env)
    assert estate.http("GET", "/welcome", token=None).json["stage"] == "sign-in"
    assert "has been set up" in estate.refused(*setup, env=env, input=right)


def test_the_cli_refuses_a_controller_whose_certificate_is_not_in_its_ca_file(estate):
    other = estate.lab.machine("host1").disk / "var/lib/moorage/bridged/certificate.pem"
    assert "not trusted" in estate.refused("vm", "list", env={"MOORAGE_CA": str(other)})
    assert "not trusted" in estate.refused("vm", "list", env={"MOORAGE_CA": ""})


def test_every_response_carries_a_strict_policy(estate):
    for path in ("/", "/api/v1/vms", "/assets/absent.js"):
        policy = request(estate.lab.url, "GET", path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/vms", b"{", 400, "not a JSON object"),
        ("POST", "/vms", b"[]", 400, "not a JSON object"),
        ("POST", "/vms", b'{"name": "\xff"}', 400, "UTF-8"),
        ("POST", "/vms", b'{"name":' + b"[" * 200_000, 400, "nested too deeply"),
        ("POST", "/vms", b" " * (1024 * 1024 + 1), 413, "1 MiB"),
        ("POST", "/vms", {}, 400, "`name`"),
        ("POST", "/vms", {"name": "a\0b"}, 400, "on one line"),
        ("POST", "/vms", {"name": "a", "memroy_mib": 1}, 400, "`memroy_mib`"),
        ("POST", "/vms", {"name": "a", "vcpus": 10**30}, 400, "`vcpus`"),
        ("GET", "/vms?limit=1001", None, 400, "1 to 1000"),
        ("GET", "/vms?sort=name;drop", None, 400, "must be one of"),
        ("GET", "/vms?search=%00", None, 400, "on one line"),
        ("GET", "/vms/demo", None, 400, "`id`"),
        ("GET", f"/vms/{uuid.UUID(int=1)}", None, 404, "There is no VM"),
        ("GET", "/nothing", None, 404, "Nothing is at"),
        ("PUT", "/vms", None, 405, "GET, POST"),
    ],
    ids=range(16),
)
def test_bad_input_gets_a_problem_that_names_the_cause(estate, method, path, body, status, cause):
    reply = estate.http(method, path, body)
    assert (reply.status, reply.json["status"]) == (status, status)
    assert cause in reply.json["detail"]


def test_a_change_is_on_record_from_request_to_outcome_without_secrets(estate, new_vm):
    new_vm("audited", image=None)
    estate.cli("vm", "exec", "demo", "--", "echo", "hunter2")
    entries = estate.json("audit", "--limit", 5)
    asked = next(e for e in entries if e["action"] == "create_vm" and "audited" in e["detail"])
    trail = {e["outcome"] for e in entries if e["request_id"] == asked["request_id"]}
    assert trail == {"requested", "accepted", "succeeded"}
    assert asked["actor"] == "admin"
    assert '"argv":["echo"]' in entries[1]["detail"]
    assert "hunter2" not in str(entries)


@pytest.mark.parametrize(
    "statement", ["UPDATE audit SET actor = 'x'", "DELETE FROM audit", "TRUNCATE audit"]
)
def test_the_database_refuses_to_rewrite_the_audit_record(estate, statement):
    assert "append-only" in estate.sql(statement).stderr


def test_a_database_from_a_newer_release_is_refused_and_left_alone(estate):
    assert estate.sql("INSERT INTO migrations VALUES (9999)").returncode == 0
    try:
        restart = ["systemctl", "restart", "moorage-commandd"]
        assert estate.lab.exec("controller", restart).returncode != 0
        assert "has schema 9999" in estate.on("controller", "journalctl", "-u", "moorage-commandd")
    finally:
        estate.sql("DELETE FROM migrations WHERE number = 9999")
        estate.on("controller", "systemctl", "restart", "moorage-commandd")


@pytest.mark.slow
def test_a_connection_that_sends_nothing_is_closed(estate):
    connection = connect(estate.lab.url, estate.lab.ca, timeout=120)
    connection.connect()
    assert connection.sock.recv(1) == b""
