"""An answer as Markdown with footnotes. Marks are only added, and never where they would change code or a link."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sourcedesk.core.outcomes import CitedSource, CitedSpan
from sourcedesk.core.repair.edits import Change, apply_changes

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_CODE_OR_LINK = re.compile(
    r"(?<!`)(`{1,3})(?!`).{1,2000}?\1|\[[^\[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*\)|<\w+:[^\s<>]*>"
)
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s|]+")
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$@]|:(?=//)|(?<=www)\.")


class _Unbroken(NamedTuple):
    """A stretch whose marks go after it, between `before` and `after`."""

    start: int
    end: int
    before: str = ""
    after: str = ""


def with_footnotes(text: str, spans: Sequence[CitedSpan], sources: Sequence[CitedSource]) -> str:
    if not spans:
        return text
    prefix = _free_prefix(text)
    text += _missing_fence(text)
    stretches = _unbroken_stretches(text)
    numbers: dict[_Unbroken, set[int]] = defaultdict(set)
    for span in spans:
        # A table drops whatever follows the last bar of a row.
        end = span.start + len(text[span.start : span.end].rstrip("|\\ \t\r\n"))
        inside = stretches[: bisect_left(stretches, (end,))][-1:]
        place = inside[0] if inside and end <= inside[0].end else _Unbroken(end, end)
        numbers[place._replace(start=place.end)].add(span.number)
    marks = [
        Change(start=at, end=at, text=before + "".join(f"[^{prefix}{number}]" for number in sorted(found)) + after)
        for (_, at, before, after), found in numbers.items()
    ]
    notes = (f"[^{prefix}{source.number}]: {_note(source)}" for source in sources)
    return "\n".join([apply_changes(text, marks), "", *notes])


def _note(source: CitedSource) -> str:
    name = _MARKUP.sub(r"\\\g<0>", source.name)
    return f"{name} <{source.url}>" if source.url else name


def _free_prefix(text: str) -> str:
    """The answer may have footnotes of its own."""
    if "[^" not in text:
        return ""
    taken = set(re.findall(r"\[\^(s\d+-)", text.lower()))
    return next(prefix for number in count(1) if (prefix := f"s{number}-") not in taken)


def _missing_fence(text: str) -> str:
    """A block of code that is left open would take in the footnotes."""
    last = _BLOCKS.parse(f"{text}\n\nmore")[-1]
    return f"\n{last.markup}" if last.type == "fence" else ""


def _unbroken_stretches(text: str) -> list[_Unbroken]:
    """In order, and none within another."""
    inline = (_Unbroken(*found.span()) for found in _CODE_OR_LINK.finditer(text))
    addresses = (_Unbroken(*found.span(), before=" ") for found in _ADDRESS.finditer(text))
    stretches: list[_Unbroken] = []
    for stretch in sorted([*_code_blocks(text, _BLOCKS.parse(text)), *inline, *addresses], key=_outermost_first):
        if not stretches or stretch.start >= stretches[-1].end:
            stretches.append(stretch)
    return stretches


def _outermost_first(stretch: _Unbroken) -> tuple[int, int, bool]:
    return stretch.start, -stretch.end, not stretch.after


def _code_blocks(text: str, tokens: Sequence[Token]) -> Iterator[_Unbroken]:
    breaks = list(_LINE_BREAK.finditer(text))
    starts, ends = [0, *(found.end() for found in breaks)], [*(found.start() for found in breaks), len(text)]
    for token in tokens:
        if token.type in ("fence", "code_block") and token.map:
            yield _Unbroken(starts[token.map[0]], ends[token.map[1] - 1], "\n\n", "\n")
