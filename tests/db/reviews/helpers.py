from sqlalchemy import select

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.sampling import draw_sample
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.traces.lookup import get_trace
from tests.factories import REVIEWER, add_verified, make_trace

OPTIONS = ReviewOptions()
COLLEAGUE = Actor("carl", "reviewer")

# The two claims of `make_trace`'s answer.
FIRST, SECOND = (0, 31), (32, 77)
ALL_FINE = [GivenLabel(*FIRST, "fine"), GivenLabel(*SECOND, "fine")]
SECOND_WRONG = [GivenLabel(*FIRST, "fine"), GivenLabel(*SECOND, "unsupported")]


def add(database, name, verdicts=("supported", "wrong_source"), risk=0.9, **fields):
    return add_verified(database, make_trace(name, **fields), verdicts, risk=risk)


def add_sampled(database, name, verdicts=("supported", "wrong_source"), **fields):
    trace = add(database, name, verdicts, **fields)
    with database.transaction() as session:
        draw_sample(session, get_trace(session, name), ReviewOptions(spot_check_share=1, held_sample_share=1))
    return trace


def review(database, name, decision="block", actor=REVIEWER, options=OPTIONS, **details):
    seen = open_answer(database, actor, options, name).seen
    return decide(database, actor, options, seen, decision, **{"reason": "supported"} | details)


def labels(database):
    with database.read() as session:
        rows = session.scalars(
            select(ClaimLabelRow).filter_by(undone=False).order_by(ClaimLabelRow.start, ClaimLabelRow.id)
        )
        return [((row.start, row.end), row.label, row.origin) for row in rows]


def reviews(database):
    with database.read() as session:
        return list(session.scalars(select(ReviewRow).order_by(ReviewRow.id)))


def events_by_people(database):
    with database.read() as session:
        rows = session.scalars(
            select(EventRow).where(EventRow.actor != "sourcedesk", EventRow.kind != "ingested").order_by(EventRow.id)
        )
        return [(row.actor, row.kind, row.state_before, row.state_after) for row in rows if row.trace_id]
