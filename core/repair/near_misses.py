"""Holding the near misses of an answer that turned out to have a wrong fact.

Errors come in clusters. In recorded answers, a claim is six times as often wrong when another one is.
"""

from sourcedesk.core.repair.draft import Draft, overlap
from sourcedesk.core.report import ClaimReport

_MENDS_A_FACT = ("value", "rewrite", "remove")
_SHARE_OF_THE_THRESHOLD, _LEAST_RISK = 0.5, 0.05
_REASON = "It passed only narrowly, and this answer had another fact wrong."


def with_near_misses_held(draft: Draft) -> Draft:
    """Not where a reviewer has been through the answer, nor where nobody will."""
    if draft.labels or draft.drop_unsure or not any(edit.strategy in _MENDS_A_FACT for edit in draft.edits):
        return draft
    bar = max(_SHARE_OF_THE_THRESHOLD * draft.report.verifier.threshold, _LEAST_RISK)

    def doubt(claim: ClaimReport) -> str | None:
        is_mended = any(overlap(span, (claim.start, claim.end)) for span in draft.written)
        return _REASON if claim.risk >= bar and not is_mended else None

    return draft.with_doubts(doubt)
