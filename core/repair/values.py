"""Putting the right value in the place of a wrong one."""

import re
from collections.abc import Iterator
from itertools import combinations

from sourcedesk.core.repair.draft import Draft, Sentence, evidence_pieces
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.formats import written_like
from sourcedesk.core.repair.periods import period_corrections
from sourcedesk.core.repair.plausibility import is_plausible
from sourcedesk.core.repair.wording import replacement
from sourcedesk.core.report import ClaimReport, Mismatch
from sourcedesk.core.sources import Source
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value

_MOST_ALONE = 3
_MOST_EXCHANGED = 6


def corrections(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    source = draft.source_of(claim)
    # An error shows only that a call failed.
    if source is None or source.is_error:
        return []
    return [
        *period_corrections(draft, claim, source),
        *_expected_values(draft, claim),
        *_exchanges(draft, claim, source),
    ]


def put(text: str, claimed: Value, found: Value) -> Change | None:
    """None where `found` cannot be written in the place of `claimed`."""
    words = written_like(claimed, found)
    # Markup inside the value, as in "**5** mg", was blanked, and writing over it would lose it.
    if words is None or words == claimed.text or text[claimed.start : claimed.end] != claimed.text:
        return None
    if claimed.kind == "time" and re.match(r"\d:", words) and re.search(r"\b0\d:\d\d [AP]M", text):
        words = f"0{words}"
    return replacement(text, claimed.start, claimed.end, words)


def _expected_values(draft: Draft, claim: ClaimReport) -> list[Edit]:
    """Those of which the verifier says that exactly one can be meant."""
    claimed = {value.start: value for value in draft.values_in(claim)}
    changes: list[Change] = []
    for mismatch in claim.mismatches:
        words = Value("name", mismatch.start, mismatch.end, draft.text[mismatch.start : mismatch.end])
        value = words if mismatch.kind == "name" else claimed.get(mismatch.start)
        found = _expected(draft, mismatch)
        if value and found and is_plausible(draft, claim, mismatch, value, found):
            changes += filter(None, [put(draft.text, value, found)])
    evidence = tuple(dict.fromkeys([*(m.evidence for m in claim.mismatches if m.evidence), *claim.evidence]))
    # One wrong value can make its neighbours look misplaced, so each is tried alone first.
    choices = dict.fromkeys([*((change,) for change in changes[:_MOST_ALONE]), tuple(changes)])
    return [Edit(strategy="value", reason=claim.reason, changes=some, evidence=evidence) for some in choices if some]


def _expected(draft: Draft, mismatch: Mismatch) -> Value | None:
    """As its source has it, with the unit that its field gives it. A sum is in no source."""
    if mismatch.expected is None:
        return None
    if mismatch.kind == "name":
        return Value("name", 0, len(mismatch.expected), mismatch.expected)
    if (place := mismatch.evidence) is None:
        return next(iter(find_values(mismatch.expected)), None)
    source = draft.sources[place.source_id]
    pieces = (piece for piece in source.pieces if piece.start is not None and piece.start <= place.start)
    return next((v for piece in pieces for v in piece.values if source.evidence(piece, v) == place), None)


def _exchanges(draft: Draft, claim: ClaimReport, source: Source) -> Iterator[Edit]:
    """Two values that one sentence of the evidence has in the opposite order may each stand in the other's place."""
    if claim.verdict != "contradicted" or claim.working:
        return
    sentences = (piece.values for piece in evidence_pieces(source, claim) if piece.is_prose)
    known = max(sentences, key=len, default=())
    placed = [
        (value, places[0])
        for value in draft.values_in(claim)
        if len(places := [at for at, found in enumerate(known) if bears_out(found, value)]) == 1
    ]
    pairs = [
        (first, second)
        for (first, at), (second, other_at) in combinations(placed[:_MOST_EXCHANGED], 2)
        if at > other_at and (first.kind, first.unit) == (second.kind, second.unit)
    ]
    for first, second in pairs if len(pairs) == 1 else ():
        one, other = put(draft.text, first, second), put(draft.text, second, first)
        reason = f"The answer has {first.text} and {second.text} in each other's place, going by {source.name}."
        if one and other:
            yield Edit(strategy="value", reason=reason, changes=(one, other), evidence=claim.evidence)
