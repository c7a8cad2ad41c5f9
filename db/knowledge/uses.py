"""Which answers rested on which version of a document."""

from sqlalchemy import ColumnElement, false, or_, select
from sqlalchemy.orm import Session

from sourcedesk.core.knowledge import name_of, relied_on
from sourcedesk.core.report import Report
from sourcedesk.db.knowledge.in_force import is_in_force
from sourcedesk.db.tables.knowledge import DocumentRow, DocumentUseRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceRow


def record_uses(session: Session, answer_version_id: int, report: Report) -> None:
    if relied_on(report):
        for document_id in session.scalars(select(DocumentRow.id).where(_is_used_by(report))).all():
            if session.get(DocumentUseRow, (answer_version_id, document_id)) is None:
                session.add(DocumentUseRow(answer_version_id=answer_version_id, document_id=document_id))


def rests_on_an_ended_version(session: Session, report: Report) -> bool:
    """Then its scores must not be decided again, and it needs a fresh verification."""
    ended = select(DocumentRow.id).where(_is_used_by(report), ~is_in_force())
    return bool(relied_on(report)) and session.scalar(ended.limit(1)) is not None


def releases_resting_on(session: Session, name: str) -> list[tuple[TraceRow, int]]:
    """The newest first, each with the latest version that bore out the text which was released."""
    releases = (
        select(TraceRow, DocumentRow.version)
        .join(DocumentUseRow, DocumentUseRow.answer_version_id == TraceRow.released_version_id)
        .join(DocumentRow)
        .where(DocumentRow.name == name)
        .order_by(TraceRow.id.desc(), DocumentRow.version)
    )
    return list({trace.id: (trace, version) for trace, version in session.execute(releases)}.values())


def held_resting_on(session: Session, name: str) -> list[int]:
    """Answers that wait for another claim's sake, and would show a reviewer this one as passed."""
    held = select(TraceRow.id).join(AnswerVersionRow, AnswerVersionRow.trace_id == TraceRow.id)
    using = held.join(DocumentUseRow).join(DocumentRow).where(DocumentRow.name == name, TraceRow.state == "held")
    return list(session.scalars(using.distinct()))


def _is_used_by(report: Report) -> ColumnElement[bool]:
    stored = [source for source in relied_on(report) if source.version and source.version.isdecimal()]
    used = ((DocumentRow.name == name_of(s.id)) & (DocumentRow.version == int(s.version or 0)) for s in stored)
    return or_(false(), *used)
