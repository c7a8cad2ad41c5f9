"""The filters of the queue, Insights and exports, as they appear in a URL and as SQL conditions on traces."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import ColumnElement, and_, or_

from sourcedesk.core.errors import InputError
from sourcedesk.core.report import Decision, Verdict
from sourcedesk.core.trace import describe_validation_error
from sourcedesk.db.reviews import facts
from sourcedesk.db.reviews.facts import Fact, Pairing, RepairStage, with_claim, with_row
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import QueueEntryRow, ReviewRow, Sampling
from sourcedesk.db.tables.traces import INDEXED_CHARACTERS, TraceMetadataRow, TraceRow, TraceToolRow
from sourcedesk.db.tables.verification import VerdictRow
from sourcedesk.db.traces.search import mentions

Listing = Literal["open", "held", "released", "rejected", "blind", "escalated", "disputed", "queued", "failed", "all"]
Query = dict[str, str | list[str]]
"""The parameters of a URL. A list is one that is repeated."""

_REPEATABLE = ("meta", "has")
_LONGEST_SEARCH = 1000
_MOST_METADATA = 20


class QueueFilter(BaseModel):
    """An answer must meet all of them."""

    model_config = ConfigDict(frozen=True)

    state: Listing = "open"
    q: str | None = Field(default=None, max_length=_LONGEST_SEARCH)
    """Words in the question, the answer or the id."""
    verdict: Verdict | None = None
    tool: str | None = None
    """A tool that was called. Beside `verdict` or `credited_tool`, the tool behind that same claim."""
    credited_tool: str | None = None
    decision: Decision | None = None
    upload: int | None = Field(default=None, ge=0, lt=2**63)
    reviewer: str | None = None
    """Who reviewed it, or is assigned to."""
    reason: str | None = None
    """Why its hold was overridden."""
    sampling: Sampling | None = None
    second: Pairing | None = None
    repair: str | None = None
    """The outcome of its latest repair."""
    repair_stage: RepairStage | None = None
    has: tuple[Fact, ...] = ()
    meta: tuple[str, ...] = Field(default=(), max_length=_MOST_METADATA)
    """Each is `key=value`, or a key alone."""
    since: date | None = None
    until: date | None = None
    """Both are days in UTC on which the trace was received, and both are included."""

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Each value may be a list, as a repeated parameter is. Names that are no filter are passed over."""
        chosen: dict[str, object] = {}
        for name in cls.model_fields.keys() & values.keys():
            value = values[name]
            listed = value if isinstance(value, list | tuple) else [value]
            given = list(dict.fromkeys(item for item in listed if item not in (None, "")))
            if len(given) > 1 and name not in _REPEATABLE:
                raise InputError(f"A filter cannot be used: {name} is given twice, and takes one value.")
            if given:
                chosen[name] = given if name in _REPEATABLE else given[0]
        try:
            return cls.model_validate(chosen)
        except ValidationError as error:
            raise InputError(f"A filter cannot be used: {describe_validation_error(error)}") from None

    def as_query(self) -> Query:
        chosen = self.model_dump(exclude_defaults=True)
        return {name: list(value) if name in _REPEATABLE else str(value) for name, value in chosen.items()}

    def narrowed(self, **more: Any) -> Self:
        """A value for `meta` or `has` joins those that are there, and any other takes its filter's place."""
        joined = {name: (*getattr(self, name), more[name]) for name in _REPEATABLE if name in more}
        return self.parse(self.model_dump() | more | joined)

    def for_review(self) -> Self:
        """The same filter over answers that wait for review."""
        waits = self.state in ("blind", "escalated", "disputed")
        return self if waits else self.model_copy(update={"state": "open"})

    @property
    def reveals_verdict(self) -> bool:
        """Whether finding an answer under this filter would tell a blind reviewer what was decided."""
        telling = (self.verdict, self.credited_tool, self.decision, self.reason, self.sampling, self.second, self.has)
        return self.state in ("held", "released", "rejected") or any((*telling, self.repair, self.repair_stage))

    def conditions(self, is_sqlite: bool) -> Iterator[ColumnElement[bool]]:
        """All but the one on `state`."""
        if self.q and self.q.strip():
            yield mentions(self.q.strip(), is_sqlite)
        if self.verdict or self.credited_tool:
            yield with_claim(*self.claim_conditions())
        elif self.tool:
            yield with_row(TraceToolRow.trace_id, TraceToolRow.tool == self.tool)
        yield from self._about_reviews()
        yield from (facts.HAS[fact] for fact in self.has)
        yield from map(_tagged, self.meta)
        if self.decision:
            yield TraceRow.decision == self.decision
        if self.upload is not None:
            yield TraceRow.upload_id == self.upload
        if self.since:
            yield TraceRow.created_at >= datetime.combine(self.since, time.min, UTC)
        if self.until:
            yield TraceRow.created_at <= datetime.combine(self.until, time.max, UTC)

    def claim_conditions(self) -> Iterator[ColumnElement[bool]]:
        """Which of an answer's claims these filters are about."""
        if self.verdict:
            yield VerdictRow.verdict == self.verdict
        if self.credited_tool:
            yield facts.CREDITED_TOOL.in_([self.credited_tool])
        if self.tool:
            yield facts.CLAIM_TOOL.in_([self.tool])

    def _about_reviews(self) -> Iterator[ColumnElement[bool]]:
        if self.reviewer:
            yield self._by_reviewer(self.reviewer)
        if self.reason:
            yield with_row(ReviewRow.trace_id, facts.IS_OVERRIDE, facts.OVERRIDE_REASON.in_([self.reason]))
        if self.sampling:
            counts = facts.IS_FIRST_REVIEW if self.sampling == "queue" else facts.IS_SAMPLE_REVIEW
            yield with_row(ReviewRow.trace_id, counts, ReviewRow.sampling == self.sampling)
        if self.second:
            yield facts.with_pairing(self.second)
        if self.repair:
            yield with_row(RepairRow.trace_id, facts.IS_LATEST_REPAIR, facts.REPAIR_OUTCOME.in_([self.repair]))
        if self.repair_stage:
            yield with_row(RepairRow.trace_id, facts.IS_LATEST_REPAIR, facts.REPAIR_STAGE.in_([self.repair_stage]))

    def _by_reviewer(self, name: str) -> ColumnElement[bool]:
        reviewed = with_row(ReviewRow.trace_id, ReviewRow.status == "standing", ReviewRow.reviewer == name)
        return reviewed | with_row(QueueEntryRow.trace_id, QueueEntryRow.assignee == name)


def _tagged(meta: str) -> ColumnElement[bool]:
    """A key or a value may itself hold an equals sign or end in a space, so every reading is tried."""
    row, cut = TraceMetadataRow, INDEXED_CHARACTERS
    pairs = [(meta[:at], meta[at + 1 :]) for at, character in enumerate(meta[: cut + 1]) if character == "="]
    readings = {*pairs, *((key.strip(), value.strip()) for key, value in pairs)}
    tests = [and_(row.key == key[:cut], row.value == value[:cut]) for key, value in sorted(readings)]
    return with_row(row.trace_id, or_(*tests) if tests else row.key == meta.strip()[:cut])
