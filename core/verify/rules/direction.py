"""Whether a difference goes the way that the claim says. Its size is the same either way."""

import re

from sourcedesk.core.text.words import any_of, terms_of
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Derivation, Operand
from sourcedesk.core.verify.retrieval.dated import day_of
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault

_ROSE = any_of("rose risen climbed grew grown increased jumped gained up")
_FELL = any_of("fell fallen dropped declined decreased shrank lost down")
_CHANGE = re.compile(rf"\b(?:({_ROSE})|{_FELL})(?: by)?(?: about| roughly| around)? $", re.IGNORECASE)
_MORE = any_of("over above more_than higher_than larger_than longer_than greater_than")
_LESS = any_of("under below less_than lower_than smaller_than shorter_than fewer_than cheaper_than")
_AGAINST = re.compile(rf"\W{{0,3}}(?:\([^)]{{1,12}}\) )?(?:({_MORE})|{_LESS}) ([^,;.]{{1,40}})", re.IGNORECASE)
_TURNS_IT_ROUND = re.compile(r"\b(?:sav\w+|discount\w*|off|refund\w*|loss|not|rank\w*|places?)\b|n['’]t", re.I)


def direction(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        if lookup.derivation and (opposite := _reversal(query, lookup.value, lookup.derivation)):
            reason = f"The answer says {lookup.value.text} the other way round; the evidence gives {opposite}."
            return Fault("contradicted", reason, lookup.value, is_decisive=True)
    return None


def _reversal(query: Query, claimed: Value, derivation: Derivation) -> str | None:
    """What the evidence has, where that is the opposite of the claim."""
    operands = derivation.operands
    if len(operands) != 2 or " − " not in derivation.working or _TURNS_IT_ROUND.search(query.words):
        return None
    low, high = sorted(operands, key=lambda operand: operand.value.number)
    if low.value.number <= 0 or not (low.label and high.label):
        return None
    if change := _CHANGE.search(query.words_between(None, claimed)):
        return _over_time(low, high, says_rose=bool(change[1]))
    against = _AGAINST.match(query.words, claimed.end - query.claim.start)
    return _against(low, high, terms_of(against[2]), says_more=bool(against[1])) if against else None


def _over_time(low: Operand, high: Operand, says_rose: bool) -> str | None:
    low_day, high_day = (day_of(operand.piece) if operand.piece else None for operand in (low, high))
    if not low_day or not high_day or low_day == high_day or low.label != high.label:
        return None
    if says_rose == (high_day > low_day):
        return None
    return f"a fall from {high} to {low}" if says_rose else f"a rise from {low} to {high}"


def _against(low: Operand, high: Operand, named: frozenset[str], says_more: bool) -> str | None:
    """`named` are the words for what the claim measures against: the budget, in "$90 over budget"."""
    names_low, names_high = (bool(named & (_words(one) - _words(other))) for one, other in ((low, high), (high, low)))
    fits = names_low if says_more else names_high
    if fits or not (names_low or names_high):
        return None
    return f"{low}, which is below {high}" if says_more else f"{high}, which is above {low}"


def _words(operand: Operand) -> frozenset[str]:
    fields = [field for field in operand.piece.row.pieces[:40] if not field.is_prose] if operand.piece else []
    return terms_of(operand.label).union(*(field.text_terms for field in fields))
