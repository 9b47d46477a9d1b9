"""The lab as tests drive it: by the CLI, by plain HTTPS, and from inside its machines."""

import http.client
import json
import os
import ssl
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from uuid import UUID

import forked_cli
from guests import BOOT_ID

from moorage_core.errors import MoorageError

REBOOT_S = 150


def eventually(condition, timeout=45, pause=0.2):
    """Returns the first true value. The last failed assertion, if any, tells why there was none."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := condition():
                return value
            failure = AssertionError(f"Still {value!r} after {timeout} s")
        except (AssertionError, OSError, http.client.HTTPException) as raised:
            failure = raised
        if time.monotonic() > deadline:
            raise failure
        time.sleep(pause)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def connect(url, ca=None, timeout=60):
    context = ssl.create_default_context(cafile=ca)
    if ca is None:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return http.client.HTTPSConnection(
        url.removeprefix("https://"), context=context, timeout=timeout
    )


def request(url, method, path, body=None, *, token=None, headers=None, ca=None, timeout=60):
    headers = dict(headers or {})
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    connection = connect(url, ca, timeout)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


class Estate:
    def __init__(self, lab):
        self.lab = lab

    def environment(self):
        return self.lab.environment()

    def try_cli(self, *words, input="", env=None):
        return forked_cli.run(
            words,
            env=os.environ | self.environment() | (env or {}),
            input=input,
            timeout=180 * self.lab.state.deadline_scale,
        )

    def cli(self, *words, **options):
        result = self.try_cli(*words, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *words, **options):
        return json.loads(self.cli(*words, "--json", **options))

    def refused(self, *words, **options):
        """The sentence with which the CLI fails."""
        result = self.try_cli(*words, **options)
        assert result.returncode != 0, result.stdout
        assert result.stdout == ""
        assert "Traceback" not in result.stderr
        return result.stderr

    def http(self, method, path, body=None, **options):
        options.setdefault("token", self.lab.token)
        return request(self.lab.url, method, f"/api/v1{path}", body, ca=self.lab.ca, **options)

    def api(self, method, path, body=None):
        reply = self.http(method, path, body)
        assert reply.status == 200, reply.body
        return reply.json

    def finished(self, task, timeout=90):
        def ended():
            now = self.api("GET", f"/tasks/{task['id']}?wait_s=1")
            return now["finished_at"] and now

        return eventually(ended, timeout)

    def on(self, machine, *argv, input=None):
        result = self.lab.exec(machine, [str(each) for each in argv], input=input)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def sql(self, statement):
        psql = ["psql", "-h", "/run/moorage-postgres", "-d", "moorage", "-Atc", statement]
        return self.lab.exec("controller", ["runuser", "-u", "moorage-commandd", "--", *psql])

    def signal(self, machine, unit, name):
        self.on(machine, "systemctl", "kill", "--kill-whom=main", f"--signal={name}", unit)

    def host(self, name):
        (found,) = self.api("GET", f"/hosts?name={name}")["items"]
        return found

    def vm(self, id):
        return self.api("GET", f"/vms/{id}")

    def datastore(self, name, host="host1"):
        query = f"name={name}&host_id={self.host(host)['id']}"
        (found,) = self.api("GET", f"/datastores?{query}")["items"]
        return found

    def domain_state(self, vm):
        """What libvirt itself says."""
        return self.on(vm["host"], "virsh", "domstate", vm["id"])

    def domains(self, host):
        return self.on(host, "virsh", "list", "--all", "--uuid").split()

    def fingerprint(self, host):
        return self.api("POST", "/hosts/probe", {"address": self.lab.machine(host).address})[
            "fingerprint"
        ]

    def pair(self, host, *options):
        address, fingerprint = self.lab.machine(host).address, self.fingerprint(host)
        words = ["host", "add", address, "--fingerprint", fingerprint, "--cluster", "lab", *options]
        return self.json(*words, input=self.lab.password + "\n")

    def attach_returned_hosts(self):
        """A host that has left its cluster is attached to no switch until an operator asks."""
        (switch,) = self.api("GET", "/switches?name=migration")["items"]
        for name in self.lab.hosts.keys() - {each["host"] for each in switch["members"]}:
            host = self.lab.machine(name)
            adapter = f"migration,migration,{host.migration_address}/24"
            uplink = host.nic_mac("migration")
            self.cli(
                "switch", "attach", "migration", name, "--uplink", uplink, "--adapter", adapter
            )

    @contextmanager
    def without_accounts(self):
        """The controller as at its first run. The lab's token does not work meanwhile."""
        tables = ("users", "api_tokens", "group_members", "grants")
        keep = "".join(f"CREATE TABLE kept_{each} AS TABLE {each};" for each in tables)
        restore = "".join(
            f"INSERT INTO {each} TABLE kept_{each}; DROP TABLE kept_{each};" for each in tables
        )
        assert self.sql(keep + "DELETE FROM users").returncode == 0
        try:
            yield
        finally:
            assert self.sql("DELETE FROM users; DELETE FROM grants;" + restore).returncode == 0

    def mend(self):
        """Undoes what the lab's verbs broke."""
        for site, cuts in self.lab.state.sites.items():
            for link in list(cuts):
                self.lab.heal_site(site, link)
        for name, machine in self.lab.machines.items():
            self.lab.thaw(name)
            for disk in list(machine.state.pulled):
                self.lab.restore_disk(name, disk)
            for link in list(machine.state.cut):
                self.lab.heal(name, link)
            self.lab.power_on(name)
        self.wait_until_healthy()

    def end_maintenance(self):
        for host in self.api("GET", "/hosts")["items"]:
            if host["maintenance"] != "no":
                self.cli("host", "maintenance", "exit", host["name"])

    def put_back(self, before):
        """Leaves a VM running on the host where it was."""

        def runs():
            now = self.vm(before["id"])
            if now["state"] == "running" and not now["stale"]:
                return now
            # A host that was reset may be starting it too.
            started = self.try_cli("vm", "start", before["id"])
            assert started.returncode == 0, started.stderr
            return None

        if eventually(runs, 90)["host"] != before["host"]:
            self.cli("vm", "migrate", before["id"], "--to", before["host"])

    def boot_of(self, machine):
        """None while it is down."""
        with suppress(MoorageError):
            return UUID(self.on(machine, "cat", BOOT_ID))

    def wait_until_healthy(self):
        def healthy():
            hosts = self.api("GET", "/hosts")["items"]
            assert {h["name"]: (h["liveness"], h["stale"]) for h in hosts} == dict.fromkeys(
                self.lab.hosts, ("online", False)
            )
            # After a quick reboot, the controller's last report is still of the boot before.
            for host in hosts:
                assert UUID(host["facts"]["boot_id"]) == self.boot_of(host["name"])
            stores = self.api("GET", "/datastores")["items"]
            return all(mount["state"] == "ready" for each in stores for mount in each["mounts"])

        eventually(healthy, 90)


class Standalone(Estate):
    """The CLI, pointed at host3."""

    def __init__(self, lab, username="admin", password=None):
        super().__init__(lab)
        self.url = lab.machine("host3").url
        offer = {"username": username, "password": password or lab.password, "name": "test"}
        reply = request(self.url, "POST", "/api/v1/tokens/exchange", offer)
        assert reply.status == 200, reply.body
        self.token = reply.json["secret"]

    def try_cli(self, *words, **options):
        ca = self.lab.machine("host3").disk / "var/lib/moorage/bridged/certificate.pem"
        env = {"MOORAGE_URL": self.url, "MOORAGE_TOKEN": self.token, "MOORAGE_CA": str(ca)}
        return super().try_cli(*words, env=env, **options)

    def http(self, method, path, body=None, **options):
        return request(self.url, method, f"/api/v1{path}", body, **{"token": self.token} | options)
