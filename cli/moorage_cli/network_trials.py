"""Sends a change to a host's networking, and confirms it if the host puts it on trial."""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

import typer

from moorage_cli.calls import with_api
from moorage_cli.network_lookup import read_networking
from moorage_cli.output import print_result, say
from moorage_core.contracts.fleet import Host, HostRef
from moorage_core.contracts.switching import (
    Adapter,
    ChangeHostNetworking,
    HostChangeRef,
    Networking,
    PendingNetworking,
    PortGroup,
    Switch,
)
from moorage_core.errors import Conflict, Failed, MoorageError, NotFound, Timeout, Unreachable

NoConfirm = Annotated[
    bool, typer.Option("--no-confirm", help="Leave a trial for `host network confirm`.")
]
Within = Annotated[
    int,
    typer.Option(
        metavar="SECONDS", help="From 5 to 600. A trial is undone if not confirmed by then."
    ),
]
WITHIN_S = 60

# Links go on carrying traffic for a moment after a change that will cut them.
_SETTLING_S = 3.0
_RETRY_S = 1.0
_ATTEMPT_S = 10.0


@dataclass(frozen=True)
class HostChange:
    """A host's networking as it was read, and how a change to it is to be seen through."""

    host: Host
    now: Networking
    no_confirm: bool
    within_s: int
    as_json: bool

    @classmethod
    def of(cls, host: str, no_confirm: bool, within_s: int, as_json: bool) -> "HostChange":
        found, now = with_api(lambda api: read_networking(api, host))
        return cls(found, now, no_confirm, within_s, as_json)

    def send(self, part: Switch | PortGroup | Adapter | UUID, done: str) -> None:
        """Adds or replaces an object, or removes the one with this id."""
        request = ChangeHostNetworking(
            id=self.host.id,
            revision=self.now.revision,
            switches=[part] if isinstance(part, Switch) else [],
            networks=[part] if isinstance(part, PortGroup) else [],
            adapters=[part] if isinstance(part, Adapter) else [],
            remove=[part] if isinstance(part, UUID) else [],
            confirm_within_s=self.within_s,
        )
        try:
            after = with_api(lambda api: api.change_networking(request))
        except (Unreachable, Timeout) as error:
            raise type(error)(
                f"{error} {self.host.name} may have made the change. If that cut it off, it will "
                f"undo the change by itself within {self.within_s} s. {self._look()}"
            ) from None
        # Somebody else's trial is not ours to confirm.
        theirs = self.now.pending and self.now.pending.id
        if after.pending and after.pending.id != theirs:
            if self.no_confirm:
                say(trial_notice(self.host.name, after.pending))
            else:
                after = self._confirm(after, after.pending)
        print_result(after, done, self.as_json)

    def _confirm(self, tried: Networking, trial: PendingNetworking) -> Networking:
        name = self.host.name
        say(f"The change is on trial. Checking that {name} can still be reached.")
        end = time.monotonic() + trial.remaining_s
        time.sleep(min(_SETTLING_S, trial.remaining_s / 3))
        while True:
            try:
                return self._keep(tried, trial)
            except MoorageError as error:
                if not error.retryable:
                    raise
                left_s = end - time.monotonic()
                if left_s < 2 * _RETRY_S:
                    when = f"within {math.ceil(left_s)} s" if left_s > 0 else "now"
                    raise Unreachable(
                        f"{name} could not be reached to confirm the change, and will undo it "
                        f"by itself {when}. {error} {self._look()}"
                    ) from None
            time.sleep(_RETRY_S)

    def _keep(self, tried: Networking, trial: PendingNetworking) -> Networking:
        """Each call has a new connection: an old one would not prove that others can be made."""
        request = HostChangeRef(id=self.host.id, change=trial.id)
        try:
            return with_api(
                lambda api: asyncio.wait_for(api.confirm_networking(request), _ATTEMPT_S)
            )
        except TimeoutError:
            raise Timeout(f"No answer came in {_ATTEMPT_S:g} s.") from None
        except (NotFound, Conflict):
            # The trial is over: undone, or kept by an attempt whose answer was lost.
            now = with_api(lambda api: api.get_networking(HostRef(id=self.host.id)))
            if now.pending and now.pending.id == trial.id:
                raise
            if now.pending is None and _configured(now) == _configured(tried):
                return now
            raise Failed(
                f"{self.host.name} could not be reached in time to confirm the change, "
                f"or it was undone. {self._look()}"
            ) from None

    def _look(self) -> str:
        return f"`moorage host network show {self.host.name}` tells what is in force."


def trial_notice(host: str, trial: PendingNetworking) -> str:
    return (
        f"A change is on trial: {host} will undo it in {trial.remaining_s} s, "
        f"unless you run `moorage host network confirm {host}`."
    )


def _configured(now: Networking) -> list[dict[UUID, list[object]]]:
    """Without what is observed, which changes by itself."""
    kinds = ((Switch, now.switches), (PortGroup, now.networks), (Adapter, now.adapters))
    return [
        {each.id: [getattr(each, name) for name in kind.__struct_fields__] for each in objects}
        for kind, objects in kinds
    ]
