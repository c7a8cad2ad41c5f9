"""The sign-in page, and the routes that set the session cookie."""

import logging
import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote

from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from sourcedesk.api.context import read_body
from sourcedesk.db.access.oidc import admit
from sourcedesk.db.access.passwords import SignInError, ThrottledError, sign_in
from sourcedesk.db.access.sessions import SESSION_COOKIE
from sourcedesk.db.engine.database import Database
from sourcedesk.server.single_sign_on import Attempt, Provider
from sourcedesk.settings import Settings

log = logging.getLogger(__name__)

CALLBACK_PATH = "/oauth2callback"

# Followed by the attempt's state, so that sign-ons in two tabs do not undo each other.
_ATTEMPT_COOKIE = "sourcedesk_sign_on_"
_PAGE = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
_FORM_BYTES = 32_768
_SIGN_ON_SECONDS = 900
# Browsers read a backslash as a slash and skip tabs and line breaks, so "/\host" and "/\t/host" lead to another site.
_PATH_HERE = re.compile(r"/(?![/\\]|sign-in)[^\x00-\x1f\\]*")


def page_here(wanted: str | None) -> str:
    return wanted if wanted and _PATH_HERE.fullmatch(wanted) else "/"


class SignInRoutes:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._provider = Provider(settings.oidc_issuer, settings) if settings.oidc_issuer else None

    def routes(self) -> list[Route]:
        return [
            Route("/sign-in", self._show, methods=["GET"]),
            Route("/sign-in", self._check_password, methods=["POST"]),
            Route("/sign-in/oidc", self._start_sign_on),
            Route(CALLBACK_PATH, self._finish_sign_on),
        ]

    async def _show(self, request: Request) -> Response:
        wanted = page_here(request.query_params.get("next"))
        return RedirectResponse(wanted, 303) if request.state.identity else self._form(wanted)

    async def _check_password(self, request: Request) -> Response:
        form = dict(parse_qsl((await read_body(request, _FORM_BYTES, "a sign-in form")).decode(errors="replace")))
        name, wanted = form.get("name", ""), page_here(form.get("next"))
        address = request.client.host if request.client else ""
        try:
            secret = await run_in_threadpool(
                sign_in, self._database, self._settings, name, form.get("password", ""), address
            )
        except SignInError as error:
            log.warning("a sign-in was refused", extra={"address": address})
            response = self._form(wanted, str(error), name, 429 if isinstance(error, ThrottledError) else 401)
            if isinstance(error, ThrottledError):
                response.headers["Retry-After"] = str(error.seconds)
            return response
        return self._let_in(request, secret, wanted)

    async def _start_sign_on(self, request: Request) -> Response:
        wanted = page_here(request.query_params.get("next"))
        if self._provider is None:
            return RedirectResponse("/sign-in", 303)
        try:
            address, attempt = await self._provider.begin(self._callback(request))
        except SignInError as error:
            return self._form(wanted, str(error), status=502)
        response = RedirectResponse(address, 303)
        kept = f"{attempt.nonce}:{attempt.code_verifier}:{quote(wanted, safe='')}"
        self._set_cookie(request, response, _ATTEMPT_COOKIE + attempt.state, kept, _SIGN_ON_SECONDS, CALLBACK_PATH)
        return response

    async def _finish_sign_on(self, request: Request) -> Response:
        state = request.query_params.get("state", "")
        kept = request.cookies.get(_ATTEMPT_COOKIE + state, "").split(":")
        # Without the cookie this browser did not ask to sign in, and somebody may be signing it in as themselves.
        if self._provider is None or len(kept) != 3 or not all(kept) or not (state.isascii() and state.isalnum()):
            return self._form("/", "That sign-in has expired. Please try again.", status=401)
        attempt, wanted = Attempt(state, kept[0], kept[1]), page_here(unquote(kept[2]))
        try:
            claims = await self._provider.finish(self._callback(request), attempt, request.query_params)
            secret = await run_in_threadpool(admit, self._database, self._settings, claims)
            response = self._let_in(request, secret, wanted)
        except SignInError as error:
            response = self._form(wanted, str(error), status=401)
        response.delete_cookie(_ATTEMPT_COOKIE + state, CALLBACK_PATH)
        return response

    def _callback(self, request: Request) -> str:
        return (self._settings.public_url or str(request.base_url).rstrip("/")) + CALLBACK_PATH

    def _let_in(self, request: Request, secret: str, wanted: str) -> Response:
        response = RedirectResponse(wanted, 303)
        self._set_cookie(request, response, SESSION_COOKIE, secret, int(self._settings.session_hours * 3600))
        return response

    def _set_cookie(
        self, request: Request, response: Response, name: str, value: str, seconds: int, path: str = "/"
    ) -> None:
        public_url = f"https://{request.headers.get('host')}"
        secure = request.url.scheme == "https" or public_url == self._settings.public_url
        response.set_cookie(name, value, max_age=seconds, path=path, httponly=True, samesite="lax", secure=secure)

    def _form(self, wanted: str, problem: str = "", name: str = "", status: int = 200) -> Response:
        single_sign_on = self._provider is not None
        return HTMLResponse(
            _PAGE.render(next=wanted, problem=problem, name=name, single_sign_on=single_sign_on), status
        )
