"""The records in a source's text: as pieces for the verifier, and as plain values for a page to draw."""

from dataclasses import dataclass

from sourcedesk.core.report import SourceReport
from sourcedesk.core.sources.decoding.layout import Layout
from sourcedesk.core.sources.decoding.outline import read_outline
from sourcedesk.core.sources.decoding.pieces import Pieces
from sourcedesk.core.sources.decoding.prose import read_prose
from sourcedesk.core.sources.source import Piece, Row


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    """Empty for plain prose."""
    start: int
    end: int
    is_prose: bool = False
    is_heading: bool = False


@dataclass(frozen=True, slots=True)
class Record:
    name: str
    parent: int | None
    """The position of the record that it lies in, which comes before it."""
    fields: tuple[Field, ...]


def read_pieces(text: str, layout: Layout, root: Row, split_sentences: bool = True) -> list[Piece]:
    pieces = Pieces(text, split_sentences)
    if layout == "record":
        read_outline(pieces, root)
    else:
        read_prose(pieces, (0, len(text)), root)
    return pieces.found


def records_in(source: SourceReport) -> tuple[Record, ...]:
    """The whole source, then each record in the order of the text. A line of prose is one field.

    Keys, punctuation and whatever is no evidence, such as a reference list, lie between the fields.
    """
    root = Row()
    read_pieces(source.text, source.layout, root, split_sentences=False)
    records: list[Record] = []
    waiting: list[tuple[Row, int | None]] = [(root, None)]
    while waiting:
        row, parent = waiting.pop()
        waiting += [(child, len(records)) for child in reversed(row.children)]
        records.append(Record(row.name, parent, tuple(map(_field, row.pieces))))
    return tuple(records)


def _field(piece: Piece) -> Field:
    start = piece.start or 0
    return Field(piece.label, start, start + len(piece.text), piece.is_prose, piece.is_heading)
