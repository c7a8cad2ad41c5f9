"""Training examples: the very pairs that the verifier would score, with what the labels say about them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.cache import ResultCache
from sourcedesk.core.models.protocols import Embedder, Pair, Vectors
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.sources import Source
from sourcedesk.core.trace import Label, Trace
from sourcedesk.core.verify.claim_check import pair_for
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.retrieve import Retriever
from sourcedesk.core.verify.trace_check import prepare

_SECOND_PAIRS_KEPT = 0.1


@dataclass(frozen=True)
class Example:
    """A label covers a sentence, which may be several claims with two pairs each.

    So an example is a bag: if entailed, at least one of its pairs is; if not, at least one is not.
    None marks what the label does not say.
    """

    pairs: tuple[Pair, ...]
    relation: Literal["entailment", "neutral", "contradiction"]
    miscredit: bool | None = None
    no_claim: bool | None = None
    weight: float = 1.0

    @property
    def is_bad(self) -> bool:
        return self.relation != "entailment" or bool(self.miscredit)


@dataclass(frozen=True)
class Retrieved:
    """A labelled claim with its first evidence."""

    retriever: Retriever
    first: Evidence

    @property
    def query(self) -> Query:
        return self.retriever.query

    def both(self, *, sampled: bool) -> list[Evidence]:
        """With `sampled`, only a fixed sample of claims get their second, which would otherwise double the work."""
        is_kept = not sampled or zlib.crc32(ascii(self.query.statement).encode()) % 100 < 100 * _SECOND_PAIRS_KEPT
        second = self.retriever.second(self.first) if is_kept else None
        return [self.first, second] if second else [self.first]


class ExampleMaker:
    def __init__(self, options: VerifierOptions, embedder: Embedder) -> None:
        self._options, self._embedder = options, embedder
        self._vectors = ResultCache[str, NDArray[np.float32]](200_000)

    def retrieve(self, trace: Trace, knowledge: Knowledge | None = None) -> list[Retrieved]:
        """For the claims under a label."""
        if trace.incomplete or not trace.labels:
            return []
        prepared = prepare(trace, self._options, knowledge=knowledge)
        claims = enumerate(query.claim for query in prepared.queries)
        labelled = [at for at, claim in claims if any(overlap(claim, label) > 0 for label in trace.labels)]
        return [Retrieved(one, first) for one in prepared.retrievers(labelled, self._embed) if (first := one.first())]

    def _embed(self, texts: list[str]) -> Vectors:
        return dict(zip(texts, self._vectors.results(texts, self._embedder.embed), strict=True))


def examples_of(trace: Trace, claims: Sequence[Retrieved]) -> Iterator[Example]:
    for label in trace.labels:
        yield from examples_under(label, [one for one in claims if overlap(one.query.claim, label) > 0])


def examples_under(label: Label, claims: Sequence[Retrieved]) -> Iterator[Example]:
    if label.label in ("contradicted", "unsupported"):
        yield from _false(claims, label)
        return
    for claim in claims:
        if label.label == "not_a_claim":
            yield Example((pair_for(claim.query, claim.first),), "entailment", miscredit=False, no_claim=True)
        elif label.label == "supported":
            yield from _true(claim, label, is_alone=len(claims) == 1)
        elif len(claims) == 1 or claim.query.credit.named or claim.query.credit.is_exact:
            # Only one clause of a sentence may carry its credit.
            yield from _miscredited(claim, label)


def without_conflicts(examples: Sequence[Example]) -> list[Example]:
    """Once each, and with no pair blamed that another label clears: a faulty sentence may have sound clauses."""
    cleared = {pair for e in examples if not e.is_bad for pair in e.pairs}
    kept = []
    for example in dict.fromkeys(examples):
        if pairs := tuple(pair for pair in example.pairs if not (example.is_bad and pair in cleared)):
            kept.append(replace(example, pairs=pairs))
    return kept


def _is_among(source: Source, names: Sequence[str]) -> bool:
    return any(source.id == name or source.id.startswith(f"{name}#") for name in names)


def _false(claims: Sequence[Retrieved], label: Label) -> Iterator[Example]:
    relation: Literal["neutral", "contradiction"] = "neutral" if label.label == "unsupported" else "contradiction"
    if len(claims) > 1:
        yield Example(tuple(pair_for(claim.query, claim.first) for claim in claims), relation, no_claim=False)
    elif claims:
        query, (first, *second) = claims[0].query, claims[0].both(sampled=True)
        is_rightly_credited = not query.credit.named or _is_among(first.sources[0], label.source_ids or ())
        yield Example((pair_for(query, first),), relation, False if is_rightly_credited else None, no_claim=False)
        # A lenient second pair would undo the catch.
        for other in second:
            is_wider = other.sources[0] is first.sources[0]
            yield Example((pair_for(query, other),), relation if is_wider else "neutral", no_claim=False)


def _true(claim: Retrieved, label: Label, is_alone: bool) -> Iterator[Example]:
    query, names = claim.query, label.source_ids or [source.id for source in claim.query.credited()]
    # Some data sets call chat supported, and give neither a kind nor a source.
    no_claim = False if is_alone and (label.kind or label.source_ids) else None

    def has_it(evidence: Evidence) -> bool:
        return not names or any(_is_among(source, names) for source in evidence.sources)

    both = claim.both(sampled=has_it(claim.first))
    right = [evidence for evidence in both if has_it(evidence)]
    if not label.source_ids and not has_it(claim.first):
        # What was taken for a credit may be none.
        yield Example(tuple(pair_for(query, evidence) for evidence in both), "entailment", False, no_claim)
        return
    yield from (Example((pair_for(query, evidence),), "entailment", False, no_claim) for evidence in right)
    for evidence in both if label.source_ids and right and is_alone else ():
        if evidence not in right:
            yield Example((pair_for(query, evidence),), "neutral", no_claim=False, weight=0.5)


def _miscredited(claim: Retrieved, label: Label) -> Iterator[Example]:
    query, credited = claim.query, claim.query.credited()
    for evidence in claim.both(sampled=not credited):
        if label.source_ids:
            has_it = any(_is_among(source, label.source_ids) for source in evidence.sources)
        else:
            has_it = any(source not in credited for source in evidence.sources)
        if not has_it:
            yield Example((pair_for(query, evidence),), "neutral", no_claim=False, weight=0.7)
        elif not query.credit.is_exact:
            # A marker is not in the hypothesis, so the judge could not see that it is wrong.
            yield Example((pair_for(query, evidence),), "entailment", miscredit=True, no_claim=False)
