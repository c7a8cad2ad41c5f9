"""A figure that some sum gives, although a field of that very name states another."""

from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs


def sum_against_field(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        if lookup.derivation and lookup.rival and not lookup.value.is_count:
            field = lookup.rival.place.piece
            if not field.is_prose and all(operand.piece is not field for operand in lookup.derivation.operands):
                return differs(query, lookup.value, lookup.rival.place, decisive=False)
    return None
