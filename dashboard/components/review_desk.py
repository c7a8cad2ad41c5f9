"""Answers the requests of the review page's script. Each names what was on screen, and acts on nothing else."""

from collections.abc import Callable
from typing import Any, Literal

import streamlit as st
from pydantic import BaseModel

from sourcedesk.core.errors import InputError
from sourcedesk.dashboard.components.answer_view import answer_view
from sourcedesk.dashboard.components.channel import Reply
from sourcedesk.dashboard.components.scores import show_scores
from sourcedesk.dashboard.components.wording import describe_event, short_outcome
from sourcedesk.dashboard.context import Context
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.reviews import history
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.drafts import Work, save_note, save_work
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.handover import escalate, skip
from sourcedesk.db.reviews.listing import count_waiting
from sourcedesk.db.reviews.opening import OpenAnswer, keep_reservation, open_answer, open_next
from sourcedesk.db.reviews.reversal import AlreadyAnnouncedError, reopen, undo
from sourcedesk.db.reviews.seen import Seen
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS
from sourcedesk.db.traces.outcomes import retry
from sourcedesk.db.traces.states import StaleError


class Request(BaseModel):
    seen: Seen | None = None
    work: Work = Work()
    decision: Literal["allow", "block"] = "block"
    name: str = ""
    source_id: str = ""
    claim: int = 0
    titles: dict[str, str] = {}
    """What the page calls each source."""
    review_id: int = 0
    watching: bool = False

    @property
    def on_screen(self) -> Seen:
        if self.seen is None:
            raise InputError("No answer is open.")
        return self.seen


class ReviewDesk:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.database, self.actor, self.settings = context.database, context.actor, context.settings
        self.filters = QueueFilter.parse(st.query_params.to_dict())

    def first_view(self) -> Reply:
        name = st.query_params.get("trace")
        return self._show(name) if name else self._advance()

    def answer(self, kind: str, body: dict[str, Any]) -> Reply:
        request = Request.model_validate(body)
        handler: Callable[[Request], Reply] = getattr(self, f"on_{kind}")
        try:
            return handler(request)
        except StaleError as error:
            if request.seen is None:
                raise
            if request.work.note:
                save_note(self.database, self.actor, request.seen.trace_id, request.work.note)
            return self._show(request.seen.trace_id) | {"error": str(error)}

    def on_save(self, request: Request) -> Reply:
        save_work(self.database, self.actor, self.settings, request.on_screen, request.work)
        return {}

    def on_decide(self, request: Request) -> Reply:
        seen, work = request.on_screen, request.work
        details: dict[str, Any] = {"reason": work.reason, "note": work.note, "labels": work.labels}
        decide(self.database, self.actor, self.settings, seen, request.decision, **details)
        return self._advance(seen) | ({"notice": self._revealed()} if seen.blind else {})

    def on_skip(self, request: Request) -> Reply:
        skip(self.database, self.actor, request.on_screen.trace_id)
        return self._advance(request.seen)

    def on_escalate(self, request: Request) -> Reply:
        escalate(self.database, self.actor, request.on_screen, request.work.note)
        return self._advance(request.seen) | {"notice": "Escalated. It waits on the Adjudication page."}

    def on_repair(self, request: Request) -> Reply:
        start_repair(self.database, self.actor, request.on_screen.trace_id)
        return self.on_skip(request) | {"notice": "Repair started. It waits for approval on the Repairs page."}

    def on_retry(self, request: Request) -> Reply:
        retry(self.database, self.actor, [request.on_screen.trace_id])
        return self._show(request.on_screen.trace_id)

    def on_undo(self, request: Request) -> Reply:
        try:
            name = undo(self.database, self.actor, request.review_id, self.settings.undo_window_seconds)
        except AlreadyAnnouncedError as error:
            return self._show(error.name) | {"result": "confirm_reopen"}
        return self._show(name) | {"notice": "Undone."}

    def on_reopen(self, request: Request) -> Reply:
        reopen(self.database, self.actor, request.on_screen)
        return self._show(request.on_screen.trace_id)

    def on_open(self, request: Request) -> Reply:
        return self._show(request.name)

    def on_pulse(self, request: Request) -> Reply:
        if request.seen is None:
            return self._advance()
        if request.watching:
            return self._show(request.seen.trace_id)
        if keep_reservation(self.database, self.actor, self.settings, request.seen):
            return {}
        return self._show(request.seen.trace_id) | {"notice": "This answer changed while you had it open."}

    def on_source(self, request: Request) -> Reply:
        return {"result": history.source_text(self.database, request.on_screen.trace_id, request.source_id)}

    def on_conversation(self, request: Request) -> Reply:
        return {"result": history.conversation_of(self.database, request.on_screen.trace_id)}

    def on_raw(self, request: Request) -> Reply:
        return {"result": history.raw_trace(self.database, self.actor, request.on_screen.trace_id)}

    def on_scores(self, request: Request) -> Reply:
        show_scores(
            *history.candidates_of(self.database, self.actor, request.on_screen.trace_id, request.claim), request.titles
        )
        return {}

    def on_history(self, request: Request) -> Reply:
        entries = [
            {
                "at": event.at,
                "actor": event.actor,
                "what": describe_event(event, review),
                "note": review.note if review and event.kind != "undone" else "",
                "before": event.state_before,
                "after": event.state_after,
            }
            for event, review in history.answer_history(self.database, self.actor, request.on_screen.trace_id)[1]
        ]
        return {"result": entries}

    def on_recent(self, _request: Request) -> Reply:
        steps = history.recent_steps(self.database, self.actor, 30)
        what = [short_outcome(step.review).removesuffix(" of") if step.review else "Skipped" for step in steps]
        return {"result": [{"name": s.name, "at": s.at, "what": w} for s, w in zip(steps, what, strict=True)]}

    def _revealed(self) -> str:
        [step] = history.recent_steps(self.database, self.actor, 1)
        allowed = step.review is not None and step.review.machine_decision == "allow"
        return f"The verifier had {'allowed' if allowed else 'held'} {step.name}. B goes back to its verdicts."

    def _show(self, key: int | str) -> Reply:
        try:
            return self._view(open_answer(self.database, self.actor, self.settings, key))
        except NotFoundError as error:
            return self._view(None, missing=str(error))

    def _advance(self, leaving: Seen | None = None) -> Reply:
        left = leaving.trace_id if leaving else None
        return self._view(open_next(self.database, self.actor, self.settings, self.filters, left))

    def _view(self, answer: OpenAnswer | None, missing: str | None = None) -> Reply:
        if answer is not None and st.query_params.get("trace") != answer.trace.name:
            st.query_params["trace"] = answer.trace.name
        elif answer is None and missing is None:
            st.query_params.pop("trace", None)
        last = [
            {"review_id": step.review.id, "summary": f"{short_outcome(step.review)} {step.name}"}
            for step in history.recent_steps(self.database, self.actor, 1)
            if step.review
        ]
        view = {
            "answer": answer and answer_view(self.context, answer),
            "missing": missing,
            "me": self.actor.name,
            "waiting": count_waiting(self.database, self.actor, self.filters.for_review()),
            "verifying": 0 if answer else count_waiting(self.database, self.actor, QueueFilter(state="queued")),
            "filters": self.filters.as_query(),
            "last": last[0] if last else None,
            "reasons": list(OVERRIDE_REASONS.items()),
            "pulse_seconds": min(30.0, self.settings.reservation_seconds / 4),
        }
        return {"view": view}
