"""Each parser of what people type or send, given damaged copies of good input."""

import random
from datetime import UTC, datetime
from functools import partial

import pytest

from moorage_cli import access, audit, notation
from moorage_cli.applying.reading import read_estate
from moorage_cli.rule_notation import parse_rule
from moorage_commandd.dns import records
from moorage_commandd.federation import addresses
from moorage_commandd.hci.networks import parse_subnet
from moorage_commandd.mesh.endpoints import parse_endpoint
from moorage_commandd.mesh.numbering import parse_base
from moorage_core.certificates import self_signed
from moorage_core.errors import MoorageError
from moorage_core.http.download import parse_url
from moorage_core.http.fingerprints import parse_fingerprint
from moorage_core.http.trust import parse_address
from moorage_core.sizes import parse_mib
from moorage_core.tls.names import parse_names
from moorage_core.tls.pem import read_pem
from moorage_installerd.answers import parse_answers

ANSWERS = """hostname = "host1"\nadmin_password = "a long pass phrase"\n[disk]\nserial = "S1"
[network]\nnic = "3c:ec:ef:12:34:56"\nvlan = 40\nipv4 = "static"
ipv4_address = "192.0.2.7/24"\ndns = ["192.0.2.53"]\n"""
WANTED = """x-a: &a {memory: 2G}\nnetworks: [{name: Web, switch: trunk, vlan: 40}]
vms:\n- {<<: *a, name: web, vcpus: 2, disks: [20G], nics: [{network: Web}], tags: [a]}\n"""
PARSERS = {
    "size": (parse_mib, "1.5 GiB"),
    "address": (parse_address, "https://[2001:db8::1]:8443"),
    "host name": (parse_address, "host1.example.org:443"),
    "url": (parse_url, "https://user:word@example.org:8443/a.iso?b=c"),
    "fingerprint": (parse_fingerprint, ":".join(["AB"] * 32)),
    "pem": (read_pem, self_signed([], datetime.now(UTC)).decode()),
    "names": (lambda text: parse_names(text.split(",")), "*.example.org,192.0.2.1"),
    "pins": (notation.parse_pins, "0,2,4-7"),
    "boot order": (notation.parse_boot_order, "cdrom,disk"),
    "new disk": (notation.parse_new_disk, "20G,sata"),
    "disk size": (notation.parse_disk_size, "vda=20G"),
    "nic": (notation.parse_nic, "network=Web,model=e1000"),
    "connection": (notation.parse_connection, "02:00:5e:10:00:01=Web"),
    "adapter": (notation.parse_adapter, "migration,Moves,198.51.100.7/24"),
    "bandwidth": (notation.parse_bandwidth, "100M"),
    "export": (partial(notation.parse_nfs, version="4.1"), "nas.example:/vms"),
    "rule": (parse_rule, "in allow tcp 80,8000-8080 from 192.0.2.0/24 # web"),
    "lifetime": (access.parse_lifetime, "90d"),
    "time": (audit.parse_time, "2030-01-31T08:00+01:00"),
    "subnet": (parse_subnet, "192.0.2.0/24"),
    "mesh base": (parse_base, "10.43.0.0/16"),
    "endpoint": (parse_endpoint, "gate.example.org:51820"),
    "estate address": (addresses.parse, "https://east.example.org:8443"),
    "dns name": (records.parse_name, "host1.example.org"),
    "dns address": (records.parse_ip, "2001:db8::1"),
    "answer file": (lambda text: parse_answers(text.encode()), ANSWERS),
    "wanted estate": (lambda text: read_estate(text.encode()), WANTED),
}
DAMAGE = [
    *"\0\n\r\t ,.:;=/\\-*%#@[]{}\"'&!?0",
    *("", "", "", "é", "²", "٣", "ß", "\u202e", "😀", "xn--", "-1", "1e9", "nan", "null", "::"),
    *("9" * 20, "9" * 5000, "a" * 300, "[" * 50),
]


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused_in_a_sentence(name):
    parse, good = PARSERS[name]
    parse(good)
    chance, refusals = random.Random(name), 0
    for _ in range(300):
        text = good
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(DAMAGE) + text[at + chance.randrange(4) :]
        try:
            parse(text)
        except MoorageError:
            refusals += 1
        except Exception as crash:
            crash.add_note(f"The input was {text!r:.200}")
            raise
    assert refusals


@pytest.mark.parametrize("parse", [parse_address, parse_url])
def test_an_address_that_ends_in_a_user_name_is_refused(parse):
    with pytest.raises(MoorageError):
        parse("https://[2001:db8::1]@")
