"""What a line is about, where its own words do not say: its headings, lead-in, parent bullets and naming field."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from sourcedesk.core.claims.blocks import Block
from sourcedesk.core.claims.chat import PRESENTING_WORDS, why_not_a_claim
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.fields import as_a_field, identifiers_in, identities
from sourcedesk.core.claims.grammar import has_verb
from sourcedesk.core.claims.markup import plain, without_number
from sourcedesk.core.claims.ticks import ticks_in_words
from sourcedesk.core.text.words import FUNCTION_WORDS, sentence_spans, shorten, terms_of
from sourcedesk.core.values.find import find_values

_PRESENTS = re.compile(
    r"^(?P<opening>.{1,80}?(?:, (?:and )?| [—–] ))??(?:let(?: me|['’]s) \w+|here(?: is| are|['’]s)|below (?:is|are)|"
    r"please (?:review|check|confirm|find)|I(?: have|['’]ve)? (?:found|can (?:see|provide)(?= the following)))\b ?"
    r"(?:(?:what|where|how) (?-i:[^A-Z\d]*(?:I [^A-Z\d]*)?)$|"
    r"(?:(?:an?|the|some) (?:\w+ )?(?:details|summary|breakdown|overview|rundown)(?: (?:of|for|on) |$))?"
    r"(?:the |your )?)",
    re.IGNORECASE,
)
"""Words that only present a list, and are no part of what its items say."""
_ONLY_AGREES = re.compile(r"(?:yes|correct|right|exactly)(?:\W+(?:confirmed|correct))?", re.IGNORECASE)
_ABOUT = re.compile(r"\b(?:[Ff]or|[Rr]egarding) (?:the|your) ([^,]+)")
_POINTS_AHEAD = re.compile(
    r",? (?:before (?:I|we)|so (?:that )?you can|for your (?:review|confirmation|reference))\b.*"
    r"|(?:,? (?:with|are|is))? (?:as follows|the following(?: details| information)?|below)$|\b[Tt]he following ",
)
_NAME = re.compile(r"[\"“][^\"“”]{2,60}[\"”]|(?<![\w'’‑-])(?:[A-Z#][\w&'’‑-]*|\d+[A-Z]\w*)(?: [A-Z\d#][\w&'’‑-]*){0,4}")
_NOT_NAMES = FUNCTION_WORDS - {"a"} | {"yes", "id", "ids"}
_WHICH_ONE = re.compile(r"\b(?:new|old|original|previous|current|outbound|return) [a-z]{3,}\b", re.IGNORECASE)
_MOST_WORDS, _LONGEST_LINE, _LONGEST_TITLE, _MOST_FIELDS, _MOST_LINES = 20, 10, 4, 12, 6


@dataclass(frozen=True)
class Context:
    parts: tuple[str, ...] = ()
    """Nearest first."""
    topic: str = ""
    fields_beside: tuple[str, ...] = ()


def joined(parts: Iterable[str], statement: str = "") -> str:
    """As many of the parts as a small model can take, outermost first, without those that are said already."""
    parts = list(dict.fromkeys(filter(None, parts)))
    kept: set[str] = set()
    room, said = _MOST_WORDS, statement.lower()
    for part in sorted(parts, key=lambda part: part != parts[0] and not identifiers_in(part)):
        size = len(part.split())
        if size <= room and not re.search(rf"(?<!\w){re.escape(part.lower())}(?![\w-])", said):
            kept.add(part)
            room, said = room - size, f"{said} {part.lower()}"
    return ", ".join(part for part in reversed(parts) if part in kept)


def gist(text: str) -> str:
    """A short line whole; of a longer one, the words that pick out what it is about."""
    return text if len(text.split()) <= _LONGEST_LINE else names_in(text)


def names_in(text: str) -> str:
    found = [(match.start(), match.group()) for match in _WHICH_ONE.finditer(text)]
    found += [(text.find(identifier), identifier) for identifier in identifiers_in(text)]
    for match in _NAME.finditer(text):
        words = match.group().split()
        is_capitalised_anyway = match.start() == 0 and len(words) == 1
        if not is_capitalised_anyway and re.split("['’]", words[-1])[0].lower() not in _NOT_NAMES:
            found.append((match.start(), match.group()))
    names = dict.fromkeys(name for _, name in sorted(found))
    whole = [name for name in names if not any(name != other and name in other for other in names)]
    return shorten(", ".join(whole), _LONGEST_LINE).rstrip(",")


def _is_said_apart(parent: Block, line: str, nearer: Sequence[str]) -> bool:
    """A lead-in that is a statement is checked by itself, and a line under a nearer id is clear without it."""
    return parent.kind == "paragraph" and has_verb(line) and any(map(identifiers_in, nearer))


def last_sentence(answer: str, block: Block) -> Span:
    """A heading counts as one sentence."""
    start = max(block.start, block.end - 600)
    sentences = () if block.kind == "heading" else sentence_spans(answer, start, block.end)
    return max(sentences, default=(start, block.end))


def read_contexts(answer: str, blocks: Sequence[Block]) -> dict[Block, Context]:
    return dict(_Reader(answer, blocks).contexts())


class _Reader:
    def __init__(self, answer: str, blocks: Sequence[Block]) -> None:
        self._answer = answer
        self._blocks = blocks
        self._texts = {block: plain(answer[block.start : block.end]) for block in blocks}
        self._parents = {parent for block in blocks for parent in block.parents}
        self._lines = {parent: self._what_it_names(parent) for parent in self._parents}
        self._topic = ""
        """The one thing that the text above a list identifies."""

    def contexts(self) -> Iterator[tuple[Block, Context]]:
        before: Block | None = None
        for (_, is_a_list), members in groupby(self._blocks, key=lambda block: (block.parents, self._is_listed(block))):
            run = list(members)
            if is_a_list:
                yield from self._in_a_list(run, before)
            for block in () if is_a_list else run:
                self._note_topic(block)
                yield block, Context(self._lines_above(block))
            before = run[-1]

    def _is_listed(self, block: Block) -> bool:
        return block.kind == "item" or (block.kind == "paragraph" and bool(as_a_field(self._texts[block])[0]))

    def _in_a_list(self, run: list[Block], before: Block | None) -> Iterator[tuple[Block, Context]]:
        fields = [as_a_field(self._texts[block]) for block in run]
        is_one_record = len({name for name, _ in fields if name}) == len(fields) <= _MOST_FIELDS
        follows_prose = before is not None and before.kind == "paragraph" and before not in self._parents
        introduced = names_in(self._what_it_names(before)) if before and follows_prose else ""
        title = ""
        for at, (block, identity) in enumerate(zip(run, identities(fields), strict=True)):
            is_a_field = bool(fields[at][0])
            is_a_title = self._is_a_title(block)
            title = self._what_it_names(block) if is_a_title else title
            parts = (identity if is_a_field else "", "" if is_a_title else title, *self._lines_above(block))
            parts = tuple(filter(None, parts)) or ((introduced,) if introduced and is_a_field else ())
            is_about_a_part = any(map(identifiers_in, (*parts, self._texts[block]))) or any(
                parent.kind == "item" for parent in block.parents
            )
            beside = tuple(value for other, (_, value) in enumerate(fields) if other != at) if is_one_record else ()
            yield block, Context(parts, self._topic if is_a_field and not is_about_a_part else "", beside)

    def _is_a_title(self, item: Block) -> bool:
        """A bullet that heads the bullets after it, though they are not indented."""
        is_bold = re.fullmatch(r"\*\*[^*:]+\*\*", self._answer[item.start : item.end])
        following = self._answer[item.end : item.end + 80].lstrip().partition("\n")[0]
        return self._texts[item].endswith(":") or bool(is_bold and ":" in following)

    def _lines_above(self, block: Block) -> tuple[str, ...]:
        text = self._texts[block]
        is_a_fragment = block.kind in ("item", "code") and not as_a_field(text)[0]
        is_a_fragment = is_a_fragment and (text[:1].islower() or not has_verb(text) or block.kind == "code")
        parents = [parent for parent in block.parents[:_MOST_LINES] if parent.kind != "table_head"]
        parts: list[str] = []
        for parent in parents:
            line = self._lines[parent]
            if is_a_fragment and parent is parents[0]:
                # The line above is the rest of its sentence.
                line = " ".join(line.split()[-_MOST_WORDS + 2 :]) if len(line.split()) > _MOST_WORDS else line
            elif why_not_a_claim(line) or line.endswith("?") or _is_said_apart(parent, line, parts):
                line = names_in(line)
            elif parts and parent.kind == "heading" and parent.depth == 1 and len(line.split()) > _LONGEST_TITLE:
                line = ", ".join(sorted(identifiers_in(line)))
            else:
                line = gist(line)
            parts += [line] if line else []
        return tuple(parts)

    def _what_it_names(self, block: Block) -> str:
        """A parent bullet is named by how it opens, and a lead-in by how it ends."""
        spans = [last_sentence(self._answer, block)]
        if block.kind == "item" and not self._texts[block].endswith(":"):
            spans = list(sentence_spans(self._answer, *block.span)) or spans
        written = self._answer[spans[0][0] : spans[0][1]]
        line = ticks_in_words(without_number(plain(written) or written.strip("*_ "))).rstrip(":. ")
        if presenting := _PRESENTS.match(line):
            opening = presenting["opening"] or ""
            about = _ABOUT.search(opening)
            line = ", ".join(filter(None, (about[1] if about else names_in(opening), line[presenting.end() :])))
        line = _POINTS_AHEAD.sub("", line).strip()
        names_something = (
            terms_of(line) - PRESENTING_WORDS or find_values(line) or re.search(r"\b(?:[Nn]ot?|[B-H])\b", line)
        )
        return line if names_something and not _ONLY_AGREES.fullmatch(line) else ""

    def _note_topic(self, block: Block) -> None:
        """A heading or lead-in that names something else ends the topic, and "Here are the details" does not."""
        text = self._texts[block]
        introduces = block in self._parents
        named = self._lines.get(block, "")
        identifiers = identifiers_in(text)
        if named and not identifiers_in(named):
            self._topic = ""
        elif identifiers or not introduces or len(list(sentence_spans(text))) > 1:
            self._topic = identifiers.pop() if len(identifiers) == 1 else ""
