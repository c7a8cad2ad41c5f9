"""Labelled answers made by template from the records in other traces: bullets and tables that restate fields.

Agents restate records in this way all the time, and the faults that matter there are values from the wrong row.
"""

import random
from collections.abc import Iterator
from typing import Any

from sourcedesk.core.sources import Piece, Row, Source, read_sources
from sourcedesk.core.trace import Trace

_WORDS = {"true": ("Yes",), "false": ("No", "None"), "yes": ("Yes",), "no": ("No", "None")}
_OPPOSITES = {"true": "No", "yes": "No", "false": "Yes", "no": "Yes"}
_LEAD_INS = ("Here are the details:", "This is what I found:", "### Summary", "**Details:**", "Here are your options:")
_ROWS, _FIELDS = 2, 3
_SHARE_WRONG = 0.35


def listings_of(trace: Trace, seed: str) -> Iterator[Trace]:
    chance = random.Random(seed)
    sources = [source for source in read_sources(trace) if source.role == "tool" and not source.is_error]
    rows = [
        (source, row)
        for source in sources
        for row in dict.fromkeys(p.row for p in source.pieces)
        if len(_fields(row)) > 2
    ]
    if not rows:
        return
    answer = chance.choice(_LEAD_INS) + "\n"
    labels: list[dict[str, Any]] = []
    for number, (source, row) in enumerate(chance.sample(rows, min(_ROWS, len(rows))), start=1):
        name, *others = _fields(row)
        is_one_line = chance.random() < 0.3
        answer += f"\n{number}. **{chance.choice([name.label.title() + ' ', ''])}{_written(name, chance)}**"
        for at, piece in enumerate(chance.sample(others, min(_FIELDS - is_one_line, len(others)))):
            wrong = _wrong(piece, sources, chance) if chance.random() < _SHARE_WRONG / (1 + is_one_line) else None
            answer += (", " if at else " – ") if is_one_line else "\n   - "
            start = len(answer)
            answer += f"{_field_name(piece, chance)}: {wrong or _written(piece, chance)}"
            label = "contradicted" if wrong else "supported"
            labels.append(
                {
                    "start": start,
                    "end": len(answer),
                    "label": label,
                    "source_ids": [source.id],
                    "line": answer.count("\n"),
                }
            )
    faulty_lines = {label["line"] for label in labels if label["label"] != "supported"}
    kept = [label for label in labels if label["label"] != "supported" or label["line"] not in faulty_lines]
    fields = trace.model_dump(include={"conversation", "question", "tool_calls", "metadata"})
    yield Trace.parse(fields | {"id": f"{trace.id}/listing-{seed}", "answer": answer, "labels": kept})


def _fields(row: Row) -> list[Piece]:
    return [
        p for p in row.pieces if p.label and not p.is_prose and p.start is not None and p.text not in ("null", "(none)")
    ]


def _field_name(piece: Piece, chance: random.Random) -> str:
    words = piece.label.split()
    return " ".join(words[::-1] if len(words) == 2 and chance.random() < 0.2 else words).title()


def _written(piece: Piece, chance: random.Random) -> str:
    if piece.text in _WORDS:
        return chance.choice(_WORDS[piece.text])
    return piece.text if piece.values else piece.text.replace("_", " ").title()


def _wrong(piece: Piece, sources: list[Source], chance: random.Random) -> str | None:
    """The same field of another row, a sister field of the same row, or the opposite."""
    if piece.text in _OPPOSITES:
        return _OPPOSITES[piece.text]
    name = _fields(piece.row)[0]
    same_field = [p for source in sources for p in source.pieces if p.label == piece.label and p.start is not None]
    namesakes = {p.text for p in same_field if (fields := _fields(p.row)) and fields[0].text == name.text}
    sisters = [
        p for p in _fields(piece.row) if p.label_terms & piece.label_terms and bool(p.values) == bool(piece.values)
    ]
    rivals = [p for p in (*same_field, *sisters, *sisters) if p.text not in namesakes and not p.is_prose]
    return _written(chance.choice(rivals), chance) if rivals else None
