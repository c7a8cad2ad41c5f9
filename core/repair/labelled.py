"""What a reviewer's labels on the original answer mean for an edited one.

A claim labelled wrong counts as held until it has been changed. One labelled fine passes for as long as it has not.
"""

from collections.abc import Sequence

from sourcedesk.core.claims.claim import Span
from sourcedesk.core.repair.edits import Edit, changes_of, moved_span
from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.core.trace import MUST_HOLD, Label


def unmended(labels: Sequence[Label], edits: Sequence[Edit]) -> list[tuple[Span, Label]]:
    """The labels of wrong text that no edit has touched, each with where its text now lies."""
    changes = changes_of(edits)
    return [
        (moved_span(label.start, label.end, changes), label)
        for label in labels
        if label.label in MUST_HOLD and not any(c.start < label.end and label.start < c.end for c in changes)
    ]


def as_labelled(report: Report, labels: Sequence[Label], edits: Sequence[Edit]) -> Report:
    """The report on an edited answer, with claims that were found fine passed and unmended wrong ones held."""
    if report.decision == "unavailable":
        return report
    claims = _labelled_claims(report, labels, edits)
    decision = "block" if any(claim.held for claim in claims) or unmended(labels, edits) else "allow"
    return report.model_copy(update={"claims": claims, "decision": decision})


def still_fine(labels: Sequence[Label], edits: Sequence[Edit]) -> list[Span]:
    """Where the text now lies that was labelled fine and has not been rewritten."""
    # Mending the seam after a removal, as with a capital letter, does not change what a claim says.
    rewritings = changes_of(edit for edit in edits if edit.strategy not in ("remove", "tidy"))

    def is_changed(label: Label) -> bool:
        # Words written right beside a claim can change what it says. A removal beside it cannot.
        return any(
            c.start <= label.end and label.start <= c.end if c.text else c.start < label.end and label.start < c.end
            for c in rewritings
        )

    fine = (label for label in labels if label.label not in MUST_HOLD and not is_changed(label))
    return [moved_span(label.start, label.end, changes_of(edits)) for label in fine]


def _labelled_claims(report: Report, labels: Sequence[Label], edits: Sequence[Edit]) -> tuple[ClaimReport, ...]:
    wrong, fine = unmended(labels, edits), still_fine(labels, edits)
    claims = []
    for claim in report.claims:
        if label := next((label for (start, end), label in wrong if start < claim.end and claim.start < end), None):
            claim = _as_wrong(claim, label)
        elif claim.held and _is_covered(claim, report.answer, fine):
            passed = {"held": False, "unsure": False, "verdict": "supported", "reason": "A reviewer found it fine."}
            claim = claim.model_copy(update=passed)
        claims.append(claim)
    return tuple(claims)


def _is_covered(claim: ClaimReport, text: str, spans: Sequence[Span]) -> bool:
    """Punctuation aside, since a claim takes over its sentence's full stop when the clause after it goes."""
    near = [(start, end) for start, end in spans if start < claim.end and claim.start < end]
    letters = (at for at in range(claim.start, claim.end) if text[at].isalnum())
    return bool(near) and all(any(start <= at < end for start, end in near) for at in letters)


def _as_wrong(claim: ClaimReport, label: Label) -> ClaimReport:
    source_id = label.source_ids[0] if label.source_ids else claim.source_id
    reason = claim.reason if claim.held else f"A reviewer labelled this “{label.label.replace('_', ' ')}”."
    wrong = {"held": True, "unsure": False, "verdict": label.label, "source_id": source_id, "reason": reason}
    return claim.model_copy(update=wrong)
