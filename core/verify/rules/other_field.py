"""A value that the evidence has under another name than the claim gives it."""

from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs

_WANTED = terms_of("requested desired wanted asked")
_GRANTED = terms_of("applied actual effective granted approved")
_AIMS = _WANTED | terms_of("target tried spec configured application")


def other_field(query: Query, evidence: Evidence) -> Fault | None:
    return _only_asked_for(query, evidence) or _named_otherwise(query, evidence)


def _only_asked_for(query: Query, evidence: Evidence) -> Fault | None:
    """The record sets what was asked for beside what came of it, and the claim gives the first as the second."""
    if query.terms & _AIMS or cues.denies(query.words) or cues.advises(query.words):
        return None
    for value in (lookup.value for lookup in evidence.lookups if lookup.value.kind == "number"):
        pieces = [place.piece for place in query.occurrences.get(value, ())[:20]]
        results = [p for p in pieces if not p.is_argument and query.index.source_of[p].role == "tool"]
        if not results or not all(piece.label_terms & _WANTED for piece in results):
            continue
        for other in results[0].row.pieces:
            is_its_outcome = other.label_terms & _GRANTED and other.label_terms - _GRANTED <= results[0].label_terms
            if is_its_outcome and other.values and not query.mentions(other, other.values[0]):
                more = f", and {value.text} only for {results[0].label}"
                return differs(query, value, whole(other), decisive=True, more=more)
    return None


def _named_otherwise(query: Query, evidence: Evidence) -> Fault | None:

    for lookup in evidence.lookups:
        rival, place = lookup.rival, lookup.place
        if rival and place and rival.is_named and not lookup.derivation and not lookup.is_of_another_row:
            field = "" if place.piece.is_prose else place.piece.label
            more = f", and {place.value.text} for {field}" if field and place.piece.row is rival.place.piece.row else ""
            return differs(query, lookup.value, rival.place, decisive=False, more=more)
    return None
