"""The text that the judge reads for a claim: the sources' own words, with notes in brackets beside them."""

import re
from collections.abc import Sequence
from itertools import groupby

from sourcedesk.core.attribution.description import date_in_words, introduction
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.sources.source import NOTHING
from sourcedesk.core.sources.weekly import runs_of, week_of
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import shorten
from sourcedesk.core.verify.arithmetic.search import Derivation, figure
from sourcedesk.core.verify.notes import notes_on, outcome_of
from sourcedesk.core.verify.overviews import overviews_of
from sourcedesk.core.verify.retrieval.evidence import Evidence, Excerpt
from sourcedesk.core.verify.retrieval.query import Query

_IN_WORDS = {"true": "yes", "false": "no", "null": "none", "(none)": "none"}
_LABEL_WORDS = 6
_SHORTEST_SERIES = 8
_LONGEST_WORD = re.compile(r"(\S{60})\S+")
_MARKUP = re.compile(r"\*\*|`")


def write_premise(query: Query, evidence: Evidence) -> str:
    writer = _Writer(query, evidence)
    workings = [_working(lookup.derivation) for lookup in evidence.lookups if lookup.derivation]
    slips = [
        f"{x.near_miss.expression} = {figure(x.near_miss.number)}."
        for x in evidence.lookups
        if x.near_miss and x.is_missing and (x.is_written_out or cues.adds(query.words) or cues.subtracts(query.words))
    ]
    return " ".join(
        [*map(writer.excerpt, evidence.excerpts), *overviews_of(query, evidence), *workings[:4], *slips[:1]]
    )


def _working(derivation: Derivation) -> str:
    """With the fields that it draws on, by which the judge can tell a sum that only happens to fit."""
    labels = list(dict.fromkeys(shorten(operand.label, 3) for operand in derivation.operands if operand.label))[:3]
    origin = f" from {' and '.join(labels)}" if labels else ""
    return f"Computed{origin}: {derivation.working}."


class _Writer:
    def __init__(self, query: Query, evidence: Evidence) -> None:
        self._query = query
        self._notes = notes_on(query, evidence)

    def excerpt(self, excerpt: Excerpt) -> str:
        heading = self._heading(excerpt.source, excerpt.pieces)
        if all(piece.is_argument and piece.text == NOTHING and not piece.label for piece in excerpt.pieces):
            return f"[{heading}] none"
        # An argument often repeats a field, and a week is written whole where its first day stands.
        returned = {piece.text for piece in excerpt.pieces if not piece.is_argument}
        pieces = [p for p in excerpt.pieces if not p.is_argument or not (p.text in returned or p.label == "title")]
        pieces = list({_identity(piece): piece for piece in reversed(pieces)}.values())
        first_of_row = {piece.row: piece.position for piece in sorted(pieces, key=lambda piece: -piece.position)}
        pieces.sort(key=lambda p: (not p.is_argument, p.row.parent is not None, first_of_row[p.row], p.position))
        if _is_a_series(pieces):
            # A name before each figure would crowd the last ones out of the judge's window.
            return f"[{heading}] {pieces[0].label}: {', '.join(map(self._piece, pieces))}"
        rows = groupby(pieces, key=lambda piece: (piece.is_argument, piece.row))
        written = dict.fromkeys("sent " * is_sent + self._row(list(row)) for (is_sent, _), row in rows)
        return f"[{heading}] {' | '.join(written)}"

    def _heading(self, source: Source, shown: Sequence[Piece]) -> str:
        """A source says what it is where the claim names one, and one of several calls to a tool always does."""
        about = ""
        if source.role == "tool" and self._query.index.has_a_twin(source):
            about = _told_apart(source, self._query.index.sources, shown)
        if source.role == "tool" and self._query.credit.named and not about:
            about = introduction(source, shown)
        return "; ".join(filter(None, (source.heading, about, outcome_of(self._query, source))))

    def _row(self, pieces: list[Piece]) -> str:
        row = pieces[0].row
        text = (
            f"{row.name}: " if row.name[:1].isalpha() and row.name not in (pieces[0].label, "section", "data") else ""
        )
        for previous, piece in zip([None, *pieces], pieces, strict=False):
            if week := week_of(piece):
                days = (f"{name}: {self._piece(field) if field else 'not listed'}" for name, field in runs_of(week))
                text += f"{', ' if previous else ''}{piece.label.rpartition(' ')[0]} {', '.join(days)}"
                continue
            continues = previous is not None and piece.is_prose and previous.label == piece.label
            label = f"{' '.join(piece.label.split()[-_LABEL_WORDS:])}: " if piece.label and not continues else ""
            text += (
                ("" if previous is None else ": " if previous.is_heading else " " if previous.is_prose else ", ")
                + label
                + self._piece(piece)
            )
        return text

    def _piece(self, piece: Piece) -> str:
        text = piece.text
        for value in reversed(piece.values):
            rest = text[value.end :]
            rest = f" {rest[1:]}" if value.kind == "date" and rest[:1] == "T" else rest
            text = text[: value.end] + self._notes.get((piece, value), "") + rest
        text = _LONGEST_WORD.sub(r"\1…", _MARKUP.sub("", text)).replace("_", " ")
        return _IN_WORDS.get(text.lower(), " ".join(text.split())) + self._notes.get((piece, None), "")


def _is_a_series(pieces: Sequence[Piece]) -> bool:
    is_bare = all(len(piece.row.pieces) == 1 and not (piece.is_prose or piece.is_argument) for piece in pieces)
    return len(pieces) >= _SHORTEST_SERIES and is_bare and len({piece.label for piece in pieces}) == 1


def _told_apart(source: Source, sources: Sequence[Source], shown: Sequence[Piece]) -> str:
    """The arguments in which it differs from the tool's other calls."""
    twins = [other for other in sources if other.tool == source.tool and not other.document_id][:12]
    common = set.intersection(*({(p.label, p.text) for p in twin.pieces[-16:] if p.is_argument} for twin in twins))
    own = (p for p in source.pieces[-16:] if p.is_argument and (p.label, p.text) not in common and p.size < 14)
    said = {piece.text for piece in shown if piece.text.lower() not in _IN_WORDS}
    words = [
        f"{p.label} {_IN_WORDS[p.text]}"
        if p.text in _IN_WORDS
        else next(filter(None, map(date_in_words, p.values)), p.text)
        for p in own
        if p.text not in said and p not in shown and p.text != "(none)"
    ]
    return ", ".join(words[:3]).replace("_", " ")


def _identity(piece: Piece) -> tuple[object, ...]:
    return (piece.row, piece.label.rpartition(" ")[0]) if week_of(piece) else (piece.row, piece.label, piece.text)
