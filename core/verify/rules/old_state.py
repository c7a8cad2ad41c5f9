"""A field's old value given as the present one, after a later call changed that record."""

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs

_WELL_PLACED = 0.8
"""A word such as "pending" may describe something else than the record that has it."""


def old_state(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, place = lookup.value, lookup.place
        newer = query.successor(place.piece) if place and not lookup.derivation else None
        if newer is None or (newer.text_terms and newer.text_terms <= query.terms):
            continue
        now = next((Occurrence(newer, found) for found in newer.values if same_sort(found, value)), whole(newer))
        if not bears_out(now.value, value):
            return differs(
                query, value, now, decisive=value.kind != "name" or lookup.fit >= _WELL_PLACED, more=" after the change"
            )
    return None
