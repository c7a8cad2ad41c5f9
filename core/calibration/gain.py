"""Whether held-out labels show that a candidate is better than what it was compared with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sourcedesk.core.calibration.arrays import Floats
from sourcedesk.core.calibration.candidate import FEWEST_LABELS, Candidate
from sourcedesk.core.calibration.figures import auroc
from sourcedesk.core.trace import MUST_HOLD

_RESAMPLES = 300
_CONFIDENCE = 0.95


class Advice(NamedTuple):
    is_recommended: bool
    reason: str

    def __str__(self) -> str:
        return f"{'Recommended' if self.is_recommended else 'Not recommended'}: {self.reason}"


def advise(candidate: Candidate) -> Advice:
    """Recommended where it misses no more, and either ranks claims better or holds fewer good ones beyond chance."""
    held_out = candidate.held_out
    owners = np.array([span.answer for span in held_out.spans], dtype=int)
    bad = np.array([span.label in MUST_HOLD for span in held_out.spans], dtype=bool)
    before = np.array([span.current for span in held_out.spans], dtype=float)
    after = np.array([span.candidate for span in held_out.spans], dtype=float)
    weights = held_out.weights[owners] if len(owners) else np.zeros(0)
    bad_count, good_count = np.count_nonzero(weights[bad]), np.count_nonzero(weights[~bad])
    if min(bad_count, good_count) < FEWEST_LABELS:
        return Advice(
            False,
            f"{bad_count:,} bad and {good_count:,} good held-out claims are too few to show a gain. "
            f"That takes at least {FEWEST_LABELS} of each.",
        )

    freed = (before >= held_out.current_threshold).astype(float) - (after >= candidate.threshold)
    if weights[bad] @ freed[bad] > 1e-9:
        return Advice(False, "at this threshold it misses more of the held-out bad claims than the current one.")

    def ranking_gain(drawn: Floats) -> float:
        return (auroc(after, bad, drawn) or 0.0) - (auroc(before, bad, drawn) or 0.0)

    def is_beyond_chance(gain: Callable[[Floats], float]) -> bool:
        """Whole answers are resampled, since the claims of one answer are not independent."""
        count = len(held_out.answers)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        return bool(np.quantile([gain(weights * draw[owners]) for draw in draws], 1 - _CONFIDENCE) > 1e-9)

    # Ordinary reviews show the false holds that a candidate lifts, but not those that it adds.
    if not held_out.why_no_miss_rate and is_beyond_chance(lambda drawn: float(drawn[~bad] @ freed[~bad])):
        return Advice(True, "on held-out labels it holds fewer good claims, and misses no more bad ones.")
    ranks = f"AUROC {auroc(after, bad, weights):.2f}, against {auroc(before, bad, weights):.2f}"
    if is_beyond_chance(ranking_gain):
        return Advice(True, f"on held-out labels it tells bad claims from good better ({ranks}), and misses no more.")
    return Advice(False, f"held-out labels show no gain beyond chance ({ranks}).")
