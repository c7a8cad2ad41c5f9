"""Answers the requests of the review page's script. Each names what was on screen, and acts on nothing else."""

from collections.abc import Callable
from typing import Any, Literal

import streamlit as st
from pydantic import BaseModel

from sourcedesk.core.errors import InputError
from sourcedesk.dashboard.components.answer_view import answer_view, source_content
from sourcedesk.dashboard.components.channel import Reply
from sourcedesk.dashboard.components.repair_view import repair_view
from sourcedesk.dashboard.components.scores import show_scores
from sourcedesk.dashboard.components.wording import describe_action, describe_event, describe_labels, short_outcome
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import address
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.knowledge.proposals import propose
from sourcedesk.db.receipts.citations import read_citations
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.in_review import release_repaired, repair_as_labelled
from sourcedesk.db.reviews import history
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.drafts import Work, save_note, save_work
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.handover import escalate, skip
from sourcedesk.db.reviews.last_action import last_action, undo_action
from sourcedesk.db.reviews.listing import count_waiting
from sourcedesk.db.reviews.opening import OpenAnswer, keep_reservation, open_answer, open_next
from sourcedesk.db.reviews.reversal import AlreadyAnnouncedError, WouldReleaseError, reopen
from sourcedesk.db.reviews.seen import Seen
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS
from sourcedesk.db.traces.outcomes import retry
from sourcedesk.db.traces.states import StaleError


class Request(BaseModel):
    seen: Seen | None = None
    work: Work = Work()
    """In a save, what has changed. With any other step, all that is on screen."""
    decision: Literal["allow", "block"] = "block"
    name: str = ""
    source_ids: list[str] = []
    claim: int = 0
    text: str = ""
    titles: dict[str, str] = {}
    """What the page calls each source."""
    event_id: int = 0
    may_release: bool = False
    repair_id: int = 0
    version_id: int = 0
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
        self.filters = QueueFilter.parse(address())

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
            reply = self._show(request.seen.trace_id)
            return {"view": reply["view"] | {"start_over": True}, "error": str(error)}

    def on_save(self, request: Request) -> Reply:
        save_work(self.database, self.actor, self.settings, request.on_screen, request.work)
        return {}

    def on_decide(self, request: Request) -> Reply:
        seen, work = request.on_screen, request.work
        details: dict[str, Any] = {"reason": work.reason, "note": work.note, "shown": work.labels}
        decide(self.database, self.actor, self.settings, seen, request.decision, **details)
        return self._advance(seen) | ({"notice": self._revealed()} if seen.blind else {})

    def on_repair_as_labelled(self, request: Request) -> Reply:
        repair_id = repair_as_labelled(self.database, self.actor, request.on_screen, request.work.labels)
        return {"result": repair_view(self.context, repair_id)}

    def on_repair_progress(self, request: Request) -> Reply:
        return {"result": repair_view(self.context, request.repair_id)}

    def on_release_repaired(self, request: Request) -> Reply:
        seen, work = request.on_screen, request.work
        version = request.repair_id, request.version_id
        release_repaired(self.database, self.actor, self.settings, seen, *version, note=work.note, shown=work.labels)
        return self._advance(seen)

    def on_propose_fact(self, request: Request) -> Reply:
        is_new = propose(self.database, self.actor, request.on_screen.trace_id, request.text)
        return {"notice": "Proposed as a fact, for an admin to approve." if is_new else "This was proposed already."}

    def on_skip(self, request: Request) -> Reply:
        skip(self.database, self.actor, request.on_screen.trace_id)
        return self._advance(request.seen)

    def on_escalate(self, request: Request) -> Reply:
        escalate(self.database, self.actor, request.on_screen, request.work.note)
        return self._advance(request.seen) | {"notice": "Escalated. It waits on the Adjudication page."}

    def on_repair(self, request: Request) -> Reply:
        trace_id = request.on_screen.trace_id
        skip(self.database, self.actor, trace_id, start_repair(self.database, self.actor, trace_id))
        return self._advance(request.seen) | {"notice": "Repair started. It waits for approval on the Repairs page."}

    def on_retry(self, request: Request) -> Reply:
        retry(self.database, self.actor, [request.on_screen.trace_id])
        return self._show(request.on_screen.trace_id)

    def on_undo(self, request: Request) -> Reply:
        window = self.settings.undo_window_seconds
        try:
            action = undo_action(self.database, self.actor, request.event_id, window, may_release=request.may_release)
        except WouldReleaseError as error:
            return {"result": {"would_release": error.text}}
        except AlreadyAnnouncedError as error:
            return self._show(error.name) | {"result": {"is_announced": True}}
        reply = self._show(action.trace.id)
        return {"view": reply["view"] | {"start_over": True}, "notice": f"Undone: {describe_action(action)}."}

    def on_reopen(self, request: Request) -> Reply:
        reopen(self.database, self.actor, request.on_screen)
        return self._show(request.on_screen.trace_id)

    def on_open(self, request: Request) -> Reply:
        return self._show(request.name)

    def on_pulse(self, request: Request) -> Reply:
        if request.seen is None:
            return self._view(open_next(self.database, self.actor, self.settings, self.filters, with_skipped=False))
        if request.watching:
            return self._show(request.seen.trace_id)
        if keep_reservation(self.database, self.actor, self.settings, request.seen):
            return {}
        return self._show(request.seen.trace_id) | {"notice": "This answer changed while you had it open."}

    def on_sources(self, request: Request) -> Reply:
        sources = history.sources_of(self.database, request.on_screen.trace_id, request.source_ids)
        return {"result": [{"id": source.id, "content": source_content(source)} for source in sources]}

    def on_conversation(self, request: Request) -> Reply:
        return {"result": history.conversation_of(self.database, request.on_screen.trace_id)}

    def on_citations(self, request: Request) -> Reply:
        return {"result": read_citations(self.database, self.actor, request.on_screen.trace_id).model_dump()}

    def on_raw(self, request: Request) -> Reply:
        return {"result": history.raw_trace(self.database, self.actor, request.on_screen.trace_id)}

    def on_scores(self, request: Request) -> Reply:
        show_scores(
            *history.candidates_of(self.database, self.actor, request.on_screen.trace_id, request.claim), request.titles
        )
        return {}

    def on_history(self, request: Request) -> Reply:
        text, events = history.answer_history(self.database, self.actor, request.on_screen.trace_id)
        entries = [
            {
                "at": event.at,
                "actor": event.actor,
                "what": describe_labels(event, text) if event.kind == "labelled" else describe_event(event, review),
                "note": review.note if review and event.kind != "undone" else "",
                "before": event.state_before,
                "after": event.state_after,
            }
            for event, review in events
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
        last = last_action(self.database, self.actor)
        view = {
            "answer": answer and answer_view(self.context, answer),
            "missing": missing,
            "me": self.actor.name,
            "waiting": count_waiting(self.database, self.actor, self.filters.for_review()),
            "verifying": 0 if answer else count_waiting(self.database, self.actor, QueueFilter(state="queued")),
            "filtered": bool(self.filters.as_query()),
            "last": last and {"event_id": last.event.id, "summary": describe_action(last)},
            "reasons": list(OVERRIDE_REASONS.items()),
            "pulse_seconds": min(30.0, self.settings.reservation_seconds / 4),
        }
        return {"view": view}
