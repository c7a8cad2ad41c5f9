"""Everything that an answer says about where one claim came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sourcedesk.core.attribution.description import description
from sourcedesk.core.attribution.markers import MarkerResolver
from sourcedesk.core.attribution.matching import PhraseMatcher, blend
from sourcedesk.core.attribution.phrases import IF_IT_FITS, LIKELY, POSSIBLE, STRONG, Phrase, find_phrases
from sourcedesk.core.claims.claim import Claim, Span
from sourcedesk.core.claims.markup import blank_markup, plain, plain_with_links
from sourcedesk.core.models.protocols import Vectors
from sourcedesk.core.report import Credit
from sourcedesk.core.sources import Source
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text.words import any_of, terms_of
from sourcedesk.core.trace import Trace
from sourcedesk.core.values.find import URL

_RESOLVED, _TIE, _FITS = 0.35, 0.06, 0.7
_ARTICLE = re.compile(r"^(?:The|An?|Your|His|Her|Our|Their) ")
_URL = re.compile(URL)
_ORIGIN = re.compile(r" *From +((?:(?!to )[^\s:]+ ){0,5}[^\s:]+) *:? *")
# "Order details" and "Summary" only name a topic.
_KEPT_ELSEWHERE = any_of("records? chart report policy guidelines? handbook manual contract lease letter notes filing")
_DOCUMENT = re.compile(rf" *((?:[\w'’-]+ ){{1,3}}{_KEPT_ELSEWHERE}) *:? *", re.IGNORECASE)
_MOTIVE = re.compile(r"\b(?:since|because) +$", re.IGNORECASE)
_SOURCE_COLUMN = re.compile(r"(?:^|; )(?:Source|From|Reference|Per)s?: ([^;]+)")


@dataclass
class NamedSource:
    """A phrase, and how well it fits each source."""

    phrase: Phrase
    text: str
    fit: dict[Source, float]
    barred: frozenset[Source] = frozenset()
    """The sources that it cannot mean, whatever words they share with it: a patient's notes are not "research"."""

    @property
    def best_fit(self) -> float:
        return max(self.fit.values(), default=0.0)

    @property
    def sources(self) -> list[Source]:
        return [source for source, fit in self.fit.items() if fit >= max(_RESOLVED, self.best_fit - _TIE)]

    def gap(self, supporters: Sequence[Source]) -> float:
        """How much better the phrase fits some other source than these."""
        if supporters and self.barred.issuperset(supporters):
            return 1.0
        return self.best_fit - max((self.fit.get(source, 0.0) for source in supporters), default=0.0)


@dataclass
class Attribution:
    markers: list[Credit] = field(default_factory=list)
    cited: list[Source] = field(default_factory=list)
    """The sources that markers, links, ids or the recording's own citations name."""
    named: list[NamedSource] = field(default_factory=list)

    def texts(self) -> list[str]:
        return [text for named in self.named for text in (named.text, *map(description, named.fit))]

    def resolve(self, vectors: Vectors) -> None:
        for named in self.named:
            if named.phrase.names != "user":
                named.fit = blend(named.text, named.fit, vectors)

    @property
    def is_exact(self) -> bool:
        return bool(self.markers or self.cited)

    @property
    def likely(self) -> list[NamedSource]:
        return [named for named in self.named if named.phrase.strength >= LIKELY]

    def statement(self, answer: str, claim: Claim) -> str:
        """The claim without its markers, and with a credit that stands outside it."""
        text = claim.text
        for marker in self.markers:
            text = _without(text, plain_with_links(answer[marker.start : marker.end]), marker)
        outside = [
            named.text
            for named in self.likely
            if named.phrase.names != "user"
            and named.text not in text
            and not claim.start <= named.phrase.start < claim.end
        ]
        credit = _ARTICLE.sub(lambda article: article.group().lower(), outside[0]) if outside else ""
        return f"According to {credit}: {text}" if credit else text or claim.text


def _without(text: str, written: str, marker: Credit) -> str:
    """A link to a source leaves its words, and a marker leaves nothing."""
    if not written:
        return text
    label = written.partition(" <")[0]
    for enclosed in (f"({written})", f"[{written}]", f"<{written}>"):
        text = text.replace(enclosed, " ")
    if marker.style == "url":
        text = text.replace(written, " " if label.startswith("http") else label)
    elif marker.style == "marker":
        text = text.replace(written, " " if written[0] == "[" else "the source")
    return plain_with_links(text)


