"""Checks that can hold a claim, and never pass one. A new rule is a file here and a line in `RULES`."""

from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules import (
    action,
    direction,
    ended_status,
    extreme,
    failed_call,
    missing_count,
    missing_name,
    missing_value,
    old_state,
    other_field,
    other_row,
    outweighed_document,
    quantifier,
    quotation,
    relative_date,
    sign,
    sum_against_field,
    users_word,
    wrong_conversion,
    wrong_credit,
    wrong_level,
    wrong_rate,
    wrong_sum,
    wrong_value,
)
from sourcedesk.core.verify.rules.fault import Fault, Rule

RULES: tuple[Rule, ...] = (
    failed_call.failed_call,
    action.action,
    users_word.users_word,
    outweighed_document.outweighed_document,
    wrong_value.wrong_value,
    wrong_conversion.wrong_conversion,
    wrong_sum.wrong_sum,
    direction.direction,
    sign.sign,
    wrong_rate.wrong_rate,
    wrong_level.wrong_level,
    relative_date.relative_date,
    old_state.old_state,
    extreme.extreme,
    other_row.other_row,
    ended_status.ended_status,
    missing_value.missing_value,
    other_field.other_field,
    sum_against_field.sum_against_field,
    quantifier.quantifier,
    missing_count.missing_count,
    quotation.quotation,
    missing_name.missing_name,
    wrong_credit.wrong_credit,
)
"""The earliest fault gives the reason, so the more telling rules come first."""


def find_faults(query: Query, evidence: Evidence) -> dict[str, Fault]:
    """By the name of the rule, which is also that of its feature."""
    return {rule.__name__: fault for rule in RULES if (fault := rule(query, evidence))}
