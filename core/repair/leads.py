"""The values that a faulty claim may have been meant to give. Each is only a lead until the mended claim passes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sourcedesk.core.repair.draft import Draft, evidence_pieces
from sourcedesk.core.report import ClaimReport, Mismatch
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.match import bears_out, same_sort
from sourcedesk.core.values.value import Value

_MOST_FIELDS, _MOST_VALUES = 40, 12


class Lead(NamedTuple):
    claimed: Value
    found: Value
    """As its source has it, with the unit that its field gives it."""
    source: Source | None = None
    place: Occurrence | None = None
    """None for a sum, which is in no source."""
    rule: str | None = None
    """The rule that found the fault, if it says that only this value can be meant."""
    chance: float | None = None


def reported_leads(draft: Draft, claim: ClaimReport) -> Iterator[Lead]:
    """Those of the verifier's faults, then those of its lookups."""
    claimed = {value.start: value for value in draft.values_in(claim)}
    for mismatch in (*claim.mismatches, *claim.rivals):
        words = Value("name", mismatch.start, mismatch.end, draft.text[mismatch.start : mismatch.end])
        value = words if mismatch.kind == "name" else claimed.get(mismatch.start)
        if value and (lead := _lead(draft, value, mismatch)):
            yield lead


def _lead(draft: Draft, claimed: Value, mismatch: Mismatch) -> Lead | None:
    if mismatch.expected is None:
        return None
    name = Value("name", 0, len(mismatch.expected), mismatch.expected)
    if (span := mismatch.evidence) is None:
        found = name if mismatch.kind == "name" else next(iter(find_values(mismatch.expected)), None)
        return Lead(claimed, found, rule=mismatch.rule) if found else None
    source = draft.sources[span.source_id]
    piece = next(p for p in reversed(source.pieces) if p.start is not None and p.start <= span.start)
    # The record's words may be longer than those that replace the claim's, as "true" is than "yes".
    name = replace(name, start=span.start - (piece.start or 0), end=span.end - (piece.start or 0))
    found = (
        name if mismatch.kind == "name" else next((v for v in piece.values if source.evidence(piece, v) == span), None)
    )
    return Lead(claimed, found, source, Occurrence(piece, found), mismatch.rule, mismatch.chance) if found else None


def leads_in_the_evidence(draft: Draft, claim: ClaimReport) -> Iterator[Lead]:
    """Values of the same sort in the sentences and records that the claim was compared with."""
    values = draft.values_in(claim)[:_MOST_VALUES]
    for source, piece in pieces_around(draft, claim):
        for found in piece.values[:_MOST_VALUES]:
            if not any(bears_out(found, value) for value in values):
                place = Occurrence(piece, found)
                yield from (Lead(value, found, source, place) for value in values if same_sort(found, value))


def pieces_around(draft: Draft, claim: ClaimReport) -> Iterator[tuple[Source, Piece]]:
    """Its evidence, with the other fields of each record."""
    for source in (draft.sources[name] for name in dict.fromkeys(span.source_id for span in claim.evidence)):
        shown = evidence_pieces(source, claim)
        beside = (field for piece in shown if not piece.is_prose for field in piece.row.pieces[:_MOST_FIELDS])
        yield from ((source, piece) for piece in dict.fromkeys([*shown, *beside]) if not piece.is_argument)
