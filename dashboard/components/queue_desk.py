"""Answers the requests of the queue page's script. Filters and page live in the URL."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from pydantic import BaseModel

from sourcedesk.core.errors import InputError
from sourcedesk.dashboard.components.channel import Reply
from sourcedesk.dashboard.components.workers import worker_status
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import address, set_address
from sourcedesk.db.reviews.bulk import BulkAction, Plan, apply_batch, plan_bulk, possible_assignees
from sourcedesk.db.reviews.filters import Query, QueueFilter
from sourcedesk.db.reviews.listing import filter_choices, list_queue


class Request(BaseModel):
    filters: Query = {}
    page: int = 1
    action: BulkAction = "assign"
    ids: list[int] | None = None
    """None is everything that the filters find."""
    unticked: set[int] = set()
    assignee: str | None = None


@dataclass
class _Bulk:
    plan: Plan | None = None
    batches: list[list[int]] = field(default_factory=list)


class QueueDesk:
    def __init__(self, context: Context) -> None:
        self.database, self.actor = context.database, context.actor
        self.bulk: _Bulk = st.session_state.setdefault("bulk", _Bulk())

    def first_view(self) -> Reply:
        page = st.query_params.get("page", "")
        try:
            return self.on_list(Request(filters=address(), page=int(page) if page.isdecimal() and len(page) < 9 else 1))
        except InputError as error:
            return self.on_list(Request()) | {"error": str(error)}

    def answer(self, kind: str, body: dict[str, Any]) -> Reply:
        handler: Callable[[Request], Reply] = getattr(self, f"on_{kind}")
        return handler(Request.model_validate(body))

    def on_list(self, request: Request) -> Reply:
        filters = QueueFilter.parse(request.filters)
        page = list_queue(self.database, self.actor, filters, request.page)
        place = filters.as_query() | ({"page": str(page.number)} if page.number > 1 else {})
        set_address(place)
        view = {
            "filters": filters.as_query(),
            "place": place,
            "to_review": page.counts[filters.for_review().state],
            "hides_blind": filters.reveals_verdict,
            "page": page,
            "choices": filter_choices(self.database),
            "worker": worker_status(self.database),
            "can_act": self.actor.has("reviewer"),
        }
        return {"view": view}

    def on_plan(self, request: Request) -> Reply:
        chosen = QueueFilter.parse(request.filters) if request.ids is None else request.ids
        plan = plan_bulk(self.database, self.actor, request.action, chosen, request.unticked)
        self.bulk.plan, self.bulk.batches = plan, plan.batches()
        assignees = possible_assignees(self.database, self.actor)
        return {"result": {"count": len(plan.versions), "left_out": plan.left_out, "assignees": assignees}}

    def on_apply(self, request: Request) -> Reply:
        """One batch of the confirmed plan. The script asks until none is left, and so can show progress or stop."""
        if self.bulk.plan is None or not self.bulk.batches:
            raise InputError("That selection has expired. Please choose the answers again.")
        done = apply_batch(self.database, self.actor, self.bulk.plan, self.bulk.batches[0], request.assignee)
        del self.bulk.batches[0]
        return {"result": {"done": done, "more": bool(self.bulk.batches)}}
