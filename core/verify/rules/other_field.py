"""A value that the evidence has under another name than the claim gives it."""

from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs


def other_field(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        rival, place = lookup.rival, lookup.place
        if rival and place and rival.is_named and not lookup.derivation and not lookup.is_of_another_row:
            field = "" if place.piece.is_prose else place.piece.label
            more = f", and {place.value.text} for {field}" if field and place.piece.row is rival.place.piece.row else ""
            return differs(query, lookup.value, rival.place, decisive=False, more=more)
    return None
