"""What a repair produces."""

import json
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sourcedesk.core.claims.markup import plain
from sourcedesk.core.outcomes import RepairOutcome
from sourcedesk.core.repair.edits import Edit, is_fallback
from sourcedesk.core.report import Report
from sourcedesk.core.text.words import shorten

_QUOTED_WORDS = 30


class RepairWarning(BaseModel):
    """Something that verification cannot show, and that whoever approves the repair should know."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["unanswered", "warning_dropped", "still_held", "unchecked", "no_language_model"]
    message: str


class Repair(BaseModel):
    model_config = ConfigDict(frozen=True)

    trace_id: str
    outcome: RepairOutcome
    answer: str
    report: Report
    """On `answer`, from the verifier that held the original."""
    edits: tuple[Edit, ...] = ()
    """Applied to the original answer, they give `answer`."""
    warnings: tuple[RepairWarning, ...] = ()

    def to_json(self) -> str:
        """One line of ASCII, like a report's."""
        return json.dumps(self.model_dump(), default=str)


def outcome_of(edits: Sequence[Edit], *, is_held: bool) -> RepairOutcome:
    """`is_held` is about the text that the edits give."""
    if is_fallback(edits):
        return "fallback"
    if is_held:
        return "needs_review"
    return "rewritten" if edits else "not_needed"


def held_claims(report: Report) -> list[str]:
    """Each in one sentence that is understood without the report: its words, and why it is held."""
    return [
        f"“{shorten(plain(report.answer[claim.start : claim.end]), _QUOTED_WORDS).rstrip('.,;:')}”: {claim.reason}"
        for claim in report.claims
        if claim.held
    ]
