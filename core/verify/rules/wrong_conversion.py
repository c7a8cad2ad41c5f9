"""A measure that the answer gives again in another unit, wrongly: "70 kg (145 lb)"."""

import math
import re
from itertools import pairwise

from sourcedesk.core.values.convert import conversions
from sourcedesk.core.values.match import CALENDAR_SLACK, roundness
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault

_OPENS = re.compile(r" *\( *(?:(?:about|approximately|approx\.|roughly|around|or|i\.e\.,?|[~≈=]) *)*")
_CLOSES = re.compile(r" *\)")
_MOST_TIMES_OFF = 1.5


def wrong_conversion(query: Query, evidence: Evidence) -> Fault | None:
    for given, again in pairwise(query.values):
        is_in_brackets = _OPENS.fullmatch(query.words_between(given, again)) and _CLOSES.match(
            query.words, again.end - query.claim.start
        )
        if is_in_brackets and not query.occurrences[again] and (right := _missed(given, again)):
            expected = f"{right:,.{max(0, -round(math.log10(again.step)))}f}"
            reason = f"The answer says {again.text}; in that unit {given.text} is {expected}."
            return Fault("contradicted", reason, again, expected=expected, is_decisive=True)
    return None


def _missed(given: Value, again: Value) -> float | None:
    """The right figure, if `again` is no rounding of it. One that is far off measures something else."""
    if not given.unit or not again.unit or given.unit == again.unit or is_money(given.unit) or given.number <= 0:
        return None
    half = roundness(given) / 2 if given.hedge else given.step / 2
    low, right, high = (conversions(given.number + off, given.unit, again.unit) for off in (-half, 0, half))
    if not right or min(right[0], again.number) <= 0:
        return None
    slack = max(roundness(again), CALENDAR_SLACK * again.number)
    if min(low + high) - slack < again.number < max(low + high) + slack:
        return None
    orders = abs(math.log10(again.number / right[0]))
    is_a_slip = orders < math.log10(_MOST_TIMES_OFF) or math.isclose(orders, round(orders), abs_tol=1e-6)
    return right[0] if is_a_slip else None
