"""`moorage backup job`."""

import re
from typing import Annotated, get_args

import typer
from msgspec.structs import asdict, replace

from moorage_cli.backup_repositories import RepositoryOption, repository_id_of
from moorage_cli.calls import with_api
from moorage_cli.estate_option import offer_estate
from moorage_cli.lookup import NameArgument, every, find_vm, pick
from moorage_cli.notation import one_of, parse_bandwidth, parse_folder
from moorage_cli.output import Json, local_time, print_list, print_result
from moorage_cli.prompts import Yes, confirm_at_terminal
from moorage_cli.waiting import NoWait, run_task
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import backup_jobs as jobs
from moorage_core.contracts.backup_jobs import BackupJob, Retention, Timetable, VmSelection
from moorage_core.contracts.tasks import Paged
from moorage_core.errors import Invalid

app = typer.Typer(help="Back VMs up on a schedule.", no_args_is_help=True)

_WHEN = "Days and times, such as 02:00, 'mon,thu 02:00,14:00' or 'every 4h'."
Named = Annotated[str, typer.Argument(help="The job's name or id.")]
Vms = Annotated[list[str] | None, typer.Option("--vm", help="A VM. Repeat it for more.")]
Folders = Annotated[list[str] | None, typer.Option("--folder", help="The VMs in a folder.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="The VMs with a tag.")]
Everything = Annotated[bool, typer.Option("--all", help="Every VM.")]
_TEST_AT = typer.Option(help="When to test the newest backups, or never.")
_ZONE = typer.Option(help="Of both schedules, such as Europe/Berlin.")
_KEEP = typer.Option(help="Such as last=3,daily=7,weekly=4,monthly=6.")
_BANDWIDTH = typer.Option(help="A cap on the whole job, such as 100M.")
_AT_ONCE = typer.Option(help="How many VMs are backed up at once.")
_PATIENCE = typer.Option(help="Seconds that a test waits for the agent.")


def parse_timetable(text: str, zone: str) -> Timetable:
    days, times = [], []
    for word in re.findall(r"every\s+\w+|[^\s,]+", text.lower()):
        if found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", word):
            times.append(f"{found[1]:0>2}:{found[2]}")
        elif found := re.fullmatch(r"every\s+(1|2|3|4|6|8|12)h", word):
            times += [f"{hour:02}:00" for hour in range(0, 24, int(found[1]))]
        elif word != "daily":
            noun = "a time such as 02:30, an interval that divides the day, or a day"
            days.append(one_of(get_args(jobs.Weekday), word, noun))
    if not times:
        raise Invalid(f"{text!r} names no time of day. {_WHEN}")
    return Timetable(times=sorted(set(times)), days=list(dict.fromkeys(days)), time_zone=zone)


def parse_retention(text: str) -> Retention:
    counts = {"last": 1}
    for part in text.split(","):
        rule, _, count = part.strip().rpartition("=")
        if not re.fullmatch("[0-9]{1,4}", count):
            raise Invalid(f"{part!r} is not a rule and a count, such as daily=7.")
        counts[one_of(Retention.__struct_fields__, rule or "last", "a rule")] = int(count)
    return Retention(**counts)


@app.command()
def create(
    name: NameArgument,
    vms: Vms = None,
    folders: Folders = None,
    tags: Tags = None,
    everything: Everything = False,
    at: Annotated[str, typer.Option(help=_WHEN)] = "02:00",
    test_at: Annotated[str, _TEST_AT] = "never",
    time_zone: Annotated[str, _ZONE] = "UTC",
    keep: Annotated[str, _KEEP] = "last=7",
    repository: RepositoryOption = None,
    bandwidth: Annotated[str, _BANDWIDTH] = "none",
    at_once: Annotated[int, _AT_ONCE] = 4,
    test_timeout: Annotated[int, _PATIENCE] = 300,
    as_json: Json = False,
) -> None:
    """Create a job for some VMs, folders or tags."""

    async def submit(api: ControllerApi) -> BackupJob:
        request = jobs.CreateBackupJob(
            name=name,
            selection=await _selection(api, vms, folders, tags, everything),
            schedule=parse_timetable(at, time_zone),
            repository_id=await repository_id_of(api, repository),
            retention=parse_retention(keep),
            cap_mib_s=parse_bandwidth(bandwidth),
            at_once=at_once,
            test_schedule=None if test_at == "never" else parse_timetable(test_at, time_zone),
            test_timeout_s=test_timeout,
        )
        return await api.create_backup_job(request)

    _print_saved(with_api(submit), as_json)


@app.command()
def edit(
    job: Named,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
    vms: Vms = None,
    folders: Folders = None,
    tags: Tags = None,
    everything: Everything = False,
    at: Annotated[str | None, typer.Option(help=_WHEN)] = None,
    test_at: Annotated[str | None, _TEST_AT] = None,
    time_zone: Annotated[str | None, _ZONE] = None,
    keep: Annotated[str | None, _KEEP] = None,
    repository: RepositoryOption = None,
    bandwidth: Annotated[str | None, _BANDWIDTH] = None,
    at_once: Annotated[int | None, _AT_ONCE] = None,
    test_timeout: Annotated[int | None, _PATIENCE] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Run on schedule.")] = None,
    as_json: Json = False,
) -> None:
    """Change a job. Any of --vm, --folder, --tag and --all replaces its whole selection."""
    found = _find(job)
    zone = time_zone or found.schedule.time_zone

    def timetable(typed: str | None, present: Timetable | None) -> Timetable | None:
        if typed is None:
            return replace(present, time_zone=time_zone) if present and time_zone else None
        return parse_timetable(typed, zone)

    async def submit(api: ControllerApi) -> BackupJob:
        selection = await _selection(api, vms, folders, tags, everything)
        request = jobs.EditBackupJob(
            id=found.id,
            revision=found.revision,
            name=name,
            selection=None if selection == VmSelection() else selection,
            schedule=timetable(at, found.schedule),
            repository_id=await repository_id_of(api, repository),
            retention=None if keep is None else parse_retention(keep),
            enabled=enabled,
            cap_mib_s=None if bandwidth is None else parse_bandwidth(bandwidth),
            at_once=at_once,
            test_schedule=None if test_at == "never" else timetable(test_at, found.test_schedule),
            test_timeout_s=test_timeout,
            no_tests=test_at == "never",
        )
        return await api.edit_backup_job(request)

    _print_saved(with_api(submit), as_json)


@app.command("list")
def list_jobs(as_json: Json = False) -> None:
    """List the jobs."""
    print_list(
        with_api(lambda api: every(api.list_backup_jobs, Paged())),
        {
            "name": lambda each: each.name,
            "vms": lambda each: _selected(each.selection),
            "repository": lambda each: each.repository,
            "schedule": lambda each: each.schedule,
            "keeps": lambda each: ",".join(
                f"{rule}={count}" for rule, count in asdict(each.retention).items() if count
            ),
            "tests": lambda each: each.test_schedule,
            "last": lambda each: (
                each.last_run_at
                and f"{local_time(each.last_run_at)} {each.last_outcome or 'under way'}"
            ),
            "next": lambda each: local_time(each.next_run_at) if each.next_run_at else "off",
        },
        "No backup jobs. Create one with `moorage backup job create`.",
        as_json,
    )


@app.command()
def run(
    job: Named,
    test: Annotated[bool, typer.Option("--test", help="Its restore tests instead.")] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """Run a job now. Its schedule stays as it is."""
    request = jobs.RunBackupJob(id=_find(job).id, test=test)
    run_task(lambda api: api.run_backup_job(request), no_wait, as_json)


@app.command()
def delete(job: Named, yes: Yes = False, as_json: Json = False) -> None:
    """Delete a job. Its backups stay, and nothing prunes them any more."""
    found = _find(job)
    confirm_at_terminal(f"Delete {found.name}? It will back up no VM again.", yes)
    done = with_api(lambda api: api.delete_backup_job(jobs.BackupJobRef(id=found.id)))
    print_result(done, f"Deleted {found.name}. Its backups stay.", as_json)


async def _selection(
    api: ControllerApi,
    vms: list[str] | None,
    folders: list[str] | None,
    tags: list[str] | None,
    everything: bool,
) -> VmSelection:
    return VmSelection(
        all_vms=everything,
        vm_ids=[(await find_vm(api, each)).id for each in vms or []],
        folders=[parse_folder(each) for each in folders or []],
        tags=tags or [],
    )


def _selected(selection: VmSelection) -> str:
    named = [f"{len(selection.vm_ids)} by name"] if selection.vm_ids else []
    named += [f"folder {each}" for each in selection.folders]
    named += [f"tag {each}" for each in selection.tags]
    return "all" if selection.all_vms else ", ".join(named)


def _print_saved(job: BackupJob, as_json: bool) -> None:
    then = f"next runs at {local_time(job.next_run_at)}" if job.next_run_at else "is off"
    print_result(job, f"{job.name} {then}.", as_json)


def _find(typed: str) -> BackupJob:
    return pick("backup job", typed, with_api(lambda api: every(api.list_backup_jobs, Paged())))


offer_estate(app)
