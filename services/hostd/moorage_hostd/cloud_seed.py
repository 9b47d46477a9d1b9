"""The disc from which cloud-init's NoCloud source reads.

Its documents are written as JSON, which is YAML in which a MAC address cannot turn into a number.
"""

import io
import re
import unicodedata
from ipaddress import ip_address, ip_interface
from pathlib import Path
from uuid import UUID

import msgspec

from moorage_core.contracts.cloud_init import CloudInit
from moorage_core.errors import Invalid
from moorage_core.state import StateFile
from moorage_hostd.layout import SHARED_MODE, vm_seed

# User data that starts otherwise is ignored in silence. The last three are cloudbase-init's.
_FIRST_WORDS = (
    *("#cloud-config", "#!", "#include", "#cloud-boothook", "#part-handler", "## template: jinja"),
    *("content-type:", "mime-version:", "#ps1", "<powershell>", "rem cmd"),
)


def seed_documents(wanted: CloudInit, id: UUID, name: str, mac: str | None) -> dict[str, bytes]:
    """By file name. `mac` is the first NIC's."""
    # cloud-init sets a machine up once for each instance id, so a clone needs its own.
    identity = {"instance-id": str(id), "local-hostname": wanted.hostname or _hostname(name, id)}
    documents = {"meta-data": msgspec.json.encode(identity), "user-data": _user_data(wanted)}
    if network := _network_config(wanted, mac):
        documents["network-config"] = network
    return documents


def write_seed(folder: Path, wanted: CloudInit, documents: dict[str, bytes]) -> None:
    write_disc(vm_seed(folder), "CIDATA", documents)
    _wanted_file(folder).write(wanted)


def write_disc(path: Path, label: str, files: dict[str, bytes]) -> None:
    from pycdlib.pycdlib import PyCdlib  # Few hosts need it, and it is large.

    disc = PyCdlib()
    disc.new(vol_ident=label, joliet=3, rock_ridge="1.09")
    for number, (name, content) in enumerate(files.items()):
        disc.add_fp(
            io.BytesIO(content), len(content), f"/F{number}.;1", name, joliet_path=f"/{name}"
        )
    disc.write(str(path))
    disc.close()


def inherited_by_clones(folder: Path) -> CloudInit:
    """Without the name and addresses, which two machines cannot share."""
    kept = _wanted_file(folder).read() or CloudInit()
    return CloudInit(user=kept.user, ssh_keys=kept.ssh_keys, user_data=kept.user_data)


def _wanted_file(folder: Path) -> StateFile[CloudInit]:
    return StateFile(folder / "cloud-init.json", CloudInit, mode=SHARED_MODE)


def _hostname(name: str, id: UUID) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", letters))[:63].rstrip("-") or f"vm-{id.hex[:8]}"


def _user_data(wanted: CloudInit) -> bytes:
    if wanted.user_data is not None:
        if wanted.user or wanted.ssh_keys:
            raise Invalid("Raw user data replaces the user and the keys. Put them in it.")
        text = _as_on_unix(wanted.user_data).lstrip()
        if not text.lower().startswith(_FIRST_WORDS):
            raise Invalid("cloud-init would ignore this user data. Start it with #cloud-config.")
        return text.encode()
    config: dict[str, object] = {"manage_etc_hosts": "localhost"}
    if wanted.user:
        # This renames the image's own user, who keeps the image's shell and right to sudo.
        config["user"] = {"name": wanted.user}
    if wanted.ssh_keys:
        config["ssh_authorized_keys"] = wanted.ssh_keys
    return b"#cloud-config\n" + msgspec.json.encode(config) + b"\n"


def _network_config(wanted: CloudInit, mac: str | None) -> bytes | None:
    spelled_out = wanted.addresses or wanted.gateways or wanted.dns
    if wanted.network_config is not None:
        if spelled_out:
            raise Invalid("A raw network configuration replaces addresses, gateways and DNS.")
        return _as_on_unix(wanted.network_config).encode()
    if not spelled_out:
        return None  # cloud-init then uses DHCP on the first NIC.
    if mac is None:
        raise Invalid("A VM with no NIC cannot be given addresses.")
    if bare := [each for each in wanted.addresses if "/" not in each]:
        raise Invalid(f"The address {bare[0]} needs its prefix length, as in 192.0.2.10/24.")
    try:
        addresses = [ip_interface(each.strip()) for each in wanted.addresses]
        gateways = [ip_address(each.strip()) for each in wanted.gateways]
        servers = [ip_address(each.strip()) for each in wanted.dns]
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    for gateway in gateways:
        if not gateway.is_link_local and not any(gateway in each.network for each in addresses):
            raise Invalid(f"The gateway {gateway} is in the network of none of the addresses.")
    settings = {
        "match": {"macaddress": mac},
        "dhcp4": not addresses,
        "addresses": list(map(str, addresses)),
        "routes": [
            {"to": "0.0.0.0/0" if each.version == 4 else "::/0", "via": str(each)}
            for each in gateways
        ],
        "nameservers": {"addresses": list(map(str, servers))},
    }
    return msgspec.json.encode({"version": 2, "ethernets": {"first": settings}})


def _as_on_unix(text: str) -> str:
    """A script whose first line ends in a carriage return does not run."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
