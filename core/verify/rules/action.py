"""A claim that the agent did something, when no call did it or the call was about another thing."""

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import identifies
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs


def action(query: Query, evidence: Evidence) -> Fault | None:
    if _is_never_done(query):
        return Fault("unsupported", "No tool call shows that this was done.", is_decisive=True)
    for value in filter(identifies, query.values):
        if other := _done_to_another(query, value):
            return differs(query, value, other, decisive=True)
    return None


def _is_never_done(query: Query) -> bool:
    """Every call that worked was a lookup, and no record tells of the deed."""
    deed, index = terms_of(cues.own_deed(query.claim.text)), query.index
    if not deed or not all(s.only_reads or s.is_error for s in index.sources if s.role == "tool"):
        return False
    mentions = (piece for term in deed for piece in index.pieces_with(term) if not piece.is_argument)
    return not any(deed & piece.text_terms and piece.label and not piece.is_prose for piece in mentions)


def _done_to_another(query: Query, claimed: Value) -> Occurrence | None:
    """The identifier that the call has in place of the claim's. A mere look at the claim's thing shows no deed."""
    deed = terms_of(cues.deed_in(query.words))
    index, places = query.index, query.occurrences[claimed]
    about_it = {index.source_of[place.piece] for place in places}
    shown = (index.source_of[piece] for term in deed for piece in index.pieces_with(term) if not piece.is_prose)
    if not deed or any(source.writes and not source.is_error for source in about_it) or about_it.intersection(shown):
        return None
    looked_up = {place.piece.label for place in places if place.piece.is_argument}
    others = (
        Occurrence(piece, value)
        for source in index.writers
        if deed & terms_of(source.kind) or "successfully" in query.claim.text
        for piece in source.pieces
        if piece.label in looked_up
        for value in piece.values
        if same_sort(value, claimed) and not query.mentions(piece, value)
    )
    return next(others, None)
