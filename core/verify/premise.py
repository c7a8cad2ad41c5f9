"""The text that the NLI model reads for a claim.

A small model cannot tell that `13:00:00` is 1 pm or which figure is larger. So values that were
matched are written as the claim writes them, and sums are spelled out.
"""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from sourcedesk.core.attribution.description import date_in_words, introduction
from sourcedesk.core.sources import Piece
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.sources.weekly import runs_of, week_of
from sourcedesk.core.text.words import shorten
from sourcedesk.core.values.units import PERCENT, is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic import operands
from sourcedesk.core.verify.arithmetic.search import Derivation
from sourcedesk.core.verify.notes import notes_on
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.routing import Route
from sourcedesk.core.verify.rules.checks import Check

_IN_WORDS = {"true": "yes", "false": "no", "null": "none", "(none)": "none"}
_HALF_OF_THE_DAY = re.compile(r"\d ?[ap]\.?m\b|morning|noon|evening|night|bedtime", re.IGNORECASE)


def write_premise(query: Query, routes: Sequence[Route], checks: Sequence[Check], introduce: bool) -> str:
    """With `introduce`, each source also says what it is, for a claim that names its source.

    One of several calls to a tool always does.
    """
    writer = _Writer(query, routes)
    introduced = [introduce or query.index.has_a_twin(route.source) for route in routes]
    parts = [f"[{_heading(*each)}] {writer.excerpt(*each)}" for each in zip(routes, introduced, strict=True)]
    if any(value.is_count for value in query.values):
        parts += [f"({len(rows)} {rows[0].name or 'rows'} in all)" for rows in operands.lists_in(routes)[:1]]
    parts += [_working(check.derivation) for check in checks if check.derivation]
    return " ".join(parts)


def _working(derivation: Derivation) -> str:
    """With the fields that it draws on, by which the model can tell a sum that only happens to fit."""
    labels = list(dict.fromkeys(shorten(operand.label, 3) for operand in derivation.operands if operand.label))[:3]
    origin = f" from {' and '.join(labels)}" if labels else ""
    return f"Computed{origin}: {derivation.working}."


def _heading(route: Route, introduce: bool) -> str:
    source = route.source
    about = introduction(source, route.pieces) if introduce and source.role == "tool" else ""
    return "; ".join(filter(None, (source.heading, about, "call failed" if source.is_error else "")))


class _Writer:
    def __init__(self, query: Query, routes: Sequence[Route]) -> None:
        self._query = query
        self._as_claimed = {
            (place.piece, place.value): claimed
            for claimed in (*query.subject_values, *query.values)
            for place in query.occurrences[claimed]
            if place.value.kind == claimed.kind != "identifier"
            and not place.in_label
            and not (claimed.spelled and claimed.is_count)
            and _keeps_its_meaning(place, claimed)
        }
        self._notes = notes_on(query, [piece for route in routes for piece in route.pieces])

    def excerpt(self, route: Route, introduce: bool) -> str:
        heading = _heading(route, introduce)
        said = {"title", *(p.label for p in route.pieces if introduce and not p.values and p.text in heading)}
        pieces = [piece for piece in route.pieces if piece.start is not None or piece.label not in said]
        # An argument often repeats a field, and a week is written whole where its first day stands.
        pieces = list({_identity(piece): piece for piece in reversed(pieces)}.values())
        first_of_row = {piece.row: piece.position for piece in sorted(pieces, key=lambda piece: -piece.position)}
        pieces.sort(key=lambda piece: (piece.row.parent is not None, first_of_row[piece.row], piece.position))
        return " | ".join(self._row(list(row)) for _, row in groupby(pieces, key=lambda piece: piece.row))

    def _row(self, pieces: list[Piece]) -> str:
        row = pieces[0].row
        text = f"{row.name}: " if row.name[:1].isalpha() and row.name != pieces[0].label else ""
        for previous, piece in zip([None, *pieces], pieces, strict=False):
            if week := week_of(piece):
                days = (f"{name}: {self._piece(field) if field else 'not listed'}" for name, field in runs_of(week))
                text += f"{', ' if previous else ''}{piece.label.rpartition(' ')[0]} {', '.join(days)}"
                continue
            continues = previous is not None and piece.is_prose and previous.label == piece.label
            label = f"{piece.label}: " if piece.label and not continues else ""
            text += ("" if previous is None else " " if previous.is_prose else ", ") + label + self._piece(piece)
        return text

    def _piece(self, piece: Piece) -> str:
        text = piece.text
        for value in reversed(piece.values):
            rest = text[value.end :]
            rest = f" {rest[1:]}" if value.kind == "date" and rest[:1] == "T" else rest
            text = text[: value.start] + self._value(piece, value) + self._notes.get((piece, value), "") + rest
        return _IN_WORDS.get(text, " ".join(text.replace("_", " ").split())) + self._notes.get((piece, None), "")

    def _value(self, piece: Piece, value: Value) -> str:
        claimed = self._as_claimed.get((piece, value))
        if (
            claimed
            and not (claimed.dates and value.dates[0][2] and not claimed.dates[0][2])
            and not (claimed.dates and claimed.text.isdigit())
            and claimed.text[0].isalnum() | bool(claimed.unit)
        ):
            return ("-" if value.number < 0 and not claimed.signed else "") + claimed.text
        if date := date_in_words(value):
            return date
        if value.kind == "time" and not value.readings and not piece.is_prose:
            return _clock(int(value.number), by_halves=bool(_HALF_OF_THE_DAY.search(self._query.claim.text)))
        return value.text[:80]


def _keeps_its_meaning(place: Occurrence, claimed: Value) -> bool:
    """Written as the claim writes it, a figure must not lose its unit, or gain one that the source may not mean."""
    found = place.value
    if claimed.kind != "number":
        return True
    if bool(found.unit) == bool(claimed.unit):
        return found.is_ordinal == claimed.is_ordinal
    if not math.isclose(abs(found.number), abs(claimed.number), rel_tol=0.5):
        return True
    return place.piece.text == found.text and (is_money(claimed.unit) or claimed.unit == PERCENT)


def _identity(piece: Piece) -> tuple[object, ...]:
    return (piece.row, piece.label.rpartition(" ")[0]) if week_of(piece) else (piece.row, piece.label, piece.text)


def _clock(minutes: int, by_halves: bool) -> str:
    hour, minute = divmod(minutes, 60)
    if not by_halves:
        return f"{hour}:{minute:02}"
    return f"{hour % 12 or 12}{f':{minute:02}' if minute else ''} {'am' if hour < 12 else 'pm'}"
