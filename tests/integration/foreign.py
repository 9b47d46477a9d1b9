"""Packages as other platforms write them."""

import hashlib
import io
import tarfile
import zlib
from xml.sax.saxutils import quoteattr

from moorage_lab.vmdk import GRAIN_BYTES, write_stream_optimized

MIB = 1 << 20
MAC = "00:50:56:01:02:03"


def stream_optimized(content):
    grains = [content[at : at + GRAIN_BYTES] for at in range(0, len(content), GRAIN_BYTES)]
    packed = (zlib.compress(each, 1) if each != bytes(GRAIN_BYTES) else None for each in grains)
    write_stream_optimized(file := io.BytesIO(), len(grains), packed)
    return file.getvalue()


def item(kind, **fields):
    elements = {"ResourceType": kind, **fields}.items()
    return "<Item>" + "".join(f"<rasd:{k}>{v}</rasd:{k}>" for k, v in elements) + "</Item>"


def system(name, disks=(0,), *, mac=MAC, scsi="lsilogic", nic="E1000E", inside="", hardware=""):
    items = [
        item(3, InstanceID=1, VirtualQuantity=1),
        item(4, InstanceID=2, VirtualQuantity=192, AllocationUnits="MegaBytes"),
        item(6, InstanceID=3, ResourceSubType=scsi),
        item(10, InstanceID=4, Connection="VM Network", ResourceSubType=nic, Address=mac),
        *(
            item(17, InstanceID=10 + n, Parent=3, AddressOnParent=n, HostResource=f"ovf:/disk/d{n}")
            for n in disks
        ),
    ]
    return (
        f"<VirtualSystem ovf:id={quoteattr(name)}>{inside}<VirtualHardwareSection "
        f'ovf:transport="iso">{"".join(items)}{hardware}</VirtualHardwareSection></VirtualSystem>'
    )


def ovf(disks, *systems):
    """Each disk is its file's name, its capacity, and any more attributes of its file."""
    files = "".join(
        f'<File ovf:id="f{n}" ovf:href={quoteattr(name)} {" ".join(more)}/>'
        for n, (name, _, *more) in enumerate(disks)
    )
    declared = "".join(
        f'<Disk ovf:diskId="d{n}" ovf:fileRef="f{n}" ovf:capacity="{size}"/>'
        for n, (_, size, *_) in enumerate(disks)
    )
    content = "".join(systems) or system("web", range(len(disks)))
    if len(systems) > 1:
        content = f'<VirtualSystemCollection ovf:id="all">{content}</VirtualSystemCollection>'
    space = "http://schemas.dmtf.org/ovf/envelope/1"
    return (
        f'<Envelope xmlns="{space}" xmlns:ovf="{space}" xmlns:rasd="urn:rasd" '
        'xmlns:vmw="http://www.vmware.com/schema/ovf">'
        f"<References>{files}</References><DiskSection>{declared}</DiskSection>{content}</Envelope>"
    ).encode()


def manifest(files, label="SHA256", algorithm="sha256", form="{}({})= {}\n"):
    digests = {name: hashlib.new(algorithm, content).hexdigest() for name, content in files.items()}
    return "".join(form.format(label, *each) for each in digests.items()).encode()


def ova(path, files, folder="", format=tarfile.PAX_FORMAT):
    with tarfile.open(path, "w", format=format) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(folder + name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def simple_ova(path, disk, *systems):
    files = {"web.ovf": ovf([("d.vmdk", len(disk))], *systems), "d.vmdk": stream_optimized(disk)}
    return ova(path, files | {"web.mf": manifest(files)})


def extent_list(*extents, cid="aaaaaaaa", parent=None):
    above = f'parentCID={parent[1]}\nparentFileNameHint="{parent[0]}"' if parent else ""
    lines = "\n".join(extents)
    return f'# Disk DescriptorFile\nCID={cid}\n{above}\ncreateType="vmfs"\n{lines}\n'.encode()


def vmx(disk, name="legacy", scsi="pvscsi"):
    settings = {
        "config.version": 8,
        "displayName": name,
        "memSize": 192,
        "numvcpus": 2,
        "cpuid.coresPerSocket": 2,
        "scsi0.present": "TRUE",
        "scsi0.virtualDev": scsi,
        "scsi0:0.present": "TRUE",
        "scsi0:0.fileName": disk,
        "ethernet0.present": "TRUE",
        "ethernet0.virtualDev": "vmxnet3",
        "ethernet0.networkName": "VM Network",
    }
    return "".join(f'{key} = "{value}"\n' for key, value in settings.items()).encode()


def write_all(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder
