"""OVF and .vmx, as exporters and people write them."""

import random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from moorage_core.descriptors.reading import MAX_DESCRIPTOR_BYTES, read_descriptor
from moorage_core.errors import Invalid

GIB = 2**30
NAMESPACES = (
    'xmlns="http://schemas.dmtf.org/ovf/envelope/1" xmlns:ovf="urn:ovf" xmlns:r="urn:rasd" '
    'xmlns:vmw="urn:vmw" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
)
FILE = '<File ovf:id="f" ovf:href="a.vmdk"/>'
DISK = '<Disk ovf:diskId="d" ovf:capacity="1073741824" ovf:fileRef="f"/>'


def item(type, attributes="", tag="Item", **elements):
    inside = "".join(f"<r:{name}>{text}</r:{name}>" for name, text in elements.items())
    return f"<{tag} {attributes}><r:ResourceType>{type}</r:ResourceType>{inside}</{tag}>"


CPU = item(3, InstanceID=1, VirtualQuantity=2)
MEMORY = item(4, InstanceID=2, VirtualQuantity=512)
ATTACHED = item(17, HostResource="ovf:/disk/d")


def system(hardware=CPU + MEMORY + ATTACHED, more="", id="web"):
    section = f"<VirtualHardwareSection>{hardware}</VirtualHardwareSection>"
    return f'<VirtualSystem ovf:id="{id}">{more}{section}</VirtualSystem>'


def envelope(content=None, files=FILE, disks=DISK):
    head = f"<References>{files}</References><DiskSection>{disks}</DiskSection>"
    return f"<Envelope {NAMESPACES}>{head}{system() if content is None else content}</Envelope>"


def ovf(text, configuration=None):
    return read_descriptor(text.encode(), "a.ovf", configuration)


def vm_of(*arguments, **more):
    (vm,) = ovf(envelope(*arguments, **more)).vms
    return vm


def vmx(text, encoding="utf-8"):
    (vm,) = read_descriptor(f'memSize = "64"\n{text}'.encode(encoding), "Plain.VMX").vms
    return vm


def drive(device, file, **more):
    keys = {"present": "TRUE", "fileName": file, **more}
    return "".join(f'{device}.{key} = "{value}"\n' for key, value in keys.items())


@pytest.mark.parametrize(
    ("quantity", "unit", "mib"),
    [
        (512, "", 512),
        (512, "MegaBytes", 512),
        (512, "byte * 2^20", 512),
        (2, "BYTE*2^30", 2048),
        (2, " GigaBytes\n", 2048),
        ("1.5", "GiB", 1536),
        (2048, "KB", 2),
        (3, "byte * 1024 * 1024", 3),
        (1000, "byte * 10^6", 954),
        (2**29, "bytes", 512),
    ],
)
def test_memory_is_read_in_its_unit(quantity, unit, mib):
    memory = item(4, VirtualQuantity=quantity, AllocationUnits=unit)
    assert vm_of(system(CPU + memory)).memory_mib == mib


@pytest.mark.parametrize("unit", ["furlong", "bit * 2^20", "hertz * 10^6", "byte * 9^99", "byte*"])
def test_an_unknown_unit_is_refused_by_name(unit):
    with pytest.raises(Invalid) as refusal:
        vm_of(system(item(4, VirtualQuantity=1, AllocationUnits=unit)))
    assert repr(unit) in str(refusal.value)


def test_version_0_9_names_its_sections_by_type():
    text = f"""<Envelope {NAMESPACES}><References>{FILE}</References>
        <Section xsi:type="ovf:DiskSection_Type">{DISK}</Section>
        <Content xsi:type="ovf:VirtualSystem_Type" ovf:id="old">
        <Section xsi:type="ovf:VirtualHardwareSection_Type">{MEMORY}
        {item(6, InstanceId=4, ResourceSubType="VirtualSCSI")}
        {item(17, HostResource="/disk/d", Parent=4)}</Section></Content></Envelope>"""
    (vm,) = ovf(text).vms
    assert (vm.name, vm.disks[0].capacity_bytes, vm.disks[0].controller) == ("old", GIB, "pvscsi")


