"""The lines of an answer, each with the place that Markdown gives it.

Lines are read directly because a claim needs offsets inside a line, which Markdown parsers do not keep,
and because agents indent lists more loosely than CommonMark allows.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.fields import identifiers_in
from sourcedesk.core.claims.grammar import has_verb
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.text.words import trimmed

_LINE = re.compile(r"[^\n]+")
_PREFIX = re.compile(r"(?P<indent>[ \t>]*)(?:(?P<hashes>#{1,6}) +|(?P<bullet>[-*+•‣◦]|\d{1,3}[.)]) +(?:\[[ xX]\] )?)?")
_FENCE = re.compile(r"(?:```+|~~~+) ?[\w+#-]{0,20}")
_RULE = re.compile(r"(?:[-*_=] ?){3,}")
_TABLE_RULE = re.compile(r"[ |:-]*")
_BOLD_LINE = re.compile(r"[^\w*]{0,3}(\*\*|__)((?:(?!\1).){1,120})\1(?: \([^()]{1,60}\))?:?")
_STATES_A_FIGURE = re.compile(r": \W{0,2}\d|[.!]$")
_REASONING = re.compile(r"[ \t]*<(think|thinking|reasoning)>", re.IGNORECASE)
_OPENS_JSON = re.compile(r'[ \t]*(?=\{\s*"|\[\s*[{"])')
_LONGEST_CODE_BLOCK = 600
_LONGEST_TITLE = 8
_LONGEST_NAME = 120
_BOLD_DEPTH, _BOLD_LEAD_IN_DEPTH = 7, 8


@dataclass(eq=False)
class Block:
    kind: Literal["paragraph", "heading", "item", "table_head", "table_row", "code", "reasoning"]
    start: int
    end: int
    depth: int = 0
    """A heading's level, or twice a line's indent, plus one for a bullet that has no number."""
    parents: tuple["Block", ...] = field(default=(), repr=False)
    """Nearest first: parent bullets or the table's head, then lead-ins, then headings."""

    @property
    def span(self) -> Span:
        return self.start, self.end


def read_blocks(answer: str) -> list[Block]:
    blocks = list(_lines(answer))
    outline = _Outline(answer)
    shown = [block for block in blocks if block.kind != "reasoning"]
    for block, following in zip(shown, [*shown[1:], None], strict=False):
        outline.place(block, following)
    return blocks


class _Outline:
    """The lines that are still open above the next one."""

    def __init__(self, answer: str) -> None:
        self._answer = answer
        self._headings: list[Block] = []
        self._lead_ins: list[Block] = []
        self._items: list[Block] = []
        self._table_head: list[Block] = []
        self._previous: Block | None = None
        self._takes_loose_lines = False
        """The last item is a numbered title, whose details may follow with no indent."""

    def place(self, block: Block, following: Block | None) -> None:
        self._close(block)
        block.parents = tuple(reversed([*self._headings, *self._lead_ins, *self._open_items(), *self._table_head]))
        if block.kind == "heading":
            self._headings.append(block)
        elif block.kind == "item":
            is_one_of_a_run = bool(self._previous and self._previous.kind == "item")
            self._takes_loose_lines = block.depth % 2 == 0 and not is_one_of_a_run
            self._items.append(block)
        elif block.kind == "table_head":
            self._table_head = [block]
        elif block.kind == "paragraph" and not self._items and self._leads_in(block, following):
            self._lead_ins = [*self._lead_ins[-1:], block]
        elif block.kind == "paragraph" and self._heads_bullets_in_an_item(block, following):
            self._items.append(block)
        self._previous = block

    def _heads_bullets_in_an_item(self, block: Block, following: Block | None) -> bool:
        if not self._items or following is None or following.kind != "item":
            return False
        return self._items[-1].depth < block.depth < following.depth and self._leads_in(block, following)

    def _open_items(self) -> Iterator[Block]:
        """A title inside an item takes its place where each has an identifier: a flight, then its connection."""
        for item, inner in zip_longest(self._items, self._items[1:]):
            if not (inner and inner.kind == "paragraph" and self._identifies(item) and self._identifies(inner)):
                yield item

    def _identifies(self, block: Block) -> bool:
        return bool(identifiers_in(plain(self._answer[block.start : min(block.end, block.start + _LONGEST_NAME)])))

    def _close(self, block: Block) -> None:
        if block.kind != "table_row":
            self._table_head = []
        if block.kind == "heading":
            self._headings = [heading for heading in self._headings if heading.depth < block.depth]
            self._lead_ins, self._items = [], []
        elif block.kind == "paragraph" and _RULE.fullmatch(self._answer, *block.span):
            self._headings = [heading for heading in self._headings if heading.depth < _BOLD_DEPTH]
            self._lead_ins, self._items = [], []
        elif block.kind == "item" or (self._items and block.depth > self._items[0].depth):
            self._items = [item for item in self._items if item.depth < block.depth]
        elif block.kind != "paragraph":
            self._items = self._items if block.kind == "code" and self._previous in self._items else []
        elif not (self._items and self._takes_loose_lines and self._adjoins(self._previous, block)):
            self._close_list(block)

    def _close_list(self, paragraph: Block) -> None:
        if self._items:
            self._headings = [heading for heading in self._headings if heading.depth != _BOLD_LEAD_IN_DEPTH]
        runs_on = not self._items and self._adjoins(self._previous, paragraph) and not self._ends_in_a_colon(paragraph)
        if self._previous not in self._lead_ins and not runs_on:
            self._lead_ins = []
        self._items = []

    def _leads_in(self, block: Block, following: Block | None) -> bool:
        """It ends in a colon, or is a title with no markup."""
        if self._ends_in_a_colon(block):
            return True
        text = plain(self._answer[block.start : block.end])
        is_a_title = 0 < len(text.split()) <= _LONGEST_TITLE and not re.search(r"[.!?]$|: |^\W*$", text)
        if following is None or not is_a_title or has_verb(text):
            return False
        has_fields = self._adjoins(block, following) and ": " in plain(self._answer[following.start : following.end])
        return following.kind in ("item", "table_head") or has_fields

    def _ends_in_a_colon(self, block: Block) -> bool:
        return plain(self._answer[block.start : block.end]).endswith(":")

    def _adjoins(self, above: Block | None, below: Block) -> bool:
        return above is not None and self._answer.count("\n", above.end, below.start) == 1


