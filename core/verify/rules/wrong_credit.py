"""The answer credits one source for what another says."""

from collections.abc import Sequence

from sourcedesk.core.attribution.credited import NamedSource
from sourcedesk.core.attribution.phrases import STRONG
from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, names_of

_PLAIN_MISFIT, _CLOSE_FIT = 0.3, 0.8
_FEWEST_WORDS = 3


def wrong_credit(query: Query, evidence: Evidence) -> Fault | None:
    credit, supporter = query.credit, evidence.sources[0]
    if credit.is_exact:
        is_wrong = not set(evidence.sources) & set(credit.cited)
        return miscredited(query, evidence, decisive=True) if is_wrong else None
    if credit.likely and all(supporter in named.barred for named in credit.likely):
        return miscredited(query, evidence, decisive=all(named.phrase.names == "research" for named in credit.likely))
    strong = [named for named in credit.likely if named.phrase.strength == STRONG]
    names_the_unknown = bool(strong) and all(named.phrase.is_a_document and not named.sources for named in strong)
    is_a_misfit = supporter not in query.credited() and credit_gap(query, evidence) >= _PLAIN_MISFIT
    if credit.likely and (names_the_unknown or is_a_misfit):
        lacks_it = _is_plainly_credited(query, strong) and _lacks_every_value(query, evidence)
        is_plain = is_a_misfit and (lacks_it or _lacks_every_word(query, evidence, strong))
        return miscredited(query, evidence, decisive=is_plain and supporter.role != "user")
    return None


def _is_plainly_credited(query: Query, strong: Sequence[NamedSource]) -> bool:
    """In the sentence itself. One that tells of a failure names a tool for what it did not give."""
    start, end = query.claim.sentence
    return any(start <= named.phrase.start < end for named in strong) and not cues.tells_of_failure(query.words)


def _lacks_every_value(query: Query, evidence: Evidence) -> bool:
    """The credited source has none of the claim's figures, all of which another source states."""
    credited = query.credited()
    stated = [lookup.value for lookup in evidence.lookups if lookup.place and lookup.value.kind == "number"]
    having = {query.index.source_of[place.piece] for value in stated for place in query.occurrences[value]}
    return bool(credited and stated) and having.isdisjoint(credited) and not any(x.derivation for x in evidence.lookups)


def _lacks_every_word(query: Query, evidence: Evidence, strong: Sequence[NamedSource]) -> bool:
    """A source is named beyond doubt, and has none of the words that another has nearly all of."""
    if not any(named.best_fit >= _CLOSE_FIT for named in strong) or cues.tells_of_failure(query.words):
        return False
    words, credited = query.own_terms, query.credited()
    having = (query.index.source_of[piece] for piece, keys in query.hits.items() if not words.isdisjoint(keys))
    found = words & query.keys_in(evidence.excerpts[0].pieces)
    return len(found) >= max(_FEWEST_WORDS, 0.75 * len(words)) and not any(source in credited for source in having)


def credit_gap(query: Query, evidence: Evidence) -> float:
    """How much better the answer's words fit another source than the evidence's main one. One that fits is enough."""
    named = query.credit.likely or query.credit.named
    return min((name.phrase.strength * name.gap(evidence.sources[:1]) for name in named), default=0.0)


def miscredited(query: Query, evidence: Evidence, *, decisive: bool) -> Fault:
    supporters = [source for source in evidence.sources if source not in query.credited()][:1] or evidence.sources[:1]
    named = query.credit.named
    if credited := [source for source in query.credited() if source not in supporters]:
        credit = names_of(query, credited)
    elif query.credit.is_exact:
        credit = "a source that was never consulted"
    elif named:
        credit = f"“{named[0].text}”{'' if named[0].sources else ', which was never consulted'}"
    else:
        credit = "another source"
    reason = f"The answer credits {credit}, but this comes from {names_of(query, supporters)}."
    return Fault("wrong_source", reason, is_decisive=decisive, supporter=supporters[0])
