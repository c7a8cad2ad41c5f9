"""Keeps other sites in the same browser out, with or without sign-in.

A page elsewhere can make the browser send requests here, which `Origin` and `Sec-Fetch-Site` give away. It can also
point its own name at this address to read the replies (DNS rebinding), which `Host` gives away.
"""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sourcedesk.api.health import PROBE_PATHS
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.server.refusal import refusal

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
_EVERY_ADDRESS = frozenset({"", "0.0.0.0", "::"})

_RESPONSE_HEADERS = {
    # Streamlit and Plotly need inline and evaluated scripts. What matters here is that no other origin is named.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        "base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NEVER_CACHED = ("/api/v1/", "/media/", "/sign-in")


def host_names(options: AccessOptions) -> list[str]:
    """The names that the settings say this server goes by."""
    public_name = urlsplit(options.public_url or "").hostname
    return [name.lower() for name in (public_name, *options.allowed_hosts) if name]


def _host_name(authority: str) -> str | None:
    try:
        return None if "@" in authority else urlsplit(f"//{authority}").hostname
    except ValueError:
        return None


def _is_address(name: str | None) -> bool:
    try:
        ipaddress.ip_address(name or "")
    except ValueError:
        return False
    return True


class SameOriginOnly:
    def __init__(self, app: ASGIApp, options: AccessOptions, listening_on: str) -> None:
        self._app = app
        self._public_url = options.public_url
        self._hosts = (LOOPBACK_NAMES | {listening_on, *host_names(options)}) - _EVERY_ADDRESS
        self._on_every_address = listening_on in _EVERY_ADDRESS

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if objection := self._objection(scope):
            return await refusal(scope, 403, objection)(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                if scope["path"].startswith(_NEVER_CACHED):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        return await self._app(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = _host_name(host)
        # Only a name can be rebound, and a container's address is not known in advance. The probes tell nothing.
        is_ours = name in self._hosts or (self._on_every_address and _is_address(name))
        if not is_ours and scope["path"] not in PROBE_PATHS:
            return "This server does not answer to that host name. Set SOURCEDESK_PUBLIC_URL to the address in use."
        origin = headers.get("origin")
        foreign_origin = origin is not None and origin not in (f"http://{host}", f"https://{host}", self._public_url)
        follows_a_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        from_another_site = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_a_link
        return "Requests from other sites are refused." if foreign_origin or from_another_site else None