def _lines(answer: str) -> Iterator[Block]:
    code: Block | None = None
    in_code = in_table = False
    at = 0
    while line := _LINE.search(answer, at):
        at, text = line.end(), line.group().strip()
        if not text:
            continue
        is_fence = bool(_FENCE.fullmatch(text))
        if code and (is_fence or line.end() - code.start > _LONGEST_CODE_BLOCK):
            yield code
            code = None
        if is_fence:
            in_code = not in_code
        elif whole := (not code and _json(answer, line)) or (not in_code and _reasoning(answer, line)):
            at = whole.end
            yield whole
        elif in_code:
            start, end = trimmed(answer, *line.span())
            code = Block("code", code.start if code else start, end)
        elif "|" in text and (below := _LINE.search(answer, at)) and _is_table_rule(below.group()):
            in_table = True
            yield Block("table_head", *trimmed(answer, *line.span()))
        elif not _is_table_rule(text):
            in_table = in_table and "|" in text
            yield Block("table_row", *trimmed(answer, *line.span())) if in_table else _text_block(answer, line)
    if code:
        yield code


def _json(answer: str, line: re.Match[str]) -> Block | None:
    opening = _OPENS_JSON.match(answer, line.start())
    if not opening:
        return None
    try:
        return Block("code", opening.end(), json.JSONDecoder().raw_decode(answer, opening.end())[1])
    except (ValueError, RecursionError):
        return None


def _reasoning(answer: str, line: re.Match[str]) -> Block | None:
    """A tag that is never closed hides nothing, unless it opens the answer: then no reply ever began."""
    opening = _REASONING.match(answer, line.start())
    if not opening:
        return None
    closing = answer.find(f"</{opening[1]}>", opening.end())
    if closing < 0 and answer[: opening.start()].strip():
        return None
    return Block(
        "reasoning", *trimmed(answer, opening.start(), closing + len(opening[1]) + 3 if closing >= 0 else len(answer))
    )


def _is_table_rule(text: str) -> bool:
    return "-" in text and "|" in text and bool(_TABLE_RULE.fullmatch(text.strip()))


def _text_block(answer: str, line: re.Match[str]) -> Block:
    prefix = _PREFIX.match(answer, line.start(), line.end())
    assert prefix is not None  # every part of it is optional
    start, end = trimmed(answer, prefix.end(), line.end())
    indent = len(prefix["indent"].expandtabs(4))
    if prefix["hashes"]:
        return Block("heading", start, end, len(prefix["hashes"]))
    if prefix["bullet"]:
        # Bullets straight under a numbered item are its details, indented or not.
        return Block("item", start, end, 2 * indent + (not prefix["bullet"][0].isdigit()))
    bold = _BOLD_LINE.fullmatch(answer, start, end)
    if bold and not indent and not _STATES_A_FIGURE.search(bold[2]):
        is_a_lead_in = answer[start:end].rstrip("*_").endswith(":") and not bold[2][0].isdigit()
        return Block("heading", start, end, _BOLD_LEAD_IN_DEPTH if is_a_lead_in else _BOLD_DEPTH)
    return Block("paragraph", start, end, 2 * indent)


def table_cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]
