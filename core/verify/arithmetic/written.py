"""Sums that the answer writes out itself, and totals of the figures that it lists."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sourcedesk.core.values.convert import conversions
from sourcedesk.core.values.units import PERCENT, is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.operations import total_of
from sourcedesk.core.verify.arithmetic.search import Operand, Result
from sourcedesk.core.verify.retrieval.query import Query

_OPERATOR = re.compile(r"(?P<add>\+)|(?P<times>[×*]|\bx\b|\\times)|(?P<over>÷| / )|(?P<less>[\s;][-−–][\s\\])")
_SIGNS = {"add": "+", "times": "×", "over": "/", "less": "−"}
_EQUALS = re.compile(r"[^=≈,:()]{0,24}\)?[^=≈,:()]{0,3}[=≈][^\w=]{0,8}")
_IN_OTHER_WORDS = re.compile(r" ?(?:\(|, or |, which is )(?:(?:or|about|approx\w*\.?|around|roughly|nearly) |[~≈] ?)*")
_MOST_LISTED = 12


def written_sum(query: Query, claimed: Value) -> Result | None:
    """What the expression right before "= 720" comes to. Its operands are values of the claim, and are checked so."""
    before = [value for value in query.values if value.kind == "number" and value.end <= claimed.start]
    if len(before) < 2 or not _EQUALS.fullmatch(query.words_between(before[-1], claimed)):
        return None
    terms, operators = [before[-1]], list[str]()
    for right, left in pairwise(reversed(before)):
        between = query.words_between(left, right)
        found = [] if re.search("[=≈:,]", between) or len(between) > 30 else list(_OPERATOR.finditer(between))
        if len(found) != 1:
            # A range or a bracket is more than this reads.
            if between.strip() in ("-", "–") or right.signed:
                return None
            break
        if re.search(r"[()]", between) and found[0].lastgroup != "add":
            return None
        terms.insert(0, left)
        operators.insert(0, str(found[0].lastgroup))
    if (
        not operators
        or any(term.unit == PERCENT for term in terms) != (claimed.unit == PERCENT)
        or not all(t.number for t in terms[1:])
    ):
        return None
    if claimed.unit == PERCENT and "over" in operators:
        return None
    products = [[terms[0].number]]
    for operator, term in zip(operators, terms[1:], strict=True):
        if operator in ("add", "less"):
            products.append([term.number if operator == "add" else -term.number])
        else:
            products[-1].append(term.number if operator == "times" else 1 / term.number)
    form = "{}" + "".join(f" {_SIGNS[operator]} {{}}" for operator in operators)
    return Result(sum(map(math.prod, products)), claimed.unit, form, tuple(map(Operand, terms)))


def restatement(query: Query, claimed: Value) -> Result | None:
    """For the miles in "4,100 metres (2.5 miles)". The figure before them is checked as any other."""
    before = next((value for value in reversed(query.values) if value.end <= claimed.start), None)
    if not (before and before.unit and claimed.unit) or before.unit == claimed.unit or is_money(claimed.unit):
        return None
    converted = conversions(before.number, before.unit, claimed.unit)
    if not converted or not _IN_OTHER_WORDS.fullmatch(query.words_between(before, claimed)):
        return None
    return Result(converted[0], claimed.unit, "{} converted", (Operand(before),))


def listed_totals(claimed: Value, figures: Sequence[Operand]) -> Iterator[Result]:
    """Of the amounts just above it or just below it in the answer."""
    alike = [
        o
        for o in figures
        if o.is_figure and (o.value.unit == claimed.unit or (is_money(o.value.unit) and is_money(claimed.unit)))
    ]
    above = sorted((o for o in alike if o.value.start < claimed.start), key=lambda o: -o.value.start)
    below = sorted((o for o in alike if o.value.start > claimed.start), key=lambda o: o.value.start)
    for length in range(2, _MOST_LISTED):
        yield from (total_of(run[:length]) for run in (above, below) if len(run) >= length)
