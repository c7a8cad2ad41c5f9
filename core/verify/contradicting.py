"""The words to quote when the judge finds a contradiction that no rule has placed."""

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query

_OUTCOMES = terms_of("status state result outcome phase decision message error")
_NAME = terms_of("name title")
_IN_ANY_NAME = terms_of("id info data options type")


def contradicting_piece(query: Query, evidence: Evidence) -> Piece | None:
    """What a record says on the claim's subject that the claim does not. A request contradicts nothing."""
    if cues.makes_an_exception(query.words):
        # The record that seems to disagree may be the very one that is excepted.
        return None
    rivals = [lookup.rival.place.piece for lookup in evidence.lookups if lookup.rival]
    rows = {piece.row for piece in evidence.covering}
    pieces = [*rivals, *evidence.covering, *(piece for piece in evidence.pieces if piece.row in rows)]
    bearing = {
        piece: _bearing(query, piece) + (piece in rivals)
        for piece in pieces
        if not piece.is_argument and query.index.source_of[piece].role != "user" and not _agrees(query, piece)
    }
    return max((piece for piece in bearing if bearing[piece]), key=bearing.__getitem__, default=None)


def _bearing(query: Query, piece: Piece) -> float:
    """How surely the claim speaks of it. The other fields of its record differ from the claim, but deny nothing."""
    if piece.is_prose:
        return 0.5
    name = piece.label_terms - _IN_ANY_NAME
    if name & query.own_terms:
        whole_values = [found for found in piece.values if found.text == piece.text]
        could_replace_a_value = any(same_sort(found, value) for found in whole_values for value in query.values)
        return 0.5 + len(name & query.own_terms) / len(name) + could_replace_a_value / 2
    # A `state` of two letters is a place.
    return 0.5 if name & _OUTCOMES and len(piece.text) > 2 else 0.0


def _agrees(query: Query, piece: Piece) -> bool:
    if piece.is_prose:
        is_repeated = piece.text_terms <= query.terms and all(query.mentions(piece, value) for value in piece.values)
        return is_repeated and cues.negates(piece.text) == cues.negates(query.words)
    if piece.flag is not None:
        return piece.flag and not cues.denies(query.words)
    if piece.values:
        return all(query.mentions(piece, value) for value in piece.values)
    if _NAME & piece.label_terms and piece.text_terms & query.terms:
        return True
    is_a_name = not piece.label_terms & _OUTCOMES and not piece.label_terms & query.own_terms
    return piece.text_terms <= query.terms and (is_a_name or not cues.negates(query.words))