class Attributor:
    def __init__(self, trace: Trace, index: EvidenceIndex) -> None:
        self._answer = trace.answer
        self._by_id = {source.id: source for source in index.sources}
        self._matcher = PhraseMatcher(index)
        self.markers = MarkerResolver(trace.answer, index.sources, trace.citations)

    def attribution(self, claim: Claim) -> Attribution:
        """The nearest credit applies: the claim's own, else its sentence's, else that of a line above it."""
        own = (claim.start, claim.end)
        markers = self.markers.credits(own) or self.markers.credits(claim.sentence)
        recorded = self.markers.cited(own)
        named = self._named(own, POSSIBLE, markers) + self._in_source_column(claim)
        if not any(name.phrase.strength >= LIKELY for name in named) and own != claim.sentence:
            named += [name for name in self._named(claim.sentence, IF_IT_FITS, markers) if self._governs(name.phrase)]
        for scope in claim.scopes:
            if markers or recorded or any(name.phrase.strength >= LIKELY for name in named):
                break
            markers = self.markers.credits(scope)
            named += self._origin(scope, markers) or [
                name for name in self._named(scope, LIKELY, markers) if self._covers_lines_below(name, scope)
            ]
        ids = dict.fromkeys([*recorded, *(name for marker in markers for name in marker.source_ids)])
        return Attribution(markers, [self._by_id[name] for name in ids], named)

    def _origin(self, line: Span, markers: Sequence[Credit]) -> list[NamedSource]:
        """A line that only says where the items under it are from, or is only the name of a document."""
        words = "" if markers else blank_markup(self._answer[line[0] : line[1]])
        origin = _ORIGIN.fullmatch(words) or _DOCUMENT.fullmatch(words)
        named = origin and self._match(Phrase(line[0] + origin.start(1), line[0] + origin.end(1), STRONG, False))
        return [named] if named and named.best_fit >= _FITS else []

    def _covers_lines_below(self, name: NamedSource, line: Span) -> bool:
        """A heading credits a source by being its name, not by mentioning it. "Since you said…" only gives a motive."""
        if name.phrase.strength == STRONG:
            return not (name.phrase.names == "user" and _MOTIVE.search(self._answer, line[0], name.phrase.start))
        return name.best_fit > 0.6 and len(terms_of(name.text)) * 2 > len(terms_of(self._answer[line[0] : line[1]]))

    def _governs(self, phrase: Phrase) -> bool:
        """ "According to X, …" covers every clause; "X says …, and Y says …" does not."""
        return self._answer[phrase.end : phrase.end + 1] in ",.)]"

    def _named(self, span: Span, least_strength: float, markers: Sequence[Credit]) -> list[NamedSource]:
        offset, end = span
        # A link that is no source's must stay a value, which the evidence has to contain.
        words = _URL.sub(lambda url: "," * len(url.group()), blank_markup(self._answer[offset:end]))
        phrases = find_phrases(words, self._matcher.tool_words)
        placed = [phrase._replace(start=phrase.start + offset, end=phrase.end + offset) for phrase in phrases]
        apart = [p for p in placed if not any(marker.start < p.end and p.start < marker.end for marker in markers)]
        return [named for phrase in apart if phrase.strength >= least_strength and (named := self._match(phrase))]

    def _in_source_column(self, claim: Claim) -> list[NamedSource]:
        cell = _SOURCE_COLUMN.search(claim.text) if self._answer[claim.start] == "|" else None
        start = self._answer.rfind(cell[1], claim.start, claim.end) if cell else -1
        named = self._match(Phrase(start, start + len(cell[1]), STRONG, True)) if cell and start >= 0 else None
        return [named] if named else []

    def _match(self, phrase: Phrase) -> NamedSource | None:
        text = plain(self._answer[phrase.start : phrase.end]).strip("*")
        if phrase.names == "user":
            return NamedSource(phrase, text, dict.fromkeys(self._matcher.users, 1.0), self._matcher.not_users)
        if phrase.names == "research":
            return NamedSource(phrase, text, self._matcher.research_fit(text), self._matcher.personal)
        named = None if self._matcher.is_vague(text) else NamedSource(phrase, text, self._matcher.word_fit(text))
        return None if named and phrase.strength == IF_IT_FITS and named.best_fit < _FITS else named
