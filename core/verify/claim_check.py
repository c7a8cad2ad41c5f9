"""A claim set against its evidence: what the rules found, and what the judge made of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from sourcedesk.core.models.protocols import Pair, Scores
from sourcedesk.core.sources import Source
from sourcedesk.core.verify.differences import find_differences
from sourcedesk.core.verify.differences.difference import Difference
from sourcedesk.core.verify.premise import write_premise
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault

_HOPELESS, _LIKELY, _SURE = 0.08, 0.55, 0.7
_ELSEWHERE = 0.55
_SUSPECTED = 0.3


def pair_for(query: Query, evidence: Evidence) -> Pair:
    return Pair(write_premise(query, evidence), query.statement)


@dataclass(frozen=True)
class ScoredPair:
    evidence: Evidence
    faults: Mapping[str, Fault]
    scores: Scores

    @property
    def is_ruled_out(self) -> bool:
        return any(fault.is_decisive for fault in self.faults.values())

    @property
    def truth(self) -> float:
        """How far the evidence bears out the statement, whichever source it credits."""
        is_false = any(fault.is_decisive and fault.verdict != "wrong_source" for fault in self.faults.values())
        return 0.0 if is_false else self.scores.entailment


def calls_for_more(query: Query, first: ScoredPair) -> bool:
    """Whether a second pair could change the verdict."""
    credited = query.credited()
    is_as_credited = not credited or first.evidence.sources[0] in credited
    if not is_as_credited or first.is_ruled_out:
        return bool(credited)
    if first.scores.no_claim >= _LIKELY:
        return False
    # Outside these bounds more evidence seldom changes the judge's mind, and costs more than the first did.
    return (0.0 if credited else _HOPELESS) <= first.scores.entailment < (_SURE if credited else _LIKELY)


@dataclass(frozen=True)
class ClaimCheck:
    query: Query
    ranking: Mapping[Source, float]
    pairs: tuple[ScoredPair, ...]
    """One or two, or none where no source has anything to read."""

    @property
    def best(self) -> ScoredPair:
        """The pair most in the claim's favour, credit included. That of a credited source needs only be fair."""
        credited = self.query.credited()

        def favour(pair: ScoredPair) -> float:
            is_elsewhere = "wrong_credit" in pair.faults or (credited and pair.evidence.sources[0] not in credited)
            return pair.scores.entailment * (_ELSEWHERE if is_elsewhere else 1.0)

        return max((pair for pair in self.pairs if not pair.is_ruled_out), key=favour, default=self.pairs[0])

    @property
    def truest(self) -> ScoredPair:
        return max(self.pairs, key=lambda pair: pair.truth)

    @cached_property
    def differences(self) -> list[Difference]:
        """None are looked for where the judge sees no sign of one."""
        best = self.best
        is_suspected = best.is_ruled_out or best.scores.contradiction >= _SUSPECTED
        return find_differences(self.query, best.evidence) if is_suspected else []
