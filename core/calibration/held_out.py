"""The current calibration against a candidate, on labels that the candidate was not fitted on."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sourcedesk.core.calibration.arrays import Estimate, Floats, effective_count, estimate
from sourcedesk.core.calibration.labelled import AnswerLabel, SamplingKind
from sourcedesk.core.calibration.promise import NEVER_HELD, BadClaims
from sourcedesk.core.report import Policy
from sourcedesk.core.trace import MUST_HOLD, LabelName

FEWEST_SAMPLES = 10
"""Of spot checks, and of sampled held answers, before any miss rate is estimated from them."""

Side = Literal["current", "candidate"]
Change = Literal["missed", "falsely_held", "caught", "freed"]

_CHANGES: dict[tuple[bool, bool], Change] = {
    (True, False): "missed",
    (False, True): "falsely_held",
    (True, True): "caught",
    (False, False): "freed",
}
"""By whether the span is bad, and whether the candidate holds it."""


class ScoredAnswer(NamedTuple):
    """`current` and `candidate` score every claim, labelled or not. It is held at any threshold up to its score."""

    key: str
    sampling: SamplingKind
    weight: float
    current: tuple[float, ...]
    candidate: tuple[float, ...]
    label: AnswerLabel | None = None
    candidate_unseen: float = NEVER_HELD
    """The answer's score under weights that were fitted without it."""


class ScoredSpan(NamedTuple):
    answer: int
    start: int
    end: int
    label: LabelName
    current: float
    candidate: float
    current_risk: float
    candidate_risk: float


class Rates(NamedTuple):
    misses: Estimate | None
    false_holds: Estimate | None
    reviews: Estimate | None
    """The share of answers that are held."""


class AnswerRates(NamedTuple):
    clean_allowed: Estimate | None
    bad_stopped: Estimate | None


class ReliabilityBin(NamedTuple):
    risk: float
    bad: Estimate
    spans: int


def too_few_samples(spot_checks: int, held_samples: int) -> str | None:
    if spot_checks < FEWEST_SAMPLES:
        return (
            f"There are too few spot checks to estimate misses: {spot_checks} reviewed, and at least "
            f"{FEWEST_SAMPLES - spot_checks} more are needed. Reviews of held answers cannot show what was let through."
        )
    if held_samples < FEWEST_SAMPLES:
        return (
            f"There are too few sampled held answers to estimate misses: {held_samples} reviewed, and at least "
            f"{FEWEST_SAMPLES - held_samples} more are needed. Spot checks alone cannot show what was caught."
        )
    return None


def clustered_share(hits: Floats, counts: Floats, weights: Floats) -> Estimate | None:
    """The weighted share of hits, given per answer, with a Korn-Graubard interval that allows for both."""
    total = float(weights @ counts)
    if not total:
        return None
    share = min(float(weights @ hits) / total, 1.0)
    variance = float(np.sum((weights * (hits - share * counts)) ** 2)) / total**2
    count = share * (1 - share) / variance if variance > 1e-15 else effective_count(weights * counts)
    return estimate(share, min(count, total / float(weights.max())))


