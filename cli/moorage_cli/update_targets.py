"""The machine that `moorage update` means, and the wait for it across its reboot."""

from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from moorage_cli.lookup import find_host
from moorage_cli.output import printable
from moorage_cli.waiting import progress_bar
from moorage_core.api.controller import ControllerApi
from moorage_core.contracts import update_requests as requests
from moorage_core.contracts.common import HostId, Nothing
from moorage_core.contracts.fleet import HostRef, ListHosts
from moorage_core.contracts.tasks import Task, WaitForTask
from moorage_core.contracts.updates import UpdateStatus
from moorage_core.errors import (
    Invalid,
    NotFound,
    Timeout,
    Unauthenticated,
    Unavailable,
    error_from_code,
)
from moorage_core.public.releases import CONTROLLER, Direction
from moorage_core.public.vigil import REBOOT_PATIENCE_S, Vigil

if TYPE_CHECKING:
    from moorage_core.http.client import HttpClient


@dataclass(frozen=True)
class Machine:
    """With no `id`, it is the controller."""

    name: str
    id: HostId | None

    async def status(self, api: ControllerApi) -> UpdateStatus:
        if self.id is None:
            return await api.get_controller_update(Nothing())
        return await api.get_host_update(HostRef(id=self.id))

    async def upload(self, client: "HttpClient", size: int, body: AsyncIterable[bytes]) -> Task:
        if self.id is None:
            own = requests.UploadUpdate(size_bytes=size)
            return await client.upload(ControllerApi.upload_controller_update, own, body)
        request = requests.UploadHostUpdate(id=self.id, size_bytes=size)
        return await client.upload(ControllerApi.upload_host_update, request, body)

    async def switch(
        self, api: ControllerApi, direction: Direction, version: str, stop_vms: bool
    ) -> Task:
        forward = direction == "activate"
        if self.id is None:
            own = api.activate_controller_update if forward else api.roll_back_controller
            return await own(requests.ChangeRelease(version=version))
        call = api.activate_host_update if forward else api.roll_back_host
        return await call(
            requests.ChangeHostRelease(id=self.id, version=version, stop_vms=stop_vms)
        )

    async def discard(self, api: ControllerApi) -> None:
        if self.id is None:
            await api.discard_controller_update(Nothing())
        else:
            await api.discard_host_update(HostRef(id=self.id))


async def find_machine(api: ControllerApi, host: str | None, controller: bool) -> Machine:
    if host is not None and controller:
        raise Invalid("Give --host or --controller, not both.")
    if controller:
        return Machine(CONTROLLER, None)
    alone = (await api.get_session(Nothing())).role == "host"
    if host is None and not alone:
        raise Invalid("Say which machine, with --host HOST or --controller.")
    try:
        if host is None:
            found = (await api.list_hosts(ListHosts())).items[0]
        else:
            found = await find_host(api, host)
    except (Unavailable, Timeout):
        if not alone:
            raise
        # While hostd is down a host cannot name itself, and a rollback may be the cure.
        return Machine("this host", HostId(UUID(int=0)))
    return Machine(found.name, found.id)


async def see_through(
    api: ControllerApi, machine: Machine, task: Task, version: str
) -> UpdateStatus:
    """The task is lost if a standalone host reboots, or a controller restores its database."""
    with progress_bar() as bar:
        row = bar.add_task("", total=100)

        async def show(percent: int | None, message: str) -> None:
            text = ": ".join(filter(None, (task.title, message)))
            bar.update(row, description=printable(text), completed=percent)

        vigil = Vigil(machine.name, show, REBOOT_PATIENCE_S)
        try:
            with suppress(NotFound):
                while task.finished_at is None:
                    await show(task.percent, task.message)
                    task = await vigil.ask(partial(api.get_task, WaitForTask(id=task.id, wait_s=5)))
            if task.error is None:
                return await vigil.until_running(version, partial(machine.status, api))
        except Unauthenticated as error:
            raise Unauthenticated(
                f"{error} The outcome is not known here: run `moorage login` again, "
                "then `moorage update status`."
            ) from None
    raise error_from_code(task.error.code, task.error.detail)
