"""The HTTP API as one FastAPI application."""

import json
import logging
import threading
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Scope

from sourcedesk.api import health, metrics, otlp, reading, receipts, repairing, reviewing, submitting
from sourcedesk.api.otlp_encoding import OTLP_PATH, encode_problem
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.version import VERSION
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError, StorageError
from sourcedesk.db.traces.ingest import IdInUseError
from sourcedesk.db.traces.states import StateError
from sourcedesk.settings import Settings

log = logging.getLogger(__name__)

API_PATHS = ("/api/", "/metrics", OTLP_PATH, *health.PROBE_PATHS)
"""How the API's paths begin."""

_STATUSES = ((NotAllowedError, 403), (NotFoundError, 404), (IdInUseError, 409), (StateError, 409))


def create_api(database: Database, settings: Settings, stopping: threading.Event) -> FastAPI:
    """Once `stopping` is set, callers who are waiting get the outcome so far."""
    # The stock documentation page loads its scripts from a CDN.
    api = FastAPIOffline(
        title="Sourcedesk",
        summary="Submit an agent's traces, and learn which answers may be sent.",
        version=VERSION,
        docs_url="/api/docs",
        redoc_url=None,
        static_url="/api/docs/assets",
        openapi_url="/api/openapi.json",
        swagger_ui_oauth2_redirect_url="/api/docs/oauth2-redirect",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((SourcedeskError, RequestValidationError, HTTPException, Exception), explain),
    )
    api.state.database, api.state.settings, api.state.stopping = database, settings, stopping
    api.state.metrics = {}
    for module in (submitting, reading, receipts, reviewing, repairing):
        api.include_router(module.router, prefix="/api/v1")
    api.include_router(otlp.router)
    api.include_router(health.router)
    api.include_router(metrics.router)
    return api


def problem(scope: Scope, status: int, why: str, headers: Mapping[str, str] | None = None) -> Response:
    if scope["path"] == OTLP_PATH:
        return encode_problem(Headers(scope=scope), status, why, headers)
    return Response(json.dumps({"detail": why}), status, headers, "application/json")


async def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(request.scope, error.status_code, error.detail, error.headers)
    if isinstance(error, StorageError):
        # Its message names the database, which is for the operator and not for whoever is calling.
        log.error("the database cannot be used", extra={"cause": str(error)})
        return problem(
            request.scope, 503, "The database cannot be used just now. It is safe to try again.", {"Retry-After": "2"}
        )
    if isinstance(error, SourcedeskError):
        return problem(
            request.scope, next((status for kind, status in _STATUSES if isinstance(error, kind)), 422), str(error)
        )
    if isinstance(error, RequestValidationError):
        return problem(request.scope, 422, "; ".join(map(_describe, error.errors())))
    log.error("a request failed", exc_info=error)
    return problem(request.scope, 500, f"That did not work ({type(error).__name__}). The server's log says where.")


def _describe(mistake: Mapping[str, Any]) -> str:
    cause = "this route has no such parameter" if mistake["type"] == "extra_forbidden" else mistake["msg"]
    if isinstance(mistake.get("input"), bytes):
        cause = "send it as JSON, with the header `Content-Type: application/json`"
    place = mistake["loc"][:1] if mistake["type"] == "json_invalid" else mistake["loc"][1:] or mistake["loc"]
    return f"{'.'.join(map(str, place))}: {cause.removeprefix('Value error, ')}"
