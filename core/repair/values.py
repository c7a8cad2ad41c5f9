"""Putting the source's value in the place of a wrong one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.repair.draft import Draft, Sentence, evidence_pieces
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.formats import written_like
from sourcedesk.core.repair.periods import period_corrections
from sourcedesk.core.repair.plausibility import (
    could_stand_for,
    differs_by_a_slip,
    has_the_same_role,
    is_plausible,
    words_around,
)
from sourcedesk.core.repair.wording import replacement
from sourcedesk.core.report import ClaimReport, Mismatch
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value

_MOST_RIVALS = 6
_MOST_ALONE = 3
_MOST_PIECES_SEARCHED = 2000


class _Rival(NamedTuple):
    fit: float
    claimed: Value
    found: Value
    piece: Piece
    is_a_slip: bool


def corrections(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """The values of which the verifier says that exactly one can be meant."""
    claimed = {value.start: value for value in _claimed_values(draft, claim)}
    source = draft.source_of(claim)
    slips = [rival for rival in _rivals(draft, claim, source) if rival.is_a_slip] if source and claim.mismatches else []
    changes: list[Change] = []
    for mismatch in claim.mismatches:
        value, found = claimed.get(mismatch.start), _expected(draft, mismatch)
        if value is None or found is None or not is_plausible(draft, mismatch, value, found):
            continue
        # Where a slip of the pen gives another of the source's values, `substitutions` has to try them all.
        right = written_like(value, found)
        if all(written_like(value, slip.found) == right for slip in slips if slip.claimed.start == value.start):
            changes += filter(None, [_put(draft.text, value, found)])
    evidence = tuple(dict.fromkeys([*(m.evidence for m in claim.mismatches if m.evidence), *claim.evidence]))
    # One wrong value can make its neighbours look misplaced, so each is tried alone first.
    choices = dict.fromkeys([*((change,) for change in changes[:_MOST_ALONE]), tuple(changes)])
    edits = [Edit(strategy="value", reason=claim.reason, changes=some, evidence=evidence) for some in choices if some]
    return [*(period_corrections(draft, claim, source) if source else ()), *edits]


def substitutions(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """Each value of the evidence that could be meant instead of one of the claim's. Several may be plausible."""
    source = draft.source_of(claim)
    # A value that was recomputed is right, and is not expected to stand in the source.
    is_in_doubt = _faults(draft, claim) or (claim.verdict == "contradicted" and not claim.working)
    if source is None or source.is_error or not is_in_doubt:
        return []
    edits: dict[Change, Edit] = {}
    for rival in sorted(_rivals(draft, claim, source), key=lambda rival: -rival.fit):
        if (change := _put(draft.text, rival.claimed, rival.found)) and change not in edits:
            field = f" for {rival.piece.label}" if rival.piece.label and not rival.piece.is_prose else ""
            edits[change] = Edit(
                strategy="value",
                reason=f"The answer says {rival.claimed.text}; {source.name} says {rival.found.text}{field}.",
                changes=(change,),
                evidence=tuple(filter(None, [source.evidence(rival.piece, rival.found)])),
            )
    return [*_exchanges(draft, claim, source), *edits.values()][:_MOST_RIVALS]


def _exchanges(draft: Draft, claim: ClaimReport, source: Source) -> Iterator[Edit]:
    """Two values that the evidence has in the opposite order may each stand in the other's place."""
    known = [value for piece in evidence_pieces(source, claim) for value in piece.values]
    placed = [
        (value, places[0])
        for value in _claimed_values(draft, claim)
        if len(places := [at for at, found in enumerate(known) if bears_out(found, value)]) == 1
    ]
    for (first, at), (second, other_at) in combinations(placed[:_MOST_RIVALS], 2):
        if at > other_at and first.kind == second.kind and first.unit == second.unit:
            one, other = _put(draft.text, first, second), _put(draft.text, second, first)
            reason = f"The answer has {first.text} and {second.text} in each other's place, going by {source.name}."
            if one and other:
                yield Edit(strategy="value", reason=reason, changes=(one, other), evidence=claim.evidence)


def _claimed_values(draft: Draft, claim: ClaimReport) -> list[Value]:
    found = find_values(blank_markup(draft.text[claim.start : claim.end]))
    return [replace(value, start=value.start + claim.start, end=value.end + claim.start) for value in found]


def _faults(draft: Draft, claim: ClaimReport) -> set[int]:
    """Where the wrong values start. An unknown identifier is one, even if the verifier took it for a credit."""
    identifiers = (value for value in _claimed_values(draft, claim) if value.kind == "identifier")
    unknown = (v for v in identifiers if not any(v.text in source.text for source in draft.sources.values()))
    return {mismatch.start for mismatch in claim.mismatches} | {value.start for value in unknown}


def _expected(draft: Draft, mismatch: Mismatch) -> Value | None:
    """As its source has it, with the unit that its field gives it; a sum has no source."""
    if mismatch.expected is None:
        return None
    if (place := mismatch.evidence) is None:
        return next(iter(find_values(mismatch.expected)), None)
    source = draft.sources[place.source_id]
    pieces = (piece for piece in source.pieces if piece.start is not None and piece.start <= place.start)
    return next((v for piece in pieces for v in piece.values if source.evidence(piece, v) == place), None)


def _put(text: str, claimed: Value, found: Value) -> Change | None:
    words = written_like(claimed, found)
    # Markup inside the value, as in "**5** mg", was blanked, and writing over it would lose it.
    if words is None or words == claimed.text or text[claimed.start : claimed.end] != claimed.text:
        return None
    if claimed.kind == "time" and re.match(r"\d:", words) and re.search(r"\b0\d:\d\d [AP]M", text):
        words = f"0{words}"
    return replacement(text, claimed.start, claimed.end, words)


def _rivals(draft: Draft, claim: ClaimReport, source: Source) -> Iterator[_Rival]:
    values = _claimed_values(draft, claim)
    faults = _faults(draft, claim)
    in_a_credit = [v for v in values if any(credit.start <= v.start < credit.end for credit in claim.credits)]
    suspects = [value for value in values if value.start in faults] or [v for v in values if v not in in_a_credit]
    cited = evidence_pieces(source, claim)
    rows = {piece.row for piece in cited if not piece.is_prose}
    terms, own_terms = terms_of(claim.text), terms_of(draft.text[claim.start : claim.end])
    for piece in source.pieces:
        is_on_the_subject = piece.is_prose and len(own_terms & piece.text_terms) >= max(2, len(own_terms) / 2)
        is_near = piece in cited or piece.row in rows or is_on_the_subject
        is_searched = is_near or (faults and piece.position < _MOST_PIECES_SEARCHED)
        for found, claimed in product(piece.values if is_searched else (), suspects):
            if not could_stand_for(found, claimed, in_prose=piece.is_prose) or any(bears_out(found, v) for v in values):
                continue
            is_a_slip = claimed.start in faults and differs_by_a_slip(claimed, found)
            place = source.evidence(piece, found)
            if (is_near or is_a_slip) and place and has_the_same_role(draft, claimed, place):
                shared = terms & (piece.label_terms | terms_of(words_around(piece.text, found.start, found.end)))
                fit = len(shared) + (piece in cited) + (found.unit == claimed.unit) + is_a_slip
                yield _Rival(fit, claimed, found, piece, is_a_slip)
