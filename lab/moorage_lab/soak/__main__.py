"""Runs the fault campaign on a lab of its own: python -m moorage_lab.soak OUTPUT"""

import sys
import time
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from moorage_core.errors import MoorageError
from moorage_lab import lifecycle, linux
from moorage_lab.soak.campaign import Campaign, Report
from moorage_lab.soak.faults import Faults

_LAB = "soak"


def _say(text: str) -> None:
    print(time.strftime("%X"), text, file=sys.stderr)


def main(
    output: Path,
    seed: int = 1,
    faults: Annotated[int, typer.Option(min=1, max=10_000)] = 200,
    first_round: Annotated[int, typer.Option(help="To repeat a round's faults.")] = 1,
) -> None:
    linux.unshare(linux.NEW_MOUNTS)
    lifecycle.down(_LAB)
    lab, report = lifecycle.up(_LAB, say=_say), Report(seed)
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        doer = Faults(lab, _say)
        with doer.small_shared_folder():
            Campaign(lab, doer, report, _say).run(faults, first_round)
    except MoorageError as error:
        report.violation = str(error)
        journals = output.with_name(f"soak-{seed}-journals")
        journals.mkdir(exist_ok=True)
        lab.save_journals(journals)
        sys.exit(f"{error} The journals are in {journals}.")
    finally:
        output.write_bytes(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
        lab.down()
    print(f"{sum(report.faults.values())} faults in {report.rounds} rounds, and no violation.")


if __name__ == "__main__":
    typer.run(main)
