"""The sum that a wrong figure was meant to be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.leads import Lead, pieces_around
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.values.match import same_sort
from sourcedesk.core.values.slips import is_a_slip
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.operands import distinct
from sourcedesk.core.verify.arithmetic.operations import Operations, of_pool
from sourcedesk.core.verify.arithmetic.recompute import is_an_amount
from sourcedesk.core.verify.arithmetic.search import Operand, is_precise
from sourcedesk.core.verify.arithmetic.written import listed_totals

_MOST_VALUES, _MOST_OPERANDS = 4, 6


def summed_leads(draft: Draft, claim: ClaimReport) -> Iterator[Lead]:
    """For a figure that no source has, the one sum or difference of those around it that it is a slip of."""
    operations = Operations.called_for(claim.text)
    for value in draft.values_in(claim)[:_MOST_VALUES]:
        if not is_an_amount(value) or value.is_count or draft.places_of(value):
            continue
        own, shown, listed = _operands(draft, claim, value)
        nearest = sorted(listed, key=lambda operand: abs(operand.value.start - value.start))
        # Among more than two figures, some sum is a digit away from any short one.
        pools = [own, distinct(own + shown), distinct(own + nearest[:_MOST_OPERANDS] + shown)]
        stages = [of_pool(value, operations, pool)[0] for pool in pools if len(pool) == 2 or is_precise(value)]
        if operations.adds and is_precise(value):
            stages.insert(0, listed_totals(value, listed))
        for stage in stages:
            results = {replace(value, number=round(r.number / value.step) * value.step, readings=()) for r in stage}
            if slips := [result for result in results if is_a_slip(value, result)]:
                yield from (Lead(value, result) for result in slips if len(slips) == 1)
                break


def _operands(draft: Draft, claim: ClaimReport, total: Value) -> tuple[list[Operand], list[Operand], list[Operand]]:
    """Figures like the total: in its claim, in its evidence, and in the claims that have passed."""

    def alike(values: Sequence[Value]) -> list[Operand]:
        return [Operand(v) for v in values if v != total and same_sort(v, total) and bool(v.unit) == bool(total.unit)]

    pieces = [piece for _, piece in pieces_around(draft, claim)]
    passed = [value for other in draft.claims if other.verdict == "supported" for value in draft.values_in(other)]
    shown = distinct(alike([value for piece in pieces for value in piece.values if not value.in_cents]))
    return alike(draft.values_in(claim)), shown[:_MOST_OPERANDS], alike(passed)
