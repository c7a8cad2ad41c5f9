"""The few sentences and fields of one source that bear on a claim. Its size is bounded, however long the source."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sourcedesk.core.sources import Piece, Row, Source
from sourcedesk.core.text.cues import denies, generalises
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.verify.retrieval.query import Query

_BUDGET = 110
_SHOWN_WHOLE, _MORE_FOR_A_PARAPHRASE = 40, 25
_SMALL_ROW = 36
_MOST_SIBLINGS, _MOST_SISTERS = 6, 2
_LEAST_GAIN = 0.05
_RELATED = 0.3
_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|She|This|These|That|Those|However|But|Otherwise)\b")


def choose_excerpt(
    query: Query, source: Source, hit: Sequence[Piece], similarity: Mapping[Piece, float]
) -> list[Piece]:
    candidates = list(dict.fromkeys([*hit, *similarity]))
    # What was asked for repeats the claim's words, and would crowd out what came back.
    chosen = _cover(query, [], [piece for piece in candidates if piece.start is not None], similarity)
    chosen = _cover(query, chosen, [piece for piece in candidates if piece.start is None], similarity)
    budget = _BUDGET + 2 * len(query.claim.text.split())
    size = sum(piece.size for piece in chosen)
    for piece in _context(query, source, list(chosen), similarity):
        if piece not in chosen and size + piece.size <= budget:
            chosen.append(piece)
            size += piece.size
    return chosen


def _cover(
    query: Query, chosen: list[Piece], candidates: list[Piece], similarity: Mapping[Piece, float]
) -> list[Piece]:
    """Greedily cover the claim's words and values, preferring the rows that match most of the claim."""
    fit_of_row = {row: query.share(query.keys_about(row)) for row in {piece.row for piece in candidates}}
    fit = {
        piece: query.share(query.keys_in([piece])) if piece.is_prose else fit_of_row[piece.row] for piece in candidates
    }
    covered = query.keys_in(chosen)

    def gain(piece: Piece) -> float:
        keys = query.hits.get(piece, set()) - covered
        # The words around a claim help to find its row, but are not what has to be borne out.
        new = query.share(keys & query.own_keys if chosen else keys)
        closeness = similarity.get(piece, 0.0) * (0.4 if piece.is_prose and not chosen else 0.08)
        return new * (1 + fit[piece]) + (closeness if new or not chosen else 0)

    while candidates and sum(piece.size for piece in chosen) < _BUDGET:
        best = max(candidates, key=gain)
        if chosen and gain(best) < _LEAST_GAIN * (2 if best.is_prose else 1):
            break
        chosen.append(best)
        covered |= query.keys_in([best])
        candidates.remove(best)
    return chosen


def _context(query: Query, source: Source, chosen: list[Piece], similarity: Mapping[Piece, float]) -> Iterator[Piece]:
    """What a reader needs besides the matches, most needed first."""
    rows = list(dict.fromkeys(piece.row for piece in chosen))
    listed = [row for row in rows if row.parent]
    labels = {piece.label for piece in chosen if not piece.is_prose}
    for row in listed:
        yield from naming_fields(row)
        # A field that was matched in one row is shown in the others, which exposes a value taken from a neighbour.
        yield from (piece for piece in row.pieces if piece.label in labels and not piece.is_prose)
    output = [piece for piece in source.pieces[:400] if piece.start is not None]
    # A word of the claim that is not accounted for may paraphrase any part of the source, or be wrong about it.
    unmatched = len(query.terms - query.keys_in(chosen) - terms_of(source.heading))
    if sum(piece.size for piece in output) <= min(_SHOWN_WHOLE + _MORE_FOR_A_PARAPHRASE * unmatched, _BUDGET):
        yield from output
    if len(output) == 1 and not output[0].label and not output[0].text_terms:
        # A bare figure means nothing without what was asked for.
        yield from source.pieces[:8]
    coverage = query.share(query.keys_in(chosen))
    nearest = sorted(similarity, key=lambda piece: -similarity[piece] - 0.1 * (piece.row in rows))
    for piece in nearest[:2]:
        if similarity[piece] > 0.25 + 0.35 * coverage:
            yield from (piece, *(naming_fields(piece.row) if piece.row.parent else ()))
    for row in listed[:1] if generalises(query.claim.text) else ():
        for sibling in row.siblings()[:_MOST_SIBLINGS]:
            yield from naming_fields(sibling)[-1:]
            yield from (piece for piece in sibling.pieces if piece.label in labels and not piece.is_prose)
    for piece in chosen:
        if piece.is_prose and piece.position and _REFERS_BACK.match(piece.text):
            yield source.pieces[piece.position - 1]
    for row in listed[:2]:
        fields = [piece for piece in row.pieces if not piece.is_prose]
        if sum(piece.size for piece in fields) <= _SMALL_ROW:
            yield from fields
    if denies(query.claim.text):
        # That something is absent shows only in what is there instead.
        for row in (*rows, *[parent for row in listed if (parent := row.parent)]):
            yield from (piece for child in row.children[:12] for piece in naming_fields(child))
    fields = [p for p in nearest if p not in chosen and not p.is_prose and (p.row in rows or not p.row.parent)]
    yield from [piece for piece in fields if coverage < 0.6 or not piece.values][: min(2 * unmatched, 5)]
    yield from _sisters(query, chosen, nearest)
    if unmatched > 1:
        yield from [piece for piece in nearest[:3] if piece.is_prose and similarity[piece] > _RELATED]


def _sisters(query: Query, chosen: Sequence[Piece], nearest: Sequence[Piece]) -> Iterator[Piece]:
    """Where the claim does not name the field that has its date or amount, it may mean another that has one."""
    for piece in chosen:
        claimed = [value for value in query.values if value in query.hits.get(piece, ()) and not value.is_count]
        if claimed and not piece.is_prose and not piece.label_terms <= query.terms:
            others = (p for p in nearest if p.row is piece.row and p not in chosen and not p.is_prose)
            alike = [p for p in others if any(same_sort(value, claimed[0]) for value in p.values)]
            yield from alike[:_MOST_SISTERS]


def naming_fields(row: Row) -> list[Piece]:
    """The row's first field, and its first in words if that is another."""
    fields = [piece for piece in row.pieces if not piece.is_prose]
    return [*fields[:1], *[piece for piece in fields[:3] if piece.text_terms][:1]]
