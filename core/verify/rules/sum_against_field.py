"""A figure that some sum gives, although a field of that very name states another."""

from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs

_SAYS_NOTHING = terms_of("amount value usd")


def sum_against_field(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, rival = lookup.value, lookup.rival
        if not lookup.derivation or lookup.place or not rival or value.is_count or rival.place.piece.is_prose:
            continue
        is_converted = [operand.piece for operand in lookup.derivation.operands] == [rival.place.piece]
        if is_converted or not same_sort(rival.place.value, value):
            continue
        field = rival.place.piece
        is_that_field = terms_of(query.words_near(value)) - _SAYS_NOTHING == field.label_terms - _SAYS_NOTHING
        is_the_only_one = len({other.text for other in query.index.column(field)[:50]}) == 1
        if is_that_field and is_the_only_one and not cues.advises(query.claim.text):
            return differs(query, value, rival.place, decisive=True)
    return None
