"""Dashboard, API and sign-in as one ASGI application."""

import math
import threading
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import streamlit as st
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.bootstrap import load_config_options

from sourcedesk.api.app import API_PATHS, create_api, explain
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.limits import MIB
from sourcedesk.dashboard import APP_SCRIPT, text
from sourcedesk.dashboard.downloads import export_route
from sourcedesk.dashboard.static import assets_route
from sourcedesk.db.engine.database import Database
from sourcedesk.logs import FOREIGN_HANDLER_FORMAT
from sourcedesk.server.gate import Gate
from sourcedesk.server.origins import SameOriginOnly
from sourcedesk.server.sign_in import SignInRoutes
from sourcedesk.settings import Settings

# Given as flags, these win over any Streamlit config file or variable that the user keeps for other apps.
SAFE_STREAMLIT_OPTIONS: dict[str, object] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "global.developmentMode": False,
    "logger.enableRich": False,
    "logger.level": "warning",
    "logger.messageFormat": FOREIGN_HANDLER_FORMAT,
    "runner.magicEnabled": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.scriptHealthCheckEnabled": False,
    "server.trustedUserHeaders": {},
}


def create_app(database: Database, settings: Settings, host: str, port: int, stopping: threading.Event) -> ASGIApp:
    """Streamlit's configuration and runtime are global, so a process can serve only one of these."""
    theme = tomllib.loads(APP_SCRIPT.with_name("theme.toml").read_text(encoding="utf-8"))
    # Streamlit holds an uploaded file in memory. Larger ones go through `sourcedesk ingest`, which streams.
    upload_mib = math.ceil(min(settings.max_file_bytes, settings.max_request_bytes) / MIB)
    listening = {"server.address": host, "server.port": port, "server.maxUploadSize": upload_mib}
    load_config_options(dict(_flattened(theme)) | SAFE_STREAMLIT_OPTIONS | listening)

    dashboard = st.App(
        APP_SCRIPT,
        routes=dashboard_routes(database, settings),
        on_script_error=_show_plainly,
        exception_handlers={SourcedeskError: explain},
    )
    return guarded_with_api(dashboard, database, settings, host, stopping)


def dashboard_routes(database: Database, settings: Settings) -> list[BaseRoute]:
    """What the dashboard serves beside Streamlit's pages."""
    return [*SignInRoutes(database, settings).routes(), assets_route(), export_route(database, settings)]


def guarded_with_api(
    dashboard: ASGIApp, database: Database, settings: Settings, host: str, stopping: threading.Event
) -> ASGIApp:
    api = create_api(database, settings, stopping)

    # The API is not among Streamlit's routes, since those refuse a path with ".." in it, which a trace id may have.
    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["type"] == "http" and scope["path"].startswith(API_PATHS)
        await (api if is_api else dashboard)(scope, receive, send)

    return SameOriginOnly(Gate(either, database, settings), settings, host)


def local_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(prefix + key, value)]


def _show_plainly(error: Exception) -> bool:
    text.notice(text.explain(error), "error")
    return True
