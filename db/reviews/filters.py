"""The queue's filters, as they appear in a URL and as SQL conditions on traces."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import aliased

from sourcedesk.core.errors import InputError
from sourcedesk.core.report import Decision, Verdict
from sourcedesk.core.trace import describe_validation_error
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import QueueEntryRow, ReviewRow, Sampling
from sourcedesk.db.tables.traces import INDEXED_CHARACTERS, TraceMetadataRow, TraceRow, TraceTextRow, TraceToolRow
from sourcedesk.db.tables.verification import VerdictRow

Listing = Literal["open", "held", "released", "rejected", "queued", "failed", "escalated", "disputed", "all"]


class QueueFilter(BaseModel):
    model_config = ConfigDict(frozen=True)

    state: Listing = "open"
    q: str | None = None
    """Text in the question, the answer or the id."""
    verdict: Verdict | None = None
    tool: str | None = None
    """A tool that was called. Beside `verdict` or `credited_tool`, the tool behind that same claim."""
    credited_tool: str | None = None
    decision: Decision | None = None
    upload: int | None = Field(default=None, ge=0, lt=2**63)
    reviewer: str | None = None
    """Who reviewed it, or is assigned to."""
    reason: str | None = None
    sampling: Sampling | None = None
    second: Literal["agreed", "disagreed"] | None = None
    """How a second review's decision compares with the first."""
    repair: str | None = None
    meta: str | None = None
    """`key=value`, or a key alone."""
    since: date | None = None
    until: date | None = None

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in values.items() if value not in (None, "")})
        except ValidationError as error:
            raise InputError(f"A filter cannot be used: {describe_validation_error(error)}") from None

    def as_query(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.model_dump(exclude_defaults=True).items()}

    def for_review(self) -> Self:
        """The same filter over answers that wait for review."""
        return self if self.state in ("escalated", "disputed") else self.model_copy(update={"state": "open"})

    @property
    def reveals_verdict(self) -> bool:
        """Whether finding an answer under this filter would tell a blind reviewer what was decided."""
        telling = (
            self.verdict,
            self.credited_tool,
            self.decision,
            self.reason,
            self.sampling,
            self.second,
            self.repair,
        )
        return self.state in ("held", "released", "rejected") or any(telling)

    def conditions(self, is_sqlite: bool) -> Iterator[ColumnElement[bool]]:
        """All but the one on `state`."""
        if self.q:
            yield _mentions(self.q.strip(), is_sqlite)
        yield from self._about_claims()
        yield from self._about_reviews()
        if self.decision:
            yield TraceRow.decision == self.decision
        if self.upload is not None:
            yield TraceRow.upload_id == self.upload
        if self.repair:
            yield TraceRow.id.in_(select(RepairRow.trace_id).where(RepairRow.outcome == self.repair))
        if self.meta:
            key, equals, value = (part.strip()[:INDEXED_CHARACTERS] for part in self.meta.partition("="))
            tagged = select(TraceMetadataRow.trace_id).where(TraceMetadataRow.key == key)
            yield TraceRow.id.in_(tagged.where(TraceMetadataRow.value == value) if equals else tagged)
        if self.since:
            yield TraceRow.created_at >= datetime.combine(self.since, time.min, UTC)
        if self.until:
            yield TraceRow.created_at <= datetime.combine(self.until, time.max, UTC)

    def _about_claims(self) -> Iterator[ColumnElement[bool]]:
        if not (self.verdict or self.credited_tool):
            if self.tool:
                yield TraceRow.id.in_(select(TraceToolRow.trace_id).where(TraceToolRow.tool == self.tool))
            return
        claims = select(VerdictRow.run_id).where(VerdictRow.run_id == TraceRow.run_id)
        if self.verdict:
            claims = claims.where(VerdictRow.verdict == self.verdict)
        if self.credited_tool:
            claims = claims.where(VerdictRow.stated_tool == self.credited_tool)
        if self.tool:
            claims = claims.where(func.coalesce(VerdictRow.source_tool, VerdictRow.stated_tool) == self.tool)
        yield claims.exists()

    def _about_reviews(self) -> Iterator[ColumnElement[bool]]:
        reviewed = select(ReviewRow.trace_id).where(ReviewRow.status == "standing")
        entries = select(QueueEntryRow.trace_id).correlate(None)
        if self.reviewer:
            assigned = entries.where(QueueEntryRow.assignee == self.reviewer)
            yield TraceRow.id.in_(reviewed.where(ReviewRow.reviewer == self.reviewer).union(assigned))
        if self.reason:
            yield TraceRow.id.in_(reviewed.where(ReviewRow.reason == self.reason))
        if self.sampling:
            yield TraceRow.id.in_(reviewed.where(ReviewRow.sampling == self.sampling))
        if self.second:
            first = aliased(ReviewRow)
            pairs = reviewed.join(first, first.trace_id == ReviewRow.trace_id)
            pairs = pairs.where(ReviewRow.round == "second", first.round == "first", first.status == "standing")
            same = first.decision == ReviewRow.decision
            yield TraceRow.id.in_(pairs.where(same if self.second == "agreed" else ~same))


def _mentions(text: str, is_sqlite: bool) -> ColumnElement[bool]:
    columns = (TraceRow.name, TraceTextRow.question, TraceTextRow.answer)
    # SQLite, and PostgreSQL in the C locale, fold the case of ASCII only.
    spellings = {text} if text.isascii() else {text, text.lower(), text.upper(), text.capitalize(), text.title()}
    # SQLite's LIKE ignores case by itself, which spares it a `lower` of every text.
    tests = [column.contains if is_sqlite else column.icontains for column in columns]
    matches = [test(spelling, autoescape=True) for test in tests for spelling in spellings]
    return select(TraceTextRow.trace_id).where(TraceTextRow.trace_id == TraceRow.id, or_(*matches)).exists()