def test_version_2_has_items_of_its_own_and_virtualbox_keeps_macs_and_firmware_apart():
    hardware = MEMORY + item(10, tag="EthernetPortItem", Connection="NAT")
    hardware += item(31, tag="StorageItem", VirtualQuantity=3, VirtualQuantityUnits="byte * 2^30")
    machine = """<Machine><Hardware><Firmware type="EFI64"/><Network>
        <Adapter enabled="false" MACAddress="080027000001"/>
        <Adapter enabled="true" MACAddress="0800270000AB"/></Network></Hardware></Machine>"""
    vm = vm_of(system(hardware, machine))
    assert (vm.firmware, vm.nics[0].mac) == ("uefi", "08:00:27:00:00:ab")
    assert (vm.disks[0].capacity_bytes, vm.disks[0].file) == (3 * GIB, None)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "windows-1252"])
def test_the_declared_encoding_is_used(encoding):
    text = envelope(system(more="<Name> Büro &amp; <![CDATA[<Co>]]><!-- x --> a%2fb </Name>"))
    content = f'<?xml version="1.0" encoding="{encoding}"?>\r\n{text}'.encode(encoding)
    assert read_descriptor(content, "A.OVF").vms[0].name == "Büro & <Co> a/b"


def test_letter_case_of_names_does_not_matter():
    assert ovf(envelope().lower().replace("xmlschema", "XMLSchema")) == ovf(envelope())


def test_a_configuration_amends_items_and_picks_values():
    options = """<DeploymentOptionSection><Configuration ovf:id="s"/>
        <Configuration ovf:id="m" ovf:default="true"/>
        <Configuration ovf:id="l"><Label>Large</Label></Configuration></DeploymentOptionSection>"""
    hardware = CPU + item(4, InstanceID=2, VirtualQuantity=1, AllocationUnits="GB") + ATTACHED
    hardware += item(4, 'ovf:configuration="m l"', InstanceID=2, VirtualQuantity=4)
    hardware += item(4, 'ovf:bound="max"', InstanceID=2, VirtualQuantity=64)
    hardware += item(10, 'ovf:configuration="l"', InstanceID=9)
    product = """<ProductSection ovf:class="c" ovf:instance="1"><Property ovf:key="n" ovf:value="5">
        <Value ovf:configuration="l" ovf:value="9"/></Property></ProductSection>"""
    disk = '<Disk ovf:diskId="d" ovf:capacity="${c.n.1}" ovf:capacityAllocationUnits="GB"/>'
    text = envelope(options + system(hardware, product), disks=disk)

    def shape(configuration):
        (vm,) = ovf(text, configuration).vms
        return vm.memory_mib, len(vm.nics), vm.disks[0].capacity_bytes // GIB

    assert [shape(each) for each in ("s", None, "large")] == [
        (1024, 0, 5),
        (4096, 0, 5),
        (4096, 1, 9),
    ]
    with pytest.raises(Invalid, match="no deployment configuration 'xl'; it has 's', 'm', 'l'"):
        ovf(text, "xl")


def test_vms_of_nested_collections_inherit_properties():
    def product(key, value):
        return f'<ProductSection><Property ovf:key="{key}" ovf:value="{value}"/></ProductSection>'

    def collection(inside):
        return f"<VirtualSystemCollection>{inside}</VirtualSystemCollection>"

    inner = collection(system(id="db", more=product("own", "${domain}")))
    web, db = ovf(envelope(collection(product("domain", "example.org") + system() + inner))).vms
    assert (web.name, db.name) == ("web", "db")
    assert [each.value for each in db.properties] == ["example.org"] * 2


def test_disks_come_in_the_order_of_their_addresses_and_a_repeated_id_loses_none():
    disks = "".join(f'<Disk ovf:diskId="d{n}" ovf:capacity="{n}"/>' for n in (1, 2, 3))
    hardware = MEMORY + item(6, InstanceID=7, Address=1) + item(6, InstanceID=8, Address=0)
    for n, parent, unit in ((3, 7, 0), (2, 8, 10), (1, 8, 2)):
        resource = f"ovf:/disk/d{n}"
        hardware += item(
            17, InstanceID=5, HostResource=resource, Parent=parent, AddressOnParent=unit
        )
    assert [each.capacity_bytes for each in vm_of(system(hardware), disks=disks).disks] == [1, 2, 3]


