"""Whether a value that the verifier expects may be written into the answer. Verifying alone would accept too many."""

import re

from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.report import ClaimReport, Mismatch, SourceSpan
from sourcedesk.core.sources import Source
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.units import comparable
from sourcedesk.core.values.value import Value

_FURTHEST_SLIP = 2
_LEAST_IN_COMMON = 2
_NEARBY_CHARACTERS = 50
_BEFORE_A_DIFFERENCE = re.compile(
    r"\b(?:by|up|down|(?:increase|decrease|rise|drop|difference) of) (?:about |roughly |around |nearly )?[*_]*\Z"
)
_AFTER_A_DIFFERENCE = re.compile(r"[*_]* (?:more|less|fewer|higher|lower|above|below|under|short)\b")
_BEFORE_A_BOUND = re.compile(r"(?:\b(?:at least|at most|up to|over|under|above|below|than) |[<>≤≥] ?)\Z")
_AFTER_A_BOUND = re.compile(r"(?: \w+)? or (?:more|less|older|younger|over|under|above|below|higher|lower)\b")
_RANGE_BEFORE, _RANGE_AFTER = re.compile(r"\d(?: ?[–-] ?| to )\Z"), re.compile(r"(?: ?[–-] ?| to )[$€£]?\d")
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
    if identifies(claimed) and any(claimed.text in other.text for other in draft.sources.values()):
        return place is not None and _describes(claim, source, place)
    if claimed.kind != "number":
        return True
    known = [(other, value) for other in draft.sources.values() for piece in other.pieces for value in piece.values]
    is_stated_elsewhere = any(bears_out(value, claimed) for other, value in known if other is not source)
    if place is None:
        # A slip in a sum lands near the truth. A result far from it comes from some other sum.
        sizes = sorted((abs(claimed.number), abs(found.number)))
        return sizes[1] <= _FURTHEST_SLIP * sizes[0] and not any(bears_out(value, claimed) for _, value in known)
    if found.number != claimed.number and any(_differs_only_in_unit(value, claimed) for _, value in known):
        return False
    said, recorded = (draft.text, claimed.start, claimed.end), (source.text, place.start, place.end)
    # A guideline's limit is not meant where a patient's own age is stated.
    if _is_a_bound(*recorded) and not _is_a_bound(*said) and is_stated_elsewhere:
        return False
    if _end_of_a_range(*said) != _end_of_a_range(*recorded) and not _is_a_field(*recorded):
        return False
    return not _is_a_difference(*said) or bool(_SPEAKS_OF_CHANGE.search(_words_around(*recorded)))


def _describes(claim: ClaimReport, source: Source, place: SourceSpan) -> bool:
    """The claim says enough of this record to be about it.

    Otherwise "order A is delivered" could be mended by making it about order B, which nobody asked about.
    """
    holder = next(p for p in reversed(source.pieces) if p.start is not None and p.start <= place.start)
    pieces = [piece for row in (holder.row, *holder.row.children) for piece in row.pieces if not piece.is_argument]
    words = terms_of(claim.text) & frozenset().union(*(piece.text_terms for piece in pieces))
    values = [said for said in find_values(claim.text) if any(bears_out(v, said) for p in pieces for v in p.values)]
    return len(words - terms_of(source.text[place.start : place.end])) + len(values) >= _LEAST_IN_COMMON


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
