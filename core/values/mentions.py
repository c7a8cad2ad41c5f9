"""Whether a text has a value, for asking about many."""

from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value


class Mentions:
    def __init__(self, text: str) -> None:
        self._terms = terms_of(text)
        self._values = {value.text: value for line in text.splitlines() for value in find_values(line)}.values()

    def __contains__(self, value: Value) -> bool:
        if value.kind == "name":
            return bool(terms := terms_of(value.text)) and terms <= self._terms
        return any(other.kind == value.kind and bears_out(value, other) for other in self._values)
