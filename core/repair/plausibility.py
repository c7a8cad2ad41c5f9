"""Whether a source's value could be the one that a claim meant. The verifier alone would accept too many."""

import re
from difflib import SequenceMatcher

from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.formats import written_like
from sourcedesk.core.report import Mismatch, SourceSpan
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.units import comparable
from sourcedesk.core.values.value import Value

_FURTHEST_SLIP = 2
_FURTHEST_BARE_NUMBER = 5
_NEARBY_CHARACTERS = 50
_BEFORE_A_DIFFERENCE = re.compile(
    r"\b(?:by|up|down|(?:increase|decrease|rise|drop|difference) of) (?:about |roughly |around |nearly )?[*_]*\Z"
)
_AFTER_A_DIFFERENCE = re.compile(r"[*_]* (?:more|less|fewer|higher|lower|above|below|under|short)\b")
_BEFORE_A_BOUND = re.compile(r"(?:\b(?:at least|at most|up to|over|under|above|below|than) |[<>≤≥] ?)\Z")
_AFTER_A_BOUND = re.compile(r"(?: \w+)? or (?:more|less|older|younger|over|under|above|below|higher|lower)\b")
_SPEAKS_OF_CHANGE = re.compile(
    r"%|\b(?:by|more|less|fewer|higher|lower|above|below|under|short|up|down|extra)\b"
    r"|chang|differ|delta|increas|decreas|reduc|varian|growth|saving|gain|loss|discount",
    re.IGNORECASE,
)


def is_plausible(draft: Draft, mismatch: Mismatch, claimed: Value, found: Value) -> bool:
    """For a value that the verifier expects."""
    known = [value for source in draft.sources.values() for piece in source.pieces for value in piece.values]
    if (place := mismatch.evidence) is None:
        # A slip in a sum lands near the truth. A result far from it comes from some other sum.
        sizes = sorted((abs(claimed.number), abs(found.number)))
        return sizes[1] <= _FURTHEST_SLIP * sizes[0] and not any(bears_out(value, claimed) for value in known)
    # With "14 days" in one source and "30 days" in another, "14 weeks" could mean either.
    rivals = (v for v in known if v.kind == "number" and v.number == claimed.number != found.number)
    if any(v.unit and claimed.unit and v.unit != claimed.unit and comparable(v.unit, claimed.unit) for v in rivals):
        return False
    return has_the_same_role(draft, claimed, place)


def has_the_same_role(draft: Draft, claimed: Value, place: SourceSpan) -> bool:
    """A level cannot be meant in "rose by 26", nor a guideline's limit where a patient's own age is stated."""
    text = draft.sources[place.source_id].text
    if _is_a_bound(text, place.start, place.end) and not _is_a_bound(draft.text, claimed.start, claimed.end):
        others = (piece for source in draft.sources.values() if source.id != place.source_id for piece in source.pieces)
        if any(bears_out(found, claimed) for piece in others for found in piece.values):
            return False
    is_a_difference = claimed.kind == "number" and (
        _BEFORE_A_DIFFERENCE.search(draft.text, max(0, claimed.start - 24), claimed.start)
        or _AFTER_A_DIFFERENCE.match(draft.text, claimed.end)
    )
    return not is_a_difference or bool(_SPEAKS_OF_CHANGE.search(words_around(text, place.start, place.end)))


def words_around(text: str, start: int, end: int) -> str:
    """Within its line, which in a record is its field."""
    before, after = text[max(0, start - _NEARBY_CHARACTERS) : start], text[end : end + _NEARBY_CHARACTERS]
    return before.rpartition("\n")[2] + text[start:end] + after.partition("\n")[0]


def _is_a_bound(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_A_BOUND.search(text, max(0, start - 12), start) or _AFTER_A_BOUND.match(text, end))


def differs_by_a_slip(claimed: Value, found: Value) -> bool:
    """One character changed, added or lost, or two in the wrong order."""
    old, new = claimed.text, written_like(claimed, found) or ""
    changed = [part for part in SequenceMatcher(None, old, new).get_opcodes() if part[0] != "equal"]
    is_one_character = len(changed) == 1 and max(changed[0][2] - changed[0][1], changed[0][4] - changed[0][3]) == 1
    return len(old) > 2 and (is_one_character or sorted(old) == sorted(new))


def could_stand_for(found: Value, claimed: Value, *, in_prose: bool) -> bool:
    if found.kind == "number" and claimed.unit and not found.unit and not found.readings:
        # A field may leave its unit unsaid, but then its size has to fit.
        sizes = sorted((abs(claimed.number), abs(found.number)))
        if in_prose or sizes[1] > _FURTHEST_BARE_NUMBER * sizes[0]:
            return False
    if found.kind == claimed.kind == "number" and found.number == claimed.number:
        return bool(found.unit and claimed.unit)
    is_a_code = found.kind == "number" and found.unit is None and bool(re.fullmatch(r"\d{6,}", found.text))
    return same_sort(found, claimed) and is_a_code == bool(re.fullmatch(r"\d{6,}", claimed.text))
