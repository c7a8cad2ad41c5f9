"""Training examples: the very pairs that the verifier would score, with what the labels say about them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.models.cache import ResultCache
from sourcedesk.core.models.protocols import Embedder, Pair
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.trace import Label, Trace
from sourcedesk.core.verify.claim_check import ClaimCheck
from sourcedesk.core.verify.scored_pair import ScoredPair
from sourcedesk.core.verify.trace_check import TraceCheck

_OTHER_SOURCES_KEPT = 0.3


@dataclass(frozen=True)
class Example:
    """A label covers a sentence, which may be several claims with several readings each.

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


class ExampleMaker:
    def __init__(self, options: VerifierOptions, embedder: Embedder) -> None:
        self._options, self._embedder = options, embedder
        self._vectors = ResultCache[str, NDArray[np.float32]](50_000)

    def inquiries(self, trace: Trace) -> list[ClaimCheck]:
        """Those under a label, each with all its readings."""
        inquiries = TraceCheck(trace, self._options).inquiries
        labelled = [inquiry for inquiry in inquiries if any(_overlaps(inquiry, label) for label in trace.labels)]
        texts = list(dict.fromkeys(text for inquiry in labelled for text in inquiry.texts()))
        vectors = dict(zip(texts, self._vectors.results(texts, self._embedder.embed), strict=True))
        for inquiry in labelled:
            inquiry.begin(vectors)
            inquiry.widen()
        return [inquiry for inquiry in labelled if inquiry.readings]


def examples_of(trace: Trace, inquiries: Sequence[ClaimCheck]) -> Iterator[Example]:
    for label in trace.labels:
        under = [inquiry for inquiry in inquiries if _overlaps(inquiry, label)]
        if label.label in ("contradicted", "unsupported"):
            yield from _false(under, label)
        else:
            yield from (example for inquiry in under for example in _true(inquiry, label, is_alone=len(under) == 1))


def without_conflicts(examples: Sequence[Example]) -> list[Example]:
    """Once each, and with no pair blamed that another label clears: a faulty sentence may have sound clauses."""
    cleared = {pair for e in examples if not e.is_bad for pair in e.pairs}
    kept = []
    for example in dict.fromkeys(examples):
        if pairs := tuple(pair for pair in example.pairs if not (example.is_bad and pair in cleared)):
            kept.append(replace(example, pairs=pairs))
    return kept


def _overlaps(inquiry: ClaimCheck, label: Label) -> bool:
    return inquiry.claim.start < label.end and label.start < inquiry.claim.end


def _share_within(reading: ScoredPair, names: Sequence[str]) -> float:
    within = [
        any(source.id == name or source.id.startswith(f"{name}#") for name in names) for source in reading.sources
    ]
    return sum(within) / len(within)


def _as_cited(inquiry: ClaimCheck) -> list[ScoredPair]:
    cited = [source.id for source in inquiry.attribution.cited]
    return [reading for reading in inquiry.readings if _share_within(reading, cited) == 1] or inquiry.readings


def _false(inquiries: Sequence[ClaimCheck], label: Label) -> Iterator[Example]:
    relation: Literal["neutral", "contradiction"] = "neutral" if label.label == "unsupported" else "contradiction"
    if len(inquiries) > 1:
        yield Example(tuple(inquiry.readings[0].pair for inquiry in inquiries), relation, no_claim=False)
    elif inquiries:
        first, *others = _as_cited(inquiries[0])
        is_rightly_credited = _share_within(first, label.source_ids or ()) == 1
        yield Example((first.pair,), relation, False if is_rightly_credited else None, no_claim=False)
        # The verifier goes on to other readings, and a lenient one would undo the catch.
        for reading in others:
            if _is_kept(reading.pair):
                yield Example((reading.pair,), relation if reading.is_joint else "neutral", no_claim=False, weight=0.4)


def _true(inquiry: ClaimCheck, label: Label, is_alone: bool) -> Iterator[Example]:
    if label.label == "not_a_claim":
        yield Example((inquiry.readings[0].pair,), "entailment", miscredit=False, no_claim=True)
        return
    is_swap = label.label == "wrong_source"
    if not label.source_ids:
        if not is_swap:
            readings = _as_cited(inquiry)
            yield Example(
                tuple(r.pair for r in readings if r.is_joint or r is readings[0]), "entailment", miscredit=False
            )
        return
    shares = {reading: _share_within(reading, label.source_ids) for reading in inquiry.readings}
    best = max(shares.values())
    right = [reading for reading, share in shares.items() if share == best > 0 and not reading.wrong_values]
    # One of two needed sources would teach the model to take the other on trust.
    right = ([reading for reading in right if reading.is_joint] or right) if len(label.source_ids) > 1 else right[:1]
    # A marker is not in the hypothesis, and only one clause of a sentence may carry its credit.
    shows_the_swap = not inquiry.attribution.is_exact and (is_alone or bool(inquiry.attribution.named))
    if right and (shows_the_swap or not is_swap):
        yield Example(tuple(reading.pair for reading in right), "entailment", is_swap, no_claim=False)
    for reading, share in shares.items():
        is_credited = is_swap and reading.sources[0] in inquiry.stated
        if not share and right and (is_credited or _is_kept(reading.pair)):
            yield Example((reading.pair,), "neutral", no_claim=False, weight=0.5)
        elif 0 < share < 1 and len(label.source_ids) == 1 and not is_swap and _is_kept(reading.pair):
            # Else a second source would be seen mostly beside faults.
            yield Example((reading.pair,), "entailment", no_claim=False, weight=0.4)


def _is_kept(pair: Pair) -> bool:
    """A fixed sample of the further readings, which would otherwise outnumber all else."""
    return zlib.crc32(ascii(pair).encode()) % 100 < 100 * _OTHER_SOURCES_KEPT
