"""Which of a tool's records a claim may rest on, where the agent looked up several and speaks of one."""

from collections import defaultdict
from collections.abc import Iterator

from sourcedesk.core.sources import Source
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import identifies
from sourcedesk.core.verify.retrieval.query import Query

Lookup = dict[str, set[Source]]
"""The records that one tool returned for each identifier in one of its arguments."""


class Focus:
    def __init__(self, index: EvidenceIndex, answer: str, question: str) -> None:
        self._answer = answer
        self._lookups = [(calls, _named_in(answer, calls) or _named_in(question, calls)) for calls in _lookups(index)]

    def passed_over(self, query: Query) -> set[Source]:
        if cues.points_elsewhere(query.words):
            return set()
        if query.subject_identifiers:
            return _about_other_things(query)
        if cues.spans_records(query.claim.text):
            return set()
        subjects = ((calls, self._subject(query, calls, overall)) for calls, overall in self._lookups)
        return {other for calls, name in subjects if name for other in _unnamed(query, calls, name)}

    def _subject(self, query: Query, calls: Lookup, overall: list[str]) -> str | None:
        """The one identifier that the nearest words name: a line above, the sentence before, or all that was said."""
        claim = query.claim
        if _named_in(claim.text, calls):
            return None
        above = [self._answer[start:end] for start, end in claim.scopes]
        if above and (named := _named_in(above[0], calls)):
            return named[0] if len(named) == 1 else None
        has_its_own_subject = above[1:] or (above and claim.subject)
        # Several values may pick out another record than that of the sentence before.
        before = _named_in(claim.background, calls) if len(query.values) < 2 else []
        named = [] if has_its_own_subject else before or overall
        return named[0] if len(named) == 1 else None


def _unnamed(query: Query, calls: Lookup, name: str) -> Iterator[Source]:
    """A claim can pick out a record without its identifier, but not by the one value that is in question."""
    subject = calls[name]
    shared = query.keys_in(piece for source in subject for piece in query.hits_by_source.get(source, ()))
    labels = {piece.label for source in subject for piece in source.pieces[:200] if not piece.is_prose}
    for other in set().union(*calls.values()) - subject:
        hit = query.hits_by_source.get(other, [])
        own = (query.keys_in(hit) & query.own_keys) - shared
        telling = {piece.label for piece in hit if query.hits[piece] & own}
        if len(telling) <= 1 and telling <= labels:
            yield other


def _lookups(index: EvidenceIndex) -> Iterator[Lookup]:
    calls: dict[tuple[str, str], Lookup] = defaultdict(lambda: defaultdict(set))
    for piece, source in index.source_of.items():
        is_a_record = source.layout == "record" and source.document_id is None and not source.is_error
        name = piece.text.removeprefix("#")
        if is_a_record and piece.start is None and any(identifies(v) and v.text == name for v in piece.values):
            calls[source.tool, piece.label][name].add(source)
    return (by_identifier for by_identifier in calls.values() if len(by_identifier) > 1)


def _named_in(text: str, calls: Lookup) -> list[str]:
    folded = text.casefold()
    return [identifier for identifier in calls if identifier.casefold() in folded]


def _about_other_things(query: Query) -> set[Source]:
    """Under "Order A-1", the same tool's record of order A-2 is no evidence."""
    index, named = query.index, terms_of(query.field[0])
    identifiers = [*query.subject_identifiers, *filter(identifies, query.values)]
    mentioned = [place.piece for value in identifiers for place in query.occurrences[value]]
    mentioned += [piece for piece in query.hits if named & piece.text_terms and not piece.is_prose]
    places = (place for value in query.subject_identifiers for place in query.occurrences[value])
    twins = (other for place in places if place.piece.start is None for other in index.column(place.piece))
    return {index.source_of[piece] for piece in twins} - {index.source_of[piece] for piece in mentioned}
