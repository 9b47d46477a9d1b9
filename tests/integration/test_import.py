"""VMs come in from other platforms' files and go out again, as their guests and disks confirm."""

import gzip
import hashlib
import random
import shutil
import tarfile

import pytest
from estate import connect, eventually
from foreign import (
    MAC,
    MIB,
    extent_list,
    item,
    manifest,
    ova,
    ovf,
    simple_ova,
    stream_optimized,
    system,
    vmx,
    write_all,
)
from guests import SHARED, domain, inside, staged
from people import people_fixture  # noqa: F401

from moorage_lab.peers import Peer

V2V = ("virt-v2v", "qemu-utils", "nbdkit", "linux-image-amd64")
DATA = random.Random(1).randbytes(MIB) + bytes(14 * MIB) + random.Random(2).randbytes(MIB)
ON_HOST2 = ("--host", "host2", "--datastore", "shared")
SECRET = "hush <&> hush"
WORD = """<ProductSection><Property ovf:key="word" ovf:userConfigurable="true" ovf:password="true"/>
</ProductSection>"""


@pytest.fixture
def shelf(estate):
    """The folder `esx` of the shared datastore, as this machine has it."""
    (folder := estate.lab.folder / "shared/esx").mkdir()
    yield folder
    shutil.rmtree(folder)


def qemu_img(estate, *words):
    estate.on("host1", "env", f"--chdir={SHARED}/esx", "qemu-img", *words)


def demo_disk(estate, shelf):
    shutil.copy(estate.lab.demo_image, shelf / "demo.qcow2")
    qemu_img(estate, "convert", "-f", "qcow2", "-O", "raw", "demo.qcow2", "demo.raw")
    return (shelf / "demo.raw").read_bytes()


def imported(estate, file, *options):
    return estate.vm(estate.json("vm", "import", file, *options)["target"]["id"])


def assert_holds(estate, vm, content, disk=0):
    script = 'qemu-img convert -f qcow2 -O raw "$0" /tmp/raw && sha256sum </tmp/raw; rm /tmp/raw'
    said = estate.on(vm["host"], "sh", "-c", script, vm["disks"][disk]["path"])
    assert said.split()[0] == hashlib.sha256(content).hexdigest()


def boot(estate, vm):
    estate.cli("vm", "start", vm["id"])
    eventually(lambda: estate.vm(vm["id"])["guest_agent"] == "connected", 120)


def begin_upload(estate, size, *, sent):
    """Returns the task, and the connection on which the first bytes have gone."""
    source = {"path": "a.raw", "files": [{"name": "a.raw", "size_bytes": size}]}
    place = {
        "host_id": estate.host("host2")["id"],
        "datastore_id": estate.datastore("shared")["id"],
    }
    task = estate.api("POST", "/imports", {"source": source, **place})
    connection = connect(estate.lab.url, estate.lab.ca)
    headers = {"Authorization": f"Bearer {estate.lab.token}", "Content-Length": str(size)}
    connection.request("PUT", f"/api/v1/imports/{task['id']}", b"x" * sent, headers)
    eventually(lambda: estate.api("GET", f"/tasks/{task['id']}")["percent"] > 0)
    return task, connection


