"""A field that gives no unit, and a claim that gives its figure in a handier one: `distance: 4100` as 4.1 km."""

import re
from collections.abc import Sequence

from sourcedesk.core.values.match import equals
from sourcedesk.core.values.units import UNITS
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Derivation, Operand

_USUAL_UNITS = (
    (re.compile(r"\b(?:distance|length|radius)$"), ("metres",)),
    (re.compile(r"\b(?:duration|elapsed|uptime)$"), ("seconds", "minutes")),
    (re.compile(r"\bsize$"), ("bytes",)),
)


def converted(claimed: Value, shown: Sequence[Operand]) -> Derivation | None:
    for operand in shown if claimed.unit and claimed.kind == "number" else ():
        is_bare = operand.is_figure and operand.value.unit is None
        names = (name for field, usual in _USUAL_UNITS if is_bare and field.search(operand.label) for name in usual)
        for name in names:
            if equals(claimed, operand.value.number, UNITS[name]):
                return Derivation(f"{operand} {name} = {claimed.text}", (operand,), chance=0.05)
    return None
