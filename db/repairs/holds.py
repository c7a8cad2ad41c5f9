"""The reviewers' labels as a repair sees them."""

from sqlalchemy.orm import Session

from sourcedesk.core.trace import Label
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.reviews.labels import GivenLabel, by_reviewer, claims_of, standing_labels
from sourcedesk.db.tables.reviews import Round
from sourcedesk.db.tables.traces import TraceRow

_WEAKEST_FIRST: tuple[Round, ...] = ("first", "adjudication")


def labels_to_follow(session: Session, actor: Actor, trace: TraceRow) -> list[Label]:
    """One for each labelled claim or span: an adjudicator's, else the actor's own, else a colleague's."""
    claims = claims_of(session, trace)
    chosen: dict[object, GivenLabel] = {}
    for round in _WEAKEST_FIRST:
        given = by_reviewer(standing_labels(session, trace.id, round), claims)
        chosen |= {label.place: label for _, label in sorted(given, key=lambda pair: pair[0] == actor.name)}
    return [
        Label.model_validate({name: getattr(label, name) for name in ("start", "end", "label", "source_ids")})
        for label in sorted(chosen.values(), key=lambda label: (label.start, label.end, label.claim or 0))
        if label.label != "badly_split"
    ]
