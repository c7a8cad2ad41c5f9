"""Drawing answers for blind review, so that labels exist whose chance of being given is known."""

import hashlib
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.events.log import record_event
from sourcedesk.db.reviews.entries import entry_of
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.tables.reviews import QueueEntryRow, Task
from sourcedesk.db.tables.traces import TraceRow

Purpose = Literal["held_sample", "spot_check", "second", "rank"]

_NEIGHBOURS = 100


def _uniform(fingerprint: str, purpose: Purpose) -> float:
    digest = hashlib.sha256(f"{purpose}:{fingerprint}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def is_drawn(fingerprint: str, purpose: Purpose, share: float) -> bool:
    """A hash stands in for the dice, so that a retry or an undo cannot draw a second time."""
    return _uniform(fingerprint, purpose) < share


def draw_sample(session: Session, trace: TraceRow, options: ReviewOptions) -> None:
    """Call it once, after a trace's first report. An answer that could not be checked has no verdict to test."""
    if trace.decision not in ("allow", "block"):
        return
    sampling: Literal["held_sample", "spot_check"] = "spot_check" if trace.decision == "allow" else "held_sample"
    share = options.spot_check_share if sampling == "spot_check" else options.held_sample_share
    if not is_drawn(trace.fingerprint, sampling, share):
        return
    entry = entry_of(session, trace.id)
    entry.sampling, entry.sampling_probability = sampling, share
    mix_in(session, trace, entry, "sample")
    record_event(session, SYSTEM, "sampled", trace.id, details={"sampling": sampling, "probability": share})


def mix_in(session: Session, trace: TraceRow, entry: QueueEntryRow, task: Task) -> None:
    """Give the task the place of a random recent hold, so that its position says nothing about its verdict.

    A uniform rank would not do: risks of held answers crowd near 1, and every sample would sink to the end.
    """
    recent = select(TraceRow.risk, TraceRow.decision).where(TraceRow.id < trace.id).order_by(TraceRow.id.desc())
    risks = [row.risk for row in session.execute(recent.limit(_NEIGHBOURS)) if row.decision == "block"]
    draw = _uniform(trace.fingerprint, "rank")
    entry.task = task
    entry.rank = risks[int(draw * len(risks))] if risks else 1 - draw**4 / 2
