"""A value that no source has, where the field that the claim is about has another."""

from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs

_CLEAR_LEAD = 0.05


def wrong_value(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        rival, value = lookup.rival, lookup.value
        if not lookup.is_missing or rival is None or query.names_a_source(value) or query.only_mentions(value):
            continue
        is_certain = rival.lead >= _CLEAR_LEAD
        # The same digits in another unit, scale or currency can only be that figure.
        is_the_same_figure = value.kind == "number" and value.number == rival.place.value.number != 0
        if is_the_same_figure or (rival.is_named and not (lookup.near_miss and cues.adds(query.words))):
            may_be_a_sum = value.kind == "number" and cues.calculates(query.words) and not is_the_same_figure
            is_loose = (value.spelled and not value.recurs) or cues.advises(query.words) or may_be_a_sum
            is_plain = (is_certain or is_the_same_figure) and not is_loose
            return differs(query, value, rival.place, decisive=is_plain, certain=is_certain)
    return None