@pytest.mark.slow
def test_a_vmdk_ova_boots_with_its_devices_and_properties_and_then_on_virtio(estate, shelf):
    disk = demo_disk(estate, shelf)
    package = simple_ova(shelf / "web.ova", disk, system("web", inside=WORD))
    vm = imported(estate, package, *ON_HOST2, "--property", f"word={SECRET}", "--folder", "In")
    assert (vm["name"], vm["memory_mib"], vm["folder"]) == ("web", 192, "In")
    assert [(e["mac"], e["model"]) for e in vm["nics"]] == [(MAC, "e1000e")]
    assert int(estate.on("host2", "du", "-m", vm["disks"][0]["path"]).split()[0]) < 64
    assert "hush" not in estate.sql("TABLE tasks").stdout + str(estate.api("GET", "/audit"))
    assert f"web already has the MAC address {MAC}" in estate.refused("vm", "import", package)

    boot(estate, vm)
    drivers = "realpath /sys/block/sda /sys/class/net/eth0/device/driver"
    assert "virtio" not in inside(estate, vm, f"echo kept >/data/mark; {drivers}")
    read = "mkdir /e; mount -t iso9660 -o ro /dev/sr0 /e; cat /e/ovf-env.xml"
    assert 'oe:value="hush &lt;&amp;&gt; hush"' in inside(estate, vm, read)
    assert "The disk sda will be on scsi" in estate.cli("vm", "edit", vm["id"], "--virtio")
    estate.cli("vm", "stop", vm["id"], "--force")
    boot(estate, vm)
    assert ["virtio" in each for each in inside(estate, vm, drivers).split()] == [True, True]
    assert inside(estate, vm, "cat /data/mark /sys/class/net/eth0/address").split() == ["kept", MAC]


@pytest.mark.slow
@pytest.mark.parametrize(("scsi", "device"), [("pvscsi", "0x07c0"), ("lsisas1068", "0x0054")])
def test_a_vmx_on_a_datastore_boots_from_its_own_controller_and_is_not_changed(
    estate, shelf, scsi, device
):
    sectors = len(demo_disk(estate, shelf)) // 512
    files = {"vm.vmx": vmx("Disk.VMDK", scsi=scsi), "vm.vswp": b""}
    write_all(shelf, files | {"disk.vmdk": extent_list(f'RW {sectors} VMFS "DEMO.raw"')})
    words = ("esx/vm.vmx", "--from", "shared", "--host", "host2", "--datastore", "local")
    assert "seems to be running" in estate.refused("vm", "import", *words)
    (shelf / "vm.vswp").unlink()
    before = {each: (each.stat().st_mtime_ns, each.stat().st_ctime_ns) for each in shelf.iterdir()}
    plan = estate.json("vm", "import", *words, "--dry-run")
    assert (plan["host"], plan["vms"][0]["disks"][0]["capacity_bytes"]) == ("host2", 256 * MIB)
    vm = imported(estate, *words)
    assert {e: (e.stat().st_mtime_ns, e.stat().st_ctime_ns) for e in shelf.iterdir()} == before
    assert domain(estate, vm).find("cpu/topology").get("cores") == "2"
    boot(estate, vm)
    assert device in inside(estate, vm, "cat /sys/bus/pci/devices/*/device")


@pytest.mark.slow
def test_each_kind_of_disk_arrives_byte_for_byte_by_upload_and_from_a_datastore(estate, shelf):
    write_all(shelf, {"a.raw": DATA, "later.raw": (later := b"later" + DATA[5:])})
    for name, *options in (
        ("a.qcow2", "qcow2"),
        ("a.vhdx", "vhdx"),
        ("split.vmdk", "vmdk", "-o", "subformat=twoGbMaxExtentSparse"),
        ("base.vmdk", "vmdk", "-o", "subformat=monolithicFlat"),
    ):
        qemu_img(estate, "convert", "-f", "raw", "-O", *options, "a.raw", name)
    qemu_img(estate, "create", "-f", "vmdk", "-b", "base.vmdk", "-F", "vmdk", "snap.vmdk")
    write = ("qemu-io", "-f", "vmdk", "-c", f"write -s {SHARED}/esx/later.raw 0 512")
    estate.on("host1", *write, f"{SHARED}/esx/snap.vmdk")
    for name in ("a.raw", "a.qcow2", "a.vhdx", "split.vmdk", "snap.vmdk"):
        for words in ([shelf / name], [f"esx/{name}", "--from", "shared"]):
            vm = imported(estate, *words, *ON_HOST2)
            assert_holds(estate, vm, later if name == "snap.vmdk" else DATA)


