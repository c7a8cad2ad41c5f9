"""Whether a lead may be written into the answer. Verifying alone would accept too many."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.leads import Lead
from sourcedesk.core.repair.subjects import (
    is_ambiguous,
    may_be_the_wrong_half,
    may_change_the_subject,
    picks_what_was_asked_for,
)
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.sources import Piece
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.clock import NO_TIME
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.signs import direction_around
from sourcedesk.core.values.slips import is_a_slip, is_of_its_size
from sourcedesk.core.values.units import comparable
from sourcedesk.core.values.value import Value

_NEARBY_CHARACTERS = 50
_JOINS_A_SPAN = re.compile(r"[*_ ]*(?:[–—-]|to|until|through)[*_ ]*")
_BEFORE_A_DIFFERENCE = re.compile(
    r"\b(?:by|up|down|rose|fell|grew|dropped|(?:increase|decrease|rise|drop|difference) of) "
    r"(?:about |roughly |around |nearly )?[*_]*\Z"
)
_AFTER_A_DIFFERENCE = re.compile(r"[*_]* (?:more|less|fewer|higher|lower|above|below|under|short)\b")
_BEFORE_A_BOUND = re.compile(r"(?:\b(?:at least|at most|up to|over|under|above|below|than) |[<>≤≥] ?)\Z")
_AFTER_A_BOUND = re.compile(r"(?: \w+)? or (?:more|less|older|younger|over|under|above|below|higher|lower)\b")
_TOTAL = re.compile(r"total|\b(?:sum|combined|together|altogether|amount due|comes to|adds up)\b", re.IGNORECASE)
_RANGE_BEFORE, _RANGE_AFTER = re.compile(r"\d ?[–-] ?\Z"), re.compile(r" ?[–-] ?[$€£]?\d")
_SPEAKS_OF_CHANGE = re.compile(
    r"%|\b(?:by|more|less|fewer|higher|lower|above|below|under|short|up|down|extra)\b"
    r"|chang|differ|delta|increas|decreas|reduc|varian|growth|saving|gain|loss|discount",
    re.IGNORECASE,
)


def may_be_written(draft: Draft, claim: ClaimReport, lead: Lead) -> bool:
    """Some changes are not made, however likely they are to be right."""
    claimed, found, source = lead.claimed, lead.found, lead.source or draft.source_of(claim)
    # The system prompt's figures are the terms that the agent is to tell. Its codes and names may be secret.
    if source is None or source.is_error or (source.role == "system" and found.kind in ("identifier", "name")):
        return False
    if lead.place is None:
        return True
    field, rivals = lead.place.piece, [piece for _, piece in draft.places_of(claimed)]
    if picks_what_was_asked_for(draft, claimed, field, rivals) or may_be_the_wrong_half(claim, field, rivals):
        return False
    leads_the_claim = any(value.start >= claimed.end for value in draft.values_in(claim))
    if leads_the_claim and may_change_the_subject(draft, claim, lead, field, rivals):
        return False
    # Any record with the time that stands beside a date would lend it its own day.
    if claimed.kind == "date" and claimed.moment and rivals:
        return False
    if claimed.kind != "number":
        return not _turns_a_span_round(draft, claim, lead)
    return _is_a_figure_of_its_kind(draft, claim, lead, lead.place)


def _is_a_figure_of_its_kind(draft: Draft, claim: ClaimReport, lead: Lead, place: Occurrence) -> bool:
    claimed, found, piece = lead.claimed, lead.found, place.piece
    said, recorded = (draft.text, claimed.start, claimed.end), (piece.text, found.start, found.end)
    # A "profit of -$5" would still be called a profit.
    if _differs_only_in_sign(claimed, found) and (lead.rule is None or direction_around(*said)):
        return False
    # Records are full of zeros, so one counts only where the claim gives its field's whole name.
    if found.number == 0 and not piece.is_prose and not place.name <= terms_of(claim.text):
        return False
    known = (value for other in draft.sources.values() for part in other.pieces for value in part.values)
    if found.number != claimed.number and any(_differs_only_in_unit(value, claimed) for value in known):
        return False
    # A guideline's limit is not meant where a patient's own age is stated.
    is_elsewhere = any(source is not lead.source for source, _ in draft.places_of(claimed))
    if _is_a_bound(*recorded) and not _is_a_bound(*said) and is_elsewhere:
        return False
    if _end_of_a_range(*said) != _end_of_a_range(*recorded) and found.text != piece.text:
        return False
    return not _is_a_difference(*said) or bool(_SPEAKS_OF_CHANGE.search(f"{piece.label} {_words_around(*recorded)}"))


def is_plausible(draft: Draft, claim: ClaimReport, lead: Lead) -> bool:
    """For a lead whose chance has not been weighed."""
    claimed, found, place, source = lead.claimed, lead.found, lead.place, lead.source
    if not may_be_written(draft, claim, lead):
        return False
    rivals = [piece for _, piece in draft.places_of(claimed)]
    if place is None or source is None:
        return not rivals and (lead.rule is not None or is_a_slip(claimed, found))
    if lead.rule is None and (source.role == "user" or found.text == NO_TIME):
        return False
    if lead.rule is None and not is_a_slip(claimed, found) and is_ambiguous(claim, claimed, source, place.piece):
        return False
    if not _is_of_its_field(draft, claim, lead, place, rivals):
        return False
    if may_change_the_subject(draft, claim, lead, place.piece, rivals):
        return False
    if claimed.kind != "number":
        return True
    # A sentence writes its figures as they are meant, with their units.
    is_written_alike = (bool(found.unit), found.is_ordinal) == (bool(claimed.unit), claimed.is_ordinal)
    if lead.rule is None and not is_written_alike and (place.piece.is_prose or claimed.is_ordinal or found.unit):
        return False
    # A field may leave its unit unsaid, but then its size or its name has to fit.
    is_named = claim.faults.get("wrong_value") or (lead.rule in ("other_row", "other_field") and not claimed.hedge)
    if not found.unit and not is_of_its_size(claimed, found) and not is_named:
        return False
    # The 1 of "1/1" counts nothing that an answer would.
    return not (lead.rule is None and claimed.is_count and not place.piece.is_prose and found.text != place.piece.text)


def _turns_a_span_round(draft: Draft, claim: ClaimReport, lead: Lead) -> bool:
    """It would end before it begins, as "9 pm to 7 pm" does."""
    for first, last in pairwise(draft.values_in(claim)):
        if first.kind == last.kind == lead.found.kind and _JOINS_A_SPAN.fullmatch(draft.text, first.end, last.start):
            start, end = (lead.found if value == lead.claimed else value for value in (first, last))
            if first.number < last.number and start.number >= end.number and first.kind == "time":
                return True
    return False


def _is_of_its_field(draft: Draft, claim: ClaimReport, lead: Lead, place: Occurrence, rivals: Sequence[Piece]) -> bool:
    """Something besides its size says that the place holds what the claim's value stands for."""
    claimed, piece = lead.claimed, place.piece
    is_of_one_column = any(rival.label == piece.label and (piece.label or rival is piece) for rival in rivals)
    if claimed.kind != "number" or is_of_one_column or claimed.number == lead.found.number:
        return True
    # A total is only replaced by a total, since any of its parts would pass for one.
    if _is_a_total(draft.text[max(claim.start, claimed.start - _NEARBY_CHARACTERS) : claimed.start]):
        return _is_a_total(f"{piece.label} {_words_around(piece.text, lead.found.start, lead.found.end)}")
    if _is_named(claim, place):
        return True
    # A figure that the answer already gives for something else is that thing's.
    passed = (value for other in draft.claims if not other.held for value in draft.values_in(other))
    is_taken = any(bears_out(lead.found, value) for value in passed)
    return not is_taken and (lead.rule is not None or is_a_slip(claimed, lead.found))


