"""A claim's report: its verdict either way, with the spans and scores that show it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.report import Candidate, ClaimReport, Credit, Finding, Mismatch, SourceSpan
from sourcedesk.core.sources import Piece
from sourcedesk.core.verify import verdicts
from sourcedesk.core.verify.arithmetic.search import figure
from sourcedesk.core.verify.claim_check import ClaimCheck, ScoredPair
from sourcedesk.core.verify.differences.difference import LIKELY
from sourcedesk.core.verify.features import features_of
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault

_FITS_TOO = 0.2
_MOST_SPANS, _MOST_DIFFERENCES = 8, 4


def unjudged(claim: Claim, finding: Finding) -> ClaimReport:
    """A claim that no model was asked about."""
    held = finding.verdict != "not_a_claim"
    return ClaimReport(
        start=claim.start,
        end=claim.end,
        text=claim.text,
        held=held,
        risk=float(held),
        if_held=finding if held else None,
        if_passed=None if held else finding,
        **finding.model_dump(),
    )


def report_claim(check: ClaimCheck) -> ClaimReport:
    """Held until a calibration decides it."""
    query = check.query
    if not check.pairs:
        finding = verdicts.unreadable(check) or Finding(
            verdict="unsupported", reason="No source has any evidence for this."
        )
        return unjudged(query.claim, finding).model_copy(update={"credits": tuple(query.credit.markers)})
    shown, fault = verdicts.main_fault(check)
    credits = tuple(_credits(query, shown, fault))
    stated = [source.id for source in query.credit.cited] or [name for credit in credits for name in credit.source_ids]
    derivations = [lookup.derivation for lookup in shown.evidence.lookups if lookup.derivation]
    operands = [operand.piece for derivation in derivations for operand in derivation.operands if operand.piece]
    deciding = [fault.place.piece] if fault and fault.place else []
    return unjudged(query.claim, verdicts.if_held(check, shown, fault)).model_copy(
        update={
            "text": query.statement,
            "stated_source_ids": tuple(dict.fromkeys(stated)),
            "evidence": _spans(query, [*deciding, *shown.evidence.needed, *operands])
            or _spans(query, shown.evidence.pieces),
            "candidates": tuple(_candidates(check)),
            "credits": credits,
            "mismatches": tuple(_mismatches(query, shown, fault)),
            "rivals": tuple(islice(dict.fromkeys(_rivals(check, shown)), _MOST_SPANS)),
            "working": tuple(derivation.working for derivation in derivations),
            "operands": _spans(query, operands),
            "faults": {rule: found.is_decisive for rule, found in check.best.faults.items()},
            "features": features_of(check),
            "if_passed": verdicts.if_passed(check),
        }
    )


def _spans(query: Query, pieces: Iterable[Piece]) -> tuple[SourceSpan, ...]:
    spans = (query.index.source_of[piece].evidence(piece) for piece in dict.fromkeys(pieces))
    return tuple(filter(None, spans))[:_MOST_SPANS]


def _credits(query: Query, shown: ScoredPair, fault: Fault | None) -> Iterator[Credit]:
    credit, is_wrong = query.credit, fault is not None and fault.verdict == "wrong_source"
    main = (fault and fault.supporter) or shown.evidence.sources[0]
    yield from credit.markers
    if credit.is_exact:
        return
    for named in credit.likely or credit.named[:is_wrong]:
        fits = not is_wrong and named.gap([main]) <= _FITS_TOO
        sources = [main] if fits else [source for source in named.sources if not (is_wrong and source is main)]
        if is_wrong or (sources and (named.phrase.is_a_document or named.sources)):
            ids = tuple(source.id for source in sources)
            yield Credit(start=named.phrase.start, end=named.phrase.end, style="phrase", source_ids=ids)


def _candidates(check: ClaimCheck) -> Iterator[Candidate]:
    # A source has the scores of the pair that it led, else those of a pair that it was part of.
    scores = {source: pair.scores for pair in check.pairs for source in pair.evidence.sources}
    scores |= {pair.evidence.sources[0]: pair.scores for pair in (*check.pairs, check.best)}
    for source in dict.fromkeys([*check.ranking, *scores]):
        named = zip(("entailment", "neutral", "contradiction"), scores.get(source, ()), strict=False)
        rounded = {name: round(score or 0.0, 4) for name, score in named}
        yield Candidate(source_id=source.id, route_score=check.ranking.get(source, 0.0), **rounded)


def _mismatches(query: Query, shown: ScoredPair, main: Fault | None) -> Iterator[Mismatch]:
    """The words at fault, once each, with those of the reason first."""
    marked: set[int] = set()
    # A difference that the judge found is no rule's.
    faults: dict[str | None, Fault] = {None: main} if main and main not in shown.faults.values() else {}
    for rule, fault in sorted([*faults.items(), *shown.faults.items()], key=lambda item: item[1] is not main):
        said, place = fault.said, fault.place
        if said and said.start not in marked and (fault is main or fault.is_decisive):
            marked.add(said.start)
            span = query.index.source_of[place.piece].evidence(place.piece, place.value) if place else None
            yield Mismatch(
                start=said.start, end=said.end, kind=said.kind, evidence=span, expected=fault.expected, rule=rule
            )


def _rivals(check: ClaimCheck, shown: ScoredPair) -> Iterator[Mismatch]:
    query = check.query
    for words, there, instead, plainness, chance in check.differences[:_MOST_DIFFERENCES]:
        span = query.index.source_of[there.piece].evidence(there.piece, there.value)
        if words and instead and span and plainness >= LIKELY:
            yield Mismatch(
                start=words.start, end=words.end, kind=words.kind, evidence=span, expected=instead, chance=chance
            )
    for lookup in shown.evidence.lookups:
        said = lookup.value
        leads: list[tuple[SourceSpan | None, str]] = []
        if (place := lookup.rival and lookup.rival.place) and not place.piece.is_argument:
            leads.append((query.index.source_of[place.piece].evidence(place.piece, place.value), place.value.text))
        if lookup.near_miss and lookup.is_missing:
            leads.append((None, figure(abs(lookup.near_miss.number))))
        for span, text in leads:
            yield Mismatch(start=said.start, end=said.end, kind=said.kind, evidence=span, expected=text)