class HeldOut(BaseModel):
    """Holds no text, so it can be stored and looked at again with any threshold."""

    model_config = ConfigDict(frozen=True)

    current_id: str
    current_policy: Policy
    current_thresholds: dict[Policy, float]
    answers: tuple[ScoredAnswer, ...]
    spans: tuple[ScoredSpan, ...]

    @property
    def current_threshold(self) -> float:
        return self.current_thresholds[self.current_policy]

    @cached_property
    def kinds(self) -> Counter[SamplingKind]:
        return Counter(answer.sampling for answer in self.answers)

    @property
    def _samples_lack(self) -> str | None:
        return too_few_samples(self.kinds["spot_check"], self.kinds["held_sample"])

    @property
    def why_no_miss_rate(self) -> str | None:
        return None if self.kinds["imported"] else self._samples_lack

    @cached_property
    def weights(self) -> Floats:
        """Zero for an answer that is no part of a random sample, unless there is no such sample at all."""
        if self.why_no_miss_rate:
            return np.ones(len(self.answers))
        drawn = () if self._samples_lack else ("spot_check", "held_sample")
        weights = np.array([answer.weight * (answer.sampling in drawn) for answer in self.answers])
        # Imported labels are a sample of their own, so their scale is free. Any lighter, and a few spot checks
        # would drown them.
        weights[[answer.sampling == "imported" for answer in self.answers]] = max(weights.max(), 1.0)
        return weights

    @cached_property
    def _owners(self) -> NDArray[np.int_]:
        return np.array([span.answer for span in self.spans], dtype=int)

    @cached_property
    def _bad(self) -> NDArray[np.bool_]:
        return np.array([span.label in MUST_HOLD for span in self.spans], dtype=bool)

    @cached_property
    def _scores(self) -> dict[Side, Floats]:
        return {"current": _column(self.spans, "current"), "candidate": _column(self.spans, "candidate")}

    @cached_property
    def _answer_scores(self) -> dict[Side, Floats]:
        return {
            side: np.array([max(getattr(answer, side), default=NEVER_HELD) for answer in self.answers])
            for side in get_args(Side)
        }

    def claim_scores(self, side: Side) -> tuple[Floats, Floats]:
        """Of every claim of the answers, with its weight."""
        scores = [getattr(answer, side) for answer in self.answers]
        return np.array(list(chain(*scores))), np.repeat(self.weights, list(map(len, scores)))

    def bad_claims(self) -> BadClaims:
        sampled = self.weights > 0
        chosen = self._bad & sampled[self._owners]
        position = sampled.cumsum() - 1
        return BadClaims(self._scores["candidate"][chosen], position[self._owners[chosen]], self.weights[sampled])

    def _share(self, hit: NDArray[np.bool_], among: NDArray[np.bool_]) -> Estimate | None:
        def per_answer(flags: NDArray[np.bool_]) -> Floats:
            return np.bincount(self._owners[flags], minlength=len(self.answers)).astype(float)

        return clustered_share(per_answer(hit & among), per_answer(among), self.weights)

    def rates(self, side: Side, threshold: float) -> Rates:
        held = self._scores[side] >= threshold
        answers_held = (self._answer_scores[side] >= threshold).astype(float)
        return Rates(
            misses=None if self.why_no_miss_rate else self._share(~held, self._bad),
            false_holds=self._share(held, ~self._bad),
            reviews=clustered_share(answers_held, np.ones(len(self.answers)), self.weights),
        )

    def answer_rates(self, side: Side, threshold: float) -> AnswerRates:
        """Each is None unless a random sample has enough answers of its kind."""
        unseen = np.array([answer.candidate_unseen for answer in self.answers])
        held = (self._answer_scores["current"] if side == "current" else unseen) >= threshold

        def share(hit: NDArray[np.bool_], label: AnswerLabel) -> Estimate | None:
            among = np.array([answer.label == label for answer in self.answers], dtype=float)
            if self.why_no_miss_rate or np.count_nonzero(among * self.weights) < FEWEST_SAMPLES:
                return None
            return clustered_share(hit * among, among, self.weights)

        return AnswerRates(share(~held, "allow"), share(held, "block"))

    def curve(self, side: Side, points: int = 60) -> list[tuple[float, Rates]]:
        """Rates at thresholds spread over the scores of the bad claims, since misses change only there."""
        scores = self._scores[side]
        movable = scores[self._bad & (scores >= 0) & (scores <= 1)]
        steps = np.quantile(movable, np.linspace(0, 1, points), method="lower") if len(movable) else movable
        return [(threshold, self.rates(side, threshold)) for threshold in np.unique([0, *steps, 1]).tolist()]

    def reliability(self, side: Side, bins: int = 5) -> list[ReliabilityBin]:
        risks, weights = _column(self.spans, f"{side}_risk"), self.weights[self._owners]
        found = []
        for position in range(bins):
            inside = (np.minimum((risks * bins).astype(int), bins - 1) == position) & (weights > 0)
            if bad := self._share(self._bad, inside):
                found.append(ReliabilityBin(float(np.average(risks, weights=weights * inside)), bad, int(inside.sum())))
        return found

    def changes(self, threshold: float) -> dict[Change, list[ScoredSpan]]:
        """The spans that the candidate decides otherwise. The worst kind comes first, and in each the riskiest."""
        found: dict[Change, list[ScoredSpan]] = {change: [] for change in _CHANGES.values()}
        for span in sorted(self.spans, key=lambda span: -span.candidate):
            is_held = span.candidate >= threshold
            if is_held != (span.current >= self.current_threshold):
                found[_CHANGES[span.label in MUST_HOLD, is_held]].append(span)
        return {change: spans for change, spans in found.items() if spans}


def _column(rows: Sequence[ScoredSpan], name: str) -> Floats:
    return np.array([getattr(row, name) for row in rows], dtype=float)
