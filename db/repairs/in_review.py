"""Repairing just the claims that a reviewer found wrong, and releasing that, without leaving the review."""

from collections.abc import Sequence

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.repairs.deciding import approve
from sourcedesk.db.repairs.rows import visible_repair
from sourcedesk.db.repairs.starting import ensure_repair
from sourcedesk.db.reviews.decisions import add_review
from sourcedesk.db.reviews.drafts import give_labels, require_shown
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.seen import Seen, require_open_to
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.traces.states import StaleError, StateError


def repair_as_labelled(database: Database, actor: Actor, seen: Seen, shown: Sequence[GivenLabel]) -> int:
    """Returns the id of the repair for the labels that are on screen."""
    with database.transaction() as session:
        trace, _ = require_open_to(session, actor, seen)
        give_labels(session, actor, trace, seen)
        require_shown(session, actor, trace, seen, shown)
        return ensure_repair(session, actor, trace).id


def release_repaired(
    database: Database,
    actor: Actor,
    options: ReviewOptions,
    seen: Seen,
    repair_id: int,
    seen_version: int,
    *,
    note: str = "",
    shown: Sequence[GivenLabel] | None = None,
) -> None:
    """Reject the original and release this version in its place: both or neither."""
    with database.transaction() as session:
        repair, trace = visible_repair(session, actor, repair_id)
        if trace.id != seen.trace_id:
            raise StateError("That repair is of another answer.")
        if trace.state == "released":
            raise StaleError(f"{trace.name} was released in the meantime. Reopen it to release this text instead.")
        review = ReviewRow(decision="block", note=note.strip())
        add_review(session, actor, options, seen, review, shown=shown)
        approve(session, actor, repair, trace, seen_version, review_id=review.id)
