"""The answers that wait for an admin, with what was said about each."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.decisions import disputed_labels, standing_reviews
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.order import count_matching, matching_ids
from sourcedesk.db.tables.reviews import ClaimLabelRow, QueueEntryRow, ReviewRow
from sourcedesk.db.tables.traces import TraceRow, TraceTextRow


@dataclass(frozen=True)
class Case:
    name: str
    question: str
    entry: QueueEntryRow
    reviews: list[ReviewRow]
    disputed_claims: list[tuple[str, ClaimLabelRow, ClaimLabelRow]]
    """The words of each, with the first and the second reviewer's label."""


def cases_for_admin(
    database: Database, actor: Actor, state: Literal["disputed", "escalated"], limit: int
) -> tuple[list[Case], int]:
    """The first few, and how many there are."""
    actor.require("admin")
    filters = QueueFilter(state=state)
    with database.read() as session:
        cases = [_case(session, trace_id) for trace_id in matching_ids(session, actor, filters, limit)]
        return cases, count_matching(session, actor, filters)


def _case(session: Session, trace_id: int) -> Case:
    texts = session.get_one(TraceTextRow, trace_id)
    return Case(
        session.get_one(TraceRow, trace_id).name,
        texts.question,
        session.get_one(QueueEntryRow, trace_id),
        standing_reviews(session, trace_id),
        [(texts.answer[one.start : one.end], one, other) for one, other in disputed_labels(session, trace_id)],
    )
