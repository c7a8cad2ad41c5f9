"""A claim's report: its verdict either way, in a plain sentence, with the spans that show it."""

from collections.abc import Iterator, Sequence

from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.report import Candidate, ClaimReport, Credit, Finding, Mismatch, SourceSpan
from sourcedesk.core.sources import Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.language import is_foreign
from sourcedesk.core.text.words import shorten
from sourcedesk.core.verify.claim_check import ClaimCheck
from sourcedesk.core.verify.features import Weighing, weigh
from sourcedesk.core.verify.rules.checks import Check
from sourcedesk.core.verify.scored_pair import ScoredPair

_GAPS = {
    "missing": "was not recorded",
    "encrypted": "is encrypted",
    "truncated": "was cut short",
    "media": "is not text",
}
_FITS_TOO = 0.2
_MOST_EVIDENCE = 8


def by_rule(claim: Claim, finding: Finding) -> ClaimReport:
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


def report_claim(inquiry: ClaimCheck) -> ClaimReport:
    """Held until a calibration decides it."""
    if not inquiry.readings:
        finding = _unreadable(inquiry) or Finding(verdict="unsupported", reason="No source has any evidence for this.")
        return by_rule(inquiry.claim, finding).model_copy(update={"credits": tuple(inquiry.attribution.markers)})
    weighing = weigh(inquiry)
    shown = weighing.supporter or weighing.reading
    credits = tuple(_credits(weighing))
    stated = [source.id for source in inquiry.attribution.cited] or [name for c in credits for name in c.source_ids]
    foreign = _foreign_evidence(weighing.reading)
    return by_rule(inquiry.claim, foreign or _if_held(weighing)).model_copy(
        update={
            "text": inquiry.statement,
            "stated_source_ids": tuple(dict.fromkeys(stated)),
            "evidence": tuple(_evidence(inquiry, shown)),
            "candidates": tuple(_candidates(inquiry)),
            "credits": credits,
            "mismatches": tuple(
                _mismatch(inquiry, check) for check in _faults(shown) if not inquiry.query.names_a_source(check.value)
            ),
            "working": tuple(filter(None, (c.derivation.working if c.derivation else c.working for c in shown.checks))),
            "features": weighing.features,
            "if_passed": None if foreign else _if_passed(weighing),
        }
    )


def _names(sources: Sequence[Source], among: Sequence[Source]) -> str:
    """Two calls of one tool are told apart by their titles, else their ids."""
    names = [
        s.name
        if sum(o.name == s.name for o in among) < 2
        else f"{s.name} ({shorten(s.title if s.title and not s.document_id else s.id, 12)})"
        for s in sources[:3]
    ]
    return " and ".join(names)


def _if_passed(weighing: Weighing) -> Finding | None:
    inquiry, reading = weighing.inquiry, weighing.reading
    if reading.judged.no_claim > 0.5 and not reading.checks and not inquiry.attribution.is_exact:
        return Finding(verdict="not_a_claim", reason="This is conversation, and states nothing to check.")
    cites_another = inquiry.attribution.is_exact and not set(reading.sources) & set(inquiry.attribution.cited)
    if reading.is_ruled_out or cites_another:
        return None
    working = "; ".join(check.derivation.working for check in reading.checks if check.derivation)
    names = _names(reading.sources, inquiry.query.index.sources) + (" together" if reading.is_joint else "")
    return Finding(
        verdict="supported",
        reason=f"Supported by {names}{f': {working}' if working else ''}.",
        source_id=reading.sources[0].id,
    )


def _if_held(weighing: Weighing) -> Finding:
    inquiry, reading = weighing.inquiry, weighing.reading
    sources = inquiry.query.index.sources
    if (unreadable := _unreadable(inquiry)) and any(source.gap for source in inquiry.stated):
        return unreadable
    if weighing.supporter:
        return _wrong_source(inquiry, weighing.supporter)
    source_id, names = reading.sources[0].id, _names(reading.sources, sources)
    if reading.shows_no_success and reading.sources[0].is_error:
        return Finding(
            verdict="contradicted" if cues.reports_an_action(inquiry.statement) else "unsupported",
            reason=f"The call to {names} failed, so it does not show this.",
            source_id=source_id,
        )
    faults = _faults(reading)
    for check in faults:
        if reason := _differs(inquiry, check):
            return Finding(verdict="contradicted", reason=reason, source_id=source_id)
    if unreadable and (reading.judged.contradiction < 0.5 or faults):
        return unreadable
    faults = [check for check in faults if check.value.kind != "name" or not _was_said(check.value.text, sources)]
    if faults and (faults[0].is_decisive or reading.judged.contradiction < 0.5):
        unworked = " and could not be worked out" if faults[0].is_a_guess else ""
        reason = f"The answer says {faults[0].value.text}, which is not in {names}{unworked}."
        return Finding(verdict="unsupported", reason=reason, source_id=source_id)
    if reading.shows_no_success:
        return Finding(verdict="unsupported", reason="No tool call shows that this was done.", source_id=source_id)
    if reading.judged.entailment > 0.5:
        reason = f"This may rest on {names}, but not clearly enough to pass."
        return Finding(verdict="unsupported", reason=reason, source_id=source_id, unsure=True)
    if reading.judged.contradiction > reading.judged.neutral:
        piece = reading.routes[0].pieces[0]
        quote = f": “{shorten(piece.text, 30)}”" if piece.is_prose else "."
        return Finding(verdict="contradicted", reason=f"This does not agree with {names}{quote}", source_id=source_id)
    failed = [route.source for route in inquiry.routes[:2] if route.source.is_error]
    if inquiry.attribution.cited:
        reason = f"This is not borne out by {names}, which it cites."
    elif failed:
        reason = f"No source says this, and the call to {_names(failed[:1], sources)} failed."
    else:
        reason = f"No source says this; the closest evidence is in {names}."
    return Finding(verdict="unsupported", reason=reason, source_id=source_id)


