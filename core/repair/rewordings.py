"""Putting the record's word in the place of a wrong one: a status, a name, or a yes for a no."""

import re

from sourcedesk.core.repair.draft import Draft, Sentence
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.repair.leads import Lead, reported_leads
from sourcedesk.core.repair.plausibility import is_plausible
from sourcedesk.core.repair.subjects import may_be_the_wrong_half, names_its_row
from sourcedesk.core.repair.values import edit_of
from sourcedesk.core.report import ClaimReport


def rewordings(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """The plainest, first with a figure of the same record that changes with it: "in stock, 4 left"."""
    leads = [lead for lead in reported_leads(draft, claim) if lead.place and not lead.rule]
    if claim.verdict != "contradicted" or not leads or not _is_a_rewording(leads[0]):
        return []
    first = leads[0]
    # The "Refund" of "Refund amount: $5" says what the line is about.
    if re.match(r"[\w ]*[*_]*:", draft.text[first.claimed.end : claim.end]):
        return []
    rivals = [piece for _, piece in draft.places_of(first.claimed)]
    if first.place and may_be_the_wrong_half(claim, first.place.piece, rivals):
        return []
    figures = (lead for lead in leads if lead.claimed.kind == "number" and _is_beside(lead, first))
    choices = [*[[first, lead] for lead in figures if is_plausible(draft, claim, lead)][:1], [first]]
    return list(filter(None, (edit_of(draft, claim, some, claim.reason) for some in choices)))


def _is_a_rewording(lead: Lead) -> bool:
    # The words of the system prompt may be secret.
    is_a_result = lead.source is not None and lead.source.role in ("tool", "knowledge") and not lead.source.is_error
    return (
        is_a_result and lead.claimed.kind == "name" and lead.place is not None and not names_its_row(lead.place.piece)
    )


def _is_beside(lead: Lead, other: Lead) -> bool:
    return lead.place is not None and other.place is not None and lead.place.piece.row is other.place.piece.row