def test_vmwares_settings_give_firmware_and_topology_and_what_is_lost_is_named():
    hardware = item(3, VirtualQuantity=4, CoresPerSocket=2) + MEMORY
    hardware += item(1, ResourceSubType="vmware.vtpm") + item(35, ElementName="Sound")
    hardware += '<vmw:Config vmw:key="firmware" vmw:value="EFI"/>'
    hardware += '<vmw:Config vmw:key="bootOptions.efiSecureBootEnabled" vmw:value="True"/>'
    vm = vm_of(system(hardware, '<OperatingSystemSection vmw:osType="darwin64Guest"/>'))
    assert (vm.cores_per_socket, vm.firmware, vm.secure_boot, vm.tpm) == (2, "uefi", True, True)
    assert not vm.windows
    assert "The device 'Sound' is left out." in vm.lost


def test_a_file_is_named_by_a_uri():
    file = '<File ovf:id="f" ovf:href="./my%20disk%@.gz" ovf:compression="GZIP" ovf:chunkSize="9"/>'
    found = vm_of(files=file).disks[0].file
    assert (found.path, found.gzipped, found.chunk_bytes) == ("my disk%@.gz", True, 9)


@pytest.mark.parametrize(
    "href", ["../a", "/etc/a", "a/../../b", "%2e%2e/a", "..\\a", "C:\\a", "file:///a", "a%00", ""]
)
def test_a_path_outside_the_package_is_refused(href):
    with pytest.raises(Invalid, match="not inside the package"):
        vm_of(files=f'<File ovf:id="f" ovf:href="{href}"/>')


def test_a_file_on_a_server_is_never_one_to_read():
    described = ovf(envelope(files='<File ovf:id="f" ovf:href="https://example.org/a"/>'))
    assert described.files == []
    assert "outside the package" in described.vms[0].disks[0].problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<a/>", "not an OVF Envelope"),
        (envelope()[:-9], "not well-formed"),
        ('<!DOCTYPE x [<!ENTITY a "b">]>' + envelope(), "entities are not accepted"),
        (envelope("<a>" * 300 + "</a>" * 300), "depth"),
        (envelope(""), "describes no VM"),
        (envelope(system() * 65), "more than 64 VMs"),
        (envelope(system(CPU)), "memory of 'web' is not given"),
        (envelope(system(MEMORY + item(3, VirtualQuantity="-1"))), "'-1'"),
        (envelope(system(item(4, VirtualQuantity="1,024"))), "'1,024'"),
        (envelope(files=FILE * 2), "Two files have the id 'f'"),
        (envelope(" " * MAX_DESCRIPTOR_BYTES), "4 MiB"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_descriptor_is_refused_with_its_cause(text, cause):
    with pytest.raises(Invalid, match=f"^a.ovf cannot be imported.*{cause}"):
        ovf(text)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("windows-1252", "Büro"),
        ("GBK", "虚拟机"),
        ("Shift_JIS", "仮想"),
        ("macintosh", "Büro"),
        ("TIS-620", "เครื่อง"),
        ("ibm-1363", "가상"),
    ],
)
def test_a_vmx_is_in_the_encoding_that_it_declares(encoding, name):
    codec = {"ibm-1363": "cp949"}.get(encoding, encoding)
    assert vmx(f'.encoding = "{encoding}"\ndisplayName = "{name}"', codec).name == name


def test_a_vmx_has_escapes_and_is_named_by_its_file_if_by_nothing_else():
    vm = vmx('annotation = "say |22hi|22|0Anow |7C #1" # why\nNUMVCPUS=4\ncpuid.coresPerSocket="2"')
    assert (vm.name, vm.notes) == ("Plain", 'say "hi"\nnow | #1')
    assert (vm.vcpus, vm.cores_per_socket) == (4, 2)


def test_only_present_disks_count_in_the_order_of_their_numbers():
    text = drive("scsi0:10", "c.vmdk") + drive("scsi0:2", "b.vmdk") + drive("nvme0:0", "a.vmdk")
    text += drive("scsi0:3", "x.vmdk", present="FALSE") + drive("sata0:0", "/iso/x.ISO")
    text += drive("scsi1:0", "y.vmdk") + 'scsi1.present = "false"\nbios.hddOrder = "nvme0:0"\n'
    text += drive("ide1:0", "auto detect", deviceType="atapi-cdrom")
    assert [each.file.path for each in vmx(text).disks] == ["a.vmdk", "b.vmdk", "c.vmdk"]


