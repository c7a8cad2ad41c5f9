"""A `Report` as rows, and back again unchanged."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.report import Candidate, ClaimReport, Report, SourceReport, VerifierInfo
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.knowledge.uses import record_uses
from sourcedesk.db.tables.base import insert_rows
from sourcedesk.db.tables.traces import INDEXED_CHARACTERS, AnswerVersionRow, TraceRow
from sourcedesk.db.tables.verification import CandidateRow, ClaimRow, RunRow, VerdictRow
from sourcedesk.db.traces.contents import Contents, load_list
from sourcedesk.db.traces.lookup import get_trace, original_version, require_text

_CLAIM_COLUMNS = {"start", "end", "text", "reason", "source_id", "stated_source_ids", "features"}
_VERDICT_COLUMNS = {"verdict", "held", "risk"}
_CANDIDATE_COLUMNS = {"source_id", "route_score", "entailment", "neutral", "contradiction"}


def store_report(
    session: Session,
    trace: TraceRow,
    report: Report,
    *,
    answer_version_id: int | None = None,
    seconds: float | None = None,
) -> RunRow:
    """Add a run for a version of the answer, by default the original. It changes no state."""
    require_text(trace)
    if answer_version_id is None:
        version = original_version(session, trace.id)
    else:
        version = session.get_one(AnswerVersionRow, answer_version_id)
    if (version.trace_id, version.text) != (trace.id, report.answer):
        raise ValueError(f"The report is not about version {version.id} of trace {trace.id}.")
    run = RunRow(
        trace_id=trace.id,
        answer_version_id=version.id,
        seconds=seconds,
        decision=report.decision,
        risk=report.risk,
        error=report.error,
        sources_id=store_sources(session, report.sources),
        verifier_version=report.verifier.version,
        **report.verifier.model_dump(include={"models", "calibration", "policy", "threshold"}),
    )
    session.add(run)
    session.flush()
    if report.claims:
        _store_claims(session, run.id, report)
        record_uses(session, version.id, report)
    return run


def load_report(session: Session, run_id: int, *, with_sources: bool = True) -> Report:
    run = session.get(RunRow, run_id)
    if run is None:
        raise NotFoundError(f"There is no verification run {run_id}.")
    trace = get_trace(session, run.trace_id)
    require_text(trace)
    return Report(
        trace_id=trace.name,
        answer=session.get_one(AnswerVersionRow, run.answer_version_id).text,
        decision=run.decision,
        error=run.error,
        sources=load_sources(session, run) if with_sources else (),
        claims=_load_claims(session, run_id),
        verifier=verifier_of(run),
    )


def verifier_of(run: RunRow) -> VerifierInfo:
    return VerifierInfo(version=run.verifier_version, **_fields(run, {"models", "calibration", "policy", "threshold"}))


def load_sources(session: Session, run: RunRow) -> tuple[SourceReport, ...]:
    return tuple(SourceReport(**source) for source in load_list(session, run.sources_id, "text"))


def store_sources(session: Session, sources: Iterable[SourceReport]) -> int | None:
    contents = Contents()
    digest = contents.add((source.model_dump(exclude_defaults=True) for source in sources), "text")
    return contents.save(session)[digest]


def latest_run(session: Session, answer_version_id: int) -> RunRow | None:
    runs = select(RunRow).where(RunRow.answer_version_id == answer_version_id)
    return session.scalar(runs.order_by(RunRow.id.desc()).limit(1))


def claim_ids(session: Session, run_id: int) -> list[int]:
    """In the order of the report's claims."""
    return list(session.scalars(select(ClaimRow.id).where(ClaimRow.run_id == run_id).order_by(ClaimRow.position)))


def _store_claims(session: Session, run_id: int, report: Report) -> None:
    elsewhere = _CLAIM_COLUMNS | _VERDICT_COLUMNS | {"candidates"}
    claims = [
        _fields(claim, _CLAIM_COLUMNS)
        | {"run_id": run_id, "position": position, "details": claim.model_dump(exclude=elsewhere)}
        for position, claim in enumerate(report.claims)
    ]
    insert_rows(session, ClaimRow, claims)

    tools: dict[str | None, str] = {source.id: source.tool[:INDEXED_CHARACTERS] for source in report.sources}
    verdicts, candidates = [], []
    for claim_id, claim in zip(claim_ids(session, run_id), report.claims, strict=True):
        stated = next(iter(claim.stated_source_ids), None)
        routing = {"source_tool": tools.get(claim.source_id), "stated_tool": tools.get(stated)}
        verdicts.append(_fields(claim, _VERDICT_COLUMNS) | routing | {"claim_id": claim_id, "run_id": run_id})
        for position, candidate in enumerate(claim.candidates):
            candidates.append(_fields(candidate, _CANDIDATE_COLUMNS) | {"claim_id": claim_id, "position": position})
    insert_rows(session, VerdictRow, verdicts)
    insert_rows(session, CandidateRow, candidates)


def _load_claims(session: Session, run_id: int) -> tuple[ClaimReport, ...]:
    candidates = defaultdict(list)
    of_run = select(CandidateRow).join(ClaimRow).where(ClaimRow.run_id == run_id).order_by(CandidateRow.position)
    for row in session.scalars(of_run):
        candidates[row.claim_id].append(Candidate(**_fields(row, _CANDIDATE_COLUMNS)))
    claims = select(ClaimRow, VerdictRow).join(VerdictRow).where(ClaimRow.run_id == run_id).order_by(ClaimRow.position)
    return tuple(
        ClaimReport(
            **claim.details,
            **_fields(claim, _CLAIM_COLUMNS),
            **_fields(verdict, _VERDICT_COLUMNS),
            candidates=tuple(candidates[claim.id]),
        )
        for claim, verdict in session.execute(claims)
    )


def _fields(holder: object, names: set[str]) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in names}
