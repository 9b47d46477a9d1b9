"""DNS providers, node doors and the front door."""

from moorage_core.api.capabilities import MANAGE_ESTATES
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import doors
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.doors import Doors
from moorage_core.contracts.fleet import HostRef


class DoorOperations(Api):
    prefix = "/api/v1"

    get_doors = Operation(
        "GET /doors", Nothing, Doors, MANAGE_ESTATES, "Read the DNS zones, and how each door stands"
    )
    set_dns_zone = Operation(
        "PUT /doors/zones",
        doors.SetZone,
        Doors,
        MANAGE_ESTATES,
        "Add or change a DNS zone, once a record has been written to it and removed",
        deadline=Deadline.LONG,
    )
    remove_dns_zone = Operation(
        "DELETE /doors/zones/{name}",
        doors.ZoneRef,
        Doors,
        MANAGE_ESTATES,
        "Forget a DNS zone that no door uses",
    )
    open_node_door = Operation(
        "PUT /doors/hosts/{id}",
        doors.OpenNodeDoor,
        Doors,
        MANAGE_ESTATES,
        "Give a host a DNS name and a certificate, for joined estates that the mesh fails",
        deadline=Deadline.LONG,
    )
    close_node_door = Operation(
        "DELETE /doors/hosts/{id}",
        HostRef,
        Doors,
        MANAGE_ESTATES,
        "Close a host's door, and remove its name",
        deadline=Deadline.LONG,
    )
    set_front_door = Operation(
        "PUT /doors/front",
        doors.FrontDoorSettings,
        Doors,
        MANAGE_ESTATES,
        "Give the controller a name that can fail over",
        deadline=Deadline.LONG,
    )
    remove_front_door = Operation(
        "DELETE /doors/front",
        Nothing,
        Doors,
        MANAGE_ESTATES,
        "Give up the front door, and withdraw all that was shared for it",
        deadline=Deadline.LONG,
    )
    share_front_door = Operation(
        "PUT /doors/front/shares/{id}",
        doors.ShareFrontDoor,
        Doors,
        MANAGE_ESTATES,
        "Share the front door's DNS credentials and people's roles with an estate",
    )
    unshare_front_door = Operation(
        "DELETE /doors/front/shares/{id}",
        doors.StandInRef,
        Doors,
        MANAGE_ESTATES,
        "Withdraw what was shared with an estate for the front door",
    )
    stand_in = Operation(
        "PUT /doors/offered/{id}",
        doors.StandIn,
        Doors,
        MANAGE_ESTATES,
        "Agree to answer at an estate's front door while its controller is down",
        deadline=Deadline.LONG,
    )
    stand_down = Operation(
        "DELETE /doors/offered/{id}",
        doors.StandInRef,
        Doors,
        MANAGE_ESTATES,
        "Stop standing in for an estate, and hand its front door back",
        deadline=Deadline.LONG,
    )
