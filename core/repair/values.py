"""Putting the right value in the place of a wrong one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, islice, product

from sourcedesk.core.repair.draft import Draft, Sentence, is_a_doubt
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.leads import Lead, leads_in_the_evidence, reported_leads
from sourcedesk.core.repair.periods import period_corrections
from sourcedesk.core.repair.plausibility import is_plausible, may_be_written
from sourcedesk.core.repair.sums import summed_leads
from sourcedesk.core.repair.totals import figures_in
from sourcedesk.core.repair.wording import put
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.values.find import identifies
from sourcedesk.core.values.slips import is_a_slip, is_a_typo, is_of_its_size
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import figure, is_precise

_MOST_ALONE = 3
_MOST_LEADS, _MOST_GUESSES = 40, 4
_MOST_EXCHANGED = 6
_LIKELY, _SURE = 0.5, 0.75


def corrections(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    source = draft.source_of(claim)
    # An error shows only that a call failed.
    if source is None or source.is_error:
        return []
    recorded = (lead for lead in reported_leads(draft, claim) if lead.place)
    return [*period_corrections(draft, claim, source), *_certain(draft, claim, recorded)]


def likely_values(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """The one that the rest of the claim points to, if that is more likely than not."""
    if claim.verdict == "wrong_source":
        return []
    likely = (x for x in reported_leads(draft, claim) if x.chance and x.chance >= _least_chance(draft, x))
    leads = [lead for lead in likely if may_be_written(draft, claim, lead)]
    return list(filter(None, (edit_of(draft, claim, [lead], _reason(lead)) for lead in leads)))


def _least_chance(draft: Draft, lead: Lead) -> float:
    """More is asked where the judge would pass a wrong guess: another record's id, or a part for its sum."""
    claimed, is_recorded = lead.claimed, bool(draft.places_of(lead.claimed))
    may_be_a_sum = claimed.kind == "number" and not is_recorded and not is_a_slip(claimed, lead.found)
    return _SURE if may_be_a_sum or (identifies(claimed) and is_recorded) else _LIKELY


def corrected_sums(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """A sum that a rule has worked out, unless it takes in a figure that is itself at fault."""
    others = (other for _, other in draft.faults if other is not claim and other.verdict != "wrong_source")
    doubted = {figure(value.number) for other in others for value in draft.values_in(other)}
    if doubted.intersection(figures_in(claim.reason.partition(";")[2])):
        return []
    return _certain(draft, claim, (lead for lead in reported_leads(draft, claim) if lead.place is None))


def _certain(draft: Draft, claim: ClaimReport, leads: Iterable[Lead]) -> list[Edit]:
    """Those of which a rule says that exactly one can be meant."""
    certain = [lead for lead in leads if lead.rule and is_plausible(draft, claim, lead)]
    # One wrong value can make its neighbours look misplaced, so each is tried alone first.
    choices = [*([lead] for lead in certain[:_MOST_ALONE]), certain]
    return list(dict.fromkeys(filter(None, (edit_of(draft, claim, some, claim.reason) for some in choices))))


def typos(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """The guesses that are one slip of the hand from what the answer says."""
    # A value that a source has was taken from the wrong place, and was not mistyped.
    recorded = {value.start for value in draft.values_in(claim) if draft.places_of(value)}
    edits = [edit for edit in _guesses(draft, claim) if not any(c.start in recorded for c in edit.changes)]
    return [e for e in edits if all(is_a_typo(draft.text[c.start : c.end], c.text) for c in e.changes)][:_MOST_GUESSES]


def guesses(draft: Draft, _sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """Where no rule knows the right value. At most one of these can be right."""
    return [*_exchanges(draft, claim), *_guesses(draft, claim)[:_MOST_GUESSES]]


def _guesses(draft: Draft, claim: ClaimReport) -> list[Edit]:
    if claim.verdict == "wrong_source" or is_a_doubt(claim):
        return []
    # Some sum is a digit away from any short figure.
    reported = [lead for lead in reported_leads(draft, claim) if lead.place or is_precise(lead.claimed)]
    # Where the likeliest value may not be written, another would only pass by chance.
    barred = {lead.claimed for lead in reported if lead.place and not is_plausible(draft, claim, lead)}
    around = (lead for lead in leads_in_the_evidence(draft, claim) if lead.claimed not in barred)
    found = chain(reported, summed_leads(draft, claim), around)
    # A value that no source has is at fault whatever else is. Another name would make it another claim.
    worked_out = {working.rpartition(" = ")[2] for working in claim.working}
    absent = [v for v in draft.values_in(claim) if not (v.text in worked_out or v.is_count or draft.places_of(v))]
    open_to_doubt = absent or [value for value in draft.values_in(claim) if value.text not in worked_out]
    suspected = (lead for lead in found if lead.claimed in open_to_doubt)
    leads: dict[Change, Lead] = {}
    for lead in islice(suspected, _MOST_LEADS):
        if (change := put(draft.text, lead.claimed, lead.found)) and is_plausible(draft, claim, lead):
            leads.setdefault(change, lead)
    choices = [[lead] for lead in leads.values()]
    if len(absent) == 2:
        firsts, seconds = ([lead for lead in leads.values() if lead.claimed == value] for value in absent)
        choices = [[one, other] for one, other in product(firsts, seconds) if one.found != other.found] or choices
    return list(filter(None, (edit_of(draft, claim, some, " ".join(map(_reason, some))) for some in choices)))


def edit_of(draft: Draft, claim: ClaimReport, leads: Sequence[Lead], reason: str) -> Edit | None:
    changes = tuple(filter(None, (put(draft.text, lead.claimed, lead.found) for lead in leads)))
    places = (lead.source.evidence(lead.place.piece, lead.found) for lead in leads if lead.source and lead.place)
    evidence = tuple(dict.fromkeys([*filter(None, places), *claim.evidence]))
    return Edit(strategy="value", reason=reason, changes=changes, evidence=evidence) if changes else None


def _reason(lead: Lead) -> str:
    if lead.source is None or lead.place is None:
        return f"The answer says {lead.claimed.text}; the figures around it give {figure(lead.found.number)}."
    piece = lead.place.piece
    field = f" for {piece.label}" if piece.label and not piece.is_prose else ""
    return f"The answer says {lead.claimed.text}; {lead.source.name} says {lead.found.text}{field}."


def _exchanges(draft: Draft, claim: ClaimReport) -> Iterator[Edit]:
    """Two values of one sort may each stand in the other's place."""
    values = [value for value in draft.values_in(claim)[:_MOST_EXCHANGED] if draft.places_of(value)]
    pairs = [pair for pair in combinations(values, 2) if _could_be_confused(*pair)]
    if claim.verdict != "contradicted" or claim.working or len(pairs) > _MOST_GUESSES:
        return
    for first, second in pairs:
        one, other = put(draft.text, first, second), put(draft.text, second, first)
        reason = f"The answer has {first.text} and {second.text} in each other's place."
        if one and other:
            yield Edit(strategy="value", reason=reason, changes=(one, other), evidence=claim.evidence)


def _could_be_confused(one: Value, other: Value) -> bool:
    if identifies(one) or (one.kind, one.unit, one.is_year) != (other.kind, other.unit, other.is_year):
        return False
    return one.kind != "number" or is_of_its_size(one, other)
