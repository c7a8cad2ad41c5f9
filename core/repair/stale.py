"""Holding what an edit has left in doubt elsewhere. The verifier reads one claim at a time, and may pass it."""

from collections.abc import Iterator
from typing import NamedTuple

from sourcedesk.core.claims.blocks import read_blocks
from sourcedesk.core.repair.draft import Draft, overlap
from sourcedesk.core.repair.edits import changes_of, moved_span
from sourcedesk.core.repair.totals import figures_in, first_workings
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import figure


class _WrongValue(NamedTuple):
    value: Value
    claim: ClaimReport
    """In the original answer."""
    mended_to: Value | None
    is_listed: bool


def with_stale_claims_held(draft: Draft) -> Draft:
    wrong = list(_wrong_values(draft))
    return draft.with_doubts(lambda claim: next(_doubts(draft, claim, wrong), None)) if wrong else draft


def _wrong_values(draft: Draft) -> Iterator[_WrongValue]:
    original = draft.trace.answer
    listed = [block.span for block in read_blocks(original) if block.kind in ("item", "table_row")]
    for edit in draft.edits:
        for change in edit.changes:
            for claim in draft.first_report.claims:
                span = (claim.start, claim.end)
                if not overlap(span, (change.start, change.end)):
                    continue
                if edit.strategy in ("value", "total"):
                    spans, new = [(change.start, change.end)], next(iter(find_values(change.text)), None)
                else:
                    faults = claim.mismatches if claim.held and edit.strategy in ("remove", "rewrite") else ()
                    spans, new = [(m.start, m.end) for m in faults if change.start <= m.start < change.end], None
                is_listed = any(overlap(span, line) for line in listed)
                for start, end in spans:
                    yield from (_WrongValue(old, claim, new, is_listed) for old in find_values(original[start:end]))


def _doubts(draft: Draft, claim: ClaimReport, wrong: list[_WrongValue]) -> Iterator[str]:
    for value in draft.values_in(claim):
        is_original = not any(overlap(span, (value.start, value.end)) for span in draft.written)
        for old in wrong if is_original else ():
            if _repeats(draft, claim, value, old):
                yield f"It still says {value.text}, which was found wrong in another place."
            elif _rests_on(draft, claim, value, old):
                fate = "corrected" if old.mended_to else "removed"
                yield f"{value.text} may rest on {old.value.text}, which was {fate}."


def _repeats(draft: Draft, claim: ClaimReport, value: Value, old: _WrongValue) -> bool:
    """A value that a source has may be right for another thing."""
    if value.kind != old.value.kind or not (bears_out(old.value, value) and bears_out(value, old.value)):
        return False
    one, other = ({*terms_of(c.text), *(v.key for v in find_values(c.text))} for c in (claim, old.claim))
    is_of_one_thing = min(len(one), len(other)) > 1 and (one <= other or other <= one)
    return is_of_one_thing or not (value.is_count or draft.places_of(value))


def _rests_on(draft: Draft, claim: ClaimReport, total: Value, old: _WrongValue) -> bool:
    """It is in no source, and was worked out from the wrong figure or totals the list that had it."""
    if total.kind != "number" or old.value.kind != "number" or total.is_count:
        return False
    workings = [working.rpartition(" = ") for working in claim.working or first_workings(draft, claim)]
    used = {number for expression, _, result in workings if result == total.text for number in figures_in(expression)}
    if not used or (old.mended_to and figure(abs(old.mended_to.number)) in used):
        return False
    is_still_given = any(value.number == old.value.number for value in find_values(draft.text))
    is_an_operand = figure(abs(old.value.number)) in used and not is_still_given
    is_below_it = moved_span(old.claim.start, old.claim.end, changes_of(draft.edits))[1] <= claim.start
    totals_its_list = old.is_listed and is_below_it and cues.adds(claim.text) and total.unit == old.value.unit
    return (is_an_operand or totals_its_list) and not draft.places_of(total)
