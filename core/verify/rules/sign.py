"""The right digits without their sign or their scale: a loss as a profit, thousands as dollars."""

from dataclasses import replace

from sourcedesk.core.values.signs import loses_its_scale, loses_its_sign
from sourcedesk.core.values.wording import in_words
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs


def sign(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, place = lookup.value, lookup.place
        if place is None or lookup.derivation or value.kind != "number":
            continue
        everywhere, said = [other.value for other in query.occurrences[value][:20]], replace(value, start=0)
        if all(loses_its_sign(found, said, query.claim.text) for found in everywhere):
            return differs(query, value, place, decisive=True, certain=place.value.number < 0)
        if all(loses_its_scale(found, said, query.claim.text) for found in everywhere):
            meaning = in_words(place.value, value)
            return differs(
                query, value, place, decisive=True, certain=False, more=f", which is {meaning}" if meaning else ""
            )
    return None
