"""Importing an OVA from a datastore, against converting its disk with qemu-img alone."""

import hashlib
import random
import statistics
import tarfile
import time
import zlib
from pathlib import Path

from moorage_core.contracts.common import MIB, VmId
from moorage_core.contracts.fleet import DeleteVm, ListDatastores
from moorage_core.contracts.imports import ImportVms, PackageSource
from moorage_core.contracts.tasks import Task
from moorage_core.errors import Failed
from moorage_lab.bench.figure import Figure
from moorage_lab.bench.machine import HOST, run_task, with_api
from moorage_lab.lab import Lab
from moorage_lab.vmdk import GRAIN_BYTES, write_stream_optimized

_FOLDER = Path("/var/lib/moorage/datastores/local/bench-import")
_CONVERT = ("qemu-img", "convert", "-f", "vmdk", "-O", "qcow2")
_ROUNDS = 2
_PATIENCE_S = 3600
_DESCRIPTOR = """<Envelope xmlns="http://schemas.dmtf.org/ovf/envelope/1">
<References><File id="f" href="disk.vmdk"/></References>
<DiskSection><Disk diskId="d" fileRef="f" capacity="{capacity}"/></DiskSection>
<VirtualSystem id="bench-import"><VirtualHardwareSection>
<Item><ResourceType>3</ResourceType><VirtualQuantity>1</VirtualQuantity></Item>
<Item><ResourceType>4</ResourceType><VirtualQuantity>128</VirtualQuantity></Item>
<Item><ResourceType>17</ResourceType><HostResource>ovf:/disk/d</HostResource></Item>
</VirtualHardwareSection></VirtualSystem></Envelope>"""


def measure_import(lab: Lab, size_gib: int = 8) -> Figure:
    """Ours includes the task, the manifest's SHA-256 and flushing. The baseline has none."""
    outside = lab.machine(HOST).disk / _FOLDER.relative_to("/")
    stores = with_api(lab, lambda api: api.list_datastores(ListDatastores(name="local"))).items
    (local,) = (each.id for each in stores if each.mounts[0].host == HOST)
    source = PackageSource(datastore_id=local, path=f"{_FOLDER.name}/bench.ova")
    request = ImportVms(source=source, datastore_id=local)
    ours, baseline = [], []
    _run(lab, "mkdir", "-m", "755", str(_FOLDER))
    try:
        _make_package(outside, size_gib * 1024)
        for _ in range(_ROUNDS):
            _run(lab, "sync")
            began = time.monotonic()
            _run(lab, *_CONVERT, f"{_FOLDER}/disk.vmdk", f"{_FOLDER}/disk.qcow2")
            baseline.append(time.monotonic() - began)
            _run(lab, "rm", f"{_FOLDER}/disk.qcow2")
            _run(lab, "sync")
            began = time.monotonic()
            made = run_task(lab, lambda api: api.import_vms(request))
            ours.append(time.monotonic() - began)
            _delete(lab, made)
    finally:
        _run(lab, "rm", "-r", str(_FOLDER))
    means = (round(statistics.mean(each), 2) for each in (ours, baseline))
    return Figure("import_convert", "s", next(means), next(means), "qemu-img convert")


def _make_package(folder: Path, size_mib: int) -> None:
    """The data compresses to about half, as a system's disk does."""
    draw, sixteen_values = random.Random(0), bytes(each & 15 for each in range(256))
    stock = [
        zlib.compress(draw.randbytes(GRAIN_BYTES).translate(sixteen_values)) for _ in range(64)
    ]
    count = size_mib * MIB // GRAIN_BYTES
    with (folder / "disk.vmdk").open("wb") as disk:
        write_stream_optimized(disk, count, draw.choices(stock, k=count))
    (folder / "bench.ovf").write_text(_DESCRIPTOR.format(capacity=size_mib * MIB))
    with (folder / "bench.mf").open("w") as manifest:
        for name in ("bench.ovf", "disk.vmdk"):
            with (folder / name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            manifest.write(f"SHA256({name})= {digest}\n")
    with tarfile.open(folder / "bench.ova", "w", format=tarfile.GNU_FORMAT) as archive:
        for name in ("bench.ovf", "bench.mf", "disk.vmdk"):
            archive.add(folder / name, name)
    (folder / "bench.ova").chmod(0o644)


def _delete(lab: Lab, made: Task) -> None:
    assert made.target.id
    doomed = DeleteVm(id=VmId(made.target.id))
    run_task(lab, lambda api: api.delete_vm(doomed))


def _run(lab: Lab, *argv: str) -> None:
    result = lab.exec(HOST, argv, timeout=_PATIENCE_S)
    if result.returncode:
        raise Failed(f"{argv[0]} failed on {HOST}: {result.stderr.strip()}")
