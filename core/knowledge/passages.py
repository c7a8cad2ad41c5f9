"""A document cut into passages, each of which can be read by itself."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sourcedesk.core.sources.decoding.lines import Line, lines_in
from sourcedesk.core.sources.decoding.pieces import Pieces
from sourcedesk.core.sources.decoding.sections import LEAD_IN, heading_at
from sourcedesk.core.text.words import sentence_spans, terms_of

_LENGTH = 450
_DEEPEST_HEADING = 6
_DIGITS = re.compile(r"[1-9]\d*")


class Passage(NamedTuple):
    headings: tuple[str, ...]
    """Those above it, in Markdown, from the outermost."""
    text: str
    """A part of a table or a list begins with the table's head or the list's lead-in."""


def keys_of(text: str) -> frozenset[str]:
    """What a passage is found by: the stems of its words, and its runs of digits."""
    return terms_of(text).union(_DIGITS.findall(text))


def passages_in(text: str) -> Iterator[Passage]:
    for headings, lines in _sections(lines_in(Pieces(text), (0, len(text)))):
        yield from (Passage(headings, part) for part in _parts(lines))


def joined(passages: Iterable[Passage]) -> str:
    """With each heading once, above the first passage under it."""
    blocks: list[str] = []
    above: tuple[str, ...] = ()
    for headings, text in passages:
        blocks += [heading for depth, heading in enumerate(headings, 1) if headings[:depth] != above[:depth]]
        blocks.append(text)
        above = headings
    return "\n\n".join(blocks)


def _sections(lines: Sequence[Line]) -> Iterator[tuple[tuple[str, ...], list[Line]]]:
    headings: dict[int, str] = {}
    body: list[Line] = []
    for at, line in enumerate(lines):
        heading = heading_at(lines, at) if line.text and not line.text.startswith("|") else None
        if heading and heading.level < LEAD_IN:
            yield tuple(headings.values()), body
            start, end = (offset - line.start for offset in heading.span)
            headings = {level: text for level, text in headings.items() if level < heading.level}
            headings[heading.level] = f"{'#' * min(heading.level, _DEEPEST_HEADING)} {line.text[start:end]}"
            body = []
        elif body or not line.is_rule:
            body.append(line)
    yield tuple(headings.values()), body


def _parts(lines: Sequence[Line]) -> Iterator[str]:
    part = lead = ""
    for at, line in enumerate(lines):
        if len(part) > _LENGTH + len(lead) and not line.is_rule:
            yield part.rstrip()
            part = lead if line.text else ""
        for sentence in _sentences(line.text):
            if len(part) > _LENGTH + len(lead) and not part.endswith("\n"):
                yield part.rstrip()
                part = lead
            part += sentence + " " if part[-1:] == " " else " " * line.indent + sentence + " "
        part = part.rstrip(" ") + "\n" if part else ""
        if line.is_rule and at and lines[at - 1].text:
            lead = f"{lines[at - 1].text}\n{line.text}\n"
        elif line.text.endswith(":"):
            lead = f"{line.text}\n"
        elif not line.text and not (at and lines[at - 1].text.endswith(":")):
            lead = ""
        lead = lead if len(lead) < 2 * _LENGTH else ""
    if part.strip():
        yield part.rstrip()


def _sentences(line: str) -> list[str]:
    """Only a long line is cut, since finding sentences is most of the cost of reading."""
    if len(line) <= 2 * _LENGTH or line.startswith("|"):
        return [line] if line else []
    return [line[start:end] for start, end in sentence_spans(line)]
