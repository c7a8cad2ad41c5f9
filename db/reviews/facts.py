"""What can be said of an answer, in SQL. Insights groups by these and the queue filters by them, so the two agree."""

from typing import Any, Literal

from sqlalchemy import ColumnElement, SQLColumnExpression, case, exists, func, or_, select
from sqlalchemy.orm import aliased

from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow, Round
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import VerdictRow

NO_TOOL = "(none)"
CLAIM_TOOL = func.coalesce(VerdictRow.source_tool, VerdictRow.stated_tool, NO_TOOL)
"""That of the claim's real source, else of its credited one."""
CREDITED_TOOL = func.coalesce(VerdictRow.stated_tool, NO_TOOL)


def _is_latest(review: type[ReviewRow], *rounds: Round) -> ColumnElement[bool]:
    later = aliased(ReviewRow)
    replaced = exists().where(
        later.trace_id == review.trace_id, later.id > review.id, later.status == "standing", later.round.in_(rounds)
    )
    return (review.status == "standing") & review.round.in_(rounds) & ~replaced


IS_FIRST_REVIEW = _is_latest(ReviewRow, "first")
"""An answer has one at most, so counting these counts answers."""
IS_REVIEWED_HOLD = IS_FIRST_REVIEW & (ReviewRow.machine_decision != "allow")
IS_OVERRIDE = IS_REVIEWED_HOLD & (ReviewRow.decision == "allow")
OVERRIDE_REASON = func.coalesce(ReviewRow.reason, "other")
IS_SAMPLE_REVIEW = (
    ReviewRow.blind & (ReviewRow.round == "first") & (ReviewRow.status != "undone") & (ReviewRow.sampling != "queue")
)
"""Only the blind review labels every claim, so only that makes a drawn answer part of its sample."""

SecondReview = aliased(ReviewRow, name="second_review")
IS_REVIEW_PAIR = IS_FIRST_REVIEW & (SecondReview.trace_id == ReviewRow.trace_id) & _is_latest(SecondReview, "second")

Pairing = Literal["agreed", "disagreed", "allow-allow", "allow-block", "block-allow", "block-block"]
"""How the first and the second reviewer decided."""

_later_repair = aliased(RepairRow)
IS_LATEST_REPAIR = ~exists().where(_later_repair.trace_id == RepairRow.trace_id, _later_repair.id > RepairRow.id)

RepairStage = Literal["approved", "rejected", "open", "failed"]
NO_OUTCOME = "none"
REPAIR_OUTCOME = func.coalesce(RepairRow.outcome, NO_OUTCOME)
REPAIR_STAGE = case((RepairRow.status.in_(("approved", "rejected", "failed")), RepairRow.status), else_="open")

_ruling = aliased(ClaimLabelRow)
_is_adjudicated = exists().where(
    _ruling.trace_id == ClaimLabelRow.trace_id, _ruling.round == "adjudication", ~_ruling.undone
)
IS_BAD_LABEL = (
    ((ClaimLabelRow.round == "adjudication") | ((ClaimLabelRow.round == "first") & ~_is_adjudicated))
    & ~ClaimLabelRow.undone
    & (ClaimLabelRow.origin == "person")
    & ClaimLabelRow.label.in_(MUST_HOLD)
)


def with_row(trace_id: SQLColumnExpression[Any], *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Traces that such a row points to. It stands alone, even inside a query over the same table."""
    return TraceRow.id.in_(select(trace_id).where(*conditions).correlate(None))


def with_claim(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(VerdictRow.run_id == TraceRow.run_id, *conditions).correlate(TraceRow)


def with_pairing(pairing: Pairing) -> ColumnElement[bool]:
    same = ReviewRow.decision == SecondReview.decision
    first, _, second = pairing.partition("-")
    exact = (ReviewRow.decision == first) & (SecondReview.decision == second)
    return with_row(ReviewRow.trace_id, IS_REVIEW_PAIR, {"agreed": same, "disagreed": ~same}.get(pairing, exact))


Fact = Literal["report", "hold", "wrong_source", "fault", "review", "override", "second_review", "repair"]

HAS: dict[Fact, ColumnElement[bool]] = {
    "report": TraceRow.decision.is_not(None),
    "hold": TraceRow.decision != "allow",
    "wrong_source": with_claim(VerdictRow.verdict == "wrong_source"),
    # Accepting blocks in bulk confirms nothing, since nobody read them.
    "fault": or_(
        with_row(ClaimLabelRow.trace_id, IS_BAD_LABEL),
        with_row(
            ReviewRow.trace_id,
            _is_latest(ReviewRow, "first", "adjudication"),
            ReviewRow.decision == "block",
            ~ReviewRow.bulk,
        ),
    ),
    "review": with_row(ReviewRow.trace_id, IS_FIRST_REVIEW),
    "override": with_row(ReviewRow.trace_id, IS_OVERRIDE),
    "second_review": with_row(ReviewRow.trace_id, IS_REVIEW_PAIR),
    "repair": with_row(RepairRow.trace_id),
}
