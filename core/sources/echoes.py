"""Tools that only repeat or compute on what the agent gave them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from sourcedesk.core.sources.source import Echo, Piece, Source
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value

_EXPRESSION = re.compile(r"[\d)]\s{0,3}(?:[*+^%]|\s[/-]\s)\s{0,3}[\d(*]|^[\d.]{1,20}[/-][\d.]{1,20}$")
_ARITHMETIC_TOOL = re.compile(r"\b(?:calc|comput|math|eval|add\b|sum\b|subtract|multiply|divide)")
_CONSTANTS = frozenset({0, 1, 2, 3, 4, 7, 12, 24, 52, 60, 100, 365, 1000})
_ECHO_SHARE = 0.75
_A_SENTENCE = 5
_ACKNOWLEDGES = terms_of("ok noted note saved stored logged recorded received echo said thought remembered true")
_MOST_COMPARED = 2_000
"""A value that is written differently is looked for among this many of the latest."""


class Known:
    """The words and values that earlier sources gave. They are read only once a later call needs them."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._unread = list(sources)
        self._terms: set[str] = set()
        self._values: dict[str, Value] = {}

    def add(self, source: Source) -> None:
        self._unread.append(source)

    def grounds(self, echo: Echo) -> bool:
        """Otherwise the output is only the agent's own words or sums coming back, with nothing earlier behind them."""
        for source in self._unread:
            self._terms |= source.output_terms
            self._values |= source.output_values
        self._unread.clear()
        has_its_words = len(echo.terms & self._terms) >= _ECHO_SHARE * len(echo.terms)
        return has_its_words and all(map(self._has_value, echo.values))

    def _has_value(self, value: Value) -> bool:
        return value.text in self._values or _is_among(value, islice(reversed(self._values.values()), _MOST_COMPARED))


def find_echo(source: Source) -> Echo | None:
    """None where the output adds something to the arguments."""
    given = [piece for piece in source.pieces if piece.is_argument]
    output = [piece for piece in source.pieces if not piece.is_argument]
    if not given or not output or source.is_error:
        return None
    values = [value for piece in given for value in piece.values]
    if _computes(source, given, output):
        return Echo(tuple(value for value in values if value.number not in _CONSTANTS), frozenset())
    return Echo(tuple(values), frozenset(_terms(given))) if _echoes(given, output) else None


def _terms(pieces: Sequence[Piece]) -> set[str]:
    return {term for piece in pieces for term in piece.text_terms}


def _is_among(value: Value, others: Iterable[Value]) -> bool:
    return any(
        bears_out(other, value)
        or (value.kind == "number" and abs(other.number / 100 - value.number % 1) < 1e-9 < value.number % 1)
        for other in others
    )


def _computes(source: Source, given: Sequence[Piece], output: Sequence[Piece]) -> bool:
    gives_a_figure = len(output) <= 3 and len(_terms(output) - _terms(given)) <= 2 and any(p.values for p in output)
    is_arithmetic = any(_EXPRESSION.search(piece.text) for piece in given) or bool(_ARITHMETIC_TOOL.search(source.kind))
    return gives_a_figure and is_arithmetic


def _echoes(given: Sequence[Piece], output: Sequence[Piece]) -> bool:
    if len(output) > len(given) + 1:
        return False
    said, returned = _terms(given), _terms(output)
    if len(returned & said) < max(2, len(returned) - 2) and not (returned and returned <= said):
        return False
    # "Lisbon: sunny" adds one word to its argument, and that word is the news.
    if len(said) < _A_SENTENCE and not returned - said <= _ACKNOWLEDGES:
        return False
    given_values = [value for piece in given for value in piece.values]
    no_new_fields = len(output) <= len(given) + (0 if len(returned & said) < 3 else 1)
    return no_new_fields and all(_is_among(value, given_values) for piece in output for value in piece.values)
