"""A host's view of its cluster: in brief before sign-in, and in full after."""

from datetime import UTC, datetime

from moorage_console.views.text import Alert, Fact, Line
from moorage_core.contracts.quorum import HostView, PeerView, Switching
from moorage_core.errors import MoorageError

_NAME_COLUMNS = 24


def quorum_fact(view: HostView | MoorageError, *, every_alarm: bool = False) -> Fact:
    if isinstance(view, MoorageError):
        return Fact("Cluster", [Alert(f"could not be read. {view}")])
    if view.quorum == "unknown":
        return Fact("Cluster", [Alert(f"quorum unknown. {view.detail}")])
    count = f"{view.alive} of {view.members} members"
    values: list[str | Alert] = [f"{view.cluster}: quorum {view.quorum}, {count} ({view.mode})"]
    if every_alarm:
        values += [Alert(f"ALARM: {each.message}") for each in view.alarms]
    elif view.alarms:
        more = f" And {len(view.alarms) - 1} more." if len(view.alarms) > 1 else ""
        values.append(Alert(f"ALARM: {view.alarms[0].message}{more}"))
    return Fact("Cluster", values)


def quorum_page(view: HostView | MoorageError | None) -> list[Line]:
    if view is None:
        return ["This host has not been told of a cluster."]
    if isinstance(view, MoorageError):
        return [quorum_fact(view)]
    width = min(max((len(peer.name) for peer in view.peers), default=0), _NAME_COLUMNS)
    return [
        quorum_fact(view, every_alarm=True),
        "",
        Fact("Peers", [_peer(each, width) for each in view.peers]),
        "",
        Fact("Arm switch", [_use(each) for each in view.switchings] or ["never used"]),
    ]


def _peer(peer: PeerView, width: int) -> str | Alert:
    name = peer.name.ljust(width)
    if peer.state == "silent":
        return Alert(f"{name}  silent for {peer.silent_s} s. {peer.detail}")
    return f"{name}  {peer.state}"


def _use(switching: Switching) -> str:
    when = datetime.fromtimestamp(switching.at, UTC).strftime("%Y-%m-%d %H:%M UTC")
    refused = f" Refused: {switching.refusal}" if switching.refusal else ""
    return f"{when}: {switching.mode}, by {switching.actor}.{refused}"
