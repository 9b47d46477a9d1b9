"""The `moorage hci` commands that only look."""

from moorage_cli.calls import with_api
from moorage_cli.hci_lookup import candidates_of, cluster_id, enabled_hci_of, hci_of, is_eligible
from moorage_cli.lookup import ClusterArgument
from moorage_cli.output import (
    Json,
    local_unix_time,
    observed,
    print_details,
    print_json,
    print_list,
    print_result,
    printable,
    say,
    show_bytes,
)
from moorage_core.contracts.ceph import Drive, Smart
from moorage_core.contracts.fleet import ClusterRef
from moorage_core.contracts.hci import ClusterHci, HciCapacity, HciPerformance, HciRecovery
from moorage_core.sizes import show_mib


def show(cluster: ClusterArgument, as_json: Json = False) -> None:
    """Show the pool's health, capacity and protection, and what to do next."""
    now = hci_of(cluster)
    if now.state == "off":
        sentence = f"{now.cluster} has no pooled storage. See `moorage hci candidates`."
        print_result(now, sentence, as_json)
        return

    def seen(value: object) -> str:
        return "unknown" if value is None else observed(value, now.stale, now.age_s)

    def working(states: list[str]) -> str:
        return seen(f"{states.count('working')} of {len(states)} working")

    witness = now.witness
    details = {
        "Datastore": now.name,
        "State": now.state,
        "Health": seen(": ".join(filter(None, (now.health, now.summary)))),
        "Capacity": seen(now.capacity and _capacity(now.capacity)),
        "Copies": now.copies or None,
        "Survives": " ".join(now.survives) or None,
        "Hosts": working([each.state for each in now.hosts]),
        "Disks": working([each.state for each in now.disks]),
        "Witness": witness and f"{witness.address}, {_vote(witness.in_quorum)}",
        "Network": now.subnet,
        "Load": seen(now.performance and _load(now.performance)),
        "Recovery": seen(now.recovery and _recovery(now.recovery)),
        "Task": now.task_id,
    }
    print_details(now, details, as_json)
    for each in () if as_json else now.findings:
        print(f"\n{each.severity.capitalize()}: {printable(each.text)}")
        if each.next_step:
            print(f"  Next: {printable(each.next_step)}")


def candidates(cluster: ClusterArgument, as_json: Json = False) -> None:
    """List the members' disks and networks, and why any cannot be pooled."""
    found = candidates_of(cluster_id(cluster))
    if as_json:
        print_json(found)
        return
    print_list(
        [(host, drive) for host in found.hosts for drive in host.drives],
        {
            "disk": lambda row: f"{row[0].host}:{row[1].serial or row[1].disk_id}",
            "model": lambda row: row[1].model or None,
            "size": lambda row: show_mib(row[1].size_mib),
            "smart": lambda row: _smart(row[1].smart),
            "eligible": lambda row: _eligibility(row[1]),
        },
        "No member reports a disk.",
        as_json=False,
    )
    print()
    print_list(
        found.networks,
        {
            "subnet": lambda each: each.subnet,
            "network": lambda each: each.name,
            "purpose": lambda each: each.purpose,
            "missing on": lambda each: ", ".join(each.missing) or None,
        },
        "No member reports a network.",
        as_json=False,
    )
    for host in found.hosts:
        if host.problem:
            say(f"The disks of {host.host} are not known. {host.problem}")


def hosts(cluster: ClusterArgument, as_json: Json = False) -> None:
    """List the pool's hosts."""
    now = _marked_if_stale(enabled_hci_of(cluster))
    print_list(
        now.hosts,
        {
            "host": lambda each: each.host,
            "address": lambda each: each.address,
            "state": lambda each: each.state + (", fenced off" if each.fenced else ""),
            "vote": lambda each: _vote(each.in_quorum) if each.votes else None,
            "disks": lambda each: f"{each.disks_working} of {each.disks} working",
            "used": lambda each: _share(each.used_mib, each.size_mib),
            "reserved memory": lambda each: (
                "-" if each.reserved_memory_mib is None else show_mib(each.reserved_memory_mib)
            ),
        },
        "The pool has no hosts yet.",
        as_json,
    )


def disks(cluster: ClusterArgument, as_json: Json = False) -> None:
    """List the pool's disks, with what each says of its own health."""
    now = _marked_if_stale(enabled_hci_of(cluster))
    print_list(
        now.disks,
        {
            "disk": lambda each: f"{each.host}:{each.serial}",
            "model": lambda each: each.model or None,
            "state": lambda each: each.state,
            "used": lambda each: _share(each.used_mib, each.size_mib),
            "latency": lambda each: _in(each.latency_ms, " ms"),
            "smart": lambda each: _smart(each.smart),
            "temperature": lambda each: _in(each.smart.temperature_c, " C"),
            "wear": lambda each: _in(each.smart.wear_percent, "%"),
            "hours": lambda each: each.smart.power_on_hours,
            "media errors": lambda each: each.smart.media_errors,
        },
        "The pool has no disks yet.",
        as_json,
    )


def performance(cluster: ClusterArgument, as_json: Json = False) -> None:
    """List the pool's recent throughput and latency."""
    request = ClusterRef(id=enabled_hci_of(cluster).cluster_id)
    print_list(
        with_api(lambda api: api.get_hci_samples(request)).items,
        {
            "time": lambda each: local_unix_time(each.at),
            "read": lambda each: _rate(each.read_bytes_s),
            "written": lambda each: _rate(each.write_bytes_s),
            "reads/s": lambda each: each.read_ops_s,
            "writes/s": lambda each: each.write_ops_s,
            "latency": lambda each: _in(each.latency_ms, " ms"),
            "recovery": lambda each: _rate(each.recovery_bytes_s),
        },
        "Nothing has been measured yet.",
        as_json,
    )


def _marked_if_stale(now: ClusterHci) -> ClusterHci:
    if now.stale:
        say(observed("The pool does not answer, and this is its last report", True, now.age_s))
    return now


def _capacity(room: HciCapacity) -> str:
    raw = _share(room.raw_used_mib, room.raw_mib)
    return f"{_share(room.used_mib, room.usable_mib)} used; with all copies, {raw}"


def _load(now: HciPerformance) -> str:
    return f"{_rate(now.read_bytes_s)} read, {_rate(now.write_bytes_s)} written"


def _recovery(now: HciRecovery) -> str:
    if now.state == "idle":
        return now.text or now.state
    left = "" if now.remaining_s is None else f", about {-(-now.remaining_s // 60)} min left"
    return f"{now.state}, {now.percent}% at {_rate(now.bytes_s)}{left}. {now.text}"


def _eligibility(drive: Drive) -> str:
    if is_eligible(drive):
        return "yes"
    return "in the pool" if drive.pool_disk_id else f"no: {drive.refusal}"


def _smart(smart: Smart) -> str:
    return f"failing: {smart.detail}" if smart.health == "failing" else smart.health


def _vote(in_quorum: bool | None) -> str:
    return {True: "voting", False: "not voting", None: "unknown"}[in_quorum]


def _share(used_mib: int | None, size_mib: int | None) -> str:
    if used_mib is None or size_mib is None:
        return "unknown"
    return f"{show_mib(used_mib)} of {show_mib(size_mib)}"


def _rate(bytes_s: int) -> str:
    return f"{show_bytes(bytes_s)}/s"


def _in(value: int | None, unit: str) -> str | None:
    return None if value is None else f"{value}{unit}"
