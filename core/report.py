"""What the verifier says about a trace. Offsets count Python characters, end exclusive."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from sourcedesk.core.trace import Gap

Verdict = Literal["supported", "not_a_claim", "wrong_source", "contradicted", "unsupported", "unverifiable"]
Decision = Literal["allow", "block", "unavailable"]
Policy = Literal["balanced", "strict"]


class _Output(BaseModel):
    model_config = ConfigDict(frozen=True)


class SourceReport(_Output):
    id: str
    tool: str
    title: str | None = None
    text: str
    """What reviewers see. JSON is laid out as indented `key: value` lines, with `- ` before list items."""
    layout: Literal["text", "record"] = "text"
    server: str | None = None
    arguments: Any = None
    url: str | None = None
    is_error: bool = False
    gap: Gap | None = None
    version: str | None = None
    """Only a standing document has one. Its `text` is then the passages that bear on this answer."""


class SourceSpan(_Output):
    """A span of a source's text."""

    source_id: str
    start: int
    end: int


class Candidate(_Output):
    source_id: str
    route_score: float
    entailment: float | None = None
    neutral: float | None = None
    contradiction: float | None = None


class Mismatch(_Output):
    """A value in the answer that its source does not bear out."""

    start: int
    end: int
    kind: Literal["number", "date", "time", "identifier", "name"]
    evidence: SourceSpan | None = None
    """The value that stands in its place in the source, if there is one."""
    expected: str | None = None
    """The right value in the source's own words, or recomputed; for a fault, only where exactly one can be meant."""
    rule: str | None = None
    chance: float | None = None
    """For a rival, how likely it is that `expected` is what was meant, where that has been weighed."""


class Credit(_Output):
    """Words of the answer that name a source. They lie outside the claim when a heading or lead-in gives them."""

    start: int
    end: int
    style: Literal["marker", "url", "id", "phrase"]
    source_ids: tuple[str, ...] = ()
    """Empty when the source that is named was never consulted."""


class Finding(_Output):
    verdict: Verdict
    reason: str
    source_id: str | None = None
    unsure: bool = False


class ClaimReport(_Output):
    start: int
    end: int
    text: str
    verdict: Verdict
    held: bool
    risk: float
    reason: str
    unsure: bool = False
    """It is held for doubt alone, with no fault to point to."""
    source_id: str | None = None
    stated_source_ids: tuple[str, ...] = ()
    evidence: tuple[SourceSpan, ...] = ()
    """The span that decides it comes first."""
    candidates: tuple[Candidate, ...] = ()
    credits: tuple[Credit, ...] = ()
    mismatches: tuple[Mismatch, ...] = ()
    rivals: tuple[Mismatch, ...] = ()
    """What fits the rest of the claim better than one of its values does. These are leads for a repair, not faults."""
    working: tuple[str, ...] = ()
    """Each recomputed value, as in "49 - 31 = 18"."""
    operands: tuple[SourceSpan, ...] = ()
    """Where the figures in `working` come from."""
    faults: dict[str, bool] = Field(default_factory=dict)
    """Each rule that found a fault, and whether that fault holds the claim by itself."""
    features: dict[str, float] = Field(default_factory=dict)
    """The calibration's inputs. Empty where no model was asked, and then `risk` is fixed."""
    if_held: Finding | None = None
    if_passed: Finding | None = None
    """With `if_held`, lets a claim be decided again with no model run. None is an outcome that a rule excludes."""


class VerifierInfo(_Output):
    version: str
    models: dict[str, str]
    """By role: `embedding`, `nli`, and where used `adapter` and `splitter`."""
    calibration: str
    policy: Policy
    threshold: float


class Report(_Output):
    trace_id: str
    answer: str
    decision: Decision
    sources: tuple[SourceReport, ...] = ()
    claims: tuple[ClaimReport, ...] = ()
    verifier: VerifierInfo
    error: str | None = None
    """Why the decision is `unavailable`. It never quotes the trace."""

    @property
    def risk(self) -> float:
        if self.decision == "unavailable":
            return 1.0
        return max((claim.risk for claim in self.claims), default=0.0)

    def to_json(self) -> str:
        """One line of ASCII, so that lone surrogates and line separators in a trace survive any pipe."""
        return json.dumps(self.model_dump(), default=str)
