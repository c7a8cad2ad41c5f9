"""Putting the source's value in the place of a wrong one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.repair.draft import Draft, Sentence, evidence_pieces
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.formats import written_like
from sourcedesk.core.repair.wording import replacement
from sourcedesk.core.report import ClaimReport, Mismatch
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.value import Value
from sourcedesk.core.words import terms_of

_MOST_RIVALS = 6
_NEARBY_CHARACTERS = 50


class _Rival(NamedTuple):
    fit: float
    claimed: Value
    found: Value
    piece: Piece


def corrections(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """The values of which the verifier says that exactly one can be meant."""
    claimed = {value.start: value for value in _claimed_values(draft, claim)}
    changes = []
    for mismatch in claim.mismatches:
        value, found = claimed.get(mismatch.start), _expected(draft, mismatch)
        if value and found and (change := _put(draft.text, value, found)):
            changes.append(change)
    evidence = tuple(dict.fromkeys([*(m.evidence for m in claim.mismatches if m.evidence), *claim.evidence]))
    return [Edit(strategy="value", reason=claim.reason, changes=tuple(changes), evidence=evidence)] if changes else []


def substitutions(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """Each value of the evidence that could be meant instead of one of the claim's. Several may be plausible."""
    source = draft.source_of(claim)
    if source is None or source.is_error or not (claim.mismatches or claim.verdict == "contradicted"):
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
    return list(edits.values())[:_MOST_RIVALS]


def _claimed_values(draft: Draft, claim: ClaimReport) -> list[Value]:
    found = find_values(blank_markup(draft.text[claim.start : claim.end]))
    return [replace(value, start=value.start + claim.start, end=value.end + claim.start) for value in found]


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
    return replacement(text, claimed.start, claimed.end, words)


def _rivals(draft: Draft, claim: ClaimReport, source: Source) -> Iterator[_Rival]:
    values = _claimed_values(draft, claim)
    faults = {mismatch.start for mismatch in claim.mismatches}
    in_a_credit = [v for v in values if any(credit.start <= v.start < credit.end for credit in claim.credits)]
    suspects = [value for value in values if value.start in faults] or [v for v in values if v not in in_a_credit]
    cited = evidence_pieces(source, claim)
    rows = {piece.row for piece in cited if not piece.is_prose}
    terms = terms_of(claim.text)
    for piece in source.pieces:
        if piece.start is None or not (piece in cited or piece.row in rows):
            continue
        for found in piece.values:
            if any(bears_out(found, value) for value in values):
                continue
            around = piece.text[max(0, found.start - _NEARBY_CHARACTERS) : found.end + _NEARBY_CHARACTERS]
            shared = len(terms & (piece.label_terms | terms_of(around)))
            for claimed in suspects:
                if _could_stand_for(found, claimed):
                    yield _Rival(shared + (piece in cited) + (found.unit == claimed.unit), claimed, found, piece)


def _could_stand_for(found: Value, claimed: Value) -> bool:
    if found.kind == claimed.kind == "number" and found.number == claimed.number:
        return bool(found.unit and claimed.unit)
    is_a_code = found.kind == "number" and found.unit is None and bool(re.fullmatch(r"\d{6,}", found.text))
    return same_sort(found, claimed) and is_a_code == bool(re.fullmatch(r"\d{6,}", claimed.text))
