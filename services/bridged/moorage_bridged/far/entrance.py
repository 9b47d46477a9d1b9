"""The routes under /api/v1/far, and how their callers are known."""

from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from moorage_bridged.far.grants import Grants
from moorage_core.api.operation import Operation
from moorage_core.contracts.common import EstateId
from moorage_core.contracts.reach import Grant
from moorage_core.errors import Forbidden
from moorage_core.http import server
from moorage_core.tunnels import Asker, asker_of

_DOOR = web.AppKey("door", bool)


class Entrance:
    """A handler first asks it who is calling."""

    def __init__(self, app: web.Application, grants: Grants) -> None:
        self._app = app
        self._grants = grants
        self._at_doors: list[tuple[Operation[Any, Any], server.Handler]] = []

    def add(self, operation: Operation[Any, Any], handler: server.Handler, *, door: bool) -> None:
        """With `door`, it is served at the host's node door too."""
        server.add_route(self._app, operation, handler)
        if door:
            self._at_doors.append((operation, handler))

    def door_app(self) -> web.Application:
        """For the listener of a node door. It holds the routes that were added so far."""
        app = server.new_app()
        app[_DOOR] = True
        for operation, handler in self._at_doors:
            server.add_route(app, operation, handler)
        return app

    def asker(self, http: web.Request) -> Asker:
        """A node of another estate, known by its tunnel."""
        asker = asker_of(http)
        if asker is None or asker.own:
            raise Forbidden("This is answered only to another estate, through its tunnel.")
        return asker

    def estate(self, http: web.Request) -> EstateId:
        """For what needs no reach. At a door there is no tunnel, so the token tells."""
        return (self.holder(http) if _DOOR in http.app else self.asker(http)).estate

    def holder(self, http: web.Request) -> Grant:
        """An estate that holds reach. Except at a door, its token is void outside its tunnel."""
        grant = self._grants.identify(server.bearer_token(http), datetime.now(UTC))
        if _DOOR not in http.app and self.asker(http).estate != grant.estate:
            raise Forbidden("That token was minted for another estate.")
        return grant