def _is_a_total(words: str) -> bool:
    return bool(_TOTAL.search(re.split(r"[$€£]\d", words)[-1]))


def _is_named(claim: ClaimReport, place: Occurrence) -> bool:
    return bool(place.name & terms_of(claim.text) - terms_of(place.value.text))


def _differs_only_in_unit(value: Value, claimed: Value) -> bool:
    """With "14 days" in one source and "30 days" in another, "14 weeks" could mean either."""
    if value.kind != "number" or value.number != claimed.number or not (value.unit and claimed.unit):
        return False
    return value.unit.factor != claimed.unit.factor and comparable(value.unit, claimed.unit)


def _differs_only_in_sign(claimed: Value, found: Value) -> bool:
    """An answer may write a payment with a minus that its record does without."""
    return claimed.kind == "number" and claimed.number == -found.number != 0


def _is_a_bound(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_A_BOUND.search(text, max(0, start - 12), start) or _AFTER_A_BOUND.match(text, end))


def _is_a_difference(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE_A_DIFFERENCE.search(text, max(0, start - 24), start) or _AFTER_A_DIFFERENCE.match(text, end))


def _end_of_a_range(text: str, start: int, end: int) -> tuple[bool, bool]:
    """Whether it opens a range, and whether it closes one."""
    return bool(_RANGE_AFTER.match(text, end)), bool(_RANGE_BEFORE.search(text, max(0, start - 5), start))


def _words_around(text: str, start: int, end: int) -> str:
    return text[max(0, start - _NEARBY_CHARACTERS) : end + _NEARBY_CHARACTERS]
