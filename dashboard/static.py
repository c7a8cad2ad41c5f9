"""The dashboard's styles, and its scripts: plain ES modules with no build step, which hold no data."""

import streamlit as st
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from sourcedesk.dashboard import ASSETS

ASSETS_PATH = "desk-assets"


class _AlwaysRevalidated(StaticFiles):
    """Without this a browser may keep running the scripts of the version before an upgrade."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_header(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"cache-control", b"no-cache")]
            await send(message)

        await super().__call__(scope, receive, with_header)


def assets_route() -> Mount:
    return Mount(f"/{ASSETS_PATH}", _AlwaysRevalidated(directory=ASSETS))


def add_styles(*names: str) -> None:
    """For the rest of this page run. They are inlined, so the page is never drawn without them."""
    st.html(f"<style>{''.join((ASSETS / name).read_text(encoding='utf-8') for name in names)}</style>")
