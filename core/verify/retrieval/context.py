"""What a reader needs beside the pieces that match a claim."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.verify.retrieval.query import Query

_SHOWN_WHOLE, _MORE_FOR_A_PARAPHRASE, _LARGEST_WHOLE = 30, 22, 110
_SMALL_ROW = 30
_UNRELATED, _RELATED, _ABOUT_IT = 0.13, 0.3, 0.42
_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|She|This|These|That|Those|However|But|Otherwise)\b")
_STATUS = re.compile(r"(?:\b(?:status|phase|success|outcome|error|available)|^state)$")


def naming_fields(query: Query, row: Row) -> list[Piece]:
    """What tells a row from its neighbours: the fields by which the claim names it, else its name."""
    fields = [piece for piece in row.pieces[:30] if not piece.is_prose and not piece.is_argument]
    if not fields or row.pieces[0].is_heading:
        return [piece for piece in row.pieces[:1] if piece.is_heading and piece.size < 24]
    said = [field for field in fields if _is_said(query, field)]
    names = [field for field in fields if field.is_a_name and field.text_terms]
    in_words = [field for field in fields[:3] if field.text_terms and not field.values]
    return list(dict.fromkeys([*(names or in_words or fields)[:1], *said[:2]]))


def needed_with(query: Query, shown: Sequence[Piece]) -> Iterator[Piece]:
    """Without these, a field could be taken for one of another row, or a request for its result."""
    for piece in shown:
        source = query.index.source_of[piece]
        if piece.row.parent or (query.index.has_a_twin(source) and not piece.is_prose and not source.arguments):
            yield from naming_fields(query, piece.row)
        if parent := piece.row.parent:
            yield from [
                p for p in naming_fields(query, parent)[:1] if parent.parent and (query.hits.get(p) or not p.is_heading)
            ]
        if newer := query.index.superseded.get(piece):
            yield newer
    # Free text in a record may say anything, so it is read beside the record's own status.
    for piece in [piece for piece in shown[:2] if piece.label and piece.text.count(" ") > 4]:
        yield from [field for field in piece.row.pieces[:40] if _STATUS.search(field.label) and not field.is_prose][:1]
    for source in dict.fromkeys(query.index.source_of[piece] for piece in shown):
        output = _output(source)
        if not any(not piece.is_argument and query.index.source_of[piece] is source for piece in shown):
            yield from [piece for piece in output[:2] if piece.size < 40]
        if source.writes or cues.tells_of_an_action(query.claim.text):
            yield from status_of(source)


def status_of(source: Source) -> list[Piece]:
    """The field that says how the call or its record stands, if it has one."""
    return [piece for piece in _output(source)[:40] if not piece.row.parent and _STATUS.search(piece.label)][:1]


def helpful_with(query: Query, chosen: Sequence[Piece], similarity: Mapping[Piece, float]) -> Iterator[Piece]:
    """Most helpful first, since only some will fit. An empty field helps only where the claim is about it."""
    denies = cues.negates(query.words)
    for piece in _around(query, chosen, similarity):
        is_named = 2 * len(piece.label_terms & query.terms) > len(piece.label_terms) - denies
        if not piece.is_blank or not piece.label or is_named or similarity.get(piece, 0.0) > _ABOUT_IT:
            yield piece


def _around(query: Query, chosen: Sequence[Piece], similarity: Mapping[Piece, float]) -> Iterator[Piece]:
    source = query.index.source_of[chosen[0]]
    rows = list(dict.fromkeys(piece.row for piece in chosen))
    listed = [row for row in rows if row.parent]
    labels = {piece.label for piece in chosen if not piece.is_prose}
    for row in listed:
        # A field that was matched in one row is shown in the others, which exposes a value taken from a neighbour.
        yield from (piece for piece in row.pieces[:60] if piece.label in labels and not piece.is_prose)
    output = _output(source)
    # A word of the claim that is not accounted for may paraphrase any part of the source, or be wrong about it.
    unmatched = len(query.terms - query.keys_in(chosen) - terms_of(source.heading))
    if sum(piece.size for piece in output) <= min(_SHOWN_WHOLE + _MORE_FOR_A_PARAPHRASE * unmatched, _LARGEST_WHOLE):
        yield from output
    if len(output) <= 4 and not any(piece.text_terms for piece in output):
        # A bare figure means nothing without what was asked for.
        yield from source.pieces[:8]
    coverage = query.share(query.keys_in(chosen))
    own = [piece for piece in similarity if query.index.source_of[piece] is source]
    nearest = sorted(own, key=lambda piece: -similarity[piece] - 0.1 * (piece.row in rows))
    for piece in nearest[:2]:
        if similarity[piece] > 0.25 + 0.35 * coverage:
            yield from (piece, *(naming_fields(query, piece.row) if piece.row.parent else ()))
    for piece in chosen:
        if piece.is_prose and piece.position and _REFERS_BACK.match(piece.text):
            yield query.index.source_of[piece].pieces[piece.position - 1]
    for row in rows[:2] if unmatched else ():
        fields = [piece for piece in row.pieces[:60] if not piece.is_prose and not piece.is_argument]
        is_small = sum(piece.size for piece in fields) <= _SMALL_ROW + 8 * min(unmatched, 3)
        yield from fields if is_small else [field for field in fields if _STATUS.search(field.label)][:1]
    if (
        cues.negates(query.words)
        or not query.keys_in(chosen) >= {t for n in query.names for t in terms_of(n.text)} & query.terms
    ):
        # That something is absent shows only in what is there instead.
        for row in (*rows, *[parent for row in listed if (parent := row.parent)]):
            yield from (piece for child in row.children[:8] for piece in naming_fields(query, child)[:1])
    fields = [p for p in nearest if p not in chosen and not p.is_prose and (p.row in rows or not p.row.parent)]
    related = [piece for piece in fields if similarity[piece] > _UNRELATED and (coverage < 0.6 or not piece.values)]
    yield from related[: min(2 * unmatched, 5)]
    yield from _sisters(query, chosen, nearest)
    if unmatched > 1:
        yield from [piece for piece in nearest[:3] if piece.is_prose and similarity[piece] > _RELATED]


def _output(source: Source) -> list[Piece]:
    return [piece for piece in source.pieces[:400] if not piece.is_argument]


def _is_said(query: Query, field: Piece) -> bool:
    keys = query.hits.get(field, set())
    has_a_value = any(not isinstance(key, str) and key in query.own_keys for key in keys)
    return has_a_value or bool(field.text_terms and field.text_terms <= query.terms)


def _sisters(query: Query, chosen: Sequence[Piece], nearest: Sequence[Piece]) -> Iterator[Piece]:
    """Where the claim does not name the field that has its date or amount, it may mean another that has one."""
    for piece in chosen:
        claimed = [value for value in query.values if value in query.hits.get(piece, ()) and not value.is_count]
        if claimed and not piece.is_prose and not piece.label_terms <= query.terms:
            others = (p for p in nearest if p.row is piece.row and p not in chosen and not p.is_prose)
            yield from [p for p in others if any(same_sort(value, claimed[0]) for value in p.values)][:2]
