"""Inviting, joining and detaching estates, and giving a reinstalled host its entry."""

from moorage_core.api.capabilities import MANAGE_ESTATES, MANAGE_HOSTS, READ
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import estates, fleet, reinstalls
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.tasks import Paged


class EstateOperations(Api):
    prefix = "/api/v1"

    get_own_estate = Operation(
        "GET /estate", Nothing, estates.OwnEstate, READ, "Read this estate's name and address"
    )
    edit_own_estate = Operation(
        "PATCH /estate",
        estates.EditOwnEstate,
        estates.OwnEstate,
        MANAGE_ESTATES,
        "Rename this estate, or advertise an address to those that it has joined",
    )
    invite_estate = Operation(
        "POST /estate/invitations",
        estates.Invite,
        estates.NewInvitation,
        MANAGE_ESTATES,
        "Make an invitation, with which one other estate can join",
    )
    list_invitations = Operation(
        "GET /estate/invitations",
        Paged,
        estates.Invitations,
        MANAGE_ESTATES,
        "List the invitations that can still be used",
    )
    withdraw_invitation = Operation(
        "DELETE /estate/invitations/{id}",
        estates.InvitationRef,
        Done,
        MANAGE_ESTATES,
        "Withdraw an invitation",
    )
    list_estates = Operation("GET /estates", Paged, estates.Estates, READ, "List joined estates")
    get_estate = Operation(
        "GET /estates/{id}", estates.EstateRef, estates.Estate, READ, "Read a joined estate"
    )
    join_estate = Operation(
        "POST /estates",
        estates.JoinEstate,
        estates.Estate,
        MANAGE_ESTATES,
        "Join the estate that made an invitation",
        deadline=Deadline.LONG,
    )
    edit_estate = Operation(
        "PATCH /estates/{id}",
        estates.EditEstate,
        estates.Estate,
        MANAGE_ESTATES,
        "Give or withdraw a consent, or call an estate at another address",
        deadline=Deadline.LONG,
    )
    detach_estate = Operation(
        "DELETE /estates/{id}",
        estates.EstateRef,
        estates.Detached,
        MANAGE_ESTATES,
        "Detach an estate, whether or not it answers",
        deadline=Deadline.LONG,
    )

    list_reinstalls = Operation(
        "GET /reinstalls",
        Nothing,
        reinstalls.Reinstalls,
        READ,
        "List the unreachable hosts whose hardware has been paired again as a new host",
    )
    confirm_reinstall = Operation(
        "POST /hosts/{id}/reinstalled",
        reinstalls.ConfirmReinstall,
        fleet.Host,
        MANAGE_HOSTS,
        "Confirm that a host was reinstalled, and give its entry to the new installation",
        deadline=Deadline.LONG,
    )
