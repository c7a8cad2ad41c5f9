"""What a repair produces."""

import json
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.report import Report

Outcome = Literal["not_needed", "rewritten", "fallback"]


class RepairWarning(BaseModel):
    """Something that verification cannot show, and that whoever approves the repair should know."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["unanswered", "warning_dropped", "still_held", "unchecked", "no_language_model"]
    message: str


class Repair(BaseModel):
    model_config = ConfigDict(frozen=True)

    trace_id: str
    outcome: Outcome
    answer: str
    report: Report
    """On `answer`, from the verifier that held the original."""
    edits: tuple[Edit, ...] = ()
    """Applied to the original answer, they give `answer`."""
    warnings: tuple[RepairWarning, ...] = ()

    def to_json(self) -> str:
        """One line of ASCII, like a report's."""
        return json.dumps(self.model_dump(), default=str)


def outcome_of(edits: Sequence[Edit]) -> Outcome:
    if not edits:
        return "not_needed"
    return "fallback" if any(edit.strategy == "fallback" for edit in edits) else "rewritten"
