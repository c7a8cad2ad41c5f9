"""Works out who is calling, applies the rate limit, and keeps nobody away from Streamlit's own routes.

Streamlit checks no sign-in on uploads or downloads, so everything is closed here unless it is listed as open. API
routes and pages check the caller's scope or role themselves, and the functions in `db` check again.
"""

import math
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.AuthRedirect_pb2 import AuthRedirect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from sourcedesk.api.app import API_PATHS, explain
from sourcedesk.api.health import PROBE_PATHS
from sourcedesk.core.network import is_loopback
from sourcedesk.db.access.accounts import needs_sign_in
from sourcedesk.db.access.callers import Identity
from sourcedesk.db.access.sessions import SESSION_COOKIE, identify
from sourcedesk.db.access.tokens import token_caller
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import StorageError
from sourcedesk.server.rate import RateLimit
from sourcedesk.server.refusal import refusal
from sourcedesk.server.sign_in import CALLBACK_PATH
from sourcedesk.settings import Settings

_NO_DATA = (*PROBE_PATHS, "/_stcore/health", "/_stcore/host-config", "/favicon.png", "/manifest.json")
_NO_DATA_FOLDERS = ("/static/", "/desk-assets/", "/api/docs/assets/")
_SIGN_IN = ("/sign-in", CALLBACK_PATH)
_STREAM = "/_stcore/stream"
_UPLOAD = "/_stcore/upload_file/"
_CLOSED_BY_SERVER = 1012
# What `st.login` sends to move the browser. With no address it loads the same page again, which leads to sign-in.
_RELOAD = ForwardMsg(auth_redirect=AuthRedirect(url="")).SerializeToString()


class Gate:
    def __init__(self, app: ASGIApp, database: Database, settings: Settings) -> None:
        self._app = app
        self._database = database
        self._settings = settings
        self._rate = RateLimit(settings.max_requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in _NO_DATA or scope["path"].startswith(_NO_DATA_FOLDERS):
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        try:
            identity, has_sign_in = await run_in_threadpool(self._identify, connection)
        except StorageError as error:
            is_http = scope["type"] == "http"
            unavailable = await explain(Request(scope), error) if is_http else refusal(scope, 503, "")
            return await unavailable(scope, receive, send)
        connection.state.identity = identity
        if turned_away := self._objection(connection, identity, has_sign_in):
            return await turned_away(scope, receive, send)
        if scope["type"] == "websocket":
            if has_sign_in:
                _forget_earlier_page(scope)
            receive = self._while_unchanged(connection, identity, receive, send)
        return await self._app(scope, receive, send)

    def _identify(self, connection: HTTPConnection) -> tuple[Identity | None, bool]:
        """The caller, and whether sign-in is set up. A token counts in the API only."""
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and connection.scope["path"].startswith(API_PATHS):
            caller = token_caller(self._database, token.strip())
            # Tokens of two projects may have one name, and must not share a rate limit.
            return Identity(f"{caller.actor.name} {caller.project.id}", (caller,)) if caller else None, True
        with self._database.read() as session:
            has_sign_in = needs_sign_in(session, self._settings)
        return identify(self._database, self._settings, connection.cookies.get(SESSION_COOKIE)), has_sign_in

    def _objection(self, connection: HTTPConnection, identity: Identity | None, has_sign_in: bool) -> ASGIApp | None:
        scope, path = connection.scope, connection.scope["path"]
        address = connection.client.host if connection.client else ""
        if not has_sign_in and not is_loopback(address):
            return refusal(scope, 403, "This desk has no sign-in, so it serves only the machine that it runs on.")
        if wait := self._rate.seconds_to_wait(f"caller {identity.name}" if identity else address):
            why = f"More than {self._rate.per_minute:,} requests a minute (SOURCEDESK_MAX_REQUESTS_PER_MINUTE)."
            return refusal(scope, 429, why, {"Retry-After": str(math.ceil(wait))})
        if identity:
            may_not = path.startswith(_UPLOAD) and not any(each.actor.has("reviewer") for each in identity.callers)
            return refusal(scope, 403, "Uploading needs the reviewer role.") if may_not else None
        # Over the stream nobody gets only the way to sign in.
        if path.startswith((*API_PATHS, *_SIGN_IN)) or path == _STREAM:
            return None
        if scope.get("method") == "GET" and not path.startswith(("/_stcore/", "/media/", "/downloads/")):
            wanted = f"{path}?{connection.url.query}".rstrip("?")
            return RedirectResponse("/sign-in?" + urlencode({"next": wanted}), 303)
        return refusal(scope, 401, "Sign in first.")

    def _while_unchanged(
        self, connection: HTTPConnection, identity: Identity | None, receive: Receive, send: Send
    ) -> Receive:
        """Callbacks run with the actor that drew them, so an open page is cut off once that actor is revoked."""
        secret = connection.cookies.get(SESSION_COOKIE)

        def is_unchanged() -> bool:
            try:
                now = identify(self._database, self._settings, secret)
            except StorageError:
                # No action can reach the database either, and the page says what is wrong.
                return True
            return now.keeps_rights_of(identity) if now and identity else now == identity

        async def checked_receive() -> Message:
            message = await receive()
            if message["type"] != "websocket.receive" or await run_in_threadpool(is_unchanged):
                return message
            await send({"type": "websocket.send", "bytes": _RELOAD})
            await send({"type": "websocket.close", "code": _CLOSED_BY_SERVER})
            return {"type": "websocket.disconnect", "code": _CLOSED_BY_SERVER}

        return checked_receive


def _forget_earlier_page(scope: Scope) -> None:
    """A browser that reconnects names its earlier Streamlit session third in this list, whoever that one was for."""
    headers = MutableHeaders(scope=scope)
    if offered := headers.get("sec-websocket-protocol"):
        headers["sec-websocket-protocol"] = ",".join(offered.split(",")[:2])
