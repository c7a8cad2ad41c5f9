"""A figure that is close to the one sum that its words call for, and is not it."""

from sourcedesk.core.text import cues
from sourcedesk.core.verify.arithmetic.search import figure
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault

_NEAR = 0.25


def wrong_sum(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        is_called_for = lookup.is_written_out or cues.adds(query.words) or cues.subtracts(query.words)
        if (result := lookup.near_miss) and lookup.is_missing and is_called_for and not lookup.value.spelled:
            right = figure(abs(result.number))
            reason = f"The answer says {lookup.value.text}; the evidence gives {result.expression} = {right}."
            is_of_its_own_figures = all(operand.value in query.values for operand in result.operands)
            is_certain = (
                lookup.is_written_out or is_of_its_own_figures or _is_a_slip(lookup.value.number, result.number)
            )
            return Fault(
                "contradicted", reason, lookup.value, None, right if is_certain else None, lookup.is_written_out
            )
    return None


def _is_a_slip(said: float, result: float) -> bool:
    """One digit is off, and not by much. Any other figure is as likely to come from a sum that was not tried."""
    one, other = figure(abs(said)), figure(abs(result))
    is_near = abs(abs(said) - abs(result)) <= _NEAR * abs(said)
    return is_near and len(one) == len(other) and sum(a != b for a, b in zip(one, other, strict=True)) == 1
