"""Cutting an answer into claims, so that every word of it belongs to one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from sourcedesk.core.claims import replies
from sourcedesk.core.claims.blocks import Block, read_blocks, table_cells
from sourcedesk.core.claims.chat import is_label, why_not_a_claim
from sourcedesk.core.claims.claim import Claim, Span
from sourcedesk.core.claims.context import joined, last_sentence, read_contexts
from sourcedesk.core.claims.grammar import clauses, points_back
from sourcedesk.core.claims.json_fields import json_claims
from sourcedesk.core.claims.markup import plain, plain_with_links, without_number
from sourcedesk.core.claims.pronouns import Antecedents
from sourcedesk.core.claims.ticks import has_ticks, ticks_in_words
from sourcedesk.core.text.language import is_foreign
from sourcedesk.core.text.words import sentence_spans, shorten, trimmed
from sourcedesk.core.values.find import find_values

SentenceSplitter = Callable[[str, str], list[tuple[int, int, str]] | None]
"""From a sentence and the text before it to its claims, or None to leave it to the rules."""

_HEADING = "This is a heading."
_COLUMN_NAMES = "These are a table's column names."
_REASONING = "This is the agent's reasoning, and no part of its reply."
_TASK_STATES = {"[ ] ": "not done", "[x] ": "done", "[X] ": "done"}
_NUMBER = re.compile(r"[*_]{0,2}\d{1,2}[.)] ")
_SERIES = re.compile(r"(?<![\d.])(?:[-$€£]{0,2}\d[\d.]{0,20}%?, ){12}(?=(?:[-$€£]{0,2}\d[\d.]{0,20}%?, ){2})")
_LONGEST_WHOLE, _LONGEST_REPLY = 1200, 16


def split_claims(answer: str, splitter: SentenceSplitter | None = None, question: str = "") -> list[Claim]:
    return _Splitter(answer, splitter, question).claims()


def has_content(answer: str, question: str = "") -> bool:
    """Whether it says anything to the user. A greeting does; a label, reasoning or a stray tick does not."""
    claims = split_claims(answer, question=question)
    return any(claim.not_a_claim not in (_HEADING, _COLUMN_NAMES, _REASONING) for claim in claims)


class _Splitter:
    def __init__(self, answer: str, splitter: SentenceSplitter | None, question: str) -> None:
        self._answer = answer
        self._splitter = splitter
        self._asked = replies.what_was_asked(question)
        self._blocks = read_blocks(answer)
        self._parents = {parent for block in self._blocks for parent in block.parents}
        self._contexts = read_contexts(answer, [block for block in self._blocks if block.kind != "reasoning"])
        self._antecedents = Antecedents()
        self._previous = self._first_cell = ""
        self._has_stated = self._was_in_a_list = False

    def claims(self) -> list[Claim]:
        scope = {parent: last_sentence(self._answer, parent) for parent in self._parents if parent.kind != "table_head"}
        claims = []
        for block in self._blocks:
            if block.kind == "reasoning":
                claims.append(Claim(*block.span, self._plain(block.span), block.span, not_a_claim=_REASONING))
                continue
            context = self._contexts[block]
            scopes = tuple(scope[parent] for parent in block.parents if parent in scope)
            lead_ins = " ".join(map(self._plain, scopes[:2]))
            for claim in self._block_claims(block, list(context.parts)):
                background = f"{lead_ins} {claim.background}".strip()
                beside = context.fields_beside
                claims.append(
                    replace(claim, scopes=scopes, background=background, topic=context.topic, fields_beside=beside)
                )
        return self._with_assent(claims)

    def _plain(self, span: Span) -> str:
        return plain(self._answer[span[0] : span[1]])

    def _words(self, span: Span, context: list[str]) -> str:
        written = self._answer[span[0] : span[1]]
        text = plain_with_links(written) or written
        return ticks_in_words(text, about=" ".join([*context, self._asked]))

    def _block_claims(self, block: Block, context: list[str]) -> Iterator[Claim]:
        written = self._answer[block.start : block.end]
        if not any(map(str.isalnum, written)) and not (has_ticks(written) and (context or self._asked)):
            return
        # After a list, "these" are its items, and not the subject of its last line.
        if block.kind != "paragraph" or self._was_in_a_list:
            self._antecedents.start_a_section()
        self._was_in_a_list = block.kind in ("item", "table_row")
        text = self._plain(block.span) or written.strip("*_")
        is_short = len(text) < _LONGEST_WHOLE
        if block.kind == "table_head" and not any(value.kind == "number" and value.unit for value in find_values(text)):
            self._first_cell = ""
            yield Claim(*block.span, text, block.span, not_a_claim=_COLUMN_NAMES)
        elif block.kind == "table_row" and is_short:
            yield self._claim(block.span, block.span, self._row_statement(block, context), context)
        elif block.kind == "code" and (fields := json_claims(self._answer, *block.span, context)):
            yield from fields
        elif block.kind == "code" and is_short:
            yield self._claim(block.span, block.span, " ".join(written.split()), context)
        elif self._is_a_bare_heading(block, text):
            yield Claim(*block.span, text, block.span, not_a_claim=_HEADING)
        else:
            for sentence in self._sentences(block):
                yield from self._sentence_claims(block, sentence, context)

    def _is_a_bare_heading(self, block: Block, text: str) -> bool:
        """With nothing under it, a bold line is a statement. A bullet with details under it is one of a list."""
        heads_something = block in self._parents and block.kind != "item"
        is_a_verdict = replies.is_a_verdict(text) or has_ticks(text)
        return (heads_something or text.endswith(":")) and is_label(without_number(plain(text))) and not is_a_verdict

    def _sentences(self, block: Block) -> list[Span]:
        """A heading's number is no sentence, and a tick after a full stop belongs to the words before it."""
        number = _NUMBER.match(self._answer, *block.span)
        spans: list[Span] = []
        for start, end in sentence_spans(self._answer, number.end() if number else block.start, block.end):
            is_wordless = not any(map(str.isalnum, self._answer[start:end]))
            spans.append((spans.pop()[0] if spans and is_wordless else start if spans else block.start, end))
        return [part for span in spans for part in self._in_short_series(span)] or [trimmed(self._answer, *block.span)]

    def _in_short_series(self, sentence: Span) -> list[Span]:
        """The judge loses its way in a long series of figures, even where each is right."""
        cuts = [series.end() for series in _SERIES.finditer(self._answer, *sentence)]
        return [trimmed(self._answer, *span) for span in pairwise([sentence[0], *cuts, sentence[1]])]

    def _row_statement(self, row: Block, context: list[str]) -> str:
        names, cells = (table_cells(self._answer[block.start : block.end]) for block in (row.parents[0], row))
        names = [*map(plain, names), *[""] * (len(cells) - len(names))]
        about = " ".join([*names, *context, self._asked])
        # An empty first cell means the same as the one above.
        cells[0] = self._first_cell = cells[0] or self._first_cell
        cells = [ticks_in_words(plain_with_links(cell), about) for cell in cells]
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)

    def _claim(self, span: Span, sentence: Span, statement: str, context: list[str], subject: str = "") -> Claim:
        self._has_stated = True
        above = joined(context, statement)
        return Claim(*span, f"{above}: {statement}" if above else statement, sentence, f"{above} {subject}".strip())

    def _reply(self, claim: Claim, text: str) -> Claim:
        self._has_stated = True
        return replace(
            claim, text=replies.with_question(self._asked, text), answers_the_question=True, not_a_claim=None
        )

    def _sentence_claims(self, block: Block, sentence: Span, context: list[str]) -> Iterator[Claim]:
        text = self._words(sentence, context)
        whole = Claim(*sentence, text, sentence)
        if self._asked and self._needs_the_question(block, sentence, text, context):
            self._antecedents.resolve(text, borrows_subject=False)
            yield self._reply(whole, text)
            return
        if reason := why_not_a_claim(text):
            yield replace(whole, not_a_claim=reason)
            return
        background, self._previous = self._previous, shorten(text, 40)
        task = _TASK_STATES.get(self._answer[max(block.start - 4, 0) : block.start])
        for span, statement, subject, hint in self._model_parts(sentence, background) or self._rule_parts(
            sentence, context
        ):
            if reason := why_not_a_claim(statement):
                yield Claim(*span, statement, sentence, not_a_claim=reason)
                continue
            statement = without_number(f"{statement.rstrip('.')}: {task}" if task else statement)
            yield replace(self._claim(span, sentence, statement, [hint, *context], subject), background=background)
            background = statement

    def _needs_the_question(self, block: Block, sentence: Span, text: str, context: list[str]) -> bool:
        written = self._answer[sentence[0] : sentence[1]]
        if context or text.endswith((":", "?")) or is_foreign(text):
            return False
        if replies.is_a_verdict(text) or not any(map(str.isalnum, written)):
            return block.kind != "item" or not self._has_stated
        if why_not_a_claim(text) or replies.is_assent(text) or has_ticks(written):
            return False
        if points_back(text):
            return not self._has_stated and len(text.split()) <= _LONGEST_REPLY
        stands_alone = sentence == block.span and block not in self._parents
        is_placed_as_a_reply = (not self._has_stated and block not in self._parents) or (
            stands_alone and (block.kind == "item" or bool(find_values(text)))
        )
        is_emphasised = stands_alone and (
            block.kind == "heading" or (written.endswith("**") and written.startswith("**"))
        )
        return is_placed_as_a_reply and replies.is_bare(text, is_emphasised)

    def _with_assent(self, claims: list[Claim]) -> list[Claim]:
        """Before a real answer "Absolutely!" is a courtesy, unless a yes was asked for. Alone, it is the answer."""
        assents = {claim for claim in claims if replies.is_assent(self._plain(claim.sentence))}
        is_alone = all(claim.not_a_claim or claim in assents for claim in claims)
        asks_back = any(claim.text.endswith("?") or claim.text.startswith("Please") for claim in claims)
        if not self._asked or not (replies.asks_yes_or_no(self._asked) or (is_alone and not asks_back)):
            return claims
        return [self._reply(c, self._plain(c.sentence)) if c in assents and not c.scopes else c for c in claims]

    def _model_parts(self, sentence: Span, background: str) -> list[tuple[Span, str, str, str]]:
        start, end = sentence
        parts = self._splitter(self._answer[start:end], background) if self._splitter else None
        return [((start + first, start + last), plain_with_links(text), "", "") for first, last, text in parts or ()]

    def _rule_parts(self, sentence: Span, context: list[str]) -> list[tuple[Span, str, str, str]]:
        return [
            (span, *self._antecedents.resolve(self._words(span, context), borrows_subject))
            for span, borrows_subject in clauses(self._answer, *sentence)
        ]
