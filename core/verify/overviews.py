"""Lines for the judge on what no excerpt can show: a whole column, and which calls were made."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import humanise, shorten
from sourcedesk.core.values.match import same_sort, satisfies_bound
from sourcedesk.core.verify.arithmetic.operands import is_whole
from sourcedesk.core.verify.retrieval.columns import compares_rows, is_a_figure, size_of
from sourcedesk.core.verify.retrieval.context import naming_fields
from sourcedesk.core.verify.retrieval.evidence import Column, Evidence
from sourcedesk.core.verify.retrieval.query import Query

_MOST_LISTED = 5


def overviews_of(query: Query, evidence: Evidence) -> Iterator[str]:
    yield from (_column(query, column) for column in evidence.columns)
    if cues.tells_of_an_action(query.claim.text) and (
        query.claim.answers_the_question or not any(source.writes for source in evidence.sources)
    ):
        yield _calls(query)


def _column(query: Query, column: Column) -> str:
    pieces = column.pieces
    label = pieces[0].label if pieces[0].label == pieces[-1].label else "value"
    opening = f"All {len(pieces)} {pieces[0].row.name or 'rows'}"
    if not is_whole([piece.row for piece in pieces]):
        return "(Only the first rows are listed.)"
    is_a_list_of_ids = len({piece.text for piece in pieces}) == len(pieces) > _MOST_LISTED + 1
    if not compares_rows(query) or (is_a_list_of_ids and not is_a_figure(pieces[0])):
        return f"({len(pieces)} {pieces[0].row.name or 'rows'} in all{_how_many_alike(query, column)})"
    if all(map(is_a_figure, pieces)) and len({piece.text for piece in pieces}) > 1:
        low, high = (_with_its_row(query, end(pieces, key=size_of), label) for end in (min, max))
        return f"{opening}, {label}: lowest {low}, highest {high}{_how_many_past(query, pieces)}."
    counts = Counter(shorten(piece.text, 4)[:40] for piece in pieces)
    listed = [text if count == 1 else f"{text} ({count})" for text, count in counts.most_common(_MOST_LISTED)]
    return f"{opening}, {label}: {', '.join(listed)}{', and others' * (len(counts) > _MOST_LISTED)}."


def _how_many_alike(query: Query, column: Column) -> str:
    meant = column.meant
    count = sum(piece.text == meant.text for piece in column.pieces)
    is_said = bool(meant.text_terms & query.terms) and len({piece.text for piece in column.pieces}) < len(column.pieces)
    return f", {count} with {shorten(meant.text, 4)[:40]}" if is_said else ""


def _how_many_past(query: Query, figures: Sequence[Piece]) -> str:
    """For "below 5 on two days"."""
    for bound in query.values:
        if bound.hedge in ("above", "below") and same_sort(figures[0].values[0], bound):
            values = (piece.values[0] for piece in figures)
            count = sum(satisfies_bound(bound, value) and value.number != bound.number for value in values)
            return f"; {count or 'none'} {bound.hedge} {bound.text}"
    return ""


def _with_its_row(query: Query, piece: Piece, label: str) -> str:
    names = [field.text for field in naming_fields(query, piece.row)[:1] if field is not piece]
    name = piece.label if piece.label != label else "".join(names)
    return f"{piece.text} ({shorten(name, 4)[:30]})" if name else piece.text


def _calls(query: Query) -> str:
    calls = [source for source in query.index.sources if source.role == "tool" and not source.only_reads]
    made = dict.fromkeys(f"{shorten(humanise(call.tool), 5)}{' (failed)' * call.is_error}" for call in calls)
    return f"Calls made: {', '.join(list(made)[-_MOST_LISTED:]) or 'only lookups'}."
