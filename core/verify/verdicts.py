"""What is said of a claim if it passes and if it is held. The calibration chooses between the two."""

from sourcedesk.core.report import Finding
from sourcedesk.core.text.language import is_foreign
from sourcedesk.core.text.words import shorten
from sourcedesk.core.verify.claim_check import ClaimCheck, ScoredPair
from sourcedesk.core.verify.contradicting import contradicting_piece
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.rules.fault import Fault, names_of
from sourcedesk.core.verify.rules.wrong_credit import miscredited

_GAPS = {
    "missing": "was not recorded",
    "encrypted": "is encrypted",
    "truncated": "was cut short",
    "media": "is not text",
}
_PLAUSIBLE, _LIKELY, _SURE = 0.2, 0.5, 0.75
_SUSPECTS, _CONTRADICTS = 0.65, 0.76
_PLAINLY_UNSOURCED = 0.06


def main_fault(check: ClaimCheck) -> tuple[ScoredPair, Fault | None]:
    """The fault to point to, if there is one, and the pair that shows it."""
    query, best, truest = check.query, check.best, check.truest
    if _is_miscredited(check):
        return truest, miscredited(query, truest.evidence, decisive=False)
    if borrowed := _judged_as_borrowed(check):
        return borrowed, miscredited(query, borrowed.evidence, decisive=False)

    shown = best
    scores = shown.scores
    faults = [fault for fault in shown.faults.values() if fault.verdict != "wrong_source"]
    # A fault that only adds to the risk is pointed out when the judge doubts the claim too.
    agreed = [fault for fault in faults if fault.is_decisive or _judge_agrees(shown, fault)]
    if agreed:
        return shown, min(agreed, key=lambda fault: (fault.verdict != "contradicted", not fault.is_decisive))
    if scores.contradiction >= _CONTRADICTS and (piece := contradicting_piece(query, shown.evidence)):
        said = f"“{shorten(piece.text, 30)}”" + (f" for {piece.label}" if piece.label and not piece.is_prose else "")
        source = names_of(query, [query.index.source_of[piece]])
        return shown, Fault(
            "contradicted", f"This does not agree with {source}, which says {said}.", place=whole(piece)
        )
    is_unrelated = len(query.own_terms) > 2 and not any(map(query.index.pieces_with, query.own_terms))
    is_unsourced = scores.entailment < _PLAINLY_UNSOURCED and scores.neutral > scores.contradiction
    if is_unsourced or (is_unrelated and max(scores.entailment, scores.no_claim) < _LIKELY):
        names = names_of(query, shown.evidence.sources)
        if query.credit.cited:
            return shown, Fault("unsupported", f"This is not borne out by {names}, which it cites.")
        return shown, Fault("unsupported", f"Nothing was found that says this; the closest evidence is in {names}.")
    return shown, None


def if_held(check: ClaimCheck, shown: ScoredPair, fault: Fault | None) -> Finding:
    query, main = check.query, shown.evidence.sources[0]
    could_be_in_a_gap = fault is None or fault.verdict == "unsupported" or any(s.gap for s in query.credited())
    if finding := foreign_evidence(shown) or (unreadable(check) if could_be_in_a_gap else None):
        return finding
    if fault:
        source = query.index.source_of[fault.place.piece] if fault.place else main
        return Finding(verdict=fault.verdict, reason=fault.reason, source_id=source.id)
    reason = f"No fault was found, but {names_of(query, [main])} does not bear this out clearly enough to pass."
    return Finding(verdict="unsupported", reason=reason, source_id=main.id, unsure=True)


def if_passed(check: ClaimCheck) -> Finding | None:
    """None where a rule holds it, or where it could not be checked."""
    query, best = check.query, check.best
    evidence = best.evidence
    if best.is_ruled_out or foreign_evidence(best):
        return None
    if best.scores.no_claim > _LIKELY and not query.credit.is_exact:
        return Finding(verdict="not_a_claim", reason="This is conversation or advice, and states nothing to check.")
    needed = list(dict.fromkeys(query.index.source_of[piece] for piece in evidence.needed))
    working = "; ".join(lookup.derivation.working for lookup in evidence.lookups if lookup.derivation)
    names = names_of(query, needed) + " together" * (len(needed) > 1)
    return Finding(
        verdict="supported", reason=f"Supported by {names}{f': {working}' if working else ''}.", source_id=needed[0].id
    )


def unreadable(check: ClaimCheck) -> Finding | None:
    """The source that the claim may rest on, but that could not be read."""
    read = [source for pair in check.pairs for source in pair.evidence.sources]
    # A source that nothing was found in is blamed only for a claim that no other comes near.
    is_far = all(check.query.share(check.query.keys_in(pair.evidence.pieces)) < _LIKELY for pair in check.pairs)
    blank = [
        source for source in check.query.index.sources if is_far and (source.gap == "media" or len(source.text) < 200)
    ]
    for source in check.query.credited() or (*read, *blank):
        if source.gap:
            reason = f"This could not be checked, because what {source.name} returned {_GAPS[source.gap]}."
            return Finding(verdict="unverifiable", reason=reason, source_id=source.id)
    return None


def foreign_evidence(pair: ScoredPair) -> Finding | None:
    source, pieces = pair.evidence.excerpts[0]
    # What was sent is often code, which is in no language.
    returned = [piece for piece in pieces if not piece.is_argument]
    is_prose = bool(returned) and returned[0].is_prose
    if pair.scores.no_claim > _LIKELY or not is_prose or not is_foreign(" ".join(piece.text for piece in returned)):
        return None
    reason = f"The evidence in {source.name} is not in English, which is all that the models can judge."
    return Finding(verdict="unverifiable", reason=reason, source_id=source.id)


def _is_miscredited(check: ClaimCheck) -> bool:
    """It seems true, but not by the source that it credits."""
    truest, credited = check.truest, check.query.credited()
    miscredit = truest.scores.miscredit or 0.0
    if truest.truth < _PLAUSIBLE:
        return False
    if any(pair.evidence.sources[0] in credited and pair.truth >= _LIKELY for pair in check.pairs):
        # The credited source may have lent only the claim's subject, and another its value.
        return truest.evidence.sources[0] in credited and len(truest.evidence.sources) > 1 and miscredit >= _SURE
    is_elsewhere = bool(credited) and truest.evidence.sources[0] not in credited and truest.truth >= _LIKELY
    return is_elsewhere or "wrong_credit" in truest.faults or miscredit > max(1 - truest.truth + 0.1, _LIKELY)


def _judged_as_borrowed(check: ClaimCheck) -> ScoredPair | None:
    """A pair that reaches past the credited source, and that the judge finds true but wrongly credited."""
    credited = check.query.credited()
    beyond = (pair for pair in check.pairs if credited and not set(pair.evidence.sources) <= set(credited))
    return next((pair for pair in beyond if pair.truth * (pair.scores.miscredit or 0.0) >= _SURE), None)


def _judge_agrees(pair: ScoredPair, fault: Fault) -> bool:
    scores = pair.scores
    if fault.verdict != "contradicted":
        return scores.entailment < _LIKELY
    return scores.contradiction > max(scores.neutral, _SUSPECTS)
