"""Runs benchmarks on labs of their own: python -m moorage_lab.bench OUTPUT [NAME...]

With no name, it runs all that need only containers.
"""

import sys
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

import msgspec

from moorage_core.errors import Invalid
from moorage_lab import lifecycle
from moorage_lab.bench import scale
from moorage_lab.bench.backup import measure_backup
from moorage_lab.bench.failover import measure_failover, measure_nfs_failover
from moorage_lab.bench.figure import Figure
from moorage_lab.bench.importing import measure_import
from moorage_lab.bench.memory import measure_host
from moorage_lab.bench.migration import measure_migration
from moorage_lab.bench.pool_failover import measure_pool_failover
from moorage_lab.bench.upload import measure_upload
from moorage_lab.bench.vm_start import measure_vm_start
from moorage_lab.lab import Lab
from moorage_lab.state import Backend

_LAB = "bench"
_say = partial(print, file=sys.stderr)

_Measure = Callable[[Lab], list[Figure]]
_ON_A_POOL = partial(measure_pool_failover, say=_say)

# Each entry is one lab, and what is measured on it in turn, by the names of the figures.
_LABS: list[tuple[Backend, Mapping[tuple[str, ...], _Measure]]] = [
    (
        "container",
        {
            ("vm_start",): lambda lab: [measure_vm_start(lab)],
            ("upload_memory",): lambda lab: [measure_upload(lab)],
            ("migration_total", "migration_pause"): measure_migration,
            ("import_convert",): lambda lab: [measure_import(lab)],
            ("backup_full", "backup_incremental"): measure_backup,
            # Last, since it stops the host's services.
            ("host_memory",): lambda lab: [measure_host(lab)],
        },
    ),
    (
        "container",
        {("failover_file", "failover_controller_host"): partial(measure_failover, say=_say)},
    ),
    ("container", {("failover_hci",): _ON_A_POOL}),
    ("container", {scale.NAMES: partial(scale.measure_scale, say=_say)}),
    ("qemu", {("failover_nfs",): partial(measure_nfs_failover, say=_say)}),
]


def plan(names: Collection[str]) -> list[tuple[Backend, list[_Measure]]]:
    """Figures that come from one measurement are made together, whichever is named."""
    known = {name: backend for backend, on_it in _LABS for made in on_it for name in made}
    if unknown := sorted(set(names) - known.keys()):
        raise Invalid(f"There is no benchmark {unknown[0]}; there are {', '.join(known)}.")
    wanted = set(names) or {name for name, backend in known.items() if backend == "container"}
    labs = [
        (backend, [measure for made, measure in on_it.items() if wanted.intersection(made)])
        for backend, on_it in _LABS
    ]
    return [(backend, measures) for backend, measures in labs if measures]


def main(output: Path, names: Collection[str] = ()) -> None:
    figures: list[Figure] = []
    for backend, measures in plan(names):
        lifecycle.down(_LAB)
        hci = _ON_A_POOL in measures
        lab = lifecycle.up(_LAB, hosts=3 if hci else 2, backend=backend, say=_say, hci=hci)
        try:
            for measure in measures:
                for figure in measure(lab):
                    _say(f"Measured {figure.name}: {figure.ours:g} against {figure.baseline:g}")
                    figures.append(figure)
        finally:
            lab.down()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(msgspec.json.format(msgspec.json.encode(figures)) + b"\n")
    for each in figures:
        print(
            f"{each.name}: {each.ours:g} {each.unit}, {each.ours / each.baseline:.2f} times "
            f"the {each.baseline:g} {each.unit} of {each.baseline_name}"
        )


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2:])
    except Invalid as error:
        sys.exit(str(error))
