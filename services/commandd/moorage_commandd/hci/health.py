"""Turns what was observed of a pool into plain sentences, each with its next step."""

from collections.abc import Iterator
from typing import Literal

from moorage_commandd.hci import room
from moorage_commandd.hci.checks import UNKNOWN, WORDS
from moorage_commandd.hci.intent import Disk, Node
from moorage_commandd.hci.sight import Sight
from moorage_core.contracts.ceph import WITNESS, Usage
from moorage_core.contracts.hci import Finding, HciRecovery
from moorage_core.listing import some_of
from moorage_core.sizes import show_mib

Severity = Literal["info", "warning", "critical"]
_ORDER = ("critical", "warning", "info")
_ADD_ROOM = "Add disks, or delete what is not needed."


def finding(kind: str, severity: Severity, text: str, next_step: str, of: object = "") -> Finding:
    text = text[0].upper() + text[1:] if text.startswith("the ") else text
    return Finding(kind=kind, severity=severity, text=text, next_step=next_step, subject=str(of))


def findings(sight: Sight) -> list[Finding]:
    """The worst first. Nothing is said from an old report."""
    if sight.fresh is None:
        return [_silence(sight)]
    found = [each for node in sight.pool.nodes for each in _of_node(sight, node)]
    if sight.usage:
        found += [*_of_data(sight, sight.usage), *_of_room(sight, sight.usage)]
    else:
        text = "The pool gives no figures now, so its copies and its room are not known."
        found.append(finding("no-figures", "warning", text, "They return within a minute or so."))
    if under := sight.witness_host:
        text = f"The controller is the witness, and runs on {under.name}: one failure takes both."
        found.append(finding("witness-inside", "warning", text, "Move it out of this cluster."))
    worded = dict.fromkeys(WORDS.get(code, UNKNOWN) for code in sight.fresh.checks)
    found += [finding(*each) for each in worded if each]
    return sorted(found, key=lambda each: _ORDER.index(each.severity))


def _silence(sight: Sight) -> Finding:
    voters = [each for each in sight.pool.nodes if each.votes]
    absent = [
        each.name
        for each in voters
        if each.id not in sight.answering or sight.states[each.id].monitor != "running"
    ]
    hosts_answer = sight.answering - {WITNESS}  # The controller always reaches itself.
    if hosts_answer and 2 * len(absent) >= len(voters):
        text = (
            f"Too few of the pool's voting hosts answer: not {some_of(absent)}. "
            "Without a majority, nothing is read or written."
        )
        return finding("no-quorum", "critical", text, "Bring them back. It then resumes by itself.")
    check = "the storage network between the hosts" if hosts_answer else "that the hosts are up"
    text = "The pool does not report, so its health is not known."
    return finding("silent", "warning", text, f"Check {check}.")


def _of_node(sight: Sight, node: Node) -> Iterator[Finding]:
    assert sight.report
    name, down = node.name, sight.is_down(node)
    if node.held:
        text = f"{name} is in maintenance, so its copies are not made anew while it is off."
        yield finding("maintenance", "info", text, "End its maintenance when done.", node.id)
    elif down and node.id == sight.pool.witness_id:
        text = f"The witness, {name}, is lost. All works, but a further loss may stop the pool."
        step = "Bring it back, or check its network."
        yield finding("witness-lost", "warning", text, step, node.id)
    elif down and node.id in sight.answering:
        text = f"{name} runs, but the pool does not hear from it."
        yield finding("host-down", "warning", text, "Check its storage network.", node.id)
    elif down:
        step = "Bring it back, or decommission it if it is gone for good."
        yield finding("host-down", "warning", f"{name} is down.", step, node.id)
    elif sight.quorum.get(node.id) is False:
        text = f"{name} does not vote, so fewer hosts can be lost."
        step = "Check its clock and its storage network. A spare host takes over after 10 minutes."
        yield finding("not-voting", "warning", text, step, node.id)
    if down:
        return
    if node.address in sight.report.fenced:
        text = f"{name} is shut out of the datastore, since its VMs were taken over."
        step = "It is let in again by itself, once its old VMs are known to be gone."
        yield finding("fenced", "warning", text, step, node.id)
    for disk in sight.pool.disks_of(node.id):
        yield from _of_disk(sight, disk)


def disk_state(
    sight: Sight, disk: Disk
) -> Literal["adding", "working", "down", "missing", "draining", "drained", "unknown"]:
    seen, local = sight.disks.get(disk.id), sight.local(disk)
    if disk.state == "adding":
        return "adding"
    if sight.stale:
        return "unknown"
    if disk.state == "removing" and (seen is None or seen.shares == 0):
        return "drained"
    if seen is None or not seen.up:
        gone = disk.host_id in sight.answering and local and not local.present
        return "missing" if gone else "down"
    if disk.state != "in" or seen.draining:
        return "drained" if seen.shares == 0 else "draining"
    return "working"


