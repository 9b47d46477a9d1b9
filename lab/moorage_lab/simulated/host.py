"""One simulated host. It answers what a controller asks unbidden, and runs nothing."""

import random
import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from msgspec.structs import replace

from moorage_core.api.certificates import CertificateApi
from moorage_core.api.cluster import ClusterApi
from moorage_core.api.health import HealthApi
from moorage_core.api.host import HostApi, PairingApi
from moorage_core.api.leases import LeaseApi
from moorage_core.api.members import MembersApi
from moorage_core.api.operation import PUBLIC, Operation
from moorage_core.certificates import own_certificate, server_context
from moorage_core.contracts.certificates import CertificateStatus
from moorage_core.contracts.common import Done, Health, HostId
from moorage_core.contracts.host import (
    HostDatastore,
    HostLoad,
    Inventory,
    Network,
    Paired,
    ReadInventory,
    Space,
)
from moorage_core.contracts.leases import HaConfig, LeaseStatus, Probed
from moorage_core.contracts.moves import (
    HostCpu,
    InstallCertificate,
    Mobility,
    SetPeers,
    SigningRequest,
)
from moorage_core.contracts.peers import Members, Membership
from moorage_core.contracts.quorum import HostView
from moorage_core.contracts.succession import Standing
from moorage_core.contracts.switching import Networking
from moorage_core.errors import Unauthenticated
from moorage_core.http import server
from moorage_lab.simulated import reports

CHANGES_A_POLL = 0.1
"""The chance that one of a host's VMs has changed since the last poll."""
_CPU = HostCpu(vendor="simulated", features=[f"f{n}" for n in range(150)], models=["simulated"])


class SimulatedHost:
    def __init__(self, name: str, address: str, store: HostDatastore, folder: Path) -> None:
        self._chance = random.Random(name)
        self.facts = reports.facts(name, self._chance)
        self.cluster: list[HostId] = []
        self.tls = server_context(folder)
        self._served = CertificateStatus(served=own_certificate(folder))
        self._token = secrets.token_hex()
        self._store = store
        self._vms = [reports.vm(store, self._chance) for _ in range(reports.VMS_A_HOST)]
        self._revision = 0
        self._mobility = Mobility(address=f"{address}/8")
        self._members = Membership()
        self._leases = reports.leases(HaConfig(), store, [], self._vms)

    def app(self) -> web.Application:
        no_switches = Networking(revision=1, nics=[], switches=[], networks=[], adapters=[])
        answers: dict[Operation[Any, Any], Callable[[Any], object]] = {
            HealthApi.health: lambda _: Health(service="bridged"),
            PairingApi.pair: lambda _: Paired(token=self._token, facts=self.facts),
            PairingApi.get_standing: lambda _: Standing(),
            PairingApi.enrol: lambda _: Done(),
            CertificateApi.get_served: lambda _: self._served,
            ClusterApi.get_view: lambda _: HostView(mode="shadow", quorum="unknown"),
            MembersApi.get_members: lambda _: self._members,
            MembersApi.set_members: self._set_members,
            LeaseApi.configure_ha: self._configure_ha,
            LeaseApi.probe_locking: lambda _: Probed(winner=self.cluster[0]),
            HostApi.get_inventory: self._inventory,
            HostApi.get_latest_samples: lambda asked: reports.samples(self._vms, asked.count),
            HostApi.get_cpu: lambda _: _CPU,
            HostApi.get_networking: lambda _: no_switches,
            HostApi.request_certificate: self._request_certificate,
            HostApi.install_certificate: self._install_certificate,
            HostApi.set_peers: self._set_peers,
        }
        app = server.new_app()
        for operation, answer in answers.items():
            server.add_route(app, operation, partial(self._answer, operation, answer))
        return app

    async def _answer(
        self, operation: Operation[Any, Any], answer: Callable[[Any], object], http: web.Request
    ) -> web.Response:
        if operation.permission != PUBLIC and server.bearer_token(http) != self._token:
            raise Unauthenticated("That is not this host's token.")
        return server.json_reply(answer(await server.read_request(operation, http)))

    def _inventory(self, request: ReadInventory) -> Inventory:
        complete, changed = request.since != str(self._revision), []
        if self._chance.random() < CHANGES_A_POLL:
            at = self._chance.randrange(len(self._vms))
            self._vms[at] = replace(self._vms[at], revision=self._vms[at].revision + 1)
            self._revision += 1
            changed.append(self._vms[at])
        free_mib = 2**29 + self._chance.randrange(1024)
        load = HostLoad(
            cpu_percent=self._chance.uniform(20, 60),
            memory_used_mib=sum(each.memory_mib for each in self._vms),
            uptime_s=int(time.monotonic()),
            clock=int(time.time()),
        )
        return Inventory(
            cursor=str(self._revision),
            complete=complete,
            facts=self.facts,
            load=load,
            vms=self._vms if complete else changed,
            unread=[],
            datastores=[replace(self._store, space=Space(capacity_mib=2**30, free_mib=free_mib))],
            networks=[Network(name="management", bridge="br-mgmt", ready=True)],
            mobility=self._mobility,
            leases=reports.beating(self._leases, self._peers(), self._chance),
        ).pared_for(request)

    def _peers(self) -> list[HostId]:
        return [each for each in self.cluster if each != self.facts.id]

    def _configure_ha(self, config: HaConfig) -> LeaseStatus:
        self._leases = reports.leases(config, self._store, self._peers(), self._vms)
        return self._leases

    def _set_members(self, told: Members) -> Membership:
        self._members = Membership(
            digest=told.digest, cluster_id=told.cluster_id, cluster=told.cluster
        )
        return self._members

    def _request_certificate(self, _: object) -> SigningRequest:
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, str(self.facts.id))])
        key = ec.generate_private_key(ec.SECP256R1())
        request = x509.CertificateSigningRequestBuilder(subject).sign(key, hashes.SHA256())
        return SigningRequest(pem=request.public_bytes(serialization.Encoding.PEM).decode())

    def _install_certificate(self, request: InstallCertificate) -> Done:
        own = x509.load_pem_x509_certificate(request.certificate.encode())
        authority = x509.load_pem_x509_certificate(request.authority.encode())
        self._mobility = replace(
            self._mobility,
            valid_from=int(own.not_valid_before_utc.timestamp()),
            valid_until=int(own.not_valid_after_utc.timestamp()),
            authority=authority.fingerprint(hashes.SHA256()).hex(),
        )
        return Done()

    def _set_peers(self, request: SetPeers) -> Done:
        self._mobility = replace(self._mobility, peers_digest=request.digest)
        return Done()
