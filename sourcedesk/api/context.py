"""What routes are given. The server's gate has already worked out who is calling."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.responses import Response

from sourcedesk.core.limits import MIB
from sourcedesk.core.outcomes import Payload
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.callers import Caller, Identity, Scope
from sourcedesk.db.engine.database import Database
from sourcedesk.settings import Settings

_bearer = HTTPBearer(auto_error=False, description="From `sourcedesk tokens create`. A single-user desk needs none.")

PROJECT_HELP = "Needed only with no token, on a desk that has several projects. A token works in its own."


async def _caller(request: Request, _documented: Annotated[object, Depends(_bearer)]) -> Caller:
    identity: Identity | None = getattr(request.state, "identity", None)
    if identity is None:
        why = "Send a valid API token as `Authorization: Bearer …`."
        raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})
    caller = request.state.caller = identity.enter(request.query_params.get("project"))
    return caller


def _actor_with(scope: Scope) -> Callable[..., Any]:
    async def actor(caller: Annotated[Caller, Depends(_caller)]) -> Actor:
        return caller.require(scope)

    return actor


async def _database(request: Request, caller: Annotated[Caller, Depends(_caller)]) -> Database:
    """Within the caller's project."""
    database: Database = request.app.state.database
    return database.within(caller.project)


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


Reader = Annotated[Actor, Depends(_actor_with("read"))]
Submitter = Annotated[Actor, Depends(_actor_with("submit"))]
Reviewer = Annotated[Actor, Depends(_actor_with("review"))]
Monitor = Annotated[Actor, Depends(_actor_with("metrics"))]
TheDatabase = Annotated[Database, Depends(_database)]
TheSettings = Annotated[Settings, Depends(_settings)]


def respond(payload: Payload, status: int = 200) -> Response:
    return Response(payload.to_json(), status, media_type="application/json")


async def read_body(request: Request, most: int, limit: str) -> bytes:
    """Refuses a body as soon as it is known to pass `most`, whether or not it declared its length."""
    too_large = HTTPException(413, f"The request is larger than {most:,} bytes ({limit}).")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


async def _body(request: Request, settings: TheSettings, _checked_before_reading: Submitter) -> bytes:
    return await read_body(request, settings.max_request_bytes, "SOURCEDESK_MAX_REQUEST_BYTES")


Body = Annotated[bytes, Depends(_body)]


class _SmallRequest(Request):
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._body = await read_body(self, 4 * MIB, "the limit for labels, decisions and edits")
        return self._body


class SmallBodyRoute(APIRoute):
    """FastAPI reads a JSON body whole, and before it asks who is calling."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            return await handle(_SmallRequest(request.scope, request.receive))

        return bounded
