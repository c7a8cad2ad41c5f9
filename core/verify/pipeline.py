"""A claim's way through the verifier: evidence, rules and judge, once more if that leaves doubt, then its report."""

import time
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sourcedesk.core.claims.split import SentenceSplitter
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.shared import SharedModels
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import ClaimReport, SourceReport
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.claim_check import ClaimCheck, ScoredPair, calls_for_more, pair_for
from sourcedesk.core.verify.claim_report import report_claim, unjudged
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.retrieve import Retriever
from sourcedesk.core.verify.rules import find_faults
from sourcedesk.core.verify.trace_check import prepare

_CLAIMS_AT_ONCE = 64
"""What retrieval keeps for a claim is let go after its turn, so that memory does not grow with the answer."""


@dataclass(frozen=True)
class Pipeline:
    options: VerifierOptions
    models: SharedModels
    splitter: SentenceSplitter | None
    seconds: MutableMapping[str, float]
    """Each stage's time is added to this."""
    knowledge: Knowledge | None = None

    def run(self, trace: Trace) -> tuple[tuple[SourceReport, ...], tuple[ClaimReport, ...]]:
        with self._timed("sources and claims"):
            prepared = prepare(trace, self.options, self.splitter, self.knowledge)
        reports = {claim: unjudged(claim, finding) for claim, finding in prepared.settled.items()}
        positions = range(len(prepared.queries))
        for start in positions[::_CLAIMS_AT_ONCE]:
            with self._timed("embedding and ranking"):
                retrievers = prepared.retrievers(positions[start : start + _CLAIMS_AT_ONCE], self.models.embed)
            checks = self.check(retrievers)
            with self._timed("reports"):
                reports |= {check.query.claim: report_claim(check) for check in checks}
        return tuple(source.report() for source in prepared.sources), tuple(reports[claim] for claim in prepared.claims)

    def check(self, retrievers: Sequence[Retriever]) -> list[ClaimCheck]:
        with self._timed("evidence and rules"):
            found = {retriever: retriever.first() for retriever in retrievers}
        first = self._scored(found)
        with self._timed("evidence and rules"):
            found = {one: one.second(pair.evidence) for one, pair in first.items() if calls_for_more(one.query, pair)}
        second = self._scored(found)
        return [
            ClaimCheck(one.query, one.ranking, tuple(scored[one] for scored in (first, second) if one in scored))
            for one in retrievers
        ]

    def _scored(self, retrieved: Mapping[Retriever, Evidence | None]) -> dict[Retriever, ScoredPair]:
        readable = [(one, evidence) for one, evidence in retrieved.items() if evidence]
        with self._timed("evidence and rules"):
            pairs = [pair_for(one.query, evidence) for one, evidence in readable]
            faults = [find_faults(one.query, evidence) for one, evidence in readable]
        with self._timed("nli"):
            scores = self.models.judge(pairs)
        scored = zip(readable, faults, scores, strict=True)
        return {one: ScoredPair(evidence, found, judged) for (one, evidence), found, judged in scored}

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - started