@pytest.mark.parametrize("path", ["/vmfs/v/a.vmdk", "D:\\v\\a.vmdk", "../a.vmdk", "[ds] v/a.vmdk"])
def test_a_disk_elsewhere_is_looked_for_beside_the_vmx_and_never_taken_for_another(path):
    vm = vmx(drive("scsi0:1", path))
    assert vm.disks[0].file.path == "a.vmdk"
    assert "outside the VM's folder" in vm.lost[0]
    twins = vmx(drive("scsi0:1", path) + drive("scsi0:0", "a.vmdk")).disks
    assert all("Two disks are named" in each.problem for each in twins)


def test_a_static_mac_outranks_a_generated_one():
    nic = {"address": "00-50-56-00-00-0A", "generatedAddress": "00:0c:29:00:00:01"}
    assert vmx(drive("ethernet0", "", addressType="Static", **nic)).nics[0].mac.endswith(":0a")
    assert vmx(drive("ethernet0", "", addressType="vpx", **nic)).nics[0].mac.endswith(":01")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('numvcpus = "two"', "numvcpus is 'two'"),
        ('displayName = "open', "Line 2"),
        ('displayName = "Büro"', "not UTF-8 text"),
        ('.encoding = "punycode"', "encoding 'punycode'"),
        ('scsi0:0.present = "maybe"', "neither true nor false"),
    ],
)
def test_a_bad_vmx_is_refused_with_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        vmx(text, "latin-1")


VMX = 'memSize = "64"\nnumvcpus = "2"\nfirmware = "efi"\ndisplayName = "a = b"\n'
VMX += drive("scsi0:0", "a.vmdk") + drive("sata0:1", "b.vmdk") + drive("ethernet0", "")


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(st.randoms(), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_order_spacing_case_and_line_ends_change_no_vmx(chance, line_end, mark):
    lines = []
    for line in VMX.splitlines():
        key, value = line.split(" = ", 1)
        gap = chance.choice(["", " ", "\t "])
        lines += [f"{gap}{chance.choice([key, key.upper()])}{gap}={gap}{value}{gap}", "# note", ""]
    chance.shuffle(lines)
    typed = (mark + line_end.join(lines)).encode()
    assert read_descriptor(typed, "a.vmx") == read_descriptor(VMX.encode(), "a.vmx")


@pytest.mark.parametrize(
    ("name", "text"), [("a.ovf", envelope()), ("a.vmx", VMX)], ids=["ovf", "vmx"]
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(name, text):
    chance, outcomes = random.Random(1), set()
    for _ in range(1000):
        content = bytearray(text.encode())
        at = chance.randrange(len(content))
        content[at : at + chance.randrange(6)] = chance.choice([b"", b"\0", b"\xff", b"-9", b"|"])
        try:
            outcomes.add(len(read_descriptor(bytes(content), name).vms))
        except Invalid:
            outcomes.add("refused")
    assert outcomes == {1, "refused"}


def test_a_code_page_may_have_icus_name():
    assert vmx('.encoding = "windows-949-2000"\ndisplayName = "가상"', "cp949").name == "가상"


def test_vms_with_one_id_can_be_told_apart():
    twins = f"<VirtualSystemCollection>{system()}</VirtualSystemCollection>" * 2
    assert [(vm.id, vm.name) for vm in ovf(envelope(twins)).vms] == [
        ("web#1", "web"),
        ("web#2", "web"),
    ]


def test_ovirt_has_its_own_words_for_topology_sizes_and_virtio():
    hardware = item(3, num_of_sockets=2, cpu_per_socket=3) + MEMORY + item(10, ResourceSubType=3)
    disk = '<Disk ovf:diskId="d" ovf:size="2" ovf:fileRef="f" ovf:disk-interface="VirtIO_SCSI"/>'
    vm = vm_of(system(hardware + item(17, HostResource="group/d")), disks=disk)
    assert (vm.vcpus, vm.cores_per_socket, vm.nics[0].model) == (6, 3, "virtio")
    assert (vm.disks[0].capacity_bytes, vm.disks[0].bus) == (2 * GIB, "virtio")
