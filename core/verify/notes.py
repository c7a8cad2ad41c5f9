"""Notes beside the evidence that spell out what a small model cannot work out, where the claim turns on it."""

import re
from collections.abc import Iterator, Sequence

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.calendar import WEEKDAYS
from sourcedesk.core.values.frequencies import find_implied_durations
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value
from sourcedesk.core.values.wording import in_words
from sourcedesk.core.verify.levels import level_of
from sourcedesk.core.verify.retrieval.context import status_of
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query

Place = tuple[Piece, Value | None]
"""A value, or with None its whole field."""
Notes = Iterator[tuple[Place, str]]

_MOST_NOTED, _MOST_RANKED = 12, 50
_FEWEST_FIELDS, _MOST_FIELDS = 3, 60
_NOT_FINAL = re.compile(r"preview|dry.?run|simulat|draft|quote|estimat|confirm|pending|queued|approv|error", re.I)
_GIVES_A_RANK = re.compile(r"\b(?:[Rr]ank(?:ed|s)?|[Tt]he (?:first|second|third|fourth|fifth|last|top))\b")
_LEFT_TO_PAY = re.compile(r"\b(?:(?:price|fare|cost) difference|due|owed|owing|payable)\b")
_SHORTHAND = {
    "PO": "oral|by mouth", "IV": "intravenous", "IM": "intramuscular", "SC": "subcutaneous", "SL": "sublingual",
    "QD": "daily|once a day", "BID": "twice (?:a day|daily)", "TID": "three times (?:a day|daily)",
    "QID": "four times (?:a day|daily)", "QHS": "at bedtime|at night|nightly", "PRN": "as needed",
}  # fmt: skip
_SUSCEPTIBILITY = {"S": "susceptible", "I": "intermediate", "R": "resistant"}


def notes_on(query: Query, evidence: Evidence) -> dict[Place, str]:
    writers = (_equals, _levels, _refunds, _durations, _shorthand, _outdated)
    notes = [*_meanings(query, evidence), *(note for write in writers for note in write(query, evidence.pieces))]
    notes += _position(query, evidence)
    notes += [((lookup.later, None), "later") for lookup in evidence.lookups if lookup.later]
    return {place: f" ({note})" for place, note in notes}


def outcome_of(query: Query, call: Source) -> str:
    """Some calls answer with the record that they made or changed, and no word on how they went."""
    if call.is_error:
        return "call failed"
    if not call.writes or not cues.tells_of_an_action(query.claim.text) or status_of(call):
        return ""
    pieces = [*call.pieces[:_MOST_FIELDS], *call.pieces[-_MOST_NOTED:]]
    fields = [piece for piece in pieces if not (piece.is_argument or piece.is_prose or piece.row.parent)]
    is_a_record = len(set(fields)) > _FEWEST_FIELDS and any(field.label.split()[-1:] == ["id"] for field in fields)
    verbs = terms_of(call.kind)
    is_in_doubt = any(
        _NOT_FINAL.search(f"{piece.label} {piece.text}")
        or cues.tells_of_failure(piece.text if piece.flag is None else "")
        or (piece.flag is False and piece.label_terms & verbs)
        for piece in pieces
    )
    return "call succeeded" if is_a_record and not is_in_doubt else ""


def _position(query: Query, evidence: Evidence) -> Notes:
    """Where its row stands in the list, for a claim that gives it a rank."""
    piece = next((piece for piece in evidence.covering if piece.row.parent and not piece.is_prose), None)
    if piece and not piece.is_argument and _GIVES_A_RANK.search(query.claim.text):
        rows = query.index.list_of(piece.row).rows
        if len(rows) > 1 and piece.row in rows[:_MOST_RANKED]:
            yield (piece, None), f"row {rows.index(piece.row) + 1} of {len(rows)}"


