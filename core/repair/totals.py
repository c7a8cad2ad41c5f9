"""Carrying a corrected figure into the totals, differences and shares that the answer worked out from it."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from sourcedesk.core.repair.draft import Draft, Sentence, overlap
from sourcedesk.core.repair.edits import Edit, changes_of, moved_span
from sourcedesk.core.repair.wording import put
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import equals
from sourcedesk.core.values.units import PERCENT, is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import figure

_FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?")
_ARITHMETIC = re.compile(r"[-\d.,()+−×/% ]+")
_AS_PYTHON = str.maketrans({"−": "-", "×": "*", "%": "/100", ",": ""})
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def carried_totals(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """The verifier's working on the original answer says which figures each total was made from."""
    corrected = dict(_corrected_figures(draft))
    if not corrected or draft.is_found_fine(claim):
        return []
    claimed = {value.text: value for value in draft.values_in(claim)}
    edits = []
    for working in first_workings(draft, claim):
        expression, _, result = working.rpartition(" = ")
        # A stale total can still pass, on the judge's word or because some other sum happens to give it.
        if not claim.held and (working in claim.working or (result in claimed and draft.places_of(claimed[result]))):
            continue
        if (total := claimed.get(result)) and (redone := _redone(expression, total, corrected)):
            new_expression, number = redone
            if change := put(draft.text, total, replace(total, number=number, readings=())):
                reason = (
                    f"It was worked out from a figure that has been corrected: {new_expression} = {figure(number)}."
                )
                edits.append(Edit(strategy="total", reason=reason, changes=(change,)))
    return edits


def figures_in(expression: str) -> list[str]:
    return _FIGURE.findall(expression)


def first_workings(draft: Draft, claim: ClaimReport) -> Iterator[str]:
    changes = changes_of(draft.edits)
    for first in draft.first_report.claims:
        if overlap(moved_span(first.start, first.end, changes), (claim.start, claim.end)):
            yield from first.working


def _corrected_figures(draft: Draft) -> Iterator[tuple[str, str]]:
    """Each wrong figure with the right one, as a working writes them."""
    for change in changes_of(edit for edit in draft.edits if edit.strategy in ("value", "total")):
        old, new = find_values(draft.trace.answer[change.start : change.end]), find_values(change.text)
        if len(old) == len(new) == 1 and old[0].kind == new[0].kind == "number" and old[0].unit == new[0].unit:
            yield figure(old[0].number), figure(new[0].number)


def _redone(expression: str, total: Value, corrected: Mapping[str, str]) -> tuple[str, float] | None:
    """None unless the expression is plain arithmetic that gave this total, with each wrong figure in one role."""
    figures = figures_in(expression)
    is_a_sum = "/" not in expression
    if not corrected.keys() & figures or (is_a_sum and any(figures.count(wrong) > 1 for wrong in corrected)):
        return None
    redone = _FIGURE.sub(lambda old: corrected.get(old[0], old[0]), expression)
    old, new = _result(expression, total), _result(redone, total)
    # If the sign turns, so must words such as "more" and "refund".
    if old is None or new is None or not equals(total, old, total.unit) or old * new <= 0:
        return None
    # A total is as exact as it was, but a sum of money keeps its cents.
    step = min(total.step, 0.01) if is_money(total.unit) and is_a_sum and total.step <= 1 else total.step
    return redone, round((new if total.signed else abs(new)) / step) * step


def _result(expression: str, total: Value) -> float | None:
    if not _ARITHMETIC.fullmatch(expression):
        return None
    try:
        number = _evaluated(ast.parse(expression.translate(_AS_PYTHON), mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None
    return number * 100 if total.unit == PERCENT and "/" in expression else number


def _evaluated(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_evaluated(node.left), _evaluated(node.right))
    return float(ast.literal_eval(node))
