"""A small number that nothing states or adds up to. It often counts things in the answer itself."""

from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs


def is_soft(value: Value) -> bool:
    """A count, an ordinal, a fraction or a period, which a source seldom gives in so many words."""
    return value.is_count or value.is_ordinal or bool(value.short_form) or (value.spelled and not value.unit)


def missing_count(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, rival = lookup.value, lookup.rival
        if lookup.is_missing and is_soft(value) and not query.names_a_source(value):
            if rival and (rival.is_named or rival.is_identified):
                return differs(query, value, rival.place, decisive=False, certain=False)
            return Fault("unsupported", f"The answer says {value.text}, which could not be found or counted.", value)
    return None
