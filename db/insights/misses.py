"""What the verifier lets through, estimated from the blind reviews of randomly drawn answers."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import exists, func, select

from sourcedesk.core.calibration.arrays import Estimate
from sourcedesk.core.calibration.held_out import clustered_share, too_few_samples
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.export.standing import response_rates
from sourcedesk.db.insights.scope import EVERYTHING, in_scope
from sourcedesk.db.reviews.facts import IS_BAD_LABEL, IS_SAMPLE_REVIEW
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import ClaimRow, VerdictRow


@dataclass(frozen=True)
class Misses:
    spot_checks: int
    held_samples: int
    bad_claims_missed: Estimate | None = None
    allowed_answers_bad: Estimate | None = None
    """The share of allowed answers that have a bad claim."""

    @property
    def why_unknown(self) -> str | None:
        return too_few_samples(self.spot_checks, self.held_samples)


def estimated_misses(database: Database, actor: Actor, filters: QueueFilter = EVERYTHING) -> Misses:
    """Each label is set against the run that was on when its answer was reviewed."""
    label = ClaimLabelRow
    caught = exists().where(
        ClaimRow.run_id == ReviewRow.run_id,
        ClaimRow.start < label.end,
        label.start < ClaimRow.end,
        VerdictRow.claim_id == ClaimRow.id,
        VerdictRow.held,
    )
    reviews = (
        select(
            ReviewRow.sampling,
            ReviewRow.sampling_probability,
            func.count(label.id).label("bad"),
            func.count(label.id).filter(~caught).label("missed"),
        )
        .join_from(ReviewRow, TraceRow)
        .outerjoin(label, (label.trace_id == ReviewRow.trace_id) & IS_BAD_LABEL)
        .where(IS_SAMPLE_REVIEW)
        .group_by(ReviewRow.id)
    )
    with database.read() as session:
        per_answer = reviews.where(in_scope(session, actor, filters)).subquery()
        rates = response_rates(session)
        groups = session.execute(select(per_answer, func.count().label("answers")).group_by(*per_answer.c)).all()

    kinds = [
        (g.sampling == "spot_check", 1 / (g.sampling_probability * rates.get(g.sampling, 1)), g.bad, g.missed)
        for g in groups
    ]
    answers = np.repeat(np.array(kinds, dtype=float).reshape(-1, 4), [g.answers for g in groups] or 0, axis=0)
    spot_check, weights, bad, missed = answers.T
    counted = Misses(int(spot_check.sum()), len(answers) - int(spot_check.sum()))
    if counted.why_unknown:
        return counted
    return Misses(
        counted.spot_checks,
        counted.held_samples,
        bad_claims_missed=clustered_share(missed, bad, weights),
        allowed_answers_bad=clustered_share(spot_check * (bad > 0), spot_check, weights * spot_check),
    )