@pytest.fixture
def pair_of_vms(tmp_path):
    """Its members are in a folder, with the descriptor last. One disk is gzipped and in chunks."""
    packed = gzip.compress(stream_optimized(DATA))
    chunks = {f"a.gz.{n:09}": packed[n * MIB : (n + 1) * MIB] for n in range(3)}
    disks = [("a.gz", len(DATA), f'ovf:compression="gzip" ovf:chunkSize="{MIB}"')]
    disks += [("b.vmdk", len(DATA)), ("c.vmdk", MIB)]
    efi = '<vmw:Config vmw:key="firmware" vmw:value="efi"/>'
    disc = item(15, InstanceID=9, HostResource="ovf:/file/iso")
    systems = system("one"), system("two", (1, 2), mac="00:50:56:01:02:04", hardware=disc + efi)
    iso = b'<File ovf:id="iso" ovf:href="boot.iso"/></References>'
    files = chunks | {
        "b.vmdk": stream_optimized(DATA[::-1]),
        "c.vmdk": stream_optimized(DATA[:MIB]),
        "boot.iso": b"disc" * 1024,
        "pair.ovf": ovf(disks, *systems).replace(b"</References>", iso),
    }
    listed = {"pair.mf": manifest(files, "SHA2-256", form="{} ({}) = {}\r\n")}
    return lambda **changed: ova(tmp_path / "pair.ova", listed | files | changed, "pair/")


def test_several_vms_all_arrive_or_with_one_wrong_digest_none_does(estate, pair_of_vms):
    domains, wrong = estate.domains("host2"), {"c.vmdk": stream_optimized(bytes(MIB))}
    assert "c.vmdk is damaged" in estate.refused("vm", "import", pair_of_vms(**wrong), *ON_HOST2)
    assert (estate.domains("host2"), staged(estate)) == (domains, "")

    one = imported(estate, pair_of_vms(), *ON_HOST2)
    two = estate.json("vm", "show", "two")
    assert_holds(estate, one, DATA)
    assert_holds(estate, two, DATA[::-1])
    assert_holds(estate, two, DATA[:MIB], disk=1)
    assert (two["firmware"], staged(estate)) == ("uefi", "")
    assert estate.on("host2", "head", "-c8", two["disc"]["path"]) == "discdisc"
    estate.cli("vm", "start", "two")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["cancel", "hang up", "moorage-hostd", "moorage-commandd"])
def test_an_upload_that_is_cut_short_leaves_nothing(estate, ending):
    domains = estate.domains("host2")
    task, connection = begin_upload(estate, 16 * MIB, sent=8 * MIB)
    assert staged(estate)
    if ending == "cancel":
        estate.api("POST", f"/tasks/{task['id']}/cancel")
    elif ending == "hang up":
        connection.close()
    else:
        estate.signal("host2" if "hostd" in ending else "controller", ending, "KILL")
    assert estate.finished(task)["state"] == ("cancelled" if ending == "cancel" else "failed")
    connection.close()
    eventually(lambda: staged(estate) == "")
    assert estate.domains("host2") == domains


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["cancel", "crash"])
def test_the_converter_sees_only_its_files_and_is_cancelled_or_outlives_a_crash(
    estate, shelf, ending
):
    with (shelf / "long.raw").open("wb") as file:
        file.truncate(1024 * MIB)  # The shared folder does not tell its holes, so all is read.
        file.write(DATA)
    (shelf / "long.raw").chmod(0o666)
    task = estate.json("vm", "import", "esx/long.raw", "--from", "shared", *ON_HOST2, "--no-wait")
    stop = "until pid=$(pgrep -xu moorage-convert qemu-img); do :; done; kill -STOP $pid; echo $pid"
    pid = estate.on("host2", "sh", "-c", stop)
    root = f"/proc/{pid}/root"
    assert estate.on("host2", "find", f"{root}/mnt", f"{root}/srv", "-mindepth", "1") == ""
    assert estate.on("host2", "ls", f"{root}/var") in ("", "tmp")
    assert len(estate.on("host2", "cat", f"/proc/{pid}/net/dev").splitlines()[2:]) == 1
    if ending == "cancel":
        estate.api("POST", f"/tasks/{task['id']}/cancel")
    else:
        estate.signal("host2", "moorage-hostd", "KILL")
    assert estate.finished(task)["state"] == ("cancelled" if ending == "cancel" else "succeeded")
    assert (task["target"]["id"] in estate.domains("host2")) == (ending == "crash")
    assert (staged(estate), estate.lab.exec("host2", ["pgrep", "qemu-img"]).stdout) == ("", "")


