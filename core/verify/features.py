"""From a claim's scored readings to the one that speaks for it, and the features that the calibration weighs."""

import math
from dataclasses import dataclass

from sourcedesk.core.attribution.phrases import STRONG
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.verify.claim_check import ClaimCheck
from sourcedesk.core.verify.rules.action import done_to_another
from sourcedesk.core.verify.scored_pair import ScoredPair

_CERTAINTY = 7.0
_SUPPORTS, _PLAUSIBLE, _NEGLIGIBLE = 0.5, 0.12, 0.02
_COPIED = 0.9
"""The least belief in a claim that only repeats a field, whatever the model makes of the rows around it."""


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return max(-_CERTAINTY, min(_CERTAINTY, math.log(probability / (1 - probability))))


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


@dataclass(frozen=True)
class Weighing:
    inquiry: ClaimCheck
    reading: ScoredPair
    """The reading most in the claim's favour, credit included."""
    supporter: ScoredPair | None
    """Where the claim seems true but wrongly credited: the reading that bears it out."""
    features: dict[str, float]


def weigh(inquiry: ClaimCheck) -> Weighing:
    readings = _admissible(inquiry)
    reading = max(readings, key=lambda reading: _favour(inquiry, reading))
    truest = max(inquiry.readings, key=lambda reading: _truth(inquiry, reading) * (0.7 if reading.is_joint else 1))
    truth = _truth(inquiry, truest)
    miscredit = _miscredit(inquiry, truest)
    # A credit that is plainly wrong also lowers the model's belief in the fact.
    least = max(1 - truth, _NEGLIGIBLE) if truth >= _SUPPORTS else 0.75
    is_miscredited = truth >= _PLAUSIBLE and miscredit > least
    supporter = truest if is_miscredited and (truest is reading or reading.support < truth) else None
    return Weighing(inquiry, reading, supporter, _features(inquiry, reading, supporter))


def _is_misnamed(inquiry: ClaimCheck, reading: ScoredPair) -> bool:
    """All that is wrong with it is an id or a date which names a twin of its source."""
    tools = {source.tool for source in reading.sources}
    twins = [keys for source, keys in inquiry.naming.keys.items() if source.tool in tools]
    wrong = [check.value for check in reading.wrong_values]
    names_twins = bool(wrong) and all(any(value in keys for keys in twins) for value in wrong)
    return names_twins and not any(done_to_another(inquiry.query, value) for value in wrong)


def _truth(inquiry: ClaimCheck, reading: ScoredPair) -> float:
    return reading.judged.entailment if _is_misnamed(inquiry, reading) else reading.support


def _admissible(inquiry: ClaimCheck) -> list[ScoredPair]:
    """A credited source gains nothing by being read together with one that says it all alone."""
    stated = inquiry.stated
    alone = [
        r.sources[0]
        for r in inquiry.readings
        if not r.is_joint and r.support >= _SUPPORTS and r.sources[0] not in stated
    ]
    return [r for r in inquiry.readings if not (stated and r.is_joint and any(source in alone for source in r.sources))]


def _favour(inquiry: ClaimCheck, reading: ScoredPair) -> float:
    return reading.support * (1 - _miscredit(inquiry, reading)) * (0.85 if reading.is_joint else 1)


def credit_gap(inquiry: ClaimCheck, reading: ScoredPair) -> float:
    """How much better the answer's words fit another source than this reading's. One that fits is enough."""
    named = inquiry.attribution.likely or inquiry.attribution.named
    return min((name.phrase.strength * name.gap(reading.sources) for name in named), default=0.0)


def _names_the_unknown(inquiry: ClaimCheck) -> bool:
    named = inquiry.attribution.likely
    return bool(named) and all(n.phrase.strength == STRONG and n.phrase.is_a_document and not n.sources for n in named)


