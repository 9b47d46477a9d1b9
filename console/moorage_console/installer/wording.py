"""What the installer's pages say."""

from moorage_console.views.text import Alert, Banner, Fact, Line, at_most, shortened, url_at
from moorage_core.contracts.appliance import ADMIN
from moorage_core.contracts.installer import (
    KEYBOARDS,
    Install,
    InstallDisk,
    InstallProgress,
    Machine,
)
from moorage_core.sizes import show_mib

KEYBOARD = [
    "Nothing is written to a disk until you have reviewed your answers.",
    "Choose the layout of this machine's keyboard. A serial line is not affected.",
]
NETWORK = ["Browsers and controllers will reach this machine here, from its first boot."]
NO_NIC = "This machine has no NIC that the installer's kernel knows."

_BAR_COLUMNS, _VALUE_COLUMNS = 70, 61
_MOST_LETTERS_OF_A_FAILURE = 800


def hardware(machine: Machine) -> list[Line]:
    facts: list[Line] = [
        Fact(each.subject, [Alert(each.found), Alert(each.warning)])
        if each.warning
        else Fact(each.subject, [each.found])
        for each in machine.checks
    ]
    if lacking := [each.subject for each in machine.checks if each.warning]:
        banner = Banner(f"WARNING: {', '.join(lacking)}")
        return [banner, "", *facts, "", "You can install all the same."]
    return [*facts, "", f"This machine has all that a {machine.role} needs."]


def disk_facts(disk: InstallDisk, *, most: int) -> list[Line]:
    contents = at_most(disk.contents, most) or ["no partition and no file system that is known"]
    return [
        Fact("Disk", [f"{disk.model or 'no model'}, {show_mib(disk.size_mib)}, {disk.path}"]),
        Fact("Serial", [disk.serial or "none"]),
        Fact("Holds", [shortened(each, _VALUE_COLUMNS) for each in contents]),
    ]


def erasure(disk: InstallDisk) -> list[Line]:
    if not disk.keep_refusal:
        banner = "This disk holds Moorage, with its datastores."
        more = [
            "ERASING THE WHOLE DISK DESTROYS EVERY VM AND IMAGE ON IT, FOR GOOD.",
            "The settings, local users, certificate and pairing are erased either way.",
        ]
    else:
        banner = "EVERYTHING ON THIS DISK WILL BE ERASED, AND CANNOT BE RECOVERED."
        lost = f"Its datastores will be lost, with their VMs: {disk.keep_refusal}."
        more = [lost] if disk.holds_datastores else []
    after = [*more, "No other disk is touched."]
    return [Banner(banner), "", *disk_facts(disk, most=6), "", *after]


def review(request: Install, disk: InstallDisk, machine: Machine) -> list[Line]:
    network = request.network

    def family(mode: str, address: str, gateway: str) -> str:
        static = f"{address}, gateway {gateway or 'none'}"
        return {"static": static, "dhcp": "DHCP", "auto": "automatic"}.get(mode, mode)

    def servers(given: list[str]) -> list[str]:
        return [shortened(" ".join(given) or "as offered", _VALUE_COLUMNS)]

    spared = ", EXCEPT ITS DATASTORES" if request.keep_datastores else ""
    vlan = f"VLAN {network.vlan}" if network.vlan else "untagged"
    return [
        Banner(f"EVERYTHING ON THIS DISK WILL BE ERASED{spared}."),
        "",
        *disk_facts(disk, most=2),
        Fact("Settings", ["encrypted to the TPM" if machine.has_tpm else Alert("not encrypted")]),
        Fact("Name", [request.hostname]),
        Fact("Keyboard", [KEYBOARDS[request.keyboard].label]),
        Fact("NIC", [f"{network.nic}, {vlan}"]),
        Fact("IPv4", [family(network.ipv4, network.ipv4_address, network.ipv4_gateway)]),
        Fact("IPv6", [family(network.ipv6, network.ipv6_address, network.ipv6_gateway)]),
        Fact("DNS servers", servers(network.dns)),
        Fact("NTP servers", servers(network.ntp)),
    ]


def progress(now: InstallProgress) -> list[Line]:
    done = _BAR_COLUMNS * now.percent // 100
    bar = f"[{'#' * done}{'.' * (_BAR_COLUMNS - done)}] {now.percent:3}%"
    source = ["As the answer file says.", ""] if now.unattended else []
    return [*source, Fact("Name", [now.hostname]), Fact("Disk", [now.disk]), "", bar, now.message]


def installed(now: InstallProgress) -> list[Line]:
    urls = [url_at(each) for each in now.addresses]
    lines: list[Line] = [
        "Moorage is installed.",
        "",
        Fact("Name", [now.hostname]),
        Fact("Disk", [now.disk]),
        Fact("Address", urls or ["on this screen, after the reboot"]),
        Fact("User", [ADMIN]),
        "",
    ]
    if now.recovery_key:
        lines += [
            Banner("WRITE DOWN THIS RECOVERY KEY. IT IS NOT SHOWN AFTER THE REBOOT."),
            "",
            _key(now),
            "",
            "The boot asks for it if the TPM, or a Secure Boot setting, has changed.",
        ]
    elif now.encrypted:
        lines.append("The settings are encrypted. The recovery key is the answer file's.")
    else:
        lines.append("There is no TPM, so the settings are not encrypted, and need no key.")
    return [*lines, *map(Alert, now.warnings), "Remove the install medium as the machine restarts."]


def last_look(now: InstallProgress) -> list[Line]:
    return [
        "Without this key, a change of TPM or of Secure Boot settings locks away all of this "
        "machine's settings. Store it somewhere else.",
        "",
        _key(now),
    ]


def failed(now: InstallProgress) -> list[Line]:
    if now.written:
        disk: Line = Alert(f"The disk ({now.disk}) has been written to, and will not boot.")
    else:
        disk = "Nothing was erased."
    reason = Alert(now.message[:_MOST_LETTERS_OF_A_FAILURE])
    return [Banner("MOORAGE IS NOT INSTALLED."), "", reason, "", disk]


def ending(now: InstallProgress) -> list[Line]:
    done: list[Line] = ["Moorage is installed."] if now.phase == "installed" else []
    done += map(Alert, now.warnings)
    return [*done, "The installer is shutting down. Remove its medium once the screen is dark."]


def _key(now: InstallProgress) -> str:
    return f"   {now.recovery_key}"
