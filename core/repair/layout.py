"""Taking whole lines out of Markdown, with their markers, blank lines and numbers."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from sourcedesk.core.claims.blocks import Block
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.repair.edits import Change, Edit

_TABLE_RULE = re.compile(r"\r?\n[ \t|:-]*-[ \t|:-]*(?=\r?\n|\Z)")
_OPENING_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[^\n]*\s*\n\Z", re.MULTILINE)
_CLOSING_FENCE = re.compile(r"\s*\n[ \t]*(?:```+|~~~+)(?=\s|\Z)")
_NUMBER = re.compile(r"(?P<indent>[ \t>]*(?:#{1,6} +)?(?:\*\*)?)(?P<number>\d{1,3})[.)] ")
_RANKS = re.compile(
    r"\b(?:top|most|best|worst|highest|lowest|largest|biggest|smallest|cheapest|rank\w*)\b", re.IGNORECASE
)


def line_removals(text: str, reasons: Mapping[Block, Edit]) -> Iterator[Edit]:
    """One edit for each block. Of the gaps on either side of a run of them, the wider one stays."""
    runs: list[list[tuple[Span, Edit]]] = []
    for block, edit in reasons.items():
        span = _lines_of(text, block)
        if not runs or text[runs[-1][-1][0][1] : span[0]].strip():
            runs.append([])
        runs[-1].append((span, edit))
    for run in runs:
        starts, ends = zip(*(span for span, _ in run), strict=True)
        gap_start = len(text[: starts[0]].rstrip())
        gap_start += len(re.split(r"\r?\n", text[gap_start : starts[0]])[0])
        gap_after = text[ends[-1] : len(text) - len(text[ends[-1] :].lstrip())]
        is_last = not text[ends[-1] :].strip()
        if gap_start and (is_last or gap_after.count("\n") > text.count("\n", gap_start, starts[0])):
            cuts = [gap_start, *ends]
        else:
            cuts = [*starts, ends[-1] + gap_after.rfind("\n") + 1]
        for (_, edit), start, end in zip(run, cuts, cuts[1:], strict=False):
            yield edit.model_copy(update={"changes": (Change(start=start, end=end),)})


def _line_start(text: str, block: Block) -> int:
    return text.rfind("\n", 0, block.start) + 1


def _lines_of(text: str, block: Block) -> Span:
    start = _line_start(text, block)
    end = block.end + len(re.split(r"\r?\n", text[block.end :], maxsplit=1)[0])
    if block.kind == "table_head" and (rule := _TABLE_RULE.match(text, end)):
        return start, rule.end()
    if block.kind == "code":
        opening, closing = _OPENING_FENCE.search(text[:start]), _CLOSING_FENCE.match(text, end)
        if opening and closing:
            return opening.start(), closing.end()
    return start, end


def lists_in(blocks: Sequence[Block]) -> Iterator[tuple[Block, list[Block]]]:
    """Each list or table, after the line that introduces it."""
    lists: dict[tuple[Block, tuple[Block, ...]], list[Block]] = {}
    above: Block | None = None
    for previous, block in pairwise(blocks):
        if block.kind in ("item", "table_head") and previous.kind in ("paragraph", "heading"):
            above = previous
        is_nested = bool(block.parents) and block.parents[0].kind == "item"
        if block.kind in ("item", "table_row") and (lead_in := block.parents[0] if is_nested else above):
            lists.setdefault((lead_in, block.parents), []).append(block)
    for (lead_in, _), items in lists.items():
        yield lead_in, items


def renumbering(text: str, blocks: Sequence[Block], gone: Collection[Block]) -> Iterator[Edit]:
    """Closes the gaps that removed items leave in lists that counted up."""
    ranked = [items for lead_in, items in lists_in(blocks) if _RANKS.search(text, *lead_in.span)]
    lists: dict[str, tuple[int, int]] = {}
    numbers, changes = {}, {}
    for block in blocks:
        item = _NUMBER.match(text, _line_start(text, block)) if block.kind != "code" else None
        if item is None:
            continue
        number = int(item["number"])
        previous, missing = lists.get(item["indent"], (0, 0))
        missing = (missing if number == previous + 1 else 0) + (block in gone)
        lists[item["indent"]] = number, missing
        if block not in gone:
            numbers[block] = item
            if missing:
                changes[block] = Change(start=item.start("number"), end=item.end("number"), text=str(number - missing))
    # Third place does not become second, so a ranking with a gap loses its numbers.
    for items in ranked:
        if any(block in changes for block in items):
            kept = {block: numbers[block] for block in items if block in numbers}
            changes |= {block: Change(start=at.start("number"), end=at.end(), text="- ") for block, at in kept.items()}
    if changes:
        yield Edit(strategy="tidy", reason="The list's numbers had a gap.", changes=tuple(changes.values()))
