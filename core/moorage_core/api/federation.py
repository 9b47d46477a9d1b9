"""What a controller asks of another estate's. It is no part of the public API."""

from moorage_core.api.operation import PUBLIC, Api, Deadline, Operation
from moorage_core.contracts import federation
from moorage_core.contracts.common import Done, Nothing

JOINED = "joined"


class FederationApi(Api):
    prefix = "/api/v1/federation"

    prove = Operation(
        "GET /proof",
        federation.Challenge,
        federation.Proof,
        PUBLIC,
        "Have the controller sign for its certificate",
        deadline=Deadline.POLL,
    )
    apply = Operation(
        "POST /members",
        federation.Application,
        federation.Admission,
        PUBLIC,
        "Trade an invitation for a token",
    )
    greet = Operation(
        "POST /cards", federation.Greeting, federation.Greeted, JOINED, "Exchange cards"
    )
    leave = Operation("DELETE /members", Nothing, Done, JOINED, "Detach the calling estate")
    relay = Operation(
        "POST /relay",
        federation.Relayed,
        Done,
        JOINED,
        "Carry out a request of the public API, and give that request's own reply",
    )
