"""Each stated limit of a parser, with the worst input on either side of it, under caps."""

import asyncio
import base64
import gzip
import io
import re
import struct
import tarfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated

import msgspec
import pytest
from aiohttp.test_utils import TestClient, TestServer
from authorities import issue
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from foreign import MIB, extent_list, item, manifest, ova, ovf, system, vmx, write_all
from msgspec import inspect
from updatable import KEY, make_iso

from moorage_cli.applying.documents import compose
from moorage_core.api.controller import ControllerApi
from moorage_core.api.federation import FederationApi
from moorage_core.api.host import HostApi
from moorage_core.contracts.common import Done, FolderPath, Label, Notes, Tags
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.firewall import CreateRuleSet
from moorage_core.contracts.imports import (
    ImportChoices,
    PackageSource,
    PackageSurvey,
    PropertyChoice,
    SentDescriptor,
    SentFile,
)
from moorage_core.contracts.rollouts import FeedRelease
from moorage_core.descriptors.reading import read_descriptor
from moorage_core.errors import Conflict, Invalid, error_from_code
from moorage_core.firewall_rules import checked_rules
from moorage_core.http import server
from moorage_core.image_check import check_image
from moorage_core.packages.files import Files, Folder, Member, read_archive
from moorage_core.packages.manifest import read_manifest
from moorage_core.packages.package import Package, survey_upload
from moorage_core.packages.planning import plan_import
from moorage_core.release.feed import Feed, read_feed, write_feed
from moorage_core.release.seal import MARKER_AT, SEAL_BYTES, Seal, encode_marker, read_seal
from moorage_core.state import StateFile
from moorage_core.tls.pem import read_pem
from moorage_installerd.answers import parse_answers

TIB = MIB * MIB
LIMITS = []


def limit(most, named, *, step=1):
    """The function makes an input of a given size, and reads it."""

    def add(work):
        LIMITS.append(pytest.param(work, most, most + step, named, id=work.__name__))
        return work

    return add


