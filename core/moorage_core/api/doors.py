"""What bridged answers by itself about its node door."""

from moorage_core.api.operation import Api, Operation
from moorage_core.api.reach import REACH
from moorage_core.contracts import doors
from moorage_core.contracts.certificates import CertificateRequest, ServedCertificate
from moorage_core.contracts.common import Done, Nothing

_CONTROLLER = "controller"


class NodeDoorApi(Api):
    prefix = "/api/v1/agent"

    request_door_certificate = Operation(
        "POST /door/request",
        doors.DoorName,
        CertificateRequest,
        _CONTROLLER,
        "Make a key for the door, and a signing request for it",
    )
    install_door_certificate = Operation(
        "PUT /door/certificate",
        doors.DoorChain,
        ServedCertificate,
        _CONTROLLER,
        "Check the answer to that request, and serve it to new connections",
    )
    open_door = Operation(
        "PUT /door",
        doors.AdmitToDoor,
        ServedCertificate,
        _CONTROLLER,
        "Keep the door open to these addresses alone",
    )
    close_door = Operation(
        "DELETE /door", Nothing, Done, _CONTROLLER, "Close the door, and erase its key"
    )


class WitnessApi(Api):
    """For the estates that hold reach."""

    prefix = "/api/v1/far"

    last_polled = Operation(
        "GET /last-polled",
        Nothing,
        doors.ControllerHeard,
        REACH,
        "Read how long ago the host's controller polled it",
    )
