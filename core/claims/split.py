"""Cutting an answer into claims, so that every word of it belongs to one."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sourcedesk.core.claims.blocks import Block, read_blocks, table_cells
from sourcedesk.core.claims.chat import is_label, why_not_a_claim
from sourcedesk.core.claims.claim import Claim, Span
from sourcedesk.core.claims.grammar import clauses, is_a_doctor, is_person, reports, resolve_pronoun, subject_of
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.claims.subjects import Subjects, fields_beside, last_sentence
from sourcedesk.core.text.words import sentence_spans, shorten
from sourcedesk.core.values.find import find_values

SentenceSplitter = Callable[[str, str], list[tuple[int, int, str]] | None]
"""From a sentence and the text before it to its claims, or None to leave it to the rules."""


def split_claims(answer: str, splitter: SentenceSplitter | None = None, question: str = "") -> list[Claim]:
    return _Splitter(answer, splitter).claims()


def has_content(answer: str, question: str = "") -> bool:
    return any(map(str.isalnum, answer))


class _Splitter:
    def __init__(self, answer: str, splitter: SentenceSplitter | None) -> None:
        self._answer = answer
        self._splitter = splitter
        self._previous = self._antecedent = self._person = ""
        self._is_a_reporter = False
        self._subjects = Subjects(answer)

    def claims(self) -> list[Claim]:
        blocks = list(read_blocks(self._answer))
        parents = {parent for block in blocks for parent in block.parents}
        claims, beside = [], fields_beside(self._answer, blocks)
        for block in blocks:
            scopes = tuple(last_sentence(self._answer, above) for above in block.parents if above.kind != "table_head")
            for claim in self._block_claims(block, block in parents):
                if any(map(str.isalnum, self._answer[claim.start : claim.end])):
                    lead_ins = " ".join(self._plain(scope) for scope in scopes[:2])
                    background = f"{lead_ins} {claim.background}".strip()
                    claims.append(
                        replace(claim, scopes=scopes, background=background, fields_beside=beside.get(block, ()))
                    )
        return claims

    def _plain(self, span: Span) -> str:
        return plain(self._answer[span[0] : span[1]])

    def _block_claims(self, block: Block, has_children: bool) -> Iterator[Claim]:
        text = self._plain(block.span)
        whole = Claim(block.start, block.end, text, block.span)
        subject, topic = self._subjects.read(block, text)
        if block.kind == "table_head" and not any(value.kind == "number" and value.unit for value in find_values(text)):
            yield replace(whole, not_a_claim="These are a table's column names.")
        elif block.kind == "table_row" and len(text) < 1200:
            yield replace(whole, text=self._row_statement(block))
        elif block.kind == "code" and len(text) < 1200:
            yield whole
        elif (block.kind == "heading" or has_children) and is_label(text):
            yield replace(
                whole, text=text or self._answer[block.start : block.end].strip("*_"), not_a_claim="This is a heading."
            )
        else:
            for sentence in sentence_spans(self._answer, *block.span):
                yield from (replace(claim, topic=topic) for claim in self._sentence_claims(sentence, subject))

    def _row_statement(self, row: Block) -> str:
        head = row.parents[0]
        names, cells = (table_cells(self._answer[block.start : block.end]) for block in (head, row))
        names += [""] * (len(cells) - len(names))
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)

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
            if is_a_doctor(self._antecedent):
                # A later "she" is as often the patient.
                self._person = ""
            elif is_person(self._antecedent):
                self._person = self._antecedent
            parts.append((span, text, subject))
        return parts
