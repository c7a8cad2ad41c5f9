"""How well reports agree with labels.

A labelled span is held when any held claim overlaps it, and its risk is the highest among the claims that overlap
it. A span that no claim overlaps has passed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.calibration.arrays import Floats, estimate
from sourcedesk.core.calibration.matching import claims_under, overlap
from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.core.trace import MUST_HOLD, Label, Trace

Figures = dict[str, float | None]
COUNTS = ("bad_spans", "good_spans")


@dataclass(frozen=True)
class Outcome:
    """What the verifier did with one labelled span."""

    label: Label
    claims: tuple[ClaimReport, ...]

    @property
    def must_hold(self) -> bool:
        return self.label.label in MUST_HOLD

    @property
    def held(self) -> bool:
        return any(claim.held for claim in self.claims)

    @property
    def risk(self) -> float:
        return max((claim.risk for claim in self.claims), default=0.0)

    @property
    def right_source(self) -> bool | None:
        """None where the label names no source. A document inside a call's output counts as that call."""
        if self.label.label != "supported" or not self.label.source_ids:
            return None
        main = max(self.claims, key=lambda claim: overlap(claim, self.label), default=None)
        found = main.source_id if main else None
        return found is not None and any(found == w or found.startswith(w + "#") for w in self.label.source_ids)


def outcomes(trace: Trace, report: Report) -> list[Outcome]:
    return [Outcome(label, tuple(claims_under(label, report.claims))) for label in trace.labels]


def figures(traces: Sequence[Trace], reports: Sequence[Report]) -> Figures:
    """Each trace against the report at the same position. A figure with nothing to count is None."""
    return _Tally(traces, reports).figures(np.ones(len(traces)))


def intervals(
    traces: Sequence[Trace], reports: Sequence[Report], resamples: int = 1000
) -> dict[str, tuple[float, float]]:
    """95% bootstrap intervals. Whole traces are resampled, since the claims of one answer are not independent."""
    tally = _Tally(traces, reports)
    random = np.random.default_rng(0)
    drawn = [
        tally.figures(np.bincount(random.integers(len(traces), size=len(traces)), minlength=len(traces)).astype(float))
        for _ in range(resamples if traces else 0)
    ]
    found = {}
    for name, value in tally.figures(np.ones(len(traces))).items():
        values = [figure for draw in drawn if (figure := draw[name]) is not None]
        if value is None or name in COUNTS or not values:
            continue
        low, high = np.percentile(values, [2.5, 97.5])
        if name in tally.shares and value in (0, 1):
            # Every resample of a perfect score is perfect, which would claim certainty from a few traces.
            _, low, high = estimate(value, int(np.count_nonzero(tally.shares[name][:, 1])))
        found[name] = (float(low), float(high))
    return found


def auroc(risks: Floats, bad: NDArray[np.bool_], weights: Floats) -> float | None:
    """The chance that a bad span is riskier than a good one, with ties counting half."""
    _, rank = np.unique(risks, return_inverse=True)
    bad_at, good_at = np.bincount(rank, weights * bad), np.bincount(rank, weights * ~bad)
    pairs = bad_at.sum() * good_at.sum()
    return float(bad_at @ (good_at.cumsum() - good_at / 2) / pairs) if pairs else None


def _flags(trace: Trace, report: Report, spans: Sequence[Outcome]) -> dict[str, list[bool]]:
    swaps = [span for span in spans if span.label.label == "wrong_source"]
    return {
        "caught": [span.held for span in spans if span.must_hold],
        "false_holds": [span.held for span in spans if not span.must_hold],
        "source_accuracy": [span.right_source for span in spans if span.right_source is not None],
        "swaps_caught": [span.held for span in swaps],
        "swaps_named": [any(claim.verdict == "wrong_source" for claim in span.claims) for span in swaps],
        "clean_answers_allowed": [report.decision == "allow"] if trace.answer_label == "allow" else [],
        "bad_answers_stopped": [report.decision != "allow"] if trace.answer_label == "block" else [],
    }


_SHARES = (
    "caught",
    "false_holds",
    "source_accuracy",
    "swaps_caught",
    "swaps_named",
    "clean_answers_allowed",
    "bad_answers_stopped",
)


class _Tally:
    """Counts for each trace, so that a resample is only a weight on each."""

    def __init__(self, traces: Sequence[Trace], reports: Sequence[Report]) -> None:
        self.shares = {name: np.zeros((len(traces), 2)) for name in _SHARES}
        owners, risks, bad = [], [], []
        for index, (trace, report) in enumerate(zip(traces, reports, strict=True)):
            spans = outcomes(trace, report)
            for name, flags in _flags(trace, report, spans).items():
                self.shares[name][index] = sum(flags), len(flags)
            owners += [index] * len(spans)
            risks += [span.risk for span in spans]
            bad += [span.must_hold for span in spans]
        self.owners, self.risks, self.bad = np.array(owners, int), np.array(risks, float), np.array(bad, bool)

    def figures(self, weights: Floats) -> Figures:
        totals = {name: (weights @ counts).tolist() for name, counts in self.shares.items()}
        share = {name: hits / count if count else None for name, (hits, count) in totals.items()}
        (caught, bad), (false_holds, good) = totals["caught"], totals["false_holds"]
        (stopped, to_stop), (allowed, to_allow) = totals["bad_answers_stopped"], totals["clean_answers_allowed"]
        return {
            "bad_spans": round(bad),
            "good_spans": round(good),
            "caught": share["caught"],
            "false_holds": share["false_holds"],
            "block_f1": 2 * caught / (caught + bad + false_holds) if bad else None,
            "balanced_accuracy": (caught / bad + 1 - false_holds / good) / 2 if bad and good else None,
            "auroc": auroc(self.risks, self.bad, weights[self.owners]),
            **{name: share[name] for name in _SHARES[2:]},
            "answer_f1": 2 * stopped / (stopped + to_stop + to_allow - allowed) if to_stop else None,
        }
