"""The lines of an answer, each with the place that Markdown gives it.

Lines are read directly because a claim needs offsets inside a line, which Markdown parsers do not keep,
and because agents indent lists more loosely than CommonMark allows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.text.words import trimmed

_LINE = re.compile(r"[^\n]+")
_PREFIX = re.compile(r"(?P<indent>[ \t>]*)(?:(?P<hashes>#{1,6}) +|(?P<bullet>[-*+•‣◦]|\d{1,3}[.)]) +(?:\[[ xX]\] )?)?")
_TABLE_RULE = re.compile(r"[ |:-]*")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]{1,120}\1:?")
_LONGEST_CODE_BLOCK = 400
_BOLD_DEPTH = 7


@dataclass(eq=False)
class Block:
    kind: Literal["paragraph", "heading", "item", "table_head", "table_row", "code"]
    start: int
    end: int
    depth: int = 0
    parents: tuple["Block", ...] = field(default=(), repr=False)
    """Nearest first: parent bullets or the table's head, then the lead-in, then headings."""

    @property
    def span(self) -> Span:
        return self.start, self.end


def read_blocks(answer: str) -> Iterator[Block]:
    headings: list[Block] = []
    items: list[Block] = []
    lead_in: list[Block] = []
    table_head: list[Block] = []
    lead_in_is_used = False
    for block in _lines(answer):
        if block.kind == "heading":
            headings = [heading for heading in headings if heading.depth < block.depth]
        is_inside_an_item = bool(items) and block.kind == "paragraph" and block.depth > items[0].depth
        if items and block.kind == "paragraph" and not is_inside_an_item:
            headings = [heading for heading in headings if not _only_leads_in(answer, heading)]
        if block.kind == "heading" or (block.kind == "paragraph" and lead_in_is_used and not is_inside_an_item):
            lead_in = []
        items = (
            [item for item in items if item.depth < block.depth] if block.kind == "item" or is_inside_an_item else []
        )
        table_head = table_head if block.kind == "table_row" else []
        block.parents = tuple(reversed([*headings, *lead_in, *items, *table_head]))
        yield block
        lead_in_is_used = True
        if block.kind == "heading":
            headings.append(block)
        elif block.kind == "item":
            items.append(block)
        elif block.kind == "table_head":
            table_head = [block]
        elif block.kind == "paragraph" and not items and plain(answer[block.start : block.end]).endswith(":"):
            lead_in, lead_in_is_used = [block], False


def _only_leads_in(answer: str, heading: Block) -> bool:
    """A bold line with a colon ends with its list."""
    return heading.depth == _BOLD_DEPTH and plain(answer[heading.start : heading.end]).endswith(":")


def _lines(answer: str) -> Iterator[Block]:
    lines = [line for line in _LINE.finditer(answer) if line.group().strip()]
    code: Block | None = None
    in_code = in_table = False
    for at, line in enumerate(lines):
        text = line.group().strip()
        is_fence = bool(re.fullmatch(r"(?:```+|~~~+) ?[\w+#-]{0,20}", text))
        if code and (is_fence or line.end() - code.start > _LONGEST_CODE_BLOCK):
            yield code
            code = None
        if is_fence:
            in_code = not in_code
        elif in_code:
            start, end = trimmed(answer, *line.span())
            code = Block("code", code.start if code else start, end)
        elif "|" in text and at + 1 < len(lines) and _is_table_rule(lines[at + 1].group()):
            in_table = True
            yield Block("table_head", *trimmed(answer, *line.span()))
        elif not _is_table_rule(text):
            in_table = in_table and "|" in text
            yield Block("table_row", *trimmed(answer, *line.span())) if in_table else _text_block(answer, line)
    if code:
        yield code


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
    if _BOLD_LINE.fullmatch(answer, start, end) and not answer[start:end].rstrip("*_").endswith((".", "!")):
        return Block("heading", start, end, _BOLD_DEPTH)
    return Block("paragraph", start, end, 2 * indent)


def table_cells(row: str) -> list[str]:
    return [plain(cell) for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]