def _miscredit(inquiry: ClaimCheck, reading: ScoredPair) -> float:
    """The probability that the answer credits some other source than this reading's."""
    attribution = inquiry.attribution
    if attribution.is_exact:
        return 0.0 if any(source in attribution.cited for source in reading.sources) else 1.0
    if _is_misnamed(inquiry, reading):
        return 1.0
    gap, unknown, judged = credit_gap(inquiry, reading), _names_the_unknown(inquiry), reading.judged.miscredit
    if judged is None:
        return _sigmoid(20 * gap + 6 * unknown - 4.5) if attribution.named else 0.0
    # Rounded from a logistic fit on out-of-fold scores of the training suites.
    by_words = 11 * gap + 15 * _twins_lead(inquiry, reading) + 1.5 * _names_another(inquiry, reading) + 0.5 * unknown
    return _sigmoid(0.85 * _logit(judged) + by_words - 2.3)


def _twins_lead(inquiry: ClaimCheck, reading: ScoredPair) -> float:
    """How much better the credit fits another call of the same tool. Between those, a small lead says much."""
    leads = [
        fit - name.best_fit + name.gap(reading.sources)
        for name in inquiry.attribution.likely or inquiry.attribution.named
        for source, fit in name.fit.items()
        if source.tool == reading.sources[0].tool
    ]
    return max([0.0, *leads])


def _names_another(inquiry: ClaimCheck, reading: ScoredPair) -> float:
    return 0.0 if inquiry.attribution.is_exact else min(inquiry.naming.weight_elsewhere(reading.routes), 2.0)


def _features(inquiry: ClaimCheck, reading: ScoredPair, supporter: ScoredPair | None) -> dict[str, float]:
    query, scores, checks = inquiry.query, reading.judged, reading.checks
    if reading.is_a_copy and scores.entailment < _COPIED:
        scores = scores._replace(entailment=_COPIED, contradiction=0.0)
    miscredit = _miscredit(inquiry, reading)
    doubt = -_logit(scores.entailment * (1 - miscredit))
    missing = [check.value for check in checks if check.status == "missing"]
    rivals = [check.rival for check in checks if check.rival]
    derivations = [check.derivation for check in checks if check.derivation]
    unseen = [term for term in query.terms if not query.index.pieces_with(term)]
    is_prose = reading.routes[0].pieces[0].is_prose
    names = [value for value in missing if value.kind == "name"]
    elsewhere = [name for name in names if any(map(query.index.pieces_with, terms_of(name.text)))]
    factual, is_by_words = 1 - scores.no_claim, not inquiry.attribution.is_exact
    features = {
        "doubt": doubt,
        "strong_doubt": max(doubt, 0.0),
        "contradiction": scores.contradiction,
        "miscredit": miscredit,
        "supported_elsewhere": float(supporter is not None),
        "credit_gap": credit_gap(inquiry, reading),
        "judged_miscredit": (scores.miscredit or 0.0) * is_by_words,
        "true_but_miscredited": max(r.support * (r.judged.miscredit or 0.0) for r in inquiry.readings) * is_by_words,
        "names_another": _names_another(inquiry, reading),
        "cited": float(inquiry.attribution.is_exact),
        "wrong_value": float(bool(reading.wrong_values)),
        "no_success": float(reading.shows_no_success),
        "missing_count": float(any(value.is_count for value in missing)),
        "missing_credit_value": float(any(map(query.names_a_source, missing))),
        "missing_name": float(any(name not in elsewhere for name in names)),
        "name_from_elsewhere": float(bool(elsewhere)),
        "other_row": float(any(rival.by_row for rival in rivals)),
        "other_field": float(any(not rival.by_row for rival in rivals)),
        "ranks": factual * cues.ranks(query.claim.text),
        "denies": factual * cues.denies(query.claim.text),
        "values_found": min(sum(check.status == "found" for check in checks), 3) / 3,
        "recomputed": float(bool(derivations)),
        "chance": max((derivation.chance for derivation in derivations), default=0.0),
        "uncovered": factual * (1 - query.share(frozenset().union(*(route.keys for route in reading.routes)))),
        "unseen_words": factual * math.log1p(len(unseen)),
        "unseen_words_in_prose": factual * is_prose * len(unseen) / (len(query.terms) + 1),
        "similarity": max(route.similarity for route in reading.routes),
        "prose": float(is_prose),
        "joint": float(reading.is_joint),
        "second_try": float(reading is not inquiry.readings[0]),
        "length": math.log1p(len(query.terms)),
        "no_claim": scores.no_claim,
    }
    return {name: round(value, 4) for name, value in features.items()}