def _meanings(query: Query, evidence: Evidence) -> Notes:
    """In plain words, what a record has in place of the claim's value, and codes such as `TID`."""
    for lookup in evidence.lookups:
        if lookup.rival and _shape(lookup.rival.place.value) != _shape(lookup.value):
            piece, value, _ = lookup.rival.place
            if meaning := in_words(value, lookup.value):
                yield (piece, value), meaning
    names_a_weekday = any(day in query.claim.text for day in WEEKDAYS)
    for piece in evidence.covering:
        for value in piece.values[:_MOST_NOTED]:
            if (value.short_form or (value.dates and names_a_weekday)) and (meaning := in_words(value)):
                yield (piece, value), meaning


def _shape(value: Value) -> str:
    return re.sub(r"\d+", "0", value.text)


def _equals(query: Query, shown: Sequence[Piece]) -> Notes:
    """A small model cannot tell that `13:00:00` is the claim's 1 pm."""
    for piece in shown[:_MOST_NOTED]:
        for claimed in (
            value for value in (*query.subject_values, *query.values) if value in query.hits.get(piece, ())
        ):
            for value in piece.values[:_MOST_NOTED]:
                is_alike = (
                    value.kind != "identifier" and not claimed.is_year and not (claimed.spelled and claimed.is_count)
                )
                is_plain = _digits(value) == _digits(claimed) != "" or f"{value.text}:".startswith(f"{claimed.text}:")
                if is_alike and not is_plain and bears_out(value, claimed):
                    weekday = (
                        in_words(value) if value.dates and any(day in query.claim.text for day in WEEKDAYS) else None
                    )
                    yield (
                        (piece, value),
                        weekday or f"= {'-' * (value.number < 0 and not claimed.signed)}{claimed.text}",
                    )


def _digits(value: Value) -> str:
    return re.sub(r"\.0+$", "", re.sub(r"[^\d.]", "", value.text))


def _outdated(query: Query, shown: Sequence[Piece]) -> Notes:
    yield from (((piece, None), "before the change") for piece in shown if piece in query.index.superseded)


def _levels(query: Query, shown: Sequence[Piece]) -> Notes:
    for piece in shown if cues.judges_a_level(query.claim.text) else ():
        if level := level_of(piece):
            yield (piece, piece.values[0]), level


def _refunds(query: Query, shown: Sequence[Piece]) -> Notes:
    """Only of what is left to pay, or has been paid. In a bank statement, a negative amount is a charge."""
    for piece in shown if cues.is_about_paying(query.claim.text) else ():
        if _LEFT_TO_PAY.search(piece.label) or _follows_a_payment(query, piece):
            yield from (((piece, value), "refunded") for value in piece.values if value.number < 0)


def _follows_a_payment(query: Query, amount: Piece) -> bool:
    """It is in a record's list of payments, which opens with a positive one."""
    is_listed = "payment" in amount.row.name and amount.row.parent is not None and amount.row.parent.pieces
    first = query.index.list_of(amount.row).rows[0].pieces if is_listed else ()
    return any(piece.label == amount.label and piece.values and piece.values[0].number > 0 for piece in first)


def _durations(query: Query, shown: Sequence[Piece]) -> Notes:
    """7 days are the claim's "a week"."""
    for implied in find_implied_durations(query.claim.text):
        for piece in shown if " " in implied.text else ():
            same = (value for value in piece.values if value.unit and bears_out(value, implied))
            yield from (((piece, value), implied.text) for value in same)


def _shorthand(query: Query, shown: Sequence[Piece]) -> Notes:
    """Only in the claim's own words, since `PO` is as often a purchase order."""
    text = query.claim.text
    for piece in shown:
        meaning = _SHORTHAND.get(piece.text.upper())
        if meaning and (said := re.search(rf"\b(?:{meaning})", text, re.IGNORECASE)):
            yield (piece, None), said.group()
        elif piece.text in _SUSCEPTIBILITY and re.search("suscept|sensitiv|resist", text, re.IGNORECASE):
            yield (piece, None), _SUSCEPTIBILITY[piece.text]
