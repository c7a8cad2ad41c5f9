"""Taking whole lines out of Markdown, with their markers, blank lines and numbers."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from sourcedesk.core.claims.blocks import Block
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.repair.edits import Change, Edit

_TABLE_RULE = re.compile(r"\r?\n[ \t|:-]*-[ \t|:-]*(?=\r?\n|\Z)")
_OPENING_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[^\n]*\s*\n\Z", re.MULTILINE)
_CLOSING_FENCE = re.compile(r"\s*\n[ \t]*(?:```+|~~~+)(?=\s|\Z)")
_NUMBER = re.compile(r"(?P<indent>[ \t>]*(?:#{1,6} +)?(?:\*\*)?)(?P<number>\d{1,3})[.)] ")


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


def renumbering(text: str, blocks: Sequence[Block], gone: Collection[Block]) -> Iterator[Edit]:
    """Closes the gaps that removed items leave in lists that counted up."""
    lists: dict[str, tuple[int, int]] = {}
    changes = []
    for block in blocks:
        item = _NUMBER.match(text, _line_start(text, block)) if block.kind != "code" else None
        if item is None:
            continue
        number = int(item["number"])
        previous, missing = lists.get(item["indent"], (0, 0))
        missing = (missing if number == previous + 1 else 0) + (block in gone)
        lists[item["indent"]] = number, missing
        if missing and block not in gone:
            changes.append(Change(start=item.start("number"), end=item.end("number"), text=str(number - missing)))
    if changes:
        yield Edit(strategy="tidy", reason="The list was numbered again.", changes=tuple(changes))
