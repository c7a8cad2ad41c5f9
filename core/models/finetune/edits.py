"""Wrong twins of true claims in real answers, made by code from the records that the claims rest on."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sourcedesk.core.models.finetune.examples import Retrieved
from sourcedesk.core.sources import Piece
from sourcedesk.core.text.opposites import opposites_in
from sourcedesk.core.trace import Label, LabelName, Trace
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Lookup
from sourcedesk.core.verify.retrieval.query import Query

_ADDITIONS = (
    "free of charge", "with a confirmation sent by email", "as approved by a supervisor", "effective next Monday",
    "including tax", "with priority handling", "after a security review", "under the extended warranty",
    "which is the lowest on record", "and the owner has been notified", "with no restrictions", "for the third time",
)  # fmt: skip
_DIGITS = re.compile(r"\d[\d,]*(?:\.\d+)?")
_EDITS_AN_ANSWER = 2


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    label: LabelName = "contradicted"


def edited_copy(trace: Trace, true_claims: Sequence[Retrieved], chance: random.Random) -> tuple[Trace, list[Retrieved]]:
    """The answer with a few claims made wrong, and those claims as they were: the true twins."""
    options = [(claim, edits) for claim in true_claims if (edits := list(_edits(claim, chance)))]
    # A claim that a neighbour's value can spoil is the rarer and harder kind.
    options.sort(key=lambda option: chance.random() - 0.5 * any(edit.kind == "binding" for edit in option[1]))
    chosen = sorted(options[:_EDITS_AN_ANSWER], key=lambda option: option[0].query.claim.start)
    answer, labels, at = "", [], 0
    for _, edits in chosen:
        edit = chance.choice(edits)
        answer += trace.answer[at : edit.start]
        labels.append(Label(start=len(answer), end=len(answer) + len(edit.text), label=edit.label, kind=edit.kind))
        answer, at = answer + edit.text, edit.end
    copy = trace.model_copy(update={"answer": answer + trace.answer[at:], "labels": tuple(labels), "citations": ()})
    return copy, [claim for claim, _ in chosen]


def _edits(claim: Retrieved, chance: random.Random) -> Iterator[Edit]:
    query = claim.query
    for lookup in claim.first.lookups:
        value = lookup.value
        if lookup.derivation and value.kind == "number" and not (value.hedge or value.spelled):
            yield from _wrong_total(lookup, chance)
        elif lookup.place and not (lookup.rival or lookup.place.piece.is_prose or value.hedge or value.spelled):
            for piece, kind in _neighbours(query, lookup.place.piece, chance):
                if text := _in_place_of(query, value, piece):
                    yield Edit(value.start, value.end, text, kind)
    start = query.claim.start
    for turn in opposites_in(query.words):
        yield Edit(start + turn.start, start + turn.end, turn.words, "status")
    if query.words.endswith(".") and len(query.own_terms) > 2 and chance.random() < 0.3:
        end = query.claim.end - 1
        yield Edit(end, end, f", {chance.choice(_ADDITIONS)}", "invented", "unsupported")


def _neighbours(query: Query, piece: Piece, chance: random.Random) -> Iterator[tuple[Piece, str]]:
    """The same field in another row or call, another field of the row, and the field's old state."""
    index = query.index
    yield from ((old, "old state") for old, new in index.superseded.items() if new is piece)
    column = [other for other in index.column(piece)[:50] if other.text != piece.text and not other.is_argument]
    yield from ((other, "binding") for other in chance.sample(column, min(2, len(column))))
    if piece.values and piece.label_terms & query.terms:
        fields = [other for other in piece.row.pieces[:40] if other.values and not other.label_terms <= query.terms]
        yield from ((other, "binding") for other in chance.sample(fields, min(2, len(fields))))


def _in_place_of(query: Query, value: Value, piece: Piece) -> str | None:
    """The piece's value, written as the claim writes its own."""
    if value.kind == "name":
        is_new = piece.text_terms and not piece.text_terms & query.terms and not piece.values and len(piece.text) < 40
        words = piece.text.replace("_", " " if " " in value.text else "_")
        return (words[0].upper() + words[1:] if value.text[0].isupper() else words) if is_new else None
    found = next((other for other in piece.values[:1] if same_sort(other, value)), None)
    if found is None or bears_out(found, value) or query.mentions(piece, found) or piece.is_prose:
        return None
    if value.kind == "number" and not value.has_a_scale_word:
        return _with_number(value, abs(found.number))
    return found.text if re.sub(r"\w", "x", found.text) == re.sub(r"\w", "x", value.text) else None


def _wrong_total(lookup: Lookup, chance: random.Random) -> Iterator[Edit]:
    """With an operand left out or counted twice, which some other sum is likely to give."""
    value = lookup.value
    assert lookup.derivation is not None
    slip = (
        1
        if value.is_count
        else abs(chance.choice(lookup.derivation.operands).value.number)
        if lookup.derivation.operands
        else 0
    )
    wrong = abs(abs(value.number) + chance.choice((1, -1)) * slip)
    if wrong and not value.has_a_scale_word and (text := _with_number(value, wrong)):
        yield Edit(value.start, value.end, text, "arithmetic")


def _with_number(value: Value, number: float) -> str | None:
    digits = _DIGITS.search(value.text)
    if digits is None:
        return None
    places = len(digits.group().partition(".")[2]) or (2 if number % 1 else 0)
    written = f"{number:{',' if ',' in digits.group() else ''}.{places}f}"
    return None if written == digits.group() else value.text[: digits.start()] + written + value.text[digits.end() :]
