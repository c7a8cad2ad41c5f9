"""Whether a value that the verifier expects may be written into the answer. Verifying alone would accept too many."""

import math
import re
from collections.abc import Sequence

from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.report import ClaimReport, Mismatch, SourceSpan
from sourcedesk.core.sources import Piece
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.units import comparable
from sourcedesk.core.values.value import Value

_FURTHEST_BARE_NUMBER = 5
_NEARBY_CHARACTERS = 50
_BEFORE_A_DIFFERENCE = re.compile(
    r"\b(?:by|up|down|rose|fell|grew|dropped|(?:increase|decrease|rise|drop|difference) of) "
    r"(?:about |roughly |around |nearly )?[*_]*\Z"
)
_AFTER_A_DIFFERENCE = re.compile(r"[*_]* (?:more|less|fewer|higher|lower|above|below|under|short)\b")
_BEFORE_A_BOUND = re.compile(r"(?:\b(?:at least|at most|up to|over|under|above|below|than) |[<>≤≥] ?)\Z")
_AFTER_A_BOUND = re.compile(r"(?: \w+)? or (?:more|less|older|younger|over|under|above|below|higher|lower)\b")
_RANGE_BEFORE, _RANGE_AFTER = re.compile(r"\d ?[–-] ?\Z"), re.compile(r" ?[–-] ?[$€£]?\d")
_SPEAKS_OF_CHANGE = re.compile(
    r"%|\b(?:by|more|less|fewer|higher|lower|above|below|under|short|up|down|extra)\b"
    r"|chang|differ|delta|increas|decreas|reduc|varian|growth|saving|gain|loss|discount",
    re.IGNORECASE,
)


def is_plausible(draft: Draft, claim: ClaimReport, mismatch: Mismatch, claimed: Value, found: Value) -> bool:
    place = mismatch.evidence
    source = draft.sources[place.source_id] if place else draft.source_of(claim)
    # The system prompt's figures are the terms that the agent is to tell. Its codes and names may be secret.
    if source is None or source.is_error or (source.role == "system" and found.kind in ("identifier", "name")):
        return False
    known = [(other, piece) for other in draft.sources.values() for piece in other.pieces if not piece.is_argument]
    having = [(other, piece) for other, piece in known if _has(piece, claimed)]
    if place is None:
        return not having
    is_of_another_row = mismatch.rule == "other_row" or (identifies(claimed) and bool(having))
    rivals = [piece for _, piece in having]
    if is_of_another_row and not claim.faults.get("other_row") and not _is_about(draft, claim, claimed, place, rivals):
        return False
    if claimed.kind != "number":
        return True
    if found.number != claimed.number and any(_differs_only_in_unit(v, claimed) for _, p in known for v in p.values):
        return False
    said, recorded = (draft.text, claimed.start, claimed.end), (source.text, place.start, place.end)
    # A guideline's limit is not meant where a patient's own age is stated.
    if _is_a_bound(*recorded) and not _is_a_bound(*said) and any(other is not source for other, _ in having):
        return False
    # A field may leave its unit unsaid, but then its size has to fit.
    if not found.unit and _ratio(claimed, found) > _FURTHEST_BARE_NUMBER and not claim.faults.get("wrong_value"):
        return False
    if _end_of_a_range(*said) != _end_of_a_range(*recorded) and not _is_a_field(*recorded):
        return False
    return not _is_a_difference(*said) or bool(_SPEAKS_OF_CHANGE.search(_words_around(*recorded)))


def _is_about(draft: Draft, claim: ClaimReport, claimed: Value, place: SourceSpan, rivals: Sequence[Piece]) -> bool:
    """The rest of the claim fits the record at `place` clearly better than those that have the claimed value.

    Otherwise "order A is delivered" could be mended by making it about order B, which nobody asked about.
    """
    # In "the 2024 edition" the value names a source, and only the credit changes with it.
    if any(credit.start <= claimed.start < credit.end for credit in claim.credits):
        return True
    pieces = reversed(draft.sources[place.source_id].pieces)
    holder = next(piece for piece in pieces if piece.start is not None and piece.start <= place.start)
    fit, *others = (_in_common(claim, claimed, piece) for piece in (holder, *rivals))
    # A value that comes before others usually says what they are about, and of two like ones either may be wrong.
    beside = [value for value in draft.values_in(claim) if value.start != claimed.start]
    is_in_doubt = any(value.start > claimed.start or same_sort(value, claimed) for value in beside)
    if claimed.kind == "name" and is_in_doubt:
        return False
    return fit - max(others, default=0) > (identifies(claimed) or is_in_doubt)


def _has(piece: Piece, claimed: Value) -> bool:
    if claimed.kind == "name":
        return piece.text_terms == terms_of(claimed.text)
    return any(bears_out(value, claimed) for value in piece.values)


def _in_common(claim: ClaimReport, claimed: Value, field: Piece) -> int:
    """How many of the claim's other words and values the field's record has."""
    rows = (field.row, *field.row.children)
    pieces = [field] if field.is_prose else [piece for row in rows for piece in row.pieces]
    words = (terms_of(claim.text) - terms_of(claimed.text)) & frozenset().union(*(p.text_terms for p in pieces))
    values = (said for said in find_values(claim.text) if said.text != claimed.text)
    return len(words) + sum(any(_has(piece, said) for piece in pieces) for said in values)


def _ratio(claimed: Value, found: Value) -> float:
    """Of the larger to the smaller, by the nearest reading."""
    sizes = (sorted((abs(claimed.number), abs(number))) for number in (found.number, *found.readings))
    return min(larger / smaller if smaller else math.inf for smaller, larger in sizes)


def _differs_only_in_unit(value: Value, claimed: Value) -> bool:
    """With "14 days" in one source and "30 days" in another, "14 weeks" could mean either."""
    if value.kind != "number" or value.number != claimed.number or not (value.unit and claimed.unit):
        return False
    return value.unit != claimed.unit and comparable(value.unit, claimed.unit)


def _is_a_bound(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_A_BOUND.search(text, max(0, start - 12), start) or _AFTER_A_BOUND.match(text, end))


def _is_a_difference(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_A_DIFFERENCE.search(text, max(0, start - 24), start) or _AFTER_A_DIFFERENCE.match(text, end))


def _end_of_a_range(text: str, start: int, end: int) -> tuple[bool, bool]:
    """Whether it opens a range, and whether it closes one."""
    return bool(_RANGE_AFTER.match(text, end)), bool(_RANGE_BEFORE.search(text, max(0, start - 5), start))


def _is_a_field(text: str, start: int, end: int) -> bool:
    """A record gives each end of a range a field of its own."""
    return text.endswith(": ", 0, start) and text[end : end + 1] in ("", "\n")


def _words_around(text: str, start: int, end: int) -> str:
    """Within its line, which in a record is its field."""
    before, after = text[max(0, start - _NEARBY_CHARACTERS) : start], text[end : end + _NEARBY_CHARACTERS]
    return before.rpartition("\n")[2] + text[start:end] + after.partition("\n")[0]
