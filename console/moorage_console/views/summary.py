"""What anyone at the machine may see, before sign-in."""

from moorage_console.views.quorum import quorum_fact
from moorage_console.views.text import Alert, Banner, Fact, Line, at_most, url_at
from moorage_core.contracts.appliance import ApplianceStatus
from moorage_core.contracts.host import HostFacts
from moorage_core.contracts.quorum import HostView
from moorage_core.errors import MoorageError

_HALF_A_FINGERPRINT = 48
_MOST_ADDRESSES, _MOST_PROBLEMS = 3, 4


def summary(
    status: ApplianceStatus,
    host: HostFacts | MoorageError | None,
    cluster: HostView | MoorageError | None = None,
) -> list[Line]:
    lines: list[Line] = []
    if not status.has_users:
        lines += [Alert("This machine has no password yet. Press Enter to set one."), ""]
    if isinstance(host, HostFacts) and host.accelerator != "kvm":
        lines += [
            Banner("NO KVM: VMs on this host are emulated, and very slow."),
            Banner("Turn on VT-x or AMD-V in the firmware settings."),
            "",
        ]
    urls = [url_at(each) for each in status.addresses]
    problems = [Alert(each) for each in at_most(status.problems, _MOST_PROBLEMS)]
    lines += [
        Fact("Name", [status.hostname]),
        Fact("Version", [f"Moorage {status.role} {status.version}"]),
        Fact("Address", at_most(urls, _MOST_ADDRESSES) or [Alert("none")]),
        Fact("Certificate", _fingerprint(status.fingerprint)),
    ]
    if status.role == "host":
        lines.append(Fact("Controller", [status.controller or "not paired"]))
    if cluster:
        lines.append(quorum_fact(cluster))
    if isinstance(host, MoorageError):
        lines.append(Fact("KVM", [Alert(f"could not be read. {host}")]))
    lines.append(Fact("Health", problems or ["good"]))
    return lines


def unread_summary(error: MoorageError) -> list[Line]:
    return [Alert(f"This machine's status could not be read. {error}"), "", "Trying again."]


def _fingerprint(text: str | None) -> list[str | Alert]:
    if text is None:
        return [Alert("could not be read: nothing answers on the HTTPS port")]
    return [text[:_HALF_A_FINGERPRINT], f"{text[_HALF_A_FINGERPRINT:]}  SHA-256"]
