"""Deciding open answers again under the calibration in force. Whatever a person has touched is left alone."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Select, exists, func, or_, select

from sourcedesk.core.calibration.labelled import same_scoring
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.verify.decision import decide
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.activation import InForce, in_force, read_in_force
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.knowledge.uses import rests_on_an_ended_version
from sourcedesk.db.tables.repairs import OPEN_STATUSES, RepairRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.outcomes import apply_report, reverify
from sourcedesk.db.traces.reports import load_report
from sourcedesk.db.traces.touched import touched

# Other writers wait while a batch is written.
_BATCH = 20


@dataclass
class Redecided:
    released: int = 0
    still_held: int = 0
    queued: int = 0
    """Scored by other models, and so left to a worker."""

    def __str__(self) -> str:
        later = f", and {self.queued:,} wait for a worker to verify them again" if self.queued else ""
        return f"Decided again: {self.released:,} released, {self.still_held:,} still held{later}."


def count_open_answers(database: Database, actor: Actor, options: VerifierOptions) -> int:
    """How many `decide_open_answers` would look at."""
    actor.require("viewer")
    with database.read() as session:
        outdated = _outdated(read_in_force(session, options)).subquery()
        return session.scalar(select(func.count()).select_from(outdated)) or 0


def decide_open_answers(
    database: Database, actor: Actor, options: VerifierOptions, on_progress: Callable[[int], object] | None = None
) -> Redecided:
    """Safe to interrupt and to repeat: an answer already decided under this calibration and policy is skipped."""
    actor.require("admin")
    force, done, last = in_force(database, options), Redecided(), 0
    with database.transaction() as session:
        details = {"calibration": force.calibration.id, "policy": force.policy}
        record_event(session, actor, "open_answers_decided_again", details=details)
    while True:
        unscored = []
        with database.transaction() as session:
            # Read afresh, so that a roll-back in the meantime stops the releases.
            force = read_in_force(session, options)
            models = force.models(options)
            batch = session.scalars(
                _outdated(force).where(TraceRow.id > last).order_by(TraceRow.id).limit(_BATCH)
            ).all()
            for trace in batch:
                report = load_report(session, trace.run_id or 0)
                if not same_scoring(report.verifier.models, models) or rests_on_an_ended_version(session, report):
                    unscored.append(trace.id)
                    continue
                apply_report(session, trace, decide(report, force.calibration, force.policy))
                done.released += trace.state == "released"
                done.still_held += trace.state == "held"
        if not batch:
            return done
        if unscored:
            reverify(database, actor, unscored)
        done.queued += len(unscored)
        last = batch[-1].id
        if on_progress:
            on_progress(done.released + done.still_held + done.queued)


def _outdated(force: InForce) -> Select[TraceRow]:
    in_repair = exists().where(RepairRow.trace_id == TraceRow.id, RepairRow.status.in_(OPEN_STATUSES))
    return (
        select(TraceRow)
        .join(RunRow, RunRow.id == TraceRow.run_id)
        .where(TraceRow.state == "held", TraceRow.decision == "block")
        .where(TraceRow.erased_at.is_(None), ~touched(), ~in_repair)
        .where(or_(RunRow.calibration != force.calibration.id, RunRow.policy != force.policy))
    )
