"""The management network's settings, as a form and as lines to read."""

import re
from collections.abc import Sequence

from msgspec.structs import asdict

from moorage_console.views.forms import Choice, Entry, Form
from moorage_console.views.text import Alert, Fact, Line, at_most
from moorage_core.contracts.network import (
    ChangeManagement,
    HardwareNic,
    Ipv4Mode,
    Ipv6Mode,
    ManagementSettings,
    ObservedManagement,
)
from moorage_core.errors import Invalid

_LINKS = {"up": "link up", "no-carrier": "NO LINK", "off": "switched off"}
_IPV4: list[tuple[str, Ipv4Mode]] = [("DHCP", "dhcp"), ("Static", "static"), ("Off", "off")]
_IPV6: list[tuple[str, Ipv6Mode]] = [("Automatic", "auto"), ("Static", "static"), ("Off", "off")]


class NetworkForm(Form):
    """Settings that are not `on_trial` are the installer's, and wait for the first boot."""

    def __init__(
        self,
        intro: Sequence[Line],
        nics: Sequence[HardwareNic],
        now: ManagementSettings,
        *,
        on_trial: bool = True,
    ) -> None:
        self._nic = Choice(
            "NIC",
            [(f"{_nic(nic)} ({n} of {len(nics)})", nic.mac) for n, nic in enumerate(nics, 1)],
            now.nic,
            help="A NIC is known by its permanent address, whatever it is named later.",
        )
        self._vlan = Entry("VLAN", str(now.vlan or ""), help="1 to 4094. Empty for untagged.")
        self._ipv4 = Choice("IPv4", _IPV4, now.ipv4, help="DHCP, static or off.")
        self._ipv6 = Choice("IPv6", _IPV6, now.ipv6, help="Automatic, static or off.")
        self._static4 = _static(self._ipv4, now.ipv4_address, now.ipv4_gateway, "192.0.2.7/24")
        self._static6 = _static(self._ipv6, now.ipv6_address, now.ipv6_gateway, "2001:db8::7/64")
        offered = "with spaces between. Empty for those that DHCP offers."
        self._dns = Entry("DNS servers", " ".join(now.dns), help=f"Addresses, {offered}")
        self._ntp = Entry("NTP servers", " ".join(now.ntp), help=f"Names or addresses, {offered}")
        self._within = Entry(
            "Time to confirm",
            str(ChangeManagement(nic=now.nic).confirm_within_s),
            help="Seconds, after which the change undoes itself unless you confirm it.",
        )
        fields = [
            *(self._nic, self._vlan, self._ipv4, *self._static4, self._ipv6, *self._static6),
            *(self._dns, self._ntp, *([self._within] if on_trial else [])),
        ]
        button, escape = ("Apply", "cancel") if on_trial else ("Continue", "back")
        super().__init__("Management network", intro, fields, button=button, escape=escape)

    def change(self) -> ChangeManagement:
        return ChangeManagement(**asdict(self.settings()), confirm_within_s=_number(self._within))

    def settings(self) -> ManagementSettings:
        return ManagementSettings(
            nic=self._nic.value,
            vlan=_number(self._vlan) if self._vlan.text else None,
            ipv4=self._ipv4.value,
            ipv4_address=_short(self._static4[0]),
            ipv4_gateway=_short(self._static4[1]),
            ipv6=self._ipv6.value,
            ipv6_address=_short(self._static6[0]),
            ipv6_gateway=_short(self._static6[1]),
            dns=_short(self._dns).replace(",", " ").split(),
            ntp=_short(self._ntp).replace(",", " ").split(),
        )


def settings_like(seen: ObservedManagement | None) -> ManagementSettings:
    """Where the form starts on a machine that still runs on its boot credentials."""
    if seen is None or not seen.addresses:
        return ManagementSettings(nic=seen.nic.mac if seen and seen.nic else "")

    def first(texts: Sequence[str], *, ipv6: bool) -> str:
        return next((each for each in texts if (":" in each) == ipv6), "")

    static = [each.address for each in seen.addresses if each.static]
    leased = [each.address for each in seen.addresses if not each.static]
    address4, address6 = first(static, ipv6=False), first(static, ipv6=True)
    return ManagementSettings(
        nic=seen.nic.mac if seen.nic else "",
        vlan=seen.vlan,
        ipv4="static" if address4 else "dhcp" if first(leased, ipv6=False) else "off",
        ipv4_address=address4,
        ipv4_gateway=first(seen.gateways, ipv6=False) if address4 else "",
        ipv6="static" if address6 else "auto" if first(leased, ipv6=True) else "off",
        ipv6_address=address6,
        ipv6_gateway=first(seen.gateways, ipv6=True) if address6 else "",
        dns=seen.dns if static else [],
        ntp=seen.ntp if static else [],
    )


def observed_lines(seen: ObservedManagement | None) -> list[Line]:
    if seen is None:
        return [Alert("What is in force could not be read: systemd-networkd does not answer.")]
    addresses = [f"{a.address} ({'static' if a.static else 'automatic'})" for a in seen.addresses]
    return [
        Fact("NIC", [_nic(seen.nic) if seen.nic else Alert("none")]),
        Fact("VLAN", [str(seen.vlan or "untagged")]),
        Fact("Addresses", at_most(addresses, 3) or [Alert("none")]),
        Fact("Gateways", [" ".join(seen.gateways) or "none"]),
        Fact("DNS servers", [" ".join(seen.dns) or "none"]),
        Fact("NTP servers", [" ".join(seen.ntp) or "none"]),
    ]


def _nic(nic: HardwareNic) -> str:
    return f"{nic.mac}  {nic.name}, {_LINKS[nic.link]}"


def _static(
    mode: Choice[Ipv4Mode] | Choice[Ipv6Mode], address: str, gateway: str, example: str
) -> tuple[Entry, Entry]:
    def shown() -> bool:
        return mode.value == "static"

    with_length = f"With its prefix length, such as {example}."
    return (
        Entry(f"{mode.label} address", address, help=with_length, shown=shown),
        Entry(f"{mode.label} gateway", gateway, help="Empty for no default route.", shown=shown),
    )


def _number(entry: Entry) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", entry.text):
        raise Invalid(f"{entry.label} must be a whole number.")
    return int(entry.text)


def _short(entry: Entry) -> str:
    if len(entry.text) > 256:
        raise Invalid(f"{entry.label} must be at most 256 characters.")
    return entry.text
