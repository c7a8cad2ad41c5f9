"""What verifying a proposed edit shows about it."""

from collections.abc import Sequence

from sourcedesk.core.attribution.phrases import STRONG, find_phrases
from sourcedesk.core.repair.draft import Draft, is_a_doubt, is_cited_exactly, overlap
from sourcedesk.core.repair.edits import Change, Edit, moved_span
from sourcedesk.core.report import ClaimReport

_CLEAR_GAIN, _FAIR_GAIN, _SOME_GAIN = 3, 2, 1.25


class Trial:
    def __init__(self, claim: ClaimReport, edit: Edit, changes: Sequence[Change], after: Draft) -> None:
        """`changes` are those of all the edits that were tried at once, which gave `after`."""
        self._claim, self._edit = claim, edit
        self._written = [moved_span(change.start, change.end, changes) for change in edit.changes if change.text]
        spans = [moved_span(claim.start, claim.end, changes), *self._written]
        self._claims = [new for new in after.claims if any(overlap(span, (new.start, new.end)) for span in spans)]
        self._held = [new for new in self._claims if new.held]

    def mends(self, least_gain: int) -> bool:
        claim, strategy = self._claim, self._edit.strategy
        if self._held or not any(new.verdict == "supported" for new in self._claims):
            return False
        # Where no fault was pinned down, any change might nudge a borderline claim past the threshold.
        is_aimed = (strategy, claim.verdict) in (("credit", "wrong_source"), ("remove", "unsupported"))
        is_a_guess = strategy in ("value", "credit", "remove") and not (is_aimed or claim.mismatches)
        return self._divides_the_risk(least_gain or _CLEAR_GAIN * is_a_guess)

    def helps(self, is_likely: bool) -> bool:
        """A right value or credit stays while other faults are mended, or a person looks at the doubt that is left."""
        claim, strategy = self._claim, self._edit.strategy
        if (
            strategy == "value"
            and not is_likely
            and any(claim.faults.get(words.rule or "") for words in claim.mismatches)
        ):
            return bool(self._held) and all(map(self._is_held_for_other_words, self._held))
        if not (self._held and all(map(is_a_doubt, self._held))):
            return False
        if strategy == "value":
            return is_likely and self._divides_the_risk(_FAIR_GAIN)
        # Without a pass to show it, only plain words such as "according to" tell a credit from a part of the fact.
        is_plain = any(phrase.strength == STRONG for phrase in find_phrases(claim.text, frozenset()))
        is_plain |= is_cited_exactly(claim)
        return strategy == "credit" and is_plain and self._divides_the_risk(_SOME_GAIN)

    def _divides_the_risk(self, by: float) -> bool:
        return all(new.risk * by <= self._claim.risk for new in self._claims)

    def _is_held_for_other_words(self, claim: ClaimReport) -> bool:
        at_fault = [(words.start, words.end) for words in claim.mismatches]
        is_elsewhere = bool(at_fault) and not any(overlap(one, other) for one in at_fault for other in self._written)
        is_only_judged = not claim.faults and claim.risk * _FAIR_GAIN <= self._claim.risk
        return is_elsewhere or is_only_judged or claim.unsure or claim.verdict == "wrong_source"
