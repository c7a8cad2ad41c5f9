"""A figure that is close to the one sum that its words call for, and is not it."""

from sourcedesk.core.text import cues
from sourcedesk.core.verify.arithmetic.search import figure
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault


def wrong_sum(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        is_called_for = lookup.is_written_out or cues.adds(query.words) or cues.subtracts(query.words)
        if (result := lookup.near_miss) and lookup.is_missing and is_called_for and not lookup.value.spelled:
            right = figure(abs(result.number))
            reason = f"The answer says {lookup.value.text}; the evidence gives {result.expression} = {right}."
            return Fault("contradicted", reason, lookup.value, expected=right, is_decisive=lookup.is_written_out)
    return None
