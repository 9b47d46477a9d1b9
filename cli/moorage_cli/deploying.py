"""`moorage controller deploy`."""

from typing import Annotated

import typer
from msgspec.structs import fields

from moorage_cli.calls import with_api
from moorage_cli.diagnostics import controller
from moorage_cli.lookup import DatastoreOption, datastore_id_of, find_iso
from moorage_cli.output import Json
from moorage_cli.prompts import ask_password
from moorage_cli.waiting import NoWait, run_task
from moorage_core.contracts.deploying import DeployController
from moorage_core.sizes import parse_mib

_DEFAULT = {each.name: each.default for each in fields(DeployController)}


def add_commands(root: typer.Typer) -> None:
    controller.command()(deploy)
    root.add_typer(controller, name="controller")


def deploy(
    iso: Annotated[str, typer.Option(help="The controller's ISO, as `image list` names it.")],
    name: Annotated[str, typer.Option(help="The VM's name.")] = _DEFAULT["name"],
    hostname: Annotated[str, typer.Option(help="Its host name.")] = _DEFAULT["hostname"],
    datastore: DatastoreOption = None,
    vcpus: Annotated[int, typer.Option(help="In all sockets together.")] = _DEFAULT["vcpus"],
    memory: Annotated[str, typer.Option(help="Such as 4G.")] = f"{_DEFAULT['memory_mib']}M",
    disk: Annotated[str, typer.Option(help="Such as 64G.")] = f"{_DEFAULT['disk_mib']}M",
    address: Annotated[
        str | None, typer.Option(help="Such as 10.0.0.5/24. By default, DHCP.")
    ] = None,
    gateway: Annotated[str | None, typer.Option(help="The default route's next hop.")] = None,
    dns: Annotated[list[str] | None, typer.Option(help="A DNS server; may be repeated.")] = None,
    no_wait: NoWait = False,
    as_json: Json = False,
) -> None:
    """On a standalone host, install a controller in a new VM.

    Asks for the controller's admin password, or reads standard input.
    """
    request = DeployController(
        name=name,
        hostname=hostname,
        vcpus=vcpus,
        memory_mib=parse_mib(memory),
        disk_mib=parse_mib(disk),
        address=address,
        gateway=gateway,
        dns=dns or [],
        iso_id=with_api(lambda api: find_iso(api, iso)).id,
        datastore_id=with_api(lambda api: datastore_id_of(api, datastore)),
        admin_password=ask_password("The new controller's admin password", twice=True),
    )
    run_task(lambda api: api.deploy_controller(request), no_wait, as_json)
