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
from sourcedesk.dashboard.sign_in import START_OIDC
from sourcedesk.db.access.passwords import SignInError, ThrottledError, sign_in
from sourcedesk.db.access.sessions import SESSION_COOKIE, redeem_ticket
from sourcedesk.db.engine.database import Database
from sourcedesk.settings import Settings

log = logging.getLogger(__name__)

RETURN_COOKIE = "sourcedesk_return"
"""Set while a single sign-on is under way: the page to come back to."""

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

    def routes(self) -> list[Route]:
        return [
            Route("/sign-in", self._show, methods=["GET"]),
            Route("/sign-in", self._check_password, methods=["POST"]),
            Route("/sign-in/oidc", self._start_sign_on),
            Route("/sign-in/finish", self._finish_sign_on),
        ]

    async def _show(self, request: Request) -> Response:
        wanted = page_here(request.query_params.get("next"))
        if request.state.caller:
            return RedirectResponse(wanted, 303)
        if RETURN_COOKIE not in request.cookies:
            return self._form(wanted)
        # Streamlit sends a browser back without a word when the provider refuses or its token is not valid.
        response = self._form(page_here(unquote(request.cookies[RETURN_COOKIE])), "Single sign-on did not finish.")
        response.delete_cookie(RETURN_COOKIE)
        return response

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
        response = RedirectResponse(f"/?{START_OIDC}=1", 303)
        wanted = quote(page_here(request.query_params.get("next")), safe="")
        self._set_cookie(request, response, RETURN_COOKIE, wanted, _SIGN_ON_SECONDS)
        return response

    def _finish_sign_on(self, request: Request) -> Response:
        # Without the cookie this browser did not ask to sign in, and somebody is trying to sign it in as themselves.
        wanted, ticket = request.cookies.get(RETURN_COOKIE), request.query_params.get("ticket", "")
        if wanted and (secret := redeem_ticket(self._database, self._settings, ticket)):
            return self._let_in(request, secret, page_here(unquote(wanted)))
        return self._form("/", "That sign-in has expired. Please try again.", status=401)

    def _let_in(self, request: Request, secret: str, wanted: str) -> Response:
        response = RedirectResponse(wanted, 303)
        self._set_cookie(request, response, SESSION_COOKIE, secret, int(self._settings.session_hours * 3600))
        # Streamlit's record of the identity has done its job. Left there, it would sign the person back in.
        for name in request.cookies:
            if name == RETURN_COOKIE or re.fullmatch(r"_streamlit_user\w*", name, re.ASCII):
                response.delete_cookie(name)
        return response

    def _set_cookie(self, request: Request, response: Response, name: str, value: str, seconds: int) -> None:
        public_url = f"https://{request.headers.get('host')}"
        secure = request.url.scheme == "https" or public_url == self._settings.public_url
        response.set_cookie(name, value, max_age=seconds, httponly=True, samesite="lax", secure=secure)

    def _form(self, wanted: str, problem: str = "", name: str = "", status: int = 200) -> Response:
        single_sign_on = self._settings.oidc_issuer is not None
        return HTMLResponse(
            _PAGE.render(next=wanted, problem=problem, name=name, single_sign_on=single_sign_on), status
        )
