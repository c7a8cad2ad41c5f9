"""Whether a new value would make a claim true by making it about another record."""

from collections.abc import Sequence
from itertools import islice

from sourcedesk.core.repair.draft import Draft, has
from sourcedesk.core.repair.leads import Lead
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.value import Value

_MOST_ROWS = 200


def may_change_the_subject(draft: Draft, claim: ClaimReport, lead: Lead, field: Piece, rivals: Sequence[Piece]) -> bool:
    claimed = lead.claimed
    is_a_subject = identifies(claimed) or claimed.kind != "number" or claimed.is_year
    is_of_another_row = lead.rule == "other_row" or (is_a_subject and bool(rivals))
    is_plain = lead.rule == "other_row" and claim.faults.get("other_row")
    return is_of_another_row and not is_plain and not _is_about(draft, claim, claimed, field, rivals)


def names_its_row(field: Piece) -> bool:
    """Another row's would make the claim about another thing."""
    return field.is_a_name or (not field.is_prose and field.flag is None and field is field.row.pieces[0])


def picks_what_was_asked_for(draft: Draft, claimed: Value, field: Piece, rivals: Sequence[Piece]) -> bool:
    """The user asked about the row with this value. Another row's would answer another question."""
    is_of_one_column = any(rival.label == field.label and not rival.is_prose for rival in rivals)
    return is_of_one_column and any(bears_out(asked, claimed) for asked in find_values(draft.trace.question))


def may_be_the_wrong_half(claim: ClaimReport, field: Piece, rivals: Sequence[Piece]) -> bool:
    """ "Blue, 20 hours, $272" fits one variant but for its price, and another but for its colour. Neither is named."""
    terms = terms_of(claim.text)

    def texts(row: Row) -> dict[str, Piece]:
        return {p.label: p for part in (row, *row.children) for p in part.pieces if p.label != field.label}

    def is_said(piece: Piece) -> bool:
        return piece.text in claim.text or (bool(piece.text_terms) and piece.text_terms <= terms)

    for rival in (r for r in rivals if r.label == field.label and r.row is not field.row and not r.is_prose):
        own, other = texts(field.row), texts(rival.row)
        apart = [p for label, p in own.items() if label in other and other[label].text != p.text and is_said(p)]
        is_a_variant = rival.row.parent is field.row.parent is not None
        is_named = any(map(names_its_row, apart)) or any(v.kind == "date" for p in apart for v in p.values)
        if is_a_variant and len(apart) == 1 and not is_named:
            return True
    return False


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


def is_ambiguous(claim: ClaimReport, claimed: Value, source: Source, field: Piece) -> bool:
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
