"""What the outside is told about an answer: the shapes that the API, its client and webhooks share."""

import json
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sourcedesk.core.report import Decision, Report, SourceSpan

State = Literal["queued", "failed", "held", "released", "rejected"]
AnnouncementType = Literal["verdict", "decision", "released", "retracted"]
WaitUntil = Literal["verdict", "review"]
RepairOutcome = Literal["not_needed", "rewritten", "needs_review", "fallback"]


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True)

    def to_json(self) -> str:
        """In ASCII, since pydantic's own encoder refuses the lone surrogates that a trace may hold."""
        return json.dumps(self.model_dump(), default=_as_text)


class Quote(SourceSpan):
    text: str


class CitedSource(Payload):
    number: int = Field(description="Of its footnote, from 1.")
    source_id: str
    name: str = Field(description="Its title, or else what its tool is for.")
    url: str | None


class CitedSpan(Payload):
    """A claim in the released text, with one source of it. A claim that rests on two sources has two spans."""

    start: int
    end: int
    number: int
    source_id: str
    evidence: tuple[Quote, ...] = Field(description="The tool's own words, which may not be fit for a customer.")


class Citations(Payload):
    """The user's words and the system prompt are never cited or quoted."""

    markdown: str = Field(description="The released text with footnotes, which name each source and quote none.")
    spans: tuple[CitedSpan, ...]
    sources: tuple[CitedSource, ...]


class ProposedRepair(Payload):
    """What a held answer might say instead. It has not been released."""

    outcome: RepairOutcome = Field(description="`rewritten` means that the whole of `answer` passes.")
    answer: str
    faults: tuple[str, ...] = Field(description="One sentence for each held claim, to give an agent for a second try.")
    still_held: tuple[str, ...] = Field(description="Likewise for the claims of `answer` that are held.")


class Outcome(Payload):
    """Where an answer stands. A person's decision shows here once its undo window has passed."""

    trace_id: str
    state: State
    decision: Decision | None = Field(description="The verifier's, as in `report`; null until there is a report.")
    released_text: str | None = Field(description="The text that may be sent; null unless the state is `released`.")
    error: str | None = Field(default=None, description="Why the state is `failed`.")
    erased: bool = Field(default=False, description="Its text is gone, so there is no report and no released text.")
    warnings: tuple[str, ...] = Field(default=(), description="What was amiss in the input, such as missing spans.")
    report: Report | None = Field(default=None, description="On `released_text` if there is one, else on the answer.")
    citations: Citations | None = Field(default=None, description="Of `released_text`.")
    repair: ProposedRepair | None = Field(default=None, description="For a held answer, if the gate was asked for one.")


class Announcement(Payload):
    """One entry of the decisions feed, and the body of a webhook. It holds no text of the trace."""

    cursor: int = Field(description="Rises with each announcement. Pass the last one seen as `after`.")
    type: AnnouncementType
    trace_id: str
    state: State
    decision: Decision | None = Field(description="The verifier's decision, on a `verdict`.")
    answer_version: int | None = Field(description="The version that was released or retracted.")
    by: str = Field(description="Who acted: a reviewer's name, or `sourcedesk`.")
    at: datetime


class AnnouncementPage(Payload):
    decisions: tuple[Announcement, ...]
    cursor: int = Field(description="Pass this as `after` to go on.")
    more: bool


class Accepted(Payload):
    trace_id: str
    duplicate: bool = Field(description="The same trace was stored before; nothing was queued again.")
    warnings: tuple[str, ...] = ()


class Refused(Payload):
    location: str
    cause: str


class Submission(Payload):
    accepted: tuple[Accepted, ...]
    refused: tuple[Refused, ...]
