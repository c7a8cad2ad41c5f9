"""How well a phrase fits each source, going by what the trace says about that source."""

import math
import re
from functools import cached_property
from heapq import nlargest

from sourcedesk.core.attribution.description import description
from sourcedesk.core.attribution.research import RESEARCH, is_literature, is_personal
from sourcedesk.core.models.protocols import Vectors
from sourcedesk.core.sources import Source
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values

_SAME_KIND = tuple(
    map(
        terms_of,
        (
            "study studies research literature trial paper journal pubmed scholar preprint published evidence",
            "chart ehr emr fhir patient encounter medical",
            "lab laboratory bloodwork labs",
            "policy terms rules conditions handbook",
            "guideline guidance protocol recommendation",
            "email mail inbox",
            "help faq kb helpcenter knowledge article",
            "medication prescription drug rx meds pharmacy",
        ),
    )
)
_VAGUE = terms_of(
    "record data information result provided given available system file structured source context passage document "
    "retrieved gathered obtained returned details following tool execution several"
)
_THE_USERS_MESSAGE = re.compile(r"your (?:\w+ )?(?:message|question)", re.IGNORECASE)
_IN_CONTENT, _BY_KIND = 0.45, 0.8
_MOST_COMPARED = 12


class PhraseMatcher:
    def __init__(self, index: EvidenceIndex) -> None:
        self._index = index
        self._sources = [source for source in index.sources if source.role != "user"]
        self.users = [source for source in index.sources if source.role == "user"]
        self.not_users = frozenset(self._sources)

    @cached_property
    def personal(self) -> frozenset[Source]:
        return frozenset(filter(is_personal, self._index.sources))

    @cached_property
    def tool_words(self) -> frozenset[str]:
        return frozenset(
            term for source in self._sources for term in terms_of(" ".join((source.kind, *source.aliases)))
        )

    @cached_property
    def _described(self) -> dict[Source, frozenset[str]]:
        return {source: terms_of(f"{description(source)} {source.tool} {source.url or ''}") for source in self._sources}

    def is_vague(self, phrase: str) -> bool:
        """ "The records", "the tool", "my research" and "the data provided" fit every source."""
        return phrase.lower().startswith("my ") or (terms_of(phrase) <= _VAGUE and not find_values(phrase))

    def word_fit(self, phrase: str) -> dict[Source, float]:
        """For the likeliest sources, the share of the phrase that each accounts for; rare words count most."""
        names = terms_of(" ".join(word for word in phrase.split() if word[0].isupper()))
        fits = [
            (self._term_fit(term, term in names), 0.4 if term in _VAGUE else 1.0) for term in sorted(terms_of(phrase))
        ]
        for value in find_values(phrase):
            fit: dict[Source, float] = {}
            for piece, _, _ in self._index.occurrences(value):
                source = self._index.source_of[piece]
                fit[source] = max(
                    fit.get(source, 0.0), 1.0 if piece.start is None or piece.position < 3 else _IN_CONTENT
                )
            fit |= {source: 1.0 for source in self._sources if value.key in source.kind.split()}
            fits.append((fit, 1.5))
        weights = [
            weight * (math.log(1 + len(self._sources) / max(sum(fit.values()), 1)) if fit else 0.7)
            for fit, weight in fits
        ]
        total = {
            s: sum(weight * fit.get(s, 0.0) for (fit, _), weight in zip(fits, weights, strict=True))
            for s in self._sources
        }
        likeliest = nlargest(_MOST_COMPARED, total, key=total.__getitem__)
        shares = {source: total[source] / (sum(weights) or 1) for source in likeliest}
        return shares | dict.fromkeys(self.users if _THE_USERS_MESSAGE.fullmatch(phrase) else (), 1.0)

    def research_fit(self, phrase: str) -> dict[Source, float]:
        """Any paper fits "studies", and any other document may. Names and years in the phrase choose among them."""
        fit = {source: share for source, share in self.word_fit(phrase).items() if source not in self.personal}
        rest = RESEARCH.sub("", phrase)
        if not find_values(phrase) and not any(word.istitle() for word in rest.split()[1:]):
            for source in self._sources:
                if is_literature(source):
                    fit[source] = 1.0
                elif source not in self.personal and (source.document_id or source.url):
                    fit[source] = _BY_KIND
        return fit

    def _term_fit(self, term: str, is_a_name: bool) -> dict[Source, float]:
        pieces = self._index.pieces_with(term)
        fit = {self._index.source_of[piece]: _IN_CONTENT for piece in pieces}
        fit |= {self._index.source_of[piece]: _BY_KIND for piece in pieces if is_a_name and piece.position < 3}
        kindred = frozenset().union(*(kind for kind in _SAME_KIND if term in kind))
        for source, described in self._described.items():
            if term in described or (len(term) > 3 and term in source.kind):
                fit[source] = 1.0
            elif kindred & described:
                fit[source] = _BY_KIND
        return fit


def blend(phrase: str, word_fit: dict[Source, float], vectors: Vectors) -> dict[Source, float]:
    return {
        source: round(0.6 * fit + 0.5 * float(vectors[phrase] @ vectors[description(source)]), 3)
        for source, fit in word_fit.items()
    }
