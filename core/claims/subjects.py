"""What a bullet is about, where its own words do not say."""

import re
from collections.abc import Sequence
from itertools import groupby

from sourcedesk.core.claims.blocks import Block
from sourcedesk.core.claims.chat import why_not_a_claim
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.grammar import has_verb
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.text.words import sentence_spans, terms_of
from sourcedesk.core.values.find import find_values, identifies

_FIELD = re.compile(r"([^:.!?]{1,40}): (?=\S)")
_PRESENTS = re.compile(
    r"^(?:(?:(?:And|So|Now),? h|H)ere(?: is| are|['’]s)|Below (?:is|are)|Please (?:review|check|confirm|find)) "
    r"(?:(?:what|where|how) [^A-Z\d]*(?:I [^A-Z\d]*)?$|"
    r"(?:(?:a|the) (?:\w+ )?(?:details|summary|breakdown|overview|rundown)(?: (?:of|for|on) |$))?(?:the |your )?)"
)
"""Words that only present a list, and are no part of what its items say."""
_AFTERTHOUGHT = re.compile(
    r",? (?:before (?:I|we)|so (?:that )?you can|for your (?:review|confirmation|reference))\b.*"
)
_NAMES_NOTHING = terms_of("details summary overview information follows below key main full")
_SUBJECT_WORDS = 10
_MOST_FIELDS = 12


def as_a_field(text: str) -> tuple[str, str]:
    """The two sides of `Status: Closed`, or nothing."""
    field = _FIELD.match(text)
    return (field[1], text[field.end() :].removesuffix(".")) if field else ("", "")


def last_sentence(answer: str, block: Block) -> Span:
    return max(sentence_spans(answer, max(block.start, block.end - 600), block.end), default=block.span)


def fields_beside(answer: str, blocks: Sequence[Block]) -> dict[Block, tuple[str, ...]]:
    """For each of a list of fields, the others' words. A list that repeats a name is of several things."""
    beside: dict[Block, tuple[str, ...]] = {}
    for _, run in groupby(blocks, key=lambda block: (block.kind, block.parents)):
        fields = {block: as_a_field(plain(answer[block.start : block.end])) for block in run if block.kind == "item"}
        if len({name for name, _ in fields.values() if name}) == len(fields) <= _MOST_FIELDS:
            beside |= {own: tuple(words for other, (_, words) in fields.items() if other is not own) for own in fields}
    return beside


class Subjects:
    """Takes an answer's blocks in order."""

    def __init__(self, answer: str) -> None:
        self._answer = answer
        self._identified_by: dict[tuple[Block, ...], tuple[str, str]] = {}
        self._topic = ""
        """The one thing that the text above a list identifies."""

    def read(self, block: Block, text: str) -> tuple[str, str]:
        """Its subject: the lines above it, and the field of its list that identifies the thing. Then its topic."""
        name, words = as_a_field(text)
        if block.kind == "heading" or (block.kind != "item" and not name):
            self._note_topic(block, text)
            return "", ""
        if not name and has_verb(text) and not text[:1].islower():
            return "", ""
        parts = self._lines_above(block)
        if not name or any(map(_identifiers, parts)):
            return ", ".join(parts), ""
        identifying_name, identity = self._identified_by.get(block.parents, ("", ""))
        if identity and identifying_name != name:
            return ", ".join([*parts, identity]), ""
        if _identifiers(words) and len(text.split()) <= 4:
            self._identified_by[block.parents] = name, text
        is_about_a_part = _identifiers(text) or any(parent.kind == "item" for parent in block.parents)
        return ", ".join(parts), "" if is_about_a_part else self._topic

    def _lines_above(self, block: Block) -> list[str]:
        parts: list[str] = []
        for line in map(self._what_it_names, block.parents[:3]):
            used = sum(len(part.split()) for part in parts) // 3
            room = (2 * _SUBJECT_WORDS if _identifiers(line) else _SUBJECT_WORDS) - used
            if line and len(line.split()) <= room and not why_not_a_claim(line):
                parts.insert(0, line)
        return parts

    def _what_it_names(self, block: Block) -> str:
        start, end = last_sentence(self._answer, block)
        line = plain(self._answer[start:end]).rstrip(":")
        return _AFTERTHOUGHT.sub("", _PRESENTS.sub("", line)) if _PRESENTS.match(line) else line

    def _note_topic(self, block: Block, text: str) -> None:
        """A heading or lead-in that names something else ends the topic, and "Here are the details" does not."""
        introduces = block.kind == "heading" or text.endswith(":")
        named = self._what_it_names(block) if introduces else ""
        identifiers = _identifiers(text)
        if terms_of(named) - _NAMES_NOTHING and not _identifiers(named):
            self._topic = ""
        elif identifiers or not introduces or len(list(sentence_spans(text))) > 1:
            self._topic = identifiers.pop() if len(identifiers) == 1 else ""


def _identifiers(text: str) -> set[str]:
    return {value.text for value in find_values(text) if identifies(value)}
