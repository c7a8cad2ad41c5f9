"""Which of a tool's records a claim may rest on, where the agent looked up several and speaks of one."""

from collections import defaultdict
from collections.abc import Iterator

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.support import cues
from sourcedesk.core.support.index import EvidenceIndex
from sourcedesk.core.support.query import Query
from sourcedesk.core.values.find import identifies
from sourcedesk.core.words import terms_of


class Focus:
    def __init__(self, index: EvidenceIndex, answer: str, question: str) -> None:
        self._named_instead: dict[Source, set[Source]] = {}
        """For each record that goes unnamed, those of the one identifier that is named."""
        for calls in _lookups(index):
            named = _named_in(answer, calls) or _named_in(question, calls)
            if len(named) == 1:
                subject = calls[named[0]]
                self._named_instead |= {other: subject for others in calls.values() for other in others - subject}

    def passed_over(self, query: Query) -> set[Source]:
        if cues.points_elsewhere(query.words):
            return set()
        return _about_other_things(query) if query.subject_identifiers else self._unnamed(query)

    def _unnamed(self, query: Query) -> set[Source]:
        """A claim can pick out a record without its identifier, but not by the one value that is in question."""
        claim = query.claim
        has_its_own_subject = claim.scopes[1:] or (claim.scopes and claim.subject) or any(map(identifies, query.values))
        if not self._named_instead or has_its_own_subject or cues.spans_records(claim.text):
            return set()
        hit: dict[Source, list[Piece]] = defaultdict(list)
        for piece in query.hits:
            hit[query.index.source_of[piece]].append(piece)
        passed_over = set()
        for other, subject in self._named_instead.items():
            shared = query.keys_in(piece for source in subject for piece in hit[source])
            own = (query.keys_in(hit[other]) & query.own_keys) - shared
            telling = {piece.label for piece in hit[other] if query.hits[piece] & own}
            labels = {piece.label for source in subject for piece in source.pieces[:200] if not piece.is_prose}
            if len(telling) <= 1 and telling <= labels:
                passed_over.add(other)
        return passed_over


def _lookups(index: EvidenceIndex) -> Iterator[dict[str, set[Source]]]:
    """For each tool and argument, the records that came back for each identifier."""
    calls: dict[tuple[str, str], dict[str, set[Source]]] = defaultdict(lambda: defaultdict(set))
    for piece, source in index.source_of.items():
        is_a_record = source.layout == "record" and source.document_id is None and not source.is_error
        if is_a_record and piece.start is None and any(identifies(v) and v.text == piece.text for v in piece.values):
            calls[source.tool, piece.label][piece.text].add(source)
    return (by_identifier for by_identifier in calls.values() if len(by_identifier) > 1)


def _named_in(text: str, calls: dict[str, set[Source]]) -> list[str]:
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
