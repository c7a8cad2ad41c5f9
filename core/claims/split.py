"""Cutting an answer into claims, so that every word of it belongs to one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from sourcedesk.core.claims.blocks import Block, read_blocks, table_cells
from sourcedesk.core.claims.chat import is_label, why_not_a_claim
from sourcedesk.core.claims.claim import Claim, Span
from sourcedesk.core.claims.grammar import clauses, has_verb, is_person, reports, resolve_pronoun, subject_of
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.values.find import find_values
from sourcedesk.core.words import sentence_spans, shorten

SentenceSplitter = Callable[[str, str], list[tuple[int, int, str]] | None]
"""From a sentence and the text before it to its claims, or None to leave it to the rules."""

_FIELD = re.compile(r"([^:.!?]{1,40}): \S")
_PRESENTS = re.compile(
    r"^(?:Here|Below)(?: is| are|['’]s) (?:(?:what|where|how) [^A-Z\d]*(?:I [^A-Z\d]*)?$|"
    r"(?:(?:a|the) (?:\w+ )?(?:details|summary|breakdown|overview|rundown)(?: (?:of|for|on) |$))?(?:the |your )?)"
)
"""Words that only present a list, and are no part of what its items say."""
_LONG_NUMBER = re.compile(r"\d{6,}")
_SUBJECT_WORDS = 10


def split_claims(answer: str, splitter: SentenceSplitter | None = None) -> list[Claim]:
    return _Splitter(answer, splitter).claims()


class _Splitter:
    def __init__(self, answer: str, splitter: SentenceSplitter | None) -> None:
        self._answer = answer
        self._splitter = splitter
        self._previous = self._antecedent = self._person = ""
        self._is_a_reporter = False
        self._identified_by: dict[tuple[Block, ...], tuple[str, str]] = {}

    def claims(self) -> list[Claim]:
        blocks = list(read_blocks(self._answer))
        parents = {parent for block in blocks for parent in block.parents}
        claims = []
        for block in blocks:
            scopes = tuple(self._last_sentence(parent) for parent in block.parents if parent.kind != "table_head")
            for claim in self._block_claims(block, block in parents):
                if any(map(str.isalnum, self._answer[claim.start : claim.end])):
                    lead_ins = " ".join(self._plain(scope) for scope in scopes[:2])
                    claims.append(replace(claim, scopes=scopes, background=f"{lead_ins} {claim.background}".strip()))
        return claims

    def _plain(self, span: Span) -> str:
        return plain(self._answer[span[0] : span[1]])

    def _last_sentence(self, block: Block) -> Span:
        return max(sentence_spans(self._answer, max(block.start, block.end - 600), block.end), default=block.span)

    def _block_claims(self, block: Block, has_children: bool) -> Iterator[Claim]:
        text = self._plain(block.span)
        whole = Claim(block.start, block.end, text, block.span)
        if block.kind == "table_head" and not any(value.kind == "number" and value.unit for value in find_values(text)):
            yield replace(whole, not_a_claim="These are a table's column names.")
        elif block.kind == "table_row" and len(text) < 1200:
            yield replace(whole, text=self._row_statement(block))
        elif block.kind == "code" and len(text) < 1200:
            yield whole
        elif (block.kind == "heading" or has_children) and is_label(text):
            yield replace(whole, not_a_claim="This is a heading.")
        else:
            subject = self._layout_subject(block, text)
            for sentence in sentence_spans(self._answer, *block.span):
                yield from self._sentence_claims(sentence, subject)

    def _row_statement(self, row: Block) -> str:
        head = row.parents[0]
        names, cells = (table_cells(self._answer[block.start : block.end]) for block in (head, row))
        names += [""] * (len(cells) - len(names))
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)

    def _layout_subject(self, block: Block, text: str) -> str:
        """What a bullet is about: the line above it, or the field in its own list that identifies the thing."""
        field = _FIELD.match(text)
        is_fragment = bool(field) or not has_verb(text) or text[:1].islower()
        if block.kind == "heading" or not is_fragment or (block.kind != "item" and not field):
            return ""
        lines = (self._plain(self._last_sentence(parent)).rstrip(":") for parent in block.parents[:3])
        above = [_PRESENTS.sub("", line) for line in lines]
        parts: list[str] = []
        for line in above:
            room = (2 * _SUBJECT_WORDS if _identifies(line) else _SUBJECT_WORDS) - sum(
                len(p.split()) for p in parts
            ) // 3
            if line and len(line.split()) <= room and not why_not_a_claim(line):
                parts.insert(0, line)
        if field and not any(map(_identifies, parts)):
            name, identity = self._identified_by.get(block.parents, ("", ""))
            if identity and name != field[1]:
                parts.append(identity)
            elif _identifies(text[field.end(1) :]) and len(text.split()) <= 4:
                self._identified_by[block.parents] = field[1], text
        return ", ".join(parts)

    def _sentence_claims(self, sentence: Span, layout_subject: str) -> Iterator[Claim]:
        text = self._plain(sentence)
        if reason := why_not_a_claim(text):
            yield Claim(*sentence, text, sentence, not_a_claim=reason)
            return
        background, self._previous = self._previous, shorten(text, 40)
        for span, statement, subject in self._model_parts(sentence, background) or self._rule_parts(sentence):
            statement = f"{layout_subject}: {statement}" if layout_subject else statement
            subject = f"{layout_subject} {subject}".strip()
            yield Claim(*span, statement, sentence, subject, background, not_a_claim=why_not_a_claim(statement))
            background = statement

    def _model_parts(self, sentence: Span, background: str) -> list[tuple[Span, str, str]]:
        start, end = sentence
        parts = self._splitter(self._answer[start:end], background) if self._splitter else None
        return [((start + first, start + last), plain(statement), "") for first, last, statement in parts or ()]

    def _rule_parts(self, sentence: Span) -> list[tuple[Span, str, str]]:
        parts = []
        for span, borrows_subject in clauses(self._answer, *sentence):
            text = self._plain(span)
            if borrows_subject:
                text, subject = f"{self._antecedent} {text}".strip(), self._antecedent
            else:
                text, subject = resolve_pronoun(text, "" if self._is_a_reporter else self._antecedent, self._person)
            self._antecedent = subject or subject_of(text)
            self._is_a_reporter = reports(text, self._antecedent)
            if is_person(self._antecedent) and (" " in self._antecedent or not self._person):
                self._person = self._antecedent
            parts.append((span, text, subject))
        return parts


def _identifies(text: str) -> bool:
    return any(value.kind == "identifier" or _LONG_NUMBER.fullmatch(value.text) for value in find_values(text))
