"""An answer part of the way through its repair, and what is still held in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sourcedesk.core.claims.blocks import Block, read_blocks
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.repair.labelled import labelled_claims, unmended
from sourcedesk.core.report import ClaimReport, Report, SourceSpan
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text.words import sentence_spans
from sourcedesk.core.trace import Label, Trace


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence, a table row or a stretch of code, with the claims that it was split into."""

    start: int
    end: int
    block: Block
    claims: tuple[ClaimReport, ...]

    @property
    def held(self) -> tuple[ClaimReport, ...]:
        return tuple(claim for claim in self.claims if claim.held)

    @property
    def is_partly_supported(self) -> bool:
        return any(claim.verdict == "supported" for claim in self.claims)


@dataclass(frozen=True)
class Draft:
    trace: Trace
    """With the original answer."""
    sources: Mapping[str, Source]
    edits: tuple[Edit, ...]
    report: Report
    labels: Sequence[Label] = ()
    """What reviewers found wrong or fine in the original."""

    @property
    def text(self) -> str:
        return self.report.answer

    @cached_property
    def blocks(self) -> list[Block]:
        return list(read_blocks(self.text))

    @cached_property
    def claims(self) -> tuple[ClaimReport, ...]:
        return labelled_claims(self.report, self.labels, self.edits)

    def is_flagged(self, claim: ClaimReport) -> bool:
        return any(overlap(span, (claim.start, claim.end)) for span, _ in unmended(self.labels, self.edits))

    @cached_property
    def sentences(self) -> list[Sentence]:
        sentences = []
        for block in self.blocks:
            inside = [claim for claim in self.claims if overlap(block.span, (claim.start, claim.end))]
            for span in _sentence_spans(self.text, block, inside):
                claims = tuple(claim for claim in inside if overlap(span, (claim.start, claim.end)))
                sentences.append(Sentence(*span, block, claims))
        return sentences

    @cached_property
    def holds(self) -> list[tuple[Sentence, ClaimReport]]:
        return [(sentence, claim) for sentence in self.sentences for claim in sentence.held]

    def source_of(self, claim: ClaimReport) -> Source | None:
        """The source that the claim was compared with."""
        names = [claim.source_id, *(evidence.source_id for evidence in claim.evidence), *claim.stated_source_ids]
        return next((self.sources[name] for name in names if name and name in self.sources), None)


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def evidence_pieces(source: Source, claim: ClaimReport) -> list[Piece]:
    def is_in(evidence: SourceSpan, piece: Piece) -> bool:
        span = (piece.start, piece.start + len(piece.text)) if piece.start is not None else (0, 0)
        return evidence.source_id == source.id and overlap(span, (evidence.start, evidence.end))

    return [piece for piece in source.pieces if any(is_in(evidence, piece) for evidence in claim.evidence)]


def _sentence_spans(text: str, block: Block, claims: Sequence[ClaimReport]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sentence_spans(text, *block.span):
        if spans and any(claim.start < spans[-1][1] and start < claim.end for claim in claims):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
