"""Answers the requests of the Repairs page's script. Each names the version that was on screen."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st
from pydantic import BaseModel

from sourcedesk.dashboard.components.channel import Reply
from sourcedesk.dashboard.components.repair_view import repair_view
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import set_address
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.repairs.deciding import approve_repair, reject_repair, undo_repair_decision
from sourcedesk.db.repairs.reading import Shelf, latest_repair_id, list_repairs
from sourcedesk.db.repairs.revising import edit_by_hand, restore_version, revert_edit, save_draft
from sourcedesk.db.repairs.starting import retry_repair
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS
from sourcedesk.db.traces.states import StaleError

_LISTED = 200


class Request(BaseModel):
    shelf: Shelf = "waiting"
    repair_id: int = 0
    version_id: int = 0
    """The version on screen, or 0 where there was none yet."""
    restored_id: int = 0
    position: int = 0
    text: str | None = None
    reason: str | None = None
    note: str = ""


class RepairsDesk:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.database, self.actor = context.database, context.actor

    def first_view(self) -> Reply:
        return self._view("closed" if st.query_params.get("shelf") == "closed" else "waiting", self._asked_for())

    def answer(self, kind: str, body: dict[str, Any]) -> Reply:
        """The repair stays open after its decision, until the reviewer moves on."""
        request = Request.model_validate(body)
        if kind == "draft":
            save_draft(self.database, self.actor, request.repair_id, request.text)
            return {}
        try:
            self._steps(request)[kind]()
        except StaleError as error:
            return self._view(request.shelf, request.repair_id) | {"error": str(error)}
        return self._view(request.shelf, request.repair_id)

    def _steps(self, request: Request) -> dict[str, Callable[[], None]]:
        repair = self.database, self.actor, request.repair_id
        seen = request.version_id
        return {
            "show": lambda: None,
            "approve": lambda: approve_repair(*repair, seen, reason=request.reason, note=request.note),
            "reject": lambda: reject_repair(*repair, seen or None),
            "undo": lambda: undo_repair_decision(*repair, self.context.settings.undo_window_seconds),
            "retry": lambda: retry_repair(*repair),
            "edit": lambda: edit_by_hand(*repair, seen, request.text or "", shown_as=_as_in_a_text_area),
            "revert": lambda: revert_edit(*repair, seen, request.position),
            "restore": lambda: restore_version(*repair, seen, request.restored_id),
        }

    def _asked_for(self) -> int:
        if name := st.query_params.pop("trace", None):
            return latest_repair_id(self.database, name)
        asked = st.query_params.get("repair", "0")
        if not (asked.isascii() and asked.isdigit() and len(asked) < 19):
            raise NotFoundError(f"There is no repair number {asked}.")
        return int(asked)

    def _view(self, shelf: Shelf, repair_id: int) -> Reply:
        lines, total = list_repairs(self.database, self.actor, shelf, _LISTED)
        current = repair_id or (lines[0].id if lines else None)
        address = ({"repair": str(current)} if current else {}) | ({"shelf": shelf} if shelf == "closed" else {})
        set_address(address)
        view = {
            "shelf": shelf,
            "lines": [line._asdict() for line in lines],
            "total": total,
            "repair": current and repair_view(self.context, current),
            "reasons": list(OVERRIDE_REASONS.items()),
        }
        return {"view": view}


def _as_in_a_text_area(text: str) -> str:
    """It has one kind of line break."""
    return re.sub(r"\r\n?", "\n", text)