def _of_disk(sight: Sight, disk: Disk) -> Iterator[Finding]:
    name, state = f"The disk {sight.pool.label(disk)}", disk_state(sight, disk)
    drive = sight.drive(disk) if disk.host_id in sight.answering else None
    if state == "missing":
        step = "Put it back, or replace it."
        yield finding("disk-missing", "warning", f"{name} is missing.", step, disk.id)
    elif state == "down":
        step = "Replace it, unless it is back in a few minutes."
        yield finding("disk-down", "warning", f"{name} is down.", step, disk.id)
    elif drive and drive.smart.health == "failing":
        text = f"{name} says that it is failing. {drive.smart.detail}".strip()
        yield finding("disk-failing", "warning", text, "Replace it while it works.", disk.id)
    elif state == "drained":
        step = "Remove it." if disk.state == "removing" else "Remove it, or refill it."
        yield finding("disk-drained", "info", f"{name} holds no data.", step, disk.id)
    elif state == "adding":
        step = "If no task is adding it, add it again or remove it."
        yield finding("disk-adding", "info", f"{name} is not in use yet.", step, disk.id)


def _of_data(sight: Sight, usage: Usage) -> Iterator[Finding]:
    if sight.regrouping and not usage.objects_unfound:
        text = "Some reads and writes wait, while the pool takes in a change of hosts or disks."
        yield finding("regrouping", "warning", text, "That should take a few seconds.")
    elif usage.blocked_shares or usage.objects_unfound:
        text = "Some data cannot be read or written now. VMs that need it wait."
        step = "Bring back the hosts and disks that are down, and remove none of them."
        yield finding("data-unavailable", "critical", text, step)
    elif usage.short_shares:
        text = "Some data has fewer copies than it should. All of it can be read and written."
        step = "Bring back or replace what is down, and take nothing else away."
        if recovery(sight, usage).state == "rebuilding":
            step = "It is being rebuilt. Take nothing away until that ends."
        yield finding("few-copies", "warning", text, step)


def _fullness(used: int, size: int) -> tuple[int, Severity | None]:
    percent = 100 * used // size if size else 0
    if percent >= room.CRITICAL_PERCENT:
        return percent, "critical"
    return percent, "warning" if percent >= room.WARNING_PERCENT else None


def _of_room(sight: Sight, usage: Usage) -> Iterator[Finding]:
    percent, severity = _fullness(usage.stored_mib, usage.stored_mib + usage.free_mib)
    if severity:
        text = f"The pool is {percent} per cent full, with {show_mib(usage.free_mib)} free."
        yield finding("pool-full", severity, text, _ADD_ROOM)
    working = sight.working
    for disk in working:
        seen = sight.disks[disk.id]
        percent, own = _fullness(seen.used_mib or 0, seen.size_mib or 0)
        if own and severity not in (own, "critical"):
            text = (
                f"The disk {sight.pool.label(disk)} is {percent} per cent full. "
                "All writes stop if one disk fills."
            )
            yield finding("disk-full", own, text, _ADD_ROOM, disk.id)
    # Where there are too few for a rebuild at all, the plan said so, and no alarm would ever end.
    for what, after in (("host", room.after_host_loss), ("disk", room.after_disk_loss)):
        if (left := after(sight.pool, working)) and not room.fits(usage.stored_mib, left):
            text = f"If a {what} were lost, the rest would have too little room for its copies."
            yield finding("no-room-to-rebuild", "warning", text, _ADD_ROOM)
            break


def survives(sight: Sight) -> list[str]:
    usage = sight.usage
    if sight.stale or usage is None:
        return []
    if usage.blocked_shares or usage.objects_unfound:
        return ["Nothing more: some data is unavailable already."]
    if usage.short_shares:
        return ["No further loss for sure: until all copies are back, one may pause VMs."]
    voting = [sight.pool.name_of(id) for id, is_in in sight.quorum.items() if is_in]
    if 2 * (len(voting) - 1) <= len(sight.quorum):
        return [
            "The loss of any one disk.",
            f"Not the loss of any of {some_of(voting)}: too few would be left to vote.",
        ]
    if under := sight.witness_host:
        return ["The loss of any one disk.", f"Not the loss of {under.name}, with the witness."]
    if sight.pool.shape == "sites" and len(voting) < len(sight.quorum):
        return ["The loss of any one disk, or any one host.", "Not the loss of a site, for sure."]
    return room.survives(sight.pool, sight.working, usage.stored_mib)


def recovery(sight: Sight, usage: Usage, most: int = 0) -> HciRecovery:
    """`most` is the largest backlog since there last was none."""
    left = usage.copies_missing + usage.copies_misplaced
    percent = min(99, 100 - 100 * left // max(most, left, 1))
    state: Literal["idle", "rebuilding", "rebalancing", "waiting"]
    moving = usage.recovery_objects_s or usage.recovery_bytes_s
    all_up = all(each.up or not each.counted for each in sight.disks.values())
    if sight.regrouping and not usage.short_shares:
        state, percent, text = "waiting", 0, "The pool is taking in a change of hosts or disks."
    elif usage.short_shares or usage.blocked_shares:
        checks = sight.report.checks if sight.report else []
        stuck = usage.blocked_shares or usage.objects_unfound or any("FULL" in c for c in checks)
        if moving or (all_up and not stuck and room.usable_mib(sight.pool, sight.working)):
            state, text = "rebuilding", f"Lost copies are being made anew: {percent} per cent done."
        else:
            state, percent = "waiting", 0
            text = "Copies are missing, and wait for room, or for a host or disk to return."
    elif left:
        state, text = "rebalancing", f"Data is being moved between disks: {percent} per cent done."
    else:
        state, percent, text = "idle", 100, "All data has all its copies."
    timed = left and usage.recovery_objects_s
    return HciRecovery(
        state=state,
        percent=percent,
        bytes_s=usage.recovery_bytes_s,
        remaining_s=left // usage.recovery_objects_s if timed else None,
        text=text,
    )