@pytest.mark.slow
def test_an_export_is_read_by_virt_v2v_and_boots_when_imported_again(estate, new_vm):
    new_vm("a/b é", "--datastore", "shared", "--add-disk", "16M", "--vcpus", "2")
    vm = estate.json("vm", "show", "a/b é")
    boot(estate, vm)
    inside(estate, vm, "echo kept >/data/mark; sync")
    v2v = Peer(estate.lab, "v2v", packages=V2V)
    path = v2v.folder / "out.ova"
    assert "Shut it down" in estate.refused("vm", "export", vm["id"], "-o", path)
    estate.cli("vm", "stop", vm["id"], "--force")
    estate.cli("vm", "export", vm["id"], "-o", path)
    assert staged(estate) == ""
    with tarfile.open(path) as archive:
        assert [each[-4:] for each in archive.getnames()] == [".ovf", "vmdk", "vmdk", "b.mf"]

    scratch = [f"{name}={v2v.inside}" for name in ("TMPDIR", "VIRT_V2V_TMPDIR")]
    read = ["env", *scratch, "virt-v2v", "-i", "ova", f"{v2v.inside}/out.ova", "--print-source"]
    said = " ".join(v2v.run(read).decode().split())
    for fact in ("name: a/b é", f"memory: {128 * MIB}", "nr vCPUs: 2", vm["nics"][0]["mac"]):
        assert fact in said
    again = imported(estate, path, "--new-macs", "--name", "again")
    path.unlink()
    assert [each["capacity_mib"] for each in again["disks"]] == [256, 16]
    boot(estate, again)
    assert inside(estate, again, "cat /data/mark") == "kept"


@pytest.mark.slow
def test_an_import_stays_within_its_callers_rights(estate, people, shelf):
    write_all(shelf, {"a.raw": DATA})
    cluster = estate.host("host2")["cluster_id"]
    operator = people.add("operator", "operator", cluster_id=cluster)
    assert imported(operator, shelf / "a.raw")["cluster_id"] == cluster
    disk = estate.json("vm", "show", "demo")["disks"][0]["path"].removeprefix(SHARED)
    assert "Moorage's own" in operator.refused("vm", "import", disk, "--from", "shared")
    hidden = gzip.compress(extent_list('RW 1 FLAT "a.raw" 0'))
    write_all(shelf, {"a.ovf": ovf([("a.gz", MIB)]), "a.gz": hidden})
    assert "lacks a.raw" in operator.refused("vm", "import", "esx/a.ovf", "--from", "shared")
    task, connection = begin_upload(estate, 16 * MIB, sent=8 * MIB)
    assert operator.status("PUT", f"/imports/{task['id']}", b"x") == 404
    connection.close()
    estate.finished(task)


@pytest.mark.slow
def test_a_standalone_host_imports_and_exports(alone, tmp_path):
    vm = imported(alone, simple_ova(tmp_path / "web.ova", DATA), "--datastore", "local")
    try:
        alone.cli("vm", "export", "web", "-o", tmp_path / "out.ova")
        again = imported(alone, tmp_path / "out.ova", "--new-macs")
        assert_holds(alone, again | {"host": "host3"}, DATA)
        alone.cli("vm", "delete", again["id"], "--yes")
    finally:
        alone.cli("vm", "delete", vm["id"], "--yes")
