"""An answer part of the way through its repair, and what is still held in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sourcedesk.core.claims.blocks import Block, read_blocks
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.repair.edits import Edit, changes_of, moved_span
from sourcedesk.core.repair.labelled import as_labelled, still_fine, unmended
from sourcedesk.core.report import ClaimReport, Finding, Report, SourceSpan
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text.words import sentence_spans, terms_of
from sourcedesk.core.trace import Label, Trace
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.decision import decision_of

_EVEN_ODDS = 0.5


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence, a table row or a stretch of code, with the claims that it was split into."""

    start: int
    end: int
    block: Block
    claims: tuple[ClaimReport, ...]
    faulty: tuple[ClaimReport, ...]
    """Those that the repair is to mend or remove."""
    is_protected: bool
    """Some of it was found fine by a reviewer, or is left for one to decide on, and so may not go."""

    @property
    def has_more_to_keep(self) -> bool:
        return self.is_protected or any(claim.verdict == "supported" for claim in self.claims)


@dataclass(frozen=True)
class Draft:
    trace: Trace
    """With the original answer."""
    sources: Mapping[str, Source]
    first_report: Report
    edits: tuple[Edit, ...]
    report: Report
    labels: Sequence[Label] = ()
    """What reviewers found wrong or fine in the original."""
    drop_unsure: bool = False
    """Nobody will review the result, so whatever is held has to be mended or go."""

    @property
    def text(self) -> str:
        return self.report.answer

    @cached_property
    def blocks(self) -> list[Block]:
        return list(read_blocks(self.text))

    @cached_property
    def labelled(self) -> Report:
        return as_labelled(self.report, self.labels, self.edits)

    @property
    def claims(self) -> tuple[ClaimReport, ...]:
        return self.labelled.claims

    @cached_property
    def sentences(self) -> list[Sentence]:
        sentences = []
        for block in self.blocks:
            inside = [claim for claim in self.claims if overlap(block.span, (claim.start, claim.end))]
            for span in _sentence_spans(self.text, block, inside):
                claims = tuple(claim for claim in inside if overlap(span, (claim.start, claim.end)))
                faulty = tuple(filter(self._is_faulty, claims))
                is_protected = any(self._is_protected(claim) for claim in claims if claim not in faulty)
                sentences.append(Sentence(*span, block, claims, faulty, is_protected))
        return sentences

    @cached_property
    def faults(self) -> list[tuple[Sentence, ClaimReport]]:
        return [(sentence, claim) for sentence in self.sentences for claim in sentence.faulty]

    @cached_property
    def written(self) -> list[Span]:
        """Where the edits have put new words."""
        changes = changes_of(self.edits)
        return [moved_span(change.start, change.end, changes) for change in changes if change.text]

    def with_doubts(self, doubt: Callable[[ClaimReport], str | None]) -> "Draft":
        """Each passing claim for which `doubt` gives a reason is held as unsure, since no fault was found in it."""
        if self.report.decision == "unavailable":
            return self
        claims = tuple(
            _doubted(claim, reason) if not claim.held and (reason := doubt(claim)) else claim
            for claim in self.report.claims
        )
        return replace(self, report=self.report.model_copy(update={"claims": claims, "decision": decision_of(claims)}))

    def is_flagged(self, claim: ClaimReport) -> bool:
        """A reviewer labelled it wrong."""
        return any(overlap(span, (claim.start, claim.end)) for span, _ in unmended(self.labels, self.edits))

    def is_found_fine(self, claim: ClaimReport) -> bool:
        return any(overlap(span, (claim.start, claim.end)) for span in self._fine)

    @cached_property
    def _fine(self) -> list[Span]:
        return still_fine(self.labels, self.edits)

    def _is_faulty(self, claim: ClaimReport) -> bool:
        if not claim.held or self.is_flagged(claim):
            return claim.held
        return not self.is_found_fine(claim) and (self.drop_unsure or not is_a_doubt(claim))

    def _is_protected(self, claim: ClaimReport) -> bool:
        return claim.held or (claim.verdict == "supported" and self.is_found_fine(claim))

    def values_in(self, claim: ClaimReport) -> list[Value]:
        found = find_values(blank_markup(self.text[claim.start : claim.end]))
        return [replace(value, start=value.start + claim.start, end=value.end + claim.start) for value in found]

    def places_of(self, value: Value) -> list[tuple[Source, Piece]]:
        """Where the sources have it. A call's arguments are the agent's own words."""
        pieces = ((source, piece) for source in self.sources.values() for piece in source.pieces)
        return [(source, piece) for source, piece in pieces if not piece.is_argument and has(piece, value)]

    def source_of(self, claim: ClaimReport) -> Source | None:
        """The source that the claim was compared with."""
        names = [claim.source_id, *(evidence.source_id for evidence in claim.evidence), *claim.stated_source_ids]
        return next((self.sources[name] for name in names if name and name in self.sources), None)


def is_a_doubt(claim: ClaimReport) -> bool:
    """It is held, but not for anything that was found wrong with it."""
    return claim.unsure or claim.verdict == "unverifiable"


def is_probably_true(claim: ClaimReport) -> bool:
    """It is only miscredited, or is faulted at no more than even odds. Removing it would as likely lose a fact."""
    if claim.verdict == "contradicted":
        return claim.risk < _EVEN_ODDS
    # A figure that no source has may be a sum that was not found. Its rule alone brings the risk to even odds.
    lacks_a_value = any(words.rule in ("missing_value", "missing_count") for words in claim.mismatches)
    return claim.verdict == "wrong_source" or (lacks_a_value and claim.risk <= _EVEN_ODDS)


def is_cited_exactly(claim: ClaimReport) -> bool:
    """By a marker, link or id, and not only in words."""
    return any(credit.style != "phrase" for credit in claim.credits)


def has(piece: Piece, claimed: Value) -> bool:
    if claimed.kind == "name":
        return piece.text_terms == terms_of(claimed.text)
    return any(bears_out(value, claimed) for value in piece.values)


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def evidence_pieces(source: Source, claim: ClaimReport) -> list[Piece]:
    def is_in(evidence: SourceSpan, piece: Piece) -> bool:
        span = (piece.start, piece.start + len(piece.text)) if piece.start is not None else (0, 0)
        return evidence.source_id == source.id and overlap(span, (evidence.start, evidence.end))

    return [piece for piece in source.pieces if any(is_in(evidence, piece) for evidence in claim.evidence)]


def _doubted(claim: ClaimReport, reason: str) -> ClaimReport:
    doubt = Finding(verdict="unsupported", reason=reason, source_id=claim.source_id, unsure=True)
    return claim.model_copy(update={"held": True, "if_held": doubt, "if_passed": None, **doubt.model_dump()})


def _sentence_spans(text: str, block: Block, claims: Sequence[ClaimReport]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sentence_spans(text, *block.span):
        if spans and any(claim.start < spans[-1][1] and start < claim.end for claim in claims):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
