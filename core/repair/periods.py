"""Correcting how often: "$740 a month" where the evidence says "per year"."""

import re
from collections.abc import Iterator

from sourcedesk.core.repair.draft import Draft, evidence_pieces
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.repair.wording import replacement
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.sources import Source
from sourcedesk.core.text.words import cased_like

_ADVERBS = {"hour": "hourly", "day": "daily", "week": "weekly", "month": "monthly", "year": "yearly"}
_PERIODS = (
    {adverb: period for period, adverb in _ADVERBS.items()}
    | {period: period for period in ("minute", *_ADVERBS)}
    | {"annually": "year", "annual": "year", "min": "minute", "h": "hour", "hr": "hour", "mo": "month", "yr": "year"}
)
_PERIOD = re.compile(
    r"(?:\b(?:an?|per|each|every) |(?<=\w)/)(minute|hour|day|week|month|year|min|hr?|mo|yr)\b"
    r"|\b(hourly|daily|weekly|monthly|yearly|annually|annual)\b",
    re.IGNORECASE,
)


def period_corrections(draft: Draft, claim: ClaimReport, source: Source) -> Iterator[Edit]:
    """Only where the claim names one period, and its evidence names one other."""
    said = list(_PERIOD.finditer(draft.text, claim.start, claim.end))
    known = {
        _period(match): piece
        for piece in evidence_pieces(source, claim)
        for match in _PERIOD.finditer(f"{piece.label} {piece.text}")
    }
    if len(said) != 1 or len(known) != 1 or _period(said[0]) in known:
        return
    [old], [(period, piece)] = said, known.items()
    if new := period if old[1] else _ADVERBS.get(period):
        group = 1 if old[1] else 2
        yield Edit(
            strategy="value",
            reason=f"The answer says per {_period(old)}; {source.name} says per {period}.",
            changes=(replacement(draft.text, *old.span(group), cased_like(new, old[group])),),
            evidence=tuple(filter(None, [source.evidence(piece)])),
        )


def _period(match: re.Match[str]) -> str:
    return _PERIODS[(match[1] or match[2]).lower()]
