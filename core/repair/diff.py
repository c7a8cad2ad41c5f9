"""Differences between two texts, by whole words."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal, NamedTuple

from sourcedesk.core.repair.edits import Change, Edit

# "$1,250.50", "10:30" and "SUP-4412" are each one word, so that a diff never shows half a value.
_WORD = re.compile(r"[$€£¥]?\w+(?:[-.,:/'’]\w+)*%?|\r\n|\s|.", re.DOTALL)
_MOST_COMPARISONS = 4_000_000


class Piece(NamedTuple):
    kind: Literal["kept", "removed", "added"]
    text: str
    edit: int | None = None
    """The position of the edit that made this difference."""


def word_changes(before: str, after: str, shown_as: Callable[[str], str] = str) -> list[Change]:
    """Changes that turn `before` into `after`. A word of `before` is kept if `shown_as` makes it the other's."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    offsets = [0, *accumulate(map(len, old))]
    matcher = SequenceMatcher(None, list(map(shown_as, old)), new, autojunk=len(old) * len(new) > _MOST_COMPARISONS)
    changes: list[Change] = []
    for operation, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if operation == "equal":
            continue
        start, text = offsets[old_from], "".join(new[new_from:new_to])
        if changes and before[changes[-1].end : start] == " ":
            previous = changes.pop()
            start, text = previous.start, f"{previous.text} {text}"
        changes.append(Change(start=start, end=offsets[old_to], text=text))
    return changes


def word_diff(original: str, edits: Sequence[Edit]) -> list[Piece]:
    """The original and the edited text in one sequence."""
    numbered = [(change, at) for at, edit in enumerate(edits) for change in edit.changes]
    pieces, position = [], 0
    for change, at in sorted(numbered, key=lambda item: (item[0].start, item[0].end)):
        before = original[change.start : change.end]
        # Words that a fallback or a quotation happens to share with the old text were not kept from it.
        whole = edits[at].strategy in ("fallback", "extract")
        for part in (
            [Change(start=0, end=len(before), text=change.text)] if whole else word_changes(before, change.text)
        ):
            pieces += [
                Piece("kept", original[position : change.start + part.start]),
                Piece("removed", before[part.start : part.end], at),
                Piece("added", part.text, at),
            ]
            position = change.start + part.end
    return [piece for piece in (*pieces, Piece("kept", original[position:])) if piece.text]
