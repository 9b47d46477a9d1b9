"""Asks polkit whether a caller on the bus may do something."""

from dbus_fast import Message, Variant
from dbus_fast.aio import MessageBus

from moorage_core.bus.connection import call
from moorage_core.errors import Forbidden

_NO_INTERACTION = 0


async def authorize(bus: MessageBus, sender: str, action: str, timeout_s: float) -> None:
    # A bus name, unlike a process id, is never reused by someone else.
    subject = ["system-bus-name", {"name": Variant("s", sender)}]
    question = Message(
        destination="org.freedesktop.PolicyKit1",
        path="/org/freedesktop/PolicyKit1/Authority",
        interface="org.freedesktop.PolicyKit1.Authority",
        member="CheckAuthorization",
        signature="(sa{sv})sa{ss}us",
        body=[subject, action, {}, _NO_INTERACTION, ""],
    )
    # The reply is a struct, and so is true even for a denial. Root is always authorized.
    ((is_authorized, _is_challenge, _details),) = await call(bus, question, timeout_s)
    if not is_authorized:
        raise Forbidden(f"Access denied: this user is not authorized by polkit for {action}.")
