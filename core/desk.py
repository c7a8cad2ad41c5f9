"""What the desk's API takes and gives: the shapes that its routes and the client share."""

from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from sourcedesk.core.outcomes import Payload, RepairOutcome, State
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.report import ClaimReport, Decision, Report, SourceReport
from sourcedesk.core.trace import LabelName

ShownState = State | Literal["blind"]
ShownLabel = LabelName | Literal["badly_split", "fine"]

_REASONS = "`supported`, `credited`, `known`, `harmless`, or `other` with a note."


class QueueEntry(Payload):
    """A blind review's entry says nothing of its state, risk or verdicts."""

    trace_id: str
    received_at: datetime
    question: str = Field(description="Its beginning.")
    answer: str = Field(description="Its beginning.")
    state: ShownState
    risk: float | None
    held_verdicts: dict[str, int]
    status: str = Field(description="Who has it or had it, or why it failed.")


class QueueListing(Payload):
    answers: tuple[QueueEntry, ...]
    total: int
    page: int = Field(description="A page beyond the last is the last.")
    more: bool


class DeskClaim(Payload):
    position: int
    start: int
    end: int
    text: str = Field(description="Its words in the answer.")
    check: ClaimReport | None = Field(description="Null in a blind review.")


class _Request(Payload):
    model_config = ConfigDict(extra="forbid")


class ClaimLabel(_Request):
    """On a claim by its position, or on any span of the answer."""

    label: ShownLabel = Field(description="`fine` stands for `supported` or `not_a_claim`, whichever fits.")
    claim: int | None = Field(default=None, ge=0)
    start: int | None = None
    end: int | None = None
    source_ids: tuple[str, ...] | None = Field(default=None, description="The sources that do support it.")

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.start is None and self.claim is None):
            raise ValueError("a label needs `claim`, or both `start` and `end`")
        return self


class OthersLabel(ClaimLabel):
    reviewer: str | None = Field(description="Null for one that was imported with the trace.")
    counts: bool = Field(description="It stands for its claim until you give your own.")


class DeskAnswer(Payload):
    """An answer as a reviewer sees it. A blind review gets nothing that comes from its check or from a colleague."""

    trace_id: str
    version: str = Field(description="Send it with each step, which is refused with 409 if the answer has moved on.")
    state: ShownState = Field(description="A decision shows here at once, before its undo window has passed.")
    decision: Decision | None
    error: str | None
    question: str
    answer: str
    warnings: tuple[str, ...]
    claims: tuple[DeskClaim, ...]
    sources: tuple[SourceReport, ...]
    labels: tuple[ClaimLabel, ...] = Field(description="Your own.")
    others_labels: tuple[OthersLabel, ...]
    repaired_text: str | None = Field(description="What was released in the answer's place. A decision is on this.")
    holds_on_repair: tuple[str, ...] = Field(description="Why a later verification would hold `repaired_text`.")
    repair_id: int | None = Field(description="The repair that is open.")
    holder: str | None = Field(description="The colleague who has it open.")
    may_decide: bool
    may_reopen: bool


class DeskRepair(Payload):
    id: int
    trace_id: str
    status: Literal["queued", "verifying", "ready", "failed", "approved", "rejected"]
    outcome: RepairOutcome | None
    version: int | None = Field(description="Of `text`. Send it with each step. Null until there is a text.")
    text: str | None
    edits: tuple[Edit, ...]
    report: Report | None = Field(description="On `text`, as reviewers' labels leave it, and without its sources.")
    warnings: tuple[str, ...] = Field(description="What verification cannot show, to be read before approving.")
    error: str | None
    decided_by: str | None
    reason: str | None = Field(description="Why text that was still held was approved.")


class AnswerStep(_Request):
    version: str = Field(description="That of the answer as you last read it.")


class Labelling(AnswerStep):
    labels: tuple[ClaimLabel, ...] = Field(default=(), description="Each replaces your label in the same place.")
    removed: tuple[ClaimLabel, ...] = ()


class Deciding(AnswerStep):
    decision: Literal["allow", "block"]
    reason: str | None = Field(default=None, description=f"`allow` needs one: {_REASONS}")
    note: str = ""
    labels: tuple[ClaimLabel, ...] = Field(default=(), description="Given with it, beside those already saved.")


class RepairStep(_Request):
    version: int = Field(description="That of the text as you last read it.")


class Editing(RepairStep):
    text: str


class Approving(RepairStep):
    reason: str | None = Field(default=None, description=f"Text that is still held needs one: {_REASONS}")
    note: str = ""


class Rejecting(_Request):
    version: int | None = Field(description="That of the text as you last read it, or null if there was none.")
    note: str = ""