def _was_said(name: str, sources: Sequence[Source]) -> bool:
    """A name that the user gave is not what is wrong with a claim."""
    return any(name in source.text for source in sources if source.role == "user")


def _wrong_source(inquiry: ClaimCheck, supporter: ScoredPair) -> Finding:
    sources = inquiry.query.index.sources
    credited = [source for source in inquiry.stated if source not in supporter.sources]
    named = inquiry.attribution.named
    if credited:
        credit = _names(credited, sources)
    elif inquiry.attribution.is_exact or (named and not named[0].sources):
        credit = (
            "a source that was never consulted"
            if inquiry.attribution.is_exact
            else f"“{named[0].text}”, which was never consulted"
        )
    else:
        credit = f"“{named[0].text}”" if named else "another source"
    reason = f"The answer credits {credit}, but this comes from {_names(supporter.sources, sources)}."
    return Finding(verdict="wrong_source", reason=reason, source_id=supporter.sources[0].id)


def _faults(reading: ScoredPair) -> list[Check]:
    """A name or count that is not found is pointed out only when the model doubts the claim too."""
    doubted = reading.judged.entailment < 0.5
    faults = [check for check in reading.checks if check.is_decisive or (check.failed and doubted)]
    return sorted(faults, key=lambda check: (not check.is_decisive, check.value.kind == "name"))


def _differs(inquiry: ClaimCheck, check: Check) -> str | None:
    if check.working:
        return f"The answer says {check.value.text}; the evidence gives {check.working}."
    if check.instead is None or check.is_a_guess:
        return None
    piece, index = check.instead.piece, inquiry.query.index
    field = f" for {piece.label}" if piece.label and not piece.is_prose else ""
    elsewhere = (
        f", and has {check.value.text} in another {'row' if check.rival.by_row else 'field'}" if check.rival else ""
    )
    name = _names([index.source_of[piece]], index.sources)
    return f"The answer says {check.value.text}; {name} says {check.instead.value.text}{field}{elsewhere}."


def _unreadable(inquiry: ClaimCheck) -> Finding | None:
    """The source that the claim may rest on, but that could not be read."""
    routed = [source for reading in inquiry.readings for source in reading.sources]
    blank = [source for source in inquiry.query.index.sources if source.gap == "media" or len(source.text) < 200]
    for source in inquiry.stated or (*routed, *blank):
        if source.gap:
            reason = f"This could not be checked, because what {source.name} returned {_GAPS[source.gap]}."
            return Finding(verdict="unverifiable", reason=reason, source_id=source.id)
    return None


def _foreign_evidence(reading: ScoredPair) -> Finding | None:
    route = reading.routes[0]
    if (
        reading.judged.no_claim > 0.5
        or not route.pieces[0].is_prose
        or not is_foreign(" ".join(p.text for p in route.pieces))
    ):
        return None
    reason = f"The evidence in {route.source.name} is not in English, which is all that the models can judge."
    return Finding(verdict="unverifiable", reason=reason, source_id=route.source.id)


def _credits(weighing: Weighing) -> Iterator[Credit]:
    attribution = weighing.inquiry.attribution
    yield from attribution.markers
    if attribution.is_exact:
        return
    supporters = [] if weighing.supporter else weighing.reading.sources
    for named in attribution.likely or (attribution.named[:1] if weighing.supporter else []):
        fitting = [source for source in supporters if named.gap([source]) <= _FITS_TOO]
        others = [s for s in named.sources if not (weighing.supporter and s in weighing.supporter.sources)]
        if (fitting or others or weighing.supporter) and (
            named.phrase.is_a_document or named.sources or weighing.supporter
        ):
            ids = tuple(source.id for source in fitting or others)
            yield Credit(start=named.phrase.start, end=named.phrase.end, style="phrase", source_ids=ids)


def _evidence(inquiry: ClaimCheck, reading: ScoredPair) -> Iterator[SourceSpan]:
    query = inquiry.query
    telling = [
        p
        for route in reading.routes
        for at, p in enumerate(route.pieces)
        if not at or query.keys_in([p]) & query.own_keys
    ]
    differing = [check.instead.piece for check in reading.checks if check.instead]
    summed = [o.piece for check in reading.checks if check.derivation for o in check.derivation.operands if o.piece]
    pieces = [piece for piece in dict.fromkeys([*differing, *telling, *summed]) if piece.start is not None]
    for piece in pieces[:_MOST_EVIDENCE] or reading.routes[0].pieces:
        if evidence := query.index.source_of[piece].evidence(piece):
            yield evidence


def _candidates(inquiry: ClaimCheck) -> Iterator[Candidate]:
    # A source's own scores stand where it has them; else those of the reading that it was part of.
    readings = sorted(inquiry.readings, key=lambda reading: not reading.is_joint)
    scores = {source: reading.judged for reading in readings for source in reading.sources}
    for route in inquiry.routes:
        scored = dict(zip(("entailment", "neutral", "contradiction"), scores.get(route.source, ()), strict=False))
        yield Candidate(
            source_id=route.source.id, route_score=route.score, **{k: round(v or 0.0, 4) for k, v in scored.items()}
        )


def _mismatch(inquiry: ClaimCheck, check: Check) -> Mismatch:
    instead, value = check.instead, check.value
    evidence = inquiry.query.index.source_of[instead.piece].evidence(instead.piece, instead.value) if instead else None
    return Mismatch(start=value.start, end=value.end, kind=value.kind, evidence=evidence, expected=check.expected)
