"""Lines of text with their offsets."""

import re
from typing import NamedTuple

from sourcedesk.core.sources.decoding.pieces import Pieces, Span

_LINE = re.compile(r"^([^\S\n]*+)(.*)", re.MULTILINE)
_FIELD = re.compile(r"(?:[^\w\s]{1,3} )?\**+([^\W\d_][^:*|,;!?\"]{0,48}?)\**:\**\s++(\S.*)")
_RULE = re.compile(r"[\s|:+=_─-]+")
_KEY_ALONG = re.compile(r"(?:^(?:[-*] |\d{1,3}\. )?|[,;] | \| )([^\W\d_][\w-]{0,24}(?: [\w-]{1,24}){0,3}): ")
_MOST_KEY_WORDS, _LEAST_KEYS, _LONGEST_RECORD = 5, 3, 2000


class Line(NamedTuple):
    text: str
    """Without the white space around it."""
    start: int
    indent: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def is_rule(self) -> bool:
        return len(self.text) > 2 and bool(self.text.strip("| ")) and bool(_RULE.fullmatch(self.text))

    def span_of(self, match: re.Match[str], group: int = 0) -> Span:
        return self.start + match.start(group), self.start + match.end(group)


def lines_in(pieces: Pieces, span: Span) -> list[Line]:
    return [
        Line(line[2].rstrip(), part[0] + line.start(2), len(line[1]))
        for part in pieces.readable(span)
        for line in _LINE.finditer(pieces.at(part))
    ]


def fields_along(line: Line) -> list[tuple[str, Span]]:
    """The keys and values of a line that is a whole record: `Room: 4, Floor: 2, Rate: 90`. Fewer may be a sentence."""
    keys = list(_KEY_ALONG.finditer(line.text)) if len(line.text) < _LONGEST_RECORD else []
    if len(keys) < _LEAST_KEYS or keys[0].start() or len({key[1] for key in keys}) < len(keys):
        return []
    ends = [*(key.start() for key in keys[1:]), len(line.text)]
    return [(key[1], (line.start + key.end(), line.start + end)) for key, end in zip(keys, ends, strict=True)]


def field_in(line: Line) -> tuple[str, Span] | None:
    """The key and the value of a `key: value` line."""
    field = _FIELD.match(line.text)
    if not field or len(field[1].split()) > _MOST_KEY_WORDS or ". " in field[1]:
        return None
    return field[1], line.span_of(field, 2)
