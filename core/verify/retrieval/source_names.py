"""Words of a claim that tell one source from another: its title, its date, whom it was asked about."""

from collections.abc import Sequence

from sourcedesk.core.sources import Source
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.query import Key, Query
from sourcedesk.core.verify.retrieval.routing import Route

_OPENING = 3


class Naming:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._name_terms = terms_of(" ".join(name.text for name in query.names))
        self.keys: dict[Source, set[Key]] = {}
        """By source, the claim's keys that say which source it is and not what it says."""
        for term in query.terms | query.credit_terms:
            for source in query.index.sources_called(term):
                self.keys.setdefault(source, set()).add(term)
        for piece, keys in query.hits.items():
            source = query.index.source_of[piece]
            opens = piece.position < _OPENING and piece.row.parent is None
            if source.role == "tool" and (piece.start is None or opens):
                own = keys & query.own_keys
                naming = own if piece.start is None else set(filter(self._identifies, own))
                self.keys.setdefault(source, set()).update(naming)

    def _identifies(self, key: Key) -> bool:
        return key.kind in ("identifier", "date") or key.is_year if isinstance(key, Value) else key in self._name_terms

    def of(self, source: Source) -> set[Key]:
        return self.keys.get(source, set())

    def weight_elsewhere(self, routes: Sequence[Route]) -> float:
        """How strongly the claim names another source, in words that these excerpts do not account for."""
        from_tools = [route for route in routes if route.source.role == "tool"]
        covered = {key for route in from_tools for key in route.keys | self.of(route.source)}
        return max((self._query.weight_of(keys - covered) for keys in self.keys.values()), default=0.0)
