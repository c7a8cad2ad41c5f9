"""Labelled traces as calibration sees them: the labels, the scored claims, and how the trace came to be labelled."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.calibration.model import FEATURE_SET
from sourcedesk.core.errors import InputError
from sourcedesk.core.report import ClaimReport, Decision, Report, VerifierInfo
from sourcedesk.core.trace import MUST_HOLD, Label, Trace, describe_validation_error

EXPORT_KEY = "sourcedesk"
"""The one field that an export adds to a labelled trace."""

SamplingKind = Literal["imported", "queue", "held_sample", "spot_check"]
AnswerLabel = Literal["allow", "block"]


def origin_of(label: Label) -> Literal["person", "inferred", "imported"]:
    origin = (label.model_extra or {}).get("origin")
    return "person" if origin == "person" else "inferred" if origin == "inferred" else "imported"


def same_scoring(used: Mapping[str, str], in_use: Mapping[str, str]) -> bool:
    """Whether features that came from the models `used` are what the models `in_use` would give today."""
    same_models = all(used.get(role) == in_use.get(role) for role in ("embedding", "nli", "adapter"))
    return same_models and used.get("features", "1") == str(FEATURE_SET)


class Sampling(BaseModel):
    """How a trace came to be labelled. Labels that say nothing about it are taken for a random sample."""

    model_config = ConfigDict(frozen=True)

    kind: SamplingKind = "imported"
    probability: float | None = Field(default=None, gt=0, le=1)
    response_rate: float = Field(default=1, gt=0, le=1)
    """The share of the answers drawn for this kind of sample that reviewers have decided on."""

    @property
    def weight(self) -> float:
        """How many answers this one stands for."""
        return 1 / (self.probability * self.response_rate) if self.probability else 1.0


class Scores(BaseModel):
    """A report without its texts: all that is needed to decide on its claims again."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    fingerprint: str
    decision: Decision
    verifier: VerifierInfo
    claims: tuple[ClaimReport, ...]

    @classmethod
    def of(cls, trace: Trace, report: Report) -> "Scores":
        return cls(
            fingerprint=trace.fingerprint, decision=report.decision, verifier=report.verifier, claims=report.claims
        )

    def came_from(self, models: Mapping[str, str]) -> bool:
        return self.decision != "unavailable" and same_scoring(self.verifier.models, models)


class ExportNotes(BaseModel):
    """The part of an export's own field that calibration reads."""

    model_config = ConfigDict(frozen=True)

    sampling: Sampling = Sampling()
    inferred_labels: tuple[Label, ...] = ()
    scores: Scores | None = None

    @classmethod
    def of(cls, trace: Trace) -> "ExportNotes":
        notes = (trace.model_extra or {}).get(EXPORT_KEY)
        if not notes:
            # Reviewers' labels that have lost their notes must not pass for a random sample.
            reviewed = bool(trace.labels) and all(origin_of(label) != "imported" for label in trace.labels)
            return cls(sampling=Sampling(kind="queue" if reviewed else "imported"))
        try:
            return cls.model_validate(notes)
        except ValidationError as error:
            problem = describe_validation_error(error)
            raise InputError(f"The `{EXPORT_KEY}` field of {trace.name} cannot be read: {problem}") from None


@dataclass(frozen=True)
class Example:
    key: str
    """The trace's fingerprint."""
    labels: tuple[Label, ...]
    claims: tuple[ClaimReport, ...]
    sampling: Sampling
    answer_label: AnswerLabel | None = None

    @property
    def right_decision(self) -> AnswerLabel | None:
        """None where nobody decided on the answer, and a claim in it has no label."""
        if self.answer_label:
            return self.answer_label
        if any(label.label in MUST_HOLD for label in self.labels):
            return "block"
        open_claims = (claim for claim in self.claims if claim.if_held)
        return "allow" if all(any(overlap(c, label) > 0 for label in self.labels) for c in open_claims) else None


@dataclass(frozen=True)
class Labelled:
    """A trace with the labels to learn from, and the scores that were stored with it, if any."""

    trace: Trace
    key: str
    sampling: Sampling
    scores: Scores | None

    @classmethod
    def of(cls, trace: Trace, include_inferred: bool = False) -> "Labelled":
        notes, key = ExportNotes.of(trace), trace.fingerprint
        labels = [*trace.labels, *notes.inferred_labels]
        if not include_inferred:
            labels = [label for label in trace.labels if origin_of(label) != "inferred"]
        # Claims can share a span. Text that holds a bad one is rightly held, whatever else in it is fine.
        bad = [label for label in labels if label.label in MUST_HOLD]
        labels = [label for label in labels if label.label in MUST_HOLD or all(overlap(label, b) <= 0 for b in bad)]
        # Someone may have edited the trace since it was exported.
        scores = notes.scores if notes.scores and notes.scores.fingerprint == key else None
        return cls(trace.model_copy(update={"labels": tuple(labels)}), key, notes.sampling, scores)

    def without_scores(self) -> "Labelled":
        return replace(self, scores=None)

    def example(self, claims: tuple[ClaimReport, ...]) -> Example:
        return Example(self.key, self.trace.labels, claims, self.sampling, self.trace.answer_label)

    def stored_example(self, models: Mapping[str, str]) -> Example | None:
        """None where the trace has to be verified first."""
        return self.example(self.scores.claims) if self.scores and self.scores.came_from(models) else None
