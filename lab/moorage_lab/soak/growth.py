"""What could grow without bound: the services' memory and descriptors, and the tables."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from moorage_lab.bench.machine import run_in
from moorage_lab.lab import Lab
from moorage_lab.state import CONTROLLER

_TABLES = """SELECT relname, pg_total_relation_size(relid) / 1024 FROM pg_stat_user_tables
    WHERE pg_total_relation_size(relid) > 200 * 1024"""
_PSQL = ("runuser", "-u", "moorage-commandd", "--", "psql", "-h", "/run/moorage-postgres")


def take_readings(lab: Lab) -> dict[str, int]:
    """Of a service that several machines run, the largest."""
    readings: defaultdict[str, int] = defaultdict(int)
    for pid in (pid for machine in lab.machines.values() for pid in machine.pids()):
        process = Path(f"/proc/{pid}")
        with suppress(FileNotFoundError, ProcessLookupError):
            service = re.search(r"\0-m\0moorage_(\w+)\0$", (process / "cmdline").read_text())
            resident = re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())
            if service and resident:
                descriptors = len(list((process / "fd").iterdir()))
                for what, value in (
                    ("MiB", int(resident[1]) // 1024),
                    ("descriptors", descriptors),
                ):
                    name = f"{service[1]} {what}"
                    readings[name] = max(readings[name], value)
    for row in run_in(lab, CONTROLLER, *_PSQL, "-d", "moorage", "-Atc", _TABLES).split():
        table, _, kib = row.partition("|")
        readings[f"table {table} KiB"] = int(kib)
    return dict(sorted(readings.items()))
