"""One trace made ready for the models: its sources, its claims, and what each claim looks for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sourcedesk.core.attribution.credited import Attributor
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.claims.fields import as_a_field
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.claims.split import SentenceSplitter, split_claims
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.protocols import Vectors
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Finding
from sourcedesk.core.sources import Source, read_sources
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text.language import is_foreign
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.arithmetic.operands import grounded
from sourcedesk.core.verify.arithmetic.search import Operand
from sourcedesk.core.verify.reply import require_whole_reply
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.relevance import Relevance
from sourcedesk.core.verify.retrieval.retrieve import Retriever

_NEIGHBOURS, _FIGURES_A_NEIGHBOUR = 8, 8
_CLOSING = len("\n}")


@dataclass(frozen=True)
class TraceCheck:
    sources: Sequence[Source]
    claims: Sequence[Claim]
    settled: Mapping[Claim, Finding]
    """The claims that need no model."""
    queries: Sequence[Query]
    """For all the others."""

    def figures_around(self, at: int) -> Iterator[Operand]:
        """A total may build on any figure before it, which is held itself if it is wrong, but never in a circle."""
        for other in (at + sign * distance for distance in range(1, _NEIGHBOURS + 1) for sign in (-1, 1)):
            if 0 <= other < len(self.queries):
                values = self.queries[other].values[:_FIGURES_A_NEIGHBOUR]
                known = {figure.value: figure for figure in grounded(self.queries[other], values)}
                usable = (value for value in values if value in known or (other < at and not value.is_count))
                yield from (known.get(value, Operand(value)) for value in usable)

    def retrievers(self, positions: Sequence[int], embed: Callable[[list[str]], Vectors]) -> list[Retriever]:
        """For the queries at these positions."""
        ranked = [Relevance(self.queries[at]) for at in positions]
        vectors = embed([text for one in ranked for text in (*one.texts(), *one.query.credit.texts())])
        for relevance in ranked:
            relevance.query.credit.resolve(vectors)
        return [
            Retriever(one, vectors, list(self.figures_around(at))) for at, one in zip(positions, ranked, strict=True)
        ]


def prepare(
    trace: Trace, options: VerifierOptions, splitter: SentenceSplitter | None = None, knowledge: Knowledge | None = None
) -> TraceCheck:
    options.check_trace(trace)
    require_whole_reply(trace)
    sources = read_sources(trace, options.tools)
    if len(sources) > options.max_sources:
        raise options.exceeded("max_sources", f"the trace has {len(sources):,} sources")
    claims = split_claims(trace.answer, splitter, trace.question)
    if len(claims) > options.max_claims:
        raise options.exceeded("max_claims", f"the answer has {len(claims):,} claims")
    if knowledge:
        sources += knowledge.sources_for((claim.text for claim in claims if not claim.not_a_claim), sources)
    index = EvidenceIndex(sources)
    attributor = Attributor(trace, index)
    settled = {claim: finding for claim in claims if (finding := _settle(trace.answer, claim, attributor, index))}
    judged = (claim for claim in claims if claim not in settled)
    queries = [Query(trace.answer, trace.question, claim, attributor.attribution(claim), index) for claim in judged]
    return TraceCheck(sources, claims, settled, queries)


def _settle(answer: str, claim: Claim, attributor: Attributor, index: EvidenceIndex) -> Finding | None:
    if any(start <= claim.start and claim.end <= end + _CLOSING for start, end in attributor.markers.references):
        return Finding(verdict="not_a_claim", reason="This is a reference to a source.")
    if is_foreign(_own_words(answer[claim.start : claim.end], index)):
        return Finding(verdict="unverifiable", reason="This is not in English, which is all that the models can judge.")
    return Finding(verdict="not_a_claim", reason=claim.not_a_claim) if claim.not_a_claim else None


def _own_words(written: str, index: EvidenceIndex) -> str:
    """Without a field's value that is copied whole from a record, which may be in any language."""
    text = plain(written)
    name, value = as_a_field(text)
    copied = value.partition(" (")[0]
    pieces = (piece for term in sorted(terms_of(copied))[:1] for piece in index.pieces_with(term))
    return name if name and any(piece.text == copied for piece in pieces) else text
