"""What the calibration weighs for a claim: the judge's scores, the rules' faults, and how the search went."""

import math
from collections import defaultdict
from collections.abc import Collection

from sourcedesk.core.sources import Source
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.verify.claim_check import ClaimCheck, ScoredPair
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.rules import RULES
from sourcedesk.core.verify.rules.wrong_credit import credit_gap

_CERTAINTY = 4.6
"""The shipped judge is trained to be no surer than this logit, and the weights know no other."""
_SELDOM = 2.5
"""Below this logit, the judge's belief in a wrong credit is noise."""


def features_of(check: ClaimCheck) -> dict[str, float]:
    best = check.best
    factual = 1 - best.scores.no_claim / 2
    # Advice and offers are full of words and figures that no source has.
    searched = {name: factual * value for name, value in _of_the_search(check.query, best.evidence).items()}
    faults = {rule.__name__: factual * (rule.__name__ in best.faults) for rule in RULES}
    # A statement that shares nothing with its evidence gives the judge nothing to go by.
    searched["ungrounded"] = (1 - best.scores.no_claim) ** 2 * max(2.5 * searched["uncovered"] / factual - 1.5, 0.0)
    features = _of_the_judge(check, best) | _of_the_credit(check, best) | searched | faults
    return {name: round(float(value), 4) for name, value in features.items()}


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return max(-_CERTAINTY, min(_CERTAINTY, math.log(probability / (1 - probability))))


def _of_the_judge(check: ClaimCheck, best: ScoredPair) -> dict[str, float]:
    doubt, scores = -_logit(best.scores.entailment), best.scores
    is_in_prose = best.evidence.covering[0].is_prose and best.evidence.sources[0].role == "tool"
    agreeing = [pair for pair in check.pairs if pair.evidence.sources[0] is best.evidence.sources[0]]
    return {
        "doubt": doubt,
        "strong_doubt": max(doubt, 0.0),
        "doubt_in_prose": doubt * is_in_prose,
        "prose": is_in_prose,
        "doubted_at_first": max(-_logit(pair.scores.entailment) for pair in agreeing) - doubt,
        "contradiction": scores.contradiction,
        "no_claim": scores.no_claim,
        "ruled_out": best.is_ruled_out,
    }


def _of_the_credit(check: ClaimCheck, best: ScoredPair) -> dict[str, float]:
    query, credit, main = check.query, check.query.credit, best.evidence.sources[0]
    credited, named = query.credited(), credit.likely or credit.named
    twins = (fit - name.fit.get(main, 0.0) for name in named for s, fit in name.fit.items() if s.tool == main.tool)
    as_credited = [pair.truth for pair in check.pairs if pair.evidence.sources[0] in credited]
    stated = [
        x.value for x in check.truest.evidence.lookups if x.place and x.value.kind != "name" and not x.value.is_count
    ]
    is_lacking = (
        all(query.index.source_of[place.piece] not in credited for place in query.occurrences[v][:200]) for v in stated
    )
    miscredit = (best.scores.miscredit or 0.0) * (not credit.is_exact)
    by_words = {
        "credited": 1.0,
        "credited_elsewhere": bool(credited) and main not in credited,
        "credited_lacks_a_value": bool(credited) and any(is_lacking),
        "credited_lacks_words": _lead_over(query, credited),
        "truer_elsewhere": bool(credited) * (check.truest.truth - max(as_credited, default=0.0)),
        "credit_gap": credit_gap(query, best.evidence),
        "credit_fits_a_twin": max([0.0, *twins]),
        "credit_fits_nothing": 1 - min(max((name.best_fit for name in named), default=1.0), 1.0),
    }
    sureness = _sureness_of_credit(query)
    return {name: sureness * value for name, value in by_words.items()} | {
        "cited": credit.is_exact,
        "judged_miscredit": max(_logit(miscredit) + _SELDOM, 0.0),
        "true_but_miscredited": (not credit.is_exact) * max(p.truth * (p.scores.miscredit or 0.0) for p in check.pairs),
        "missing_credit_value": any(x.is_missing and query.names_a_source(x.value) for x in best.evidence.lookups),
    }


def _sureness_of_credit(query: Query) -> float:
    """That the claim credits a source in words at all. A heading above it may only name a topic."""
    start, end = query.claim.sentence
    phrases = [] if query.credit.is_exact else [name.phrase for name in query.credit.named]
    return max((phrase.strength**2 * (1.0 if start <= phrase.start < end else 0.6) for phrase in phrases), default=0.0)


def _lead_over(query: Query, credited: Collection[Source]) -> float:
    """How much more of the claim's own words and values another source has than any credited one."""
    own: set[Key] = {*query.own_terms, *query.values}
    keys: dict[Source, set[Key]] = defaultdict(set)
    for piece, hit in query.hits.items() if credited else ():
        keys[query.index.source_of[piece]] |= hit & own
    weights = {source: query.weight_of(found) for source, found in keys.items() if source.role != "user"}
    lead = max(weights.values(), default=0.0) - max((weights.get(source, 0.0) for source in credited), default=0.0)
    return lead / max(query.weight_of(own & query.own_keys), 1.0)


def _of_the_search(query: Query, evidence: Evidence) -> dict[str, float]:
    index, lookups, text = query.index, evidence.lookups, query.claim.text
    stated = [lookup for lookup in lookups if lookup.place and not lookup.derivation]
    outranked = [(lookup, lookup.rival) for lookup in stated if lookup.rival]
    derivations = [lookup.derivation for lookup in lookups if lookup.derivation]
    unseen = [term for term in query.own_terms if not index.pieces_with(term) and not index.sources_called(term)]
    shown = query.keys_in(evidence.pieces).union(*(terms_of(source.heading) for source in evidence.sources))
    listed = {piece.row for piece in evidence.covering if piece.row.parent and not piece.is_prose}
    lists = {(index.source_of[row.pieces[0]].tool, row.name) for row in listed}
    is_in_prose = evidence.covering[0].is_prose
    return {
        "rival_lead": min(max((rival.lead for _, rival in outranked), default=0.0), 0.6),
        "rival_identified": any(rival.is_identified and x.is_of_another_row for x, rival in outranked),
        "rival_in_words": any(lookup.value.kind == "name" for lookup, _ in outranked),
        "changed_later": any(lookup.later for lookup in stated),
        "sum_though_stated": any(x.derivation and x.place and x.rival for x in lookups),
        "worst_fit": 1 - min(min((lookup.fit for lookup in stated), default=1.0), 1.0),
        "values_found": min(len(stated), 3) / 3,
        "only_sent": any(lookup.place and lookup.place.piece.is_argument for lookup in stated),
        "recomputed": bool(derivations),
        "chance": max((derivation.chance for derivation in derivations), default=0.0),
        "spliced": min(len(listed) - len(lists), 2) / 2,
        "several_sources": len({index.source_of[piece] for piece in evidence.covering}) > 1,
        "not_from_a_tool": evidence.sources[0].role != "tool",
        "uncovered": 1 - query.share(shown),
        "unseen_words": math.log1p(len(unseen)),
        "unseen_words_in_prose": is_in_prose * len(unseen) / (len(query.terms) + 1),
        "similarity": evidence.similarity,
        "length": math.log1p(len(query.own_terms)),
        "answers_the_question": query.claim.answers_the_question,
        "ranks": cues.ranks(text),
        "denies": cues.denies(text),
        "advises": cues.advises(text),
        "tells_of_an_action": cues.tells_of_an_action(text),
    }