def filled(size, head, unit, tail=b""):
    room = size - len(head) - len(tail)
    return head + (unit * (room // len(unit))).ljust(room) + tail


def planned(survey, **choices):
    plan, _ = plan_import(survey, ImportChoices(keep_macs=False, **choices))
    msgspec.json.encode(plan)
    if plan.problems:
        raise Conflict(" ".join(plan.problems[:3]))


def described(content, name="a.ovf"):
    planned(PackageSurvey(descriptor=read_descriptor(content, name)))


def with_vm(**parts):
    return ovf([("d.vmdk", MIB)], system("web", **parts))


def opened(name, files):
    folder = Folder(write_all(Path.cwd(), files))
    return Package(folder, folder.get(name), PackageSource(path=name))


def posted(body):
    async def answer(http):
        await server.read_request(ControllerApi.sign_in, http)
        return server.json_reply(Done())

    async def post():
        app = server.new_app()
        server.add_route(app, ControllerApi.sign_in, answer)
        async with TestClient(TestServer(app)) as client:
            reply = await client.post(ControllerApi.sign_in.path, data=io.BytesIO(body))
            return await reply.json()

    if problem := asyncio.run(post()):
        assert problem["status"] < 500
        raise error_from_code(problem["code"], problem["detail"])


def as_field(kind, value):
    decode_request(msgspec.defstruct("Asked", [("field", kind)]), {"field": value})


# Requests


@limit(MIB, "at most 1 MiB")
def request_bytes(size):
    posted(filled(size, b'{"password":[', b"{},", b'0],"username":"a","password":"b"}'))


@limit(128, "1 to 128 characters")
def name_characters(size):
    as_field(Label, "é" * size)


@limit(4000, "at most 4,000 characters")
def notes_characters(size):
    as_field(Notes, "\n" * size)


@limit(32, "at most 32 tags")
def tags(count):
    as_field(Tags, ["a" * 64] * count)


@limit(8, "at most 8 names")
def folder_depth(depth):
    as_field(FolderPath, "/".join(["a b" * 9] * depth))


def rule_set(count, comment):
    rule = {"direction": "in", "action": "allow", "peers": ["2001:db8::/32"] * 16}
    rules = [rule | {"comment": comment}] * count
    checked_rules(decode_request(CreateRuleSet, {"name": "a", "rules": rules}).rules)


@limit(100, "at most 100 rules")
def rules(count):
    rule_set(count, "")


@limit(200, "at most 32 KiB", step=56)
def rule_comments(size):
    rule_set(100, "a" * size)


# Descriptors


@limit(4 * MIB, "larger than 4 MiB")
def ovf_bytes(size):
    licence = "<EulaSection><License>|</License></EulaSection>"
    head, tail = with_vm(inside=licence).split(b"|")
    described(filled(size, head, b'"&lt;', tail))


@limit(100_000, "more than 100,000 tags")
def ovf_tags(count):
    described(with_vm(hardware="<a/>" * (count - with_vm().count(b"<"))))


@limit(256, "more than 256 attributes")
def ovf_attributes(count):
    tag = f"<Config {' '.join(f'a{n}={chr(34) * 2}' for n in range(count))}/>"
    described(with_vm(hardware=tag * 500))


@limit(256, "more than 256 attributes")
def ovf_attributes_in_utf16(count):
    """One byte of the letter is a `>`."""
    tag = f"<Config {' '.join(f'举{n}={chr(34) * 2}' for n in range(count))}/>"
    described(with_vm(hardware=tag).decode().encode("utf-16"))


@limit(1024, "namespace of more than 1,024 characters")
def namespace_characters(size):
    described(with_vm(hardware="<rasd:a/>" * 5000).replace(b"urn:rasd", b"u" * size))


@limit(2048, "more than 2,048 disks")
def disks_of_all_vms(count):
    section = (
        f'<ProductSection><Property ovf:key="k" ovf:value="{" " * 250_000}1"/></ProductSection>'
    )
    disk = item(17, HostResource="d0")
    two = (system(f"vm{n}", (), hardware=disk * n) for n in (1000, count - 1000))
    read_descriptor(ovf([("d", "${k}")], section, *two), "a.ovf")


@limit(2000, "more than 2000 hardware items")
def hardware_items(count):
    described(with_vm(hardware="<Item/>" * (count - 5)))


@limit(4 * MIB, "more than 4 MiB of property values", step=128)
def property_values_of_all_vms(size):
    each = "".join(f'<Property ovf:key="{key}" ovf:userConfigurable="true"/>' for key in "ab")
    all_vms = (system(f"vm{n}") for n in range(64))
    content = ovf([("d", MIB)], f"<ProductSection>{each}</ProductSection>", *all_vms)
    given = [PropertyChoice(key=key, value="&" * (size // 128)) for key in "ab"]
    planned(PackageSurvey(descriptor=read_descriptor(content, "a.ovf")), properties=given)


@limit(64, "more than 64 VMs")
def vms(count):
    described(ovf([("d.vmdk", MIB)] * 16, *(system(f"vm{n}", range(16)) for n in range(count))))


@limit(1000, "more than 1,000 properties")
def inherited_properties(count):
    each = "".join(f'<Property ovf:key="k{n}" ovf:value="{"v" * 200}"/>' for n in range(count))
    section = f"<ProductSection>{each}</ProductSection>"
    described(ovf([("d.vmdk", MIB)], section, *(system(f"vm{n}") for n in range(8))))


@limit(16, "at most 16")
def disks(count):
    described(ovf([("d.vmdk", MIB)] * count))


@limit(10, "at most 10 NICs")
def nics(count):
    described(with_vm(hardware=item(10) * (count - 1)))


@limit(64 * TIB, "more than 64 TiB")
def declared_disk_bytes(size):
    described(ovf([("d.vmdk", size)]))


@limit(1024, "more than 1,024 characters")
def file_name_characters(size):
    described(ovf([("d" * size, MIB)]))


@limit(4 * MIB, "larger than 4 MiB")
def vmx_bytes(size):
    described(filled(size, vmx("d.vmdk") + b'annotation = "', b'|41|42"  #' * 9, b'"'), "a.vmx")


@limit(20_000, "more than 20,000 lines")
def vmx_lines(count):
    lines = [f'serial{n}.present = "TRUE"\n' for n in range(count - vmx("d").count(b"\n"))]
    described(vmx("d") + "".join(lines).encode(), "a.vmx")


# Packages


def uploaded(size, sent=None):
    files = [SentFile(name="a.raw", size_bytes=size - 1), SentFile(name="b", size_bytes=1)]
    survey_upload(PackageSource(path="a.raw", files=files), sent)


@limit(2 * TIB, "2 TiB")
def upload_bytes(size):
    uploaded(size)


@limit(4 * MIB, "larger than 4 MiB")
def gzipped_descriptor_bytes(size):
    uploaded(1, SentDescriptor(name="a.ovf", data=gzip.compress(with_vm().ljust(size), 1)))


@limit(4096, "more than 4,096 members")
def members(count):
    archived({"comment": "a" * 400}, count)


def archived(fields, count, shared=None):
    with tarfile.open("a.ova", "w", pax_headers=shared) as archive:
        for number in range(count):
            entry = tarfile.TarInfo(str(number))
            entry.pax_headers = fields
            archive.addfile(entry)
    read_archive(Member.at(Path("a.ova"), "a.ova"))


@limit(8, "8 MiB of them")
def large_archive_headers(count):
    archived({"comment": "a" * (MIB - 4096)}, count)


@limit(64, "more than 64 extended headers")
def shared_archive_headers(count):
    archived({}, 500, {f"k{n}": "v" for n in range(count)})


@limit(4096, "global header of more than 4,096 characters")
def shared_archive_header_characters(size):
    archived({}, 100, {"k": "v" * (size - 1)})


def listed(content):
    read_manifest(Member.at(write_all(Path.cwd(), {"a.mf": content}) / "a.mf", "a.mf"))


@limit(MIB, "larger than 1 MiB")
def manifest_bytes(size):
    listed(filled(size, b"", b"SHA1(" + b")= a" * 500 + b"\n"))


@limit(4096, "more than 4,096 digests")
def manifest_digests(count):
    listed(manifest({str(n): b"" for n in range(count)}))


@limit(10, "more than 10 digests")
def digests_of_one_file(count):
    spellings = {"./" * n + "d.vmdk": b"" for n in range(count)}
    opened("a.ovf", {"a.ovf": with_vm(), "d.vmdk": b"", "a.mf": manifest(spellings)})


@limit(MIB, "larger than 1 MiB")
def vmdk_descriptor_bytes(size):
    text = filled(size, extent_list('RW 1 FLAT "f"'), b"\t" * 200 + b"a" * 200 + b"\n")
    opened("a.vmdk", {"a.vmdk": text, "f": bytes(512)})


@limit(2048, "more than 2,048 files")
def extents_of_a_chain(count):
    extent = 'RW 1 FLAT "f"'
    top = extent_list(*[extent] * (count - 1), parent=("b.vmdk", "aaaaaaaa"))
    opened("a.vmdk", {"a.vmdk": top, "b.vmdk": extent_list(extent), "f": bytes(512)})


@limit(32, "more than 32 snapshots")
def snapshots(count):
    parents = [*((f"{n + 1}.vmdk", "aaaaaaaa") for n in range(count)), None]
    chain = {f"{n}.vmdk": extent_list('RW 1 FLAT "f"', parent=p) for n, p in enumerate(parents)}
    opened("0.vmdk", chain | {"f": bytes(512)})


@limit(65_536, "more than 65,536 times")
def references_to_files(count):
    files = Files([Member("f", Path(), 0)])
    for _ in range(count):
        files.get("f")


@limit(8, "more than 8 MiB of file names and VMDK descriptors")
def disks_on_one_large_parent(count):
    flat, names = 'RW 1 FLAT "f"', [f"{n}.vmdk" for n in range(count)]
    files = dict.fromkeys(names, extent_list(flat, parent=("b.vmdk", "aaaaaaaa")))
    files |= {"b.vmdk": extent_list(flat).ljust(MIB - 1000, b"#"), "f": bytes(512)}
    opened("a.ovf", files | {"a.ovf": ovf([(each, MIB) for each in names])}).survey()


@limit(64 * TIB, "the limit is 64 TiB")
def qcow2_disk_bytes(size):
    check_image(struct.pack(">4sI16xQ", b"QFI\xfb", 3, size).ljust(512, b"\0"), 512, "qcow2")


@limit(73 * MIB, "its limit of 76,546,048 bytes")
def unpacked_bytes(size):
    """Nearly 4 MiB of empty streams come first."""
    packed = gzip.compress(b"") * 200_000 + gzip.compress(bytes(MIB)) * (size // MIB)
    files = {"a.ovf": ovf([("d.gz", 8 * MIB)]), "d.gz": packed + gzip.compress(bytes(size % MIB))}
    package = opened("a.ovf", files)
    assert sum(map(len, package.unpacked(package.descriptor.files[0], 8 * MIB))) == size


# Certificates, releases and other files


@limit(20, "more than 20 PEM blocks")
def pem_blocks(count):
    read_pem((issue("Root").pem + "-----BEGI " * 550) * count)


def der(tag, *parts):
    content = b"".join(parts)
    return bytes([tag, 0x82]) + len(content).to_bytes(2) + content


def sequence(*parts):
    """Text is an object identifier in hex."""
    forms = {
        bytes: bytes,
        str: lambda digits: der(6, bytes.fromhex(digits)),
        int: lambda number: der(2, number.to_bytes(number.bit_length() // 8 + 1)),
    }
    return der(0x30, *(forms[type(each)](each) for each in parts))


def with_key(kind, content):
    key = f"-----BEGIN {kind} PRIVATE KEY-----{base64.b64encode(content).decode()}-----END"
    read_pem(issue("Root").pem + key, "sesame")


def encrypted(scheme, *costs, in_pbes2=True):
    algorithm = sequence(scheme, sequence(der(4, bytes(8)), *costs))
    if in_pbes2:
        aes = sequence("60864801650304012a", der(4, bytes(16)))
        algorithm = sequence("2a864886f70d01050d", sequence(algorithm, aes))
    with_key("ENCRYPTED", sequence(algorithm, der(4, bytes(64))))


def rsa_key(p, q, *others):
    more = [sequence(*(sequence(each, 1, 1) for each in others))] if others else []
    with_key("RSA", sequence(len(more), 2**2047 + 1, 65537, 3, p, q, 1, 1, 1, *more))


@limit(16, "at most 16 signatures")
def signatures(count):
    keys = [Ed25519PrivateKey.generate() for _ in range(count)]
    with make_iso(Path("a.iso"), "host", "1.2.3", keys=keys, system_bytes=1).open("rb") as file:
        read_seal(file)


@limit(2048 * MIB, "the limit is 2 GiB")
def iso_bytes(size):
    with make_iso(Path("a.iso"), "host", "1.2.3", keys=[KEY], system_bytes=1).open("r+b") as file:
        for at, content in (
            (MARKER_AT, encode_marker(size - SEAL_BYTES)),
            (size - SEAL_BYTES, Seal(bytes(60_000), {}).encode()),
        ):
            file.seek(at)
            file.write(content)
        read_seal(file)


def feed_of(count):
    release = FeedRelease(
        role="host", version="1.2.3", url="https://a.example/", size_bytes=1, sha256="0" * 64
    )
    return write_feed(Feed(datetime.now(UTC), [release] * count), [KEY])


@limit(200, "<= 200")
def releases_in_a_feed(count):
    feed_of(count)


@limit(256 * 1024, "larger than 256 KiB")
def feed_bytes(size):
    read_feed(filled(size, b'{"more":[', b"[],", b"0]," + feed_of(200)[1:]), [KEY.public_key()])


@limit(4 * MIB - 100, "larger than 4 MiB", step=100)
def state_bytes(size):
    file = StateFile(Path("state.json"), str)
    file.write("a" * size)
    assert len(file.read()) == size


@limit(16, "more than 16 deep")
def yaml_depth(depth):
    compose(b"[" * depth + b"]" * depth)


@limit(198, "more than 200,000 values")
def yaml_aliases(count):
    compose(b"[&a [" + b"0," * 1000 + b"]" + b",*a" * count + b"]")


@pytest.mark.parametrize(("work", "within", "past", "named"), LIMITS)
def test_input_at_a_limit_is_handled_and_past_it_is_refused(capped, work, within, past, named):
    assert capped(partial(work, within)) is None
    assert named in capped(partial(work, past))


def key_block(size):
    digits = base64.b64encode(bytes(size)).decode()
    return f"-----BEGIN PRIVATE KEY-----{digits}-----END PRIVATE KEY-----"


def long_class():
    each = "".join(f'<Property ovf:key="{n}"/>' for n in range(90_000))
    return f'<ProductSection ovf:class="{"c" * 4000}">{each}</ProductSection>'


def one_controller():
    drives = "".join(f'scsi0:{n}.present=1\nscsi0:{n}.fileName="{n}"\n' for n in range(1, 999))
    return vmx("d", scsi="a" * MIB) + drives.encode()


def chained_headers():
    shared = tarfile.TarInfo.create_pax_global_header({f"{n:x}": "" for n in range(20_000)})
    member = tarfile.TarInfo("é").tobuf()
    Path("a").write_bytes(shared + member[:-512] * 200 + member)
    read_archive(Member.at(Path("a"), "a"))


def marked_names():
    """Each letter is two combining marks, which sort apart."""
    names = [SentFile(name="\u0f73" * 1000 + str(n), size_bytes=1) for n in range(300)]
    source = PackageSource(path="a.ovf", files=[SentFile(name="a.ovf", size_bytes=1), *names])
    sent = SentDescriptor(name="a.ovf", data=ovf([("\u0f73" * 1024, MIB)] * 300))
    planned(survey_upload(source, sent))


MERSENNE_PRIME = 2**19937 - 1
REFUSED = {
    "nested arrays": (lambda: posted(b'{"a":' + b"[" * (MIB - 5)), "nested too deeply"),
    "nested objects": (lambda: posted(b'{"a":' * (MIB // 5)), "nested too deeply"),
    "a long number": (lambda: posted(b'{"a":' + b"9" * (MIB - 6) + b"}"), "out of range"),
    "a field named like a place": (lambda: posted(b'{"a - at `$.b.c":0}'), "unknown field"),
    "a long field named so": (
        lambda: posted(b'{" - at `$.' + b"a" * 10**6 + b'`a":0}'),
        "unknown field",
    ),
    "nested XML": (lambda: described(with_vm(inside="<a>" * 99_000)), "depth"),
    "bare tags": (lambda: described(with_vm(inside="<a/>" * 10**6)), "100,000 tags"),
    "a long class": (lambda: described(with_vm(inside=long_class())), "1,000 properties"),
    "a long name": (
        lambda: described(with_vm(inside=f"<Name>{'a' * MIB}</Name>", hardware=item(17) * 1900)),
        "1,024 characters",
    ),
    "a long controller": (lambda: described(one_controller(), "a.vmx"), "at most 16"),
    "a long member's name": (
        lambda: read_archive(Member.at(ova(Path("a"), {"\u0301\u0316" * 200_000: b""}), "a")),
        "1,024 characters",
    ),
    "a large key": (lambda: read_pem(key_block(90_000)), "8192 bits"),
    "a large prime": (lambda: rsa_key(MERSENNE_PRIME, 3), "larger primes"),
    "a large third prime": (lambda: rsa_key(3, 5, MERSENNE_PRIME), "larger primes"),
    "rounds of PBKDF2": (lambda: encrypted("2a864886f70d01050c", 2_000_001), "2,000,000 rounds"),
    "lanes of scrypt": (lambda: encrypted("2b06010401da47040b", 2**14, 8, 16), "2,000,000 rounds"),
    "rounds of PKCS #12": (
        lambda: encrypted("2a864886f70d010c0103", 2**31 - 1, in_pbes2=False),
        "2,000,000 rounds",
    ),
    "a key of open length": (lambda: with_key("ENCRYPTED", b"\x30\x80" + bytes(9)), "damaged"),
    "chained headers": (chained_headers, "more than 64 extended headers"),
    "names of combining marks": (marked_names, "lacks"),
    "a large estate file": (lambda: compose(b"0," * MIB), "larger than 1 MiB"),
    "a large answer file": (lambda: parse_answers(b"#" * 65537), "larger than 64 KiB"),
    "a nested answer file": (lambda: parse_answers(b"a=" + b"[" * 65000), "nest"),
}


@pytest.mark.parametrize(("work", "cause"), REFUSED.values(), ids=REFUSED)
def test_an_outlandish_shape_is_refused_with_its_cause(capped, work, cause):
    assert cause in capped(work)


def constrained_texts():
    """Every kind of text in a request that has a pattern or a greatest length."""
    found = set()

    def walk(info, rule=None):
        match info:
            case inspect.Metadata():
                walk(info.type, (info.extra_json_schema or {}).get("description"))
            case inspect.StructType():
                for field in info.fields:
                    walk(field.type)
            case inspect.UnionType():
                for each in info.types:
                    walk(each)
            case inspect.ListType():
                walk(info.item_type)
            case inspect.StrType() if info.pattern or info.max_length:
                found.add((info.pattern, info.max_length, rule))

    apis = (ControllerApi, HostApi, FederationApi)
    for info in inspect.multi_type_info([e.request for api in apis for e in api.operations()]):
        walk(info)
    return found


def test_no_pattern_of_a_request_backtracks_and_each_length_is_named(capped):
    def work():
        for pattern, most, rule in constrained_texts():
            kind = Annotated[str, msgspec.Meta(pattern=pattern, max_length=most, description=rule)]
            ask = partial(decode_request, msgspec.defstruct("Asked", [("field", kind)]))
            for head, unit in product(("", "https://", "ssh-"), ("a", "a.", "a ", "a/", "1")):
                with suppress(Invalid):
                    ask({"field": (head + unit * (most or 60_000))[: (most or 60_000) - 1] + "@"})
            if most:
                with pytest.raises(Invalid) as refusal:
                    ask({"field": "a" * (most + 1)})
                assert re.search(rf"\b({most}|{most:,}|{most // 1024} KiB)\b", str(refusal.value))

    assert capped(work) is None
