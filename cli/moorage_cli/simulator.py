"""`moorage sim`. The simulator imports the services, so it is a process of its own."""

import subprocess
import sys
from typing import Annotated, Any

import msgspec
import typer

from moorage_cli.output import Json, print_json
from moorage_core.errors import Failed, Invalid

app = typer.Typer(no_args_is_help=True)

_MAX_TRACED = 100


@app.command()
def ha(
    seeds: Annotated[int, typer.Option(min=1, max=10**8, help="How many runs.")] = 300,
    first_seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first run's seed.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Processes to run them in.")] = 1,
    bug: Annotated[str | None, typer.Option(help="Plant this bug, to see it caught.")] = None,
    trace: Annotated[bool, typer.Option("--trace", help="Print all that happens.")] = False,
    as_json: Json = False,
) -> None:
    """Check leases and failover under faults drawn from seeds. Exits with 1 on a violation."""
    if trace and seeds > _MAX_TRACED:
        raise Invalid(f"At most {_MAX_TRACED} runs are traced. Add --seeds 1.")
    options = [f"--seeds={seeds}", f"--first-seed={first_seed}", f"--jobs={jobs}"]
    options += [f"--bug={bug}"] * (bug is not None) + ["--trace"] * trace
    command = [sys.executable, "-P", "-m", "moorage_sim", *options]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if not ended.stdout:
        last_words = ended.stderr.strip().rpartition("\n")[2]
        raise Failed(last_words or f"The simulator ended with the status {ended.returncode}.")
    summary = msgspec.json.decode(ended.stdout)
    (print_json if as_json else _print_summary)(summary)
    raise typer.Exit(ended.returncode)


def _print_summary(summary: Any) -> None:
    for line in summary["trace"]:
        print(line)
    for each in summary["findings"]:
        print(f"Seed {each['seed']}: {each['kind']}: {each['detail']}")
    print(", ".join(f"{name}: {summary[name]}" for name in ("runs", "violations", "simulated_s")))
    print(", ".join(f"{name}: {count}" for name, count in summary["events"].items()))
