"""What is said of a claim if it passes and if it is held. The calibration chooses between the two."""

from collections.abc import Sequence

from sourcedesk.core.report import Finding
from sourcedesk.core.text import cues
from sourcedesk.core.text.language import is_foreign
from sourcedesk.core.text.words import shorten, terms_of
from sourcedesk.core.verify.claim_check import ClaimCheck, ScoredPair
from sourcedesk.core.verify.differences.difference import FAINT, LIKELY, PLAIN
from sourcedesk.core.verify.rules.fault import Fault, differs, names_of
from sourcedesk.core.verify.rules.wrong_credit import miscredited

_GAPS = {
    "missing": "was not recorded",
    "encrypted": "is encrypted",
    "truncated": "was cut short",
    "media": "is not text",
}
_PLAUSIBLE, _LIKELY, _SURE = 0.2, 0.5, 0.75
_SUSPECTS = 0.65
_SURENESS_NEEDED = ((PLAIN, 0.42), (LIKELY, 0.65), (FAINT, 0.82))
_PLAINLY_UNSOURCED = 0.06
_NEARLY_BLANK = 200


def main_fault(check: ClaimCheck) -> tuple[ScoredPair, Fault | None]:
    """The fault to point to, if there is one, and the pair that shows it."""
    query, best, truest = check.query, check.best, check.truest
    if _is_miscredited(check):
        return truest, miscredited(query, truest.evidence, decisive=False)
    if borrowed := _judged_as_borrowed(check):
        return borrowed, miscredited(query, borrowed.evidence, decisive=False)

    shown, scores = best, best.scores
    faults = [fault for fault in shown.faults.values() if fault.verdict != "wrong_source"]
    # A fault that only adds to the risk is pointed out when the judge doubts the claim too.
    agreed = [fault for fault in faults if fault.is_decisive or _judge_agrees(shown, fault)]
    found = min(agreed, key=lambda fault: (fault.verdict != "contradicted", not fault.is_decisive), default=None)
    is_placed = found and found.verdict == "contradicted" and (found.is_decisive or not _is_far_fetched(check, found))
    if fault := (
        found
        if is_placed
        else _contradiction(check, faults)
        or min(filter(_stands_alone, agreed), key=lambda fault: not fault.is_decisive, default=None)
    ):
        return shown, fault
    is_unrelated = len(query.own_terms) > 2 and not any(map(query.index.pieces_with, query.own_terms))
    is_unsourced = scores.entailment < _PLAINLY_UNSOURCED and scores.neutral > scores.contradiction
    if is_unsourced or (is_unrelated and max(scores.entailment, scores.no_claim) < _LIKELY):
        names = names_of(query, shown.evidence.sources)
        if query.credit.cited:
            return shown, Fault("unsupported", f"This is not borne out by {names}, which it cites.")
        return shown, Fault("unsupported", f"Nothing was found that says this; the closest evidence is in {names}.")
    return shown, None


def _stands_alone(fault: Fault) -> bool:
    return fault.verdict != "contradicted"


def _is_far_fetched(check: ClaimCheck, fault: Fault) -> bool:
    """Little says that the field which it points to is the one that the claim speaks of."""
    there = [found.plainness for found in check.differences if (found.said, found.place) == (fault.said, fault.place)]
    return bool(there) and max(there) < FAINT


def _contradiction(check: ClaimCheck, faults: Sequence[Fault]) -> Fault | None:
    """The plainer the difference, the less sure of it the judge need be."""
    query, sureness = check.query, check.best.scores.contradiction
    # The record that seems to disagree may be the very one that is excepted.
    if not check.differences or cues.makes_an_exception(query.words):
        return None
    said, place, instead, plainness, _ = check.differences[0]
    if not any(plainness >= least and sureness >= needed for least, needed in _SURENESS_NEEDED):
        return None
    if same := next((fault for fault in faults if fault.place == place and fault.verdict == "contradicted"), None):
        return same
    if said and instead == place.value.text:
        return differs(query, said, place, decisive=False, certain=False)
    piece = place.piece
    words = f"“{shorten(piece.text, 30)}”" + (f" for {piece.label}" if piece.label and not piece.is_prose else "")
    source = names_of(query, [query.index.source_of[piece]])
    return Fault("contradicted", f"This does not agree with {source}, which says {words}.", said, place)


def if_held(check: ClaimCheck, shown: ScoredPair, fault: Fault | None) -> Finding:
    query, main = check.query, shown.evidence.sources[0]
    is_credited_to_a_gap = any(source.gap for source in query.credited())
    # What the credited source itself contradicts is not put right by the part of it that is missing.
    is_refuted = fault and fault.place and query.index.source_of[fault.place.piece] in query.credited()
    could_be_in_a_gap = fault is None or fault.verdict == "unsupported" or (is_credited_to_a_gap and not is_refuted)
    if finding := foreign_evidence(shown) or (unreadable(check) if could_be_in_a_gap else None):
        return finding
    if fault:
        source = query.index.source_of[fault.place.piece] if fault.place else fault.supporter or main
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
    query = check.query
    for source in query.credited() or (check.best.evidence.sources[:1] if check.pairs else ()):
        if source.gap:
            reason = f"This could not be checked, because what {source.name} returned {_GAPS[source.gap]}."
            return Finding(verdict="unverifiable", reason=reason, source_id=source.id)
    # A source that nothing was found in may have a claim that no other comes near.
    if query.credited() or any(query.share(query.keys_in(pair.evidence.pieces)) >= _LIKELY for pair in check.pairs):
        return None
    blank = [s for s in query.index.sources if s.gap == "media" or (s.gap and len(s.text) < _NEARLY_BLANK)]
    nearest = max(blank, key=lambda source: len(terms_of(source.heading) & query.terms), default=None)
    if nearest is None or nearest.gap is None:
        return None
    reason = f"Nothing that could be read says this, and what {nearest.name} returned {_GAPS[nearest.gap]}."
    return Finding(verdict="unverifiable", reason=reason, source_id=nearest.id)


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
