"""Whether a lead may be written into the answer. Verifying alone would accept too many."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from sourcedesk.core.repair.draft import Draft, has
from sourcedesk.core.repair.leads import Lead
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.clock import NO_TIME
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.signs import direction_around
from sourcedesk.core.values.slips import is_a_slip, is_of_its_size
from sourcedesk.core.values.units import comparable
from sourcedesk.core.values.value import Value

_NEARBY_CHARACTERS = 50
_MOST_ROWS = 200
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
    if _turns_a_span_round(draft, claim, lead):
        return False
    # A "profit of -$5" would still be called a profit.
    has_a_direction = direction_around(draft.text, claimed.start, claimed.end)
    if _differs_only_in_sign(claimed, found) and (lead.rule is None or has_a_direction):
        return False
    if _picks_what_was_asked_for(draft, claimed, lead.place.piece, [piece for _, piece in draft.places_of(claimed)]):
        return False
    known = (value for other in draft.sources.values() for piece in other.pieces for value in piece.values)
    return found.number == claimed.number or not any(_differs_only_in_unit(value, claimed) for value in known)


def is_plausible(draft: Draft, claim: ClaimReport, lead: Lead) -> bool:
    """For a lead whose chance has not been weighed."""
    claimed, found, place, source = lead.claimed, lead.found, lead.place, lead.source
    if not may_be_written(draft, claim, lead):
        return False
    having = draft.places_of(claimed)
    if place is None or source is None:
        return not having and (lead.rule is not None or is_a_slip(claimed, found))
    if lead.rule is None and (source.role == "user" or found.text == NO_TIME):
        return False
    if lead.rule is None and not is_a_slip(claimed, found) and _is_ambiguous(claim, claimed, source, place.piece):
        return False
    rivals = [piece for _, piece in having]
    if not _is_of_its_field(draft, claim, lead, place, rivals):
        return False
    is_a_subject = identifies(claimed) or claimed.kind != "number" or claimed.is_year
    may_change_the_subject = lead.rule == "other_row" or (is_a_subject and bool(having))
    is_plain = lead.rule == "other_row" and claim.faults.get("other_row")
    if may_change_the_subject and not is_plain and not _is_about(draft, claim, claimed, place.piece, rivals):
        return False
    if claimed.kind != "number":
        return True
    # A sentence writes its figures as they are meant, with their units.
    is_written_alike = (bool(found.unit), found.is_ordinal) == (bool(claimed.unit), claimed.is_ordinal)
    if lead.rule is None and not is_written_alike and (place.piece.is_prose or claimed.is_ordinal or found.unit):
        return False
    said, recorded = (draft.text, claimed.start, claimed.end), (place.piece.text, found.start, found.end)
    # A guideline's limit is not meant where a patient's own age is stated.
    if _is_a_bound(*recorded) and not _is_a_bound(*said) and any(other is not source for other, _ in having):
        return False
    # A field may leave its unit unsaid, but then its size or its name has to fit.
    is_named = claim.faults.get("wrong_value") or (lead.rule in ("other_row", "other_field") and not claimed.hedge)
    if not found.unit and not is_of_its_size(claimed, found) and not is_named:
        return False
    # The 1 of "1/1" counts nothing that an answer would.
    if lead.rule is None and claimed.is_count and not place.piece.is_prose and found.text != place.piece.text:
        return False
    # Records are full of zeros, so one counts only where the claim gives its field's whole name.
    if found.number == 0 and not place.piece.is_prose and not place.name <= terms_of(claim.text):
        return False
    if _end_of_a_range(*said) != _end_of_a_range(*recorded) and found.text != place.piece.text:
        return False
    return not _is_a_difference(*said) or bool(
        _SPEAKS_OF_CHANGE.search(f"{place.piece.label} {_words_around(*recorded)}")
    )


def names_its_row(field: Piece) -> bool:
    """Another row's would make the claim about another thing."""
    return field.is_a_name or (not field.is_prose and field.flag is None and field is field.row.pieces[0])


def _turns_a_span_round(draft: Draft, claim: ClaimReport, lead: Lead) -> bool:
    """It would end before it begins, as "9 pm to 7 pm" does."""
    for first, last in pairwise(draft.values_in(claim)):
        if first.kind == last.kind == lead.found.kind and _JOINS_A_SPAN.fullmatch(draft.text, first.end, last.start):
            start, end = (lead.found if value == lead.claimed else value for value in (first, last))
            if first.number < last.number and start.number >= end.number and first.kind == "time":
                return True
    return False


def _picks_what_was_asked_for(draft: Draft, claimed: Value, field: Piece, rivals: Sequence[Piece]) -> bool:
    """The user asked about the row with this value. Another row's would answer another question."""
    is_of_one_column = any(rival.label == field.label and not rival.is_prose for rival in rivals)
    return is_of_one_column and any(bears_out(asked, claimed) for asked in find_values(draft.trace.question))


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


def _is_about(draft: Draft, claim: ClaimReport, claimed: Value, holder: Piece, rivals: Sequence[Piece]) -> bool:
    """The rest of the claim fits the record of `holder` clearly better than those that have the claimed value.

    Otherwise "order A is delivered" could be mended by making it about order B, which nobody asked about.
    """
    # In "the 2024 edition" the value names a source, and only the credit changes with it.
    if any(credit.start <= claimed.start < credit.end for credit in claim.credits):
        return True
    # Two fields of one record, or two values of one sentence, are about the same thing.
    if any(rival is holder or (rival.row is holder.row and not holder.is_prose) for rival in rivals):
        return claimed.kind != "name"
    fit, *others = (_in_common(claim, claimed, piece) for piece in (holder, *rivals))
    # A value that comes before others usually says what they are about, and of two like ones either may be wrong.
    beside = [value for value in draft.values_in(claim) if value.start != claimed.start]
    is_in_doubt = any(value.start > claimed.start or same_sort(value, claimed) for value in beside)
    if claimed.kind == "name":
        return not (is_in_doubt and names_its_row(holder)) and fit > max(others, default=0)
    return fit - max(others, default=0) > (identifies(claimed) or is_in_doubt)


def _is_ambiguous(claim: ClaimReport, claimed: Value, source: Source, field: Piece) -> bool:
    """Another row fits the claim as well, and has another value in this field."""
    if field.is_prose:
        return False
    column = (piece for piece in source.pieces if piece.label == field.label and piece.row is not field.row)
    others = islice((piece for piece in column if not piece.is_prose and piece.text != field.text), _MOST_ROWS)
    fit = _in_common(claim, claimed, field)
    return any(_in_common(claim, claimed, other) >= fit for other in others)


def _in_common(claim: ClaimReport, claimed: Value, field: Piece) -> int:
    """How many of the claim's other words and values the field's record has."""
    rows = (field.row, *field.row.children)
    pieces = [field] if field.is_prose else [piece for row in rows for piece in row.pieces]
    words = (terms_of(claim.text) - terms_of(claimed.text)) & frozenset().union(*(p.text_terms for p in pieces))
    values = (said for said in find_values(claim.text) if said.text != claimed.text)
    return len(words) + sum(any(has(piece, said) for piece in pieces) for said in values)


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
