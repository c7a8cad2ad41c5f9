"""Edits to an answer. They stay in the original's offsets, so that each can be shown and reverted alone."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from sourcedesk.core.report import SourceSpan
from sourcedesk.core.trace import Trace

Strategy = Literal["credit", "value", "total", "rewrite", "extract", "remove", "tidy", "fallback", "hand"]
"""No `extract` is made now, but stored repairs have them."""

STRATEGY_NAMES: dict[Strategy, str] = {
    "credit": "Credited the right source",
    "value": "Corrected a value",
    "total": "Worked out again",
    "rewrite": "Rewritten by the language model",
    "extract": "Rewritten from the evidence",
    "remove": "Removed",
    "tidy": "Tidied after a removal",
    "fallback": "Replaced by the fallback",
    "hand": "Edited by hand",
}


class Change(BaseModel):
    """`text` takes the place of the span from `start` to `end`."""

    model_config = ConfigDict(frozen=True)

    start: int
    end: int
    text: str = ""

    @property
    def growth(self) -> int:
        return len(self.text) - (self.end - self.start)

    def overlaps(self, other: "Change") -> bool:
        return self.start == other.start or (self.start < other.end and other.start < self.end)


class Edit(BaseModel):
    """Changes that are made, and reverted, together."""

    model_config = ConfigDict(frozen=True)

    strategy: Strategy
    reason: str
    changes: tuple[Change, ...]
    evidence: tuple[SourceSpan, ...] = ()


class _Placed(NamedTuple):
    """A change to the original, with where its text now stands."""

    change: Change
    start: int
    end: int


def changes_of(edits: Iterable[Edit]) -> list[Change]:
    return _in_order(change for edit in edits for change in edit.changes)


def is_fallback(edits: Iterable[Edit]) -> bool:
    return any(edit.strategy == "fallback" for edit in edits)


def apply_changes(text: str, changes: Iterable[Change]) -> str:
    parts, position = [], 0
    for change in _in_order(changes):
        parts += [text[position : change.start], change.text]
        position = change.end
    return "".join([*parts, text[position:]])


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    return apply_changes(text, changes_of(edits))


def moved_span(start: int, end: int, changes: Iterable[Change]) -> tuple[int, int]:
    """Where a span lies once the changes are made. It grows to take in any change that it cuts."""
    new_start, new_end = start, end
    for change in changes:
        if change.end <= start and change.start < start:
            new_start += change.growth
        elif change.start < start:
            new_start -= start - change.start
        if change.end <= end:
            new_end += change.growth
        elif change.start < end:
            new_end += change.start + len(change.text) - end
    return new_start, new_end


def edited_trace(trace: Trace, edits: Sequence[Edit]) -> Trace:
    """The trace with its answer edited. A citation follows its words, unless they were removed or credited anew."""
    changes = changes_of(edits)
    recredited = changes_of(edit for edit in edits if edit.strategy in ("credit", "extract", "fallback"))
    citations = []
    for citation in trace.citations:
        start, end = moved_span(citation.start, citation.end, changes)
        is_removed = any(
            not c.text and c.start < citation.end and c.start <= citation.start <= citation.end <= c.end
            for c in changes
        )
        if not is_removed and not any(c.start <= citation.end and citation.start <= c.end for c in recredited):
            citations.append(citation.model_copy(update={"start": start, "end": end}))
    # An unnamed trace is named by its content, which is about to change.
    edited = {"id": trace.name, "answer": apply_changes(trace.answer, changes), "citations": tuple(citations)}
    # The fallback is whole, whatever became of the reply that it stands in for.
    incomplete = None if is_fallback(edits) else trace.incomplete
    return trace.model_copy(update=edited | {"labels": (), "incomplete": incomplete})


def add_edits(original: str, edits: Sequence[Edit], later: Sequence[Edit]) -> tuple[Edit, ...]:
    """Both as edits of the original, where `later` has the offsets of the text that `edits` produce.

    A later change absorbs any earlier one that it overlaps, and takes over its reason and evidence.
    """
    combined = [*edits, *(edit.model_copy(update={"changes": ()}) for edit in later)]
    pending = [(change, at) for at, edit in enumerate(later, start=len(edits)) for change in edit.changes]
    # From right to left, so that the offsets of those still pending stay true.
    for change, owner in sorted(pending, key=lambda item: (item[0].start, item[0].end), reverse=True):
        merged, absorbed = _in_original_offsets(original, changes_of(combined), change)
        for at, edit in enumerate(combined):
            kept = tuple(earlier for earlier in edit.changes if earlier not in absorbed)
            if kept != edit.changes:
                combined[at] = edit.model_copy(update={"changes": kept})
                combined[owner] = _inheriting(combined[owner], edit)
        if original[merged.start : merged.end] != merged.text:
            combined[owner] = combined[owner].model_copy(update={"changes": (merged, *combined[owner].changes)})
    return tuple(sorted((edit for edit in combined if edit.changes), key=lambda edit: edit.changes[0].start))


def _in_order(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (change.start, change.end))


def _in_original_offsets(original: str, earlier: list[Change], change: Change) -> tuple[Change, list[Change]]:
    placed, shift = [], 0
    for old in earlier:
        placed.append(_Placed(old, old.start + shift, old.start + shift + len(old.text)))
        shift += old.growth
    if change.start == change.end:
        # Two insertions at one offset would have no order, so an insertion joins whatever it touches.
        hit = [old for old in placed if old.start <= change.start <= old.end]
    else:
        hit = [old for old in placed if old.start < change.end and change.start < old.end]
    start = min([change.start, *(old.start for old in hit)])
    end = max([change.end, *(old.end for old in hit)])
    before = sum(old.change.growth for old in placed if old.end <= start and old not in hit)
    inside = sum(old.change.growth for old in hit)
    current = apply_changes(original, earlier)
    text = current[start : change.start] + change.text + current[change.end : end]
    return Change(start=start - before, end=end - before - inside, text=text), [old.change for old in hit]


def _inheriting(edit: Edit, absorbed: Edit) -> Edit:
    if absorbed.strategy in ("tidy", "fallback") or absorbed.reason in edit.reason:
        return edit
    reason = absorbed.reason if edit.reason in absorbed.reason else f"{absorbed.reason} {edit.reason}"
    evidence = tuple(dict.fromkeys((*absorbed.evidence, *edit.evidence)))
    return edit.model_copy(update={"reason": reason, "evidence": evidence})
