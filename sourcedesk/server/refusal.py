"""Turning a request away before it reaches a page or route."""

from collections.abc import Mapping

from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Scope
from starlette.websockets import WebSocketClose

from sourcedesk.api.app import problem


def refusal(scope: Scope, status: int, why: str, headers: Mapping[str, str] | None = None) -> ASGIApp:
    if scope["type"] == "websocket":
        return WebSocketClose(WS_1008_POLICY_VIOLATION)
    return problem(scope, status, why, headers)
