"""The report on a trace's released text, and that text's citations."""

from sqlalchemy.orm import Session

from sourcedesk.core.outcomes import Citations
from sourcedesk.core.receipts.citations import cite, labels_after
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Label
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.repairs.holds import labels_to_follow
from sourcedesk.db.repairs.rows import edits_of
from sourcedesk.db.reviews.blind import require_not_blind
from sourcedesk.db.tables.repairs import RepairVersionRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.reports import latest_run, load_report
from sourcedesk.db.traces.states import StateError


def released_run_id(session: Session, trace: TraceRow) -> int | None:
    """The latest verification of the released text."""
    run = latest_run(session, trace.released_version_id) if trace.released_version_id else None
    return run.id if run else None


def released_edits(session: Session, trace: TraceRow) -> tuple[Edit, ...]:
    version = session.get(RepairVersionRow, trace.released_version_id)
    return edits_of(version) if version else ()


def released_labels(session: Session, trace: TraceRow) -> list[Label]:
    """Reviewers' labels, on the released text. While the verifier alone has decided, they are somebody's draft."""
    if trace.decided_by is None:
        return []
    labels = labels_to_follow(session, Actor(trace.decided_by, "reviewer"), trace)
    return labels_after(released_edits(session, trace), labels)


def citations_of(session: Session, trace: TraceRow, report: Report | None = None) -> Citations | None:
    """None unless it is released. Pass the `report` on the released text where it is at hand."""
    if report is None and (run_id := released_run_id(session, trace)):
        report = load_report(session, run_id)
    return cite(report, released_labels(session, trace)) if report else None


def read_citations(database: Database, actor: Actor, trace_id: int) -> Citations:
    """For the desk's own pages, which see a release before it is announced."""
    with database.read() as session:
        require_not_blind(session, actor, trace_id)
        citations = citations_of(session, get_trace(session, trace_id))
    if citations is None:
        raise StateError("Only released text has citations.")
    return citations
