"""Collects the pieces of one text."""

import re

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.sources.decoding.noise import noise_spans
from sourcedesk.core.sources.source import Piece, Row
from sourcedesk.core.text.words import sentence_spans, trimmed

Span = tuple[int, int]

_LONG_FIELD_WORDS = 14
_LONG_FIELD = 250


def add_piece(pieces: list[Piece], piece: Piece) -> None:
    checkpoint()
    pieces.append(piece)
    piece.row.pieces.append(piece)


class Pieces:
    def __init__(self, text: str, split_sentences: bool = True) -> None:
        self.text = text
        self.found: list[Piece] = []
        self._split_sentences = split_sentences

    def at(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def is_long(self, span: Span) -> bool:
        """It is a text of its own, and no single value."""
        return span[1] - span[0] > _LONG_FIELD or "\n" in self.at(span) or self.at(span).count(" ") >= _LONG_FIELD_WORDS

    def add(self, span: Span, row: Row, label: str, is_prose: bool = False) -> Piece:
        add_piece(self.found, Piece(self.at(span), span[0], row, label, is_prose))
        return self.found[-1]

    def add_field(self, span: Span, row: Row, label: str) -> None:
        if self.is_long(span):
            self.add_sentences(span, row, label)
        elif (span := trimmed(self.text, *span))[0] < span[1]:
            self.add(span, row, label)

    def add_sentences(self, span: Span, row: Row, label: str) -> None:
        for part in self.readable(span):
            for sentence in sentence_spans(self.text, *part) if self._split_sentences else [trimmed(self.text, *part)]:
                if any(map(str.isalnum, self.at(sentence))) and not self._numbers_an_item(sentence, part):
                    self.add(sentence, row, label, is_prose=True)

    def _numbers_an_item(self, sentence: Span, line: Span) -> bool:
        return sentence[0] == line[0] and sentence[1] < line[1] and bool(re.fullmatch(r"\d\d?\.", self.at(sentence)))

    def readable(self, span: Span) -> list[Span]:
        edges = [span[0], *(edge for noise in noise_spans(self.text, *span) for edge in noise), span[1]]
        return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
