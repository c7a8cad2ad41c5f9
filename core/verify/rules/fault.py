"""What a rule finds, and the words that rules share for saying it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from sourcedesk.core.sources import Source
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text.words import shorten
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query


@dataclass(frozen=True)
class Fault:
    verdict: Literal["contradicted", "unsupported", "wrong_source"]
    reason: str
    """One sentence for the reviewer."""
    said: Value | None = None
    """The words of the answer that are at fault, if they are fewer than the whole claim."""
    place: Occurrence | None = None
    """What the evidence has instead."""
    expected: str | None = None
    """The right value, where only one can be meant."""
    is_decisive: bool = False
    """It holds the claim whatever the judge says. Any other fault is a feature for the calibration to weigh."""
    supporter: Source | None = None
    """The source that should have been credited."""


Rule = Callable[[Query, Evidence], Fault | None]


def names_of(query: Query, sources: Sequence[Source]) -> str:
    """Two calls of one tool are told apart by their titles, else their ids."""
    names = [
        f"{source.name} ({shorten(source.title or source.id, 12)})" if query.index.has_a_twin(source) else source.name
        for source in sources[:3]
    ]
    return " and ".join(names)


def differs(
    query: Query, said: Value, place: Occurrence, *, decisive: bool, certain: bool = True, more: str = ""
) -> Fault:
    """The answer gives one value and the record another. `certain` is whether only that one can be meant."""
    piece = place.piece
    field = f" for {piece.label}" if piece.label and not piece.is_prose else ""
    source = names_of(query, [query.index.source_of[piece]])
    reason = f"The answer says {said.text}; {source} says {place.value.text}{field}{more}."
    return Fault("contradicted", reason, said, place, _in_full(place.value, said) if certain else None, decisive)


def words_at(query: Query, start: int, end: int) -> Value:
    """By their offsets in the claim's own words."""
    return Value("name", query.claim.start + start, query.claim.start + end, query.words[start:end])


def _in_full(found: Value, claimed: Value) -> str:
    """The source's own words, except that an amount kept in cents is given in the main unit."""
    if found.in_cents and is_money(claimed.unit):
        return f"{found.number / 100:.2f}"
    return f"{found.number:.2f}" if found.step == 0.01 and found.text.lstrip("-").isdigit() else found.text
