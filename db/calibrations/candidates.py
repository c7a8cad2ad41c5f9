"""Candidate calibrations: the labels to fit them on, and keeping them with their previews."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.baseline import Adapter, Baseline
from sourcedesk.core.calibration.candidate import Candidate, fit_candidate, preview
from sourcedesk.core.calibration.held_out import HeldOut
from sourcedesk.core.calibration.labelled import Example, Labelled
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.activation import calibration_of, get_calibration, in_force, models_for
from sourcedesk.db.calibrations.adapters import options_in_force, trained_on
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.export.labelled_traces import labelled_traces
from sourcedesk.db.export.selection import ExportFilter, selected
from sourcedesk.db.knowledge.in_force import knowledge_in_force
from sourcedesk.db.reviews.blind import is_blind
from sourcedesk.db.tables.calibrations import AdapterRow, CalibrationRow, Origin
from sourcedesk.db.tables.scope import project_of
from sourcedesk.db.tables.traces import TraceRow, TraceTextRow


@dataclass(frozen=True)
class Saved:
    id: int
    name: str
    origin: Origin
    by: str
    at: datetime
    is_retired: bool


def labelled_answers(database: Database, actor: Actor, include_inferred: bool = False) -> Iterator[Labelled]:
    """Every answer with a label on some claim. They are read as an export writes them, so that the two agree."""
    actor.require("admin")
    with database.read() as session:
        yield from _labelled(session, selected(session, actor, "jsonl", ExportFilter()), include_inferred)


def labelled_among(database: Database, trace_ids: Collection[int], include_inferred: bool) -> list[Labelled]:
    rows = select(TraceRow).where(TraceRow.id.in_(trace_ids), TraceRow.erased_at.is_(None)).order_by(TraceRow.id)
    with database.read() as session:
        return list(_labelled(session, session.scalars(rows).all(), include_inferred))


def baseline_of(database: Database, options: VerifierOptions, home: Path) -> Baseline:
    force = in_force(database, options)
    in_use = options_in_force(database, options, force, home)
    seen, knowledge = adapter_has_seen(database, force.adapter), knowledge_in_force(database)
    return Baseline(force.calibration, force.policy, in_use, seen, knowledge if knowledge.documents else None)


def adapter_has_seen(database: Database, adapter: str | None) -> frozenset[str]:
    with database.read() as session:
        return trained_on(session, adapter)


def fit_on_stored_scores(
    database: Database, actor: Actor, options: VerifierOptions, include_inferred: bool = False
) -> tuple[Candidate, int]:
    """A candidate with no promise yet, and how many answers were left out for want of scores from these models."""
    force = in_force(database, options)
    models = force.models(options)
    examples, unscored = _stored_examples(database, actor, models, include_inferred)
    try:
        return fit_candidate(examples, force.calibration, force.policy, models), unscored
    except CalibrationError as error:
        raise CalibrationError(f"{error} {describe_unscored(unscored)}" if unscored else str(error)) from None


def describe_unscored(count: int) -> str:
    return (
        f"{count:,} labelled answers were left out, because the models in use have not scored them. "
        "“Learn from reviews” and the command sourcedesk calibrate score them first."
    )


def preview_on_stored_scores(
    database: Database, actor: Actor, options: VerifierOptions, calibration: Calibration
) -> Candidate:
    actor.require("admin")
    with database.read() as session:
        models = models_for(session, options, calibration)
    force = in_force(database, options)
    return preview(calibration, _stored_examples(database, actor, models)[0], force.calibration, force.policy)


def save_candidate(
    database: Database, actor: Actor, candidate: Candidate, origin: Origin, adapter: Adapter | None = None
) -> int:
    """Keeping a candidate changes nothing for workers until it is activated."""
    actor.require("admin")
    with database.transaction() as session:
        return add_candidate(session, actor, candidate, origin, adapter)


def add_candidate(session: Session, actor: Actor, candidate: Candidate, origin: Origin, adapter: Adapter | None) -> int:
    calibration = candidate.calibration
    row = CalibrationRow(
        name=calibration.id,
        origin=origin,
        document=calibration.to_json(),
        held_out=candidate.held_out.model_dump(),
        created_by=actor.name,
    )
    if adapter:
        key = {"name": calibration.models["adapter"], "project_id": project_of(session)}
        session.merge(AdapterRow(**key, weights=adapter.weights, trained_on=sorted(adapter.trained_on)))
    session.add(row)
    record_event(session, actor, "calibration_saved", details={"calibration": row.name, "origin": origin})
    session.flush()
    return row.id


def load_candidate(database: Database, actor: Actor, key: int | str) -> Candidate:
    actor.require("viewer")
    with database.read() as session:
        row = get_calibration(session, key)
        return Candidate(calibration_of(row), HeldOut.model_validate(row.held_out))


def saved_candidates(database: Database, actor: Actor, limit: int = 30) -> list[Saved]:
    """Newest first."""
    actor.require("viewer")
    with database.read() as session:
        rows = session.scalars(select(CalibrationRow).order_by(CalibrationRow.id.desc()).limit(limit))
        return [Saved(r.id, r.name, r.origin, r.created_by, r.created_at, calibration_of(r).is_retired) for r in rows]


def answers_by_fingerprint(database: Database, actor: Actor, keys: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The id and answer of each of these traces that is stored here. A pending blind review hides it."""
    actor.require("viewer")
    query = select(TraceRow.fingerprint, TraceRow.name, TraceTextRow.answer).join(TraceTextRow)
    with database.read() as session:
        rows = session.execute(query.where(TraceRow.fingerprint.in_(set(keys)), ~is_blind(TraceRow.id, actor)))
        return {fingerprint: (name, answer) for fingerprint, name, answer in rows}


def _labelled(session: Session, rows: Iterable[TraceRow], include_inferred: bool) -> Iterator[Labelled]:
    for content in labelled_traces(session, rows):
        if (labelled := Labelled.of(Trace.parse(content), include_inferred)).trace.labels:
            yield labelled


def _stored_examples(
    database: Database, actor: Actor, models: dict[str, str], include_inferred: bool = False
) -> tuple[list[Example], int]:
    seen = adapter_has_seen(database, models.get("adapter"))
    answers = labelled_answers(database, actor, include_inferred)
    found = [labelled.stored_example(models) for labelled in answers if labelled.key not in seen]
    examples = [example for example in found if example]
    return examples, len(found) - len(examples)
