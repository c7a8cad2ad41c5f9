"""Which claims a label speaks of. Labels and claims are cut independently, so they meet by overlap."""

from collections.abc import Callable, Sequence
from typing import Protocol

from sourcedesk.core.report import ClaimReport
from sourcedesk.core.trace import MUST_HOLD, Label


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def overlap(one: Span, other: Span) -> int:
    """How many characters they share; zero or less where they share none."""
    return min(one.end, other.end) - max(one.start, other.start)


def claims_under(label: Label, claims: Sequence[ClaimReport]) -> list[ClaimReport]:
    return [claim for claim in claims if overlap(claim, label) > 0]


def fitting_claims(
    labels: Sequence[Label],
    claims: Sequence[ClaimReport],
    risk: Callable[[ClaimReport], float] = lambda claim: claim.risk,
) -> list[tuple[ClaimReport, bool]]:
    """The claims that a fit can learn from, each with whether it is bad.

    Every claim under a good label is good. A bad label says only that one of its claims is bad, so it is
    pinned on the one that a rule holds, else the riskiest, and the others stay unknown.
    """
    bad: dict[int, ClaimReport] = {}
    good: dict[int, ClaimReport] = {}
    doubted: set[int] = set()
    for label in labels:
        covered = claims_under(label, claims)
        if label.label not in MUST_HOLD:
            good |= {id(claim): claim for claim in covered}
        elif covered:
            exact = [claim for claim in covered if (claim.start, claim.end) == (label.start, label.end)]
            culprit = max(exact or covered, key=lambda claim: (claim.if_passed is None, risk(claim)))
            bad[id(culprit)] = culprit
            doubted.update(map(id, exact or covered))
    rows = [(claim, True) for claim in bad.values()]
    rows += [(claim, False) for key, claim in good.items() if key not in doubted]
    return [(claim, is_bad) for claim, is_bad in rows if claim.features]
