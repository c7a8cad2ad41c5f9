"""Credits that name a source exactly: numbered markers, footnotes, links, DOIs and other ids."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from sourcedesk.core.attribution.papers import Papers, find_paper_ids
from sourcedesk.core.attribution.phrases import REPORTING
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.markup import LINK, MARKER
from sourcedesk.core.report import Credit
from sourcedesk.core.sources import Source
from sourcedesk.core.trace import Citation
from sourcedesk.core.values.find import URL

_URL = re.compile(URL)
_NUMBERS = re.compile(r"\d{1,3}(?:(?:, ?|; ?|[–-]|,? and | & )\d{1,3}){0,12}")
_NUMBERED = re.compile(
    rf"\b(?:passage|document|source|doc|context|excerpt|reference)s? #?({_NUMBERS.pattern})\b(?![.,]\d)", re.IGNORECASE
)
_TOKEN = re.compile(r"[\w][\w.:/#-]{2,200}\w")
_FOOTNOTE = re.compile(r"^[ \t*-]{0,6}\[\^?(\w{1,20})\]:? +(\S[^\n]*)$", re.MULTILINE)
_REFERENCE_HEADING = re.compile(
    r"^[#* ]{0,8}(?:sources?|references?|citations?)[:* ]{0,4}$", re.IGNORECASE | re.MULTILINE
)
_LISTED = re.compile(r"^[ \t]{0,6}(?:(\d{1,3})[.)]|[-*]) +(\S[^\n]*)$", re.MULTILINE)
_SOURCE_LINE = re.compile(r"^()[ \t*-]{0,6}(?:source|reference)\**:\** +(\S[^\n]*)$", re.IGNORECASE | re.MULTILINE)
_JSON_LIST = re.compile(r'(?:\{\s{0,20})?"(?:sources|references|citations)"\s{0,3}:\s{0,20}(?=\[)')
_REFERENCE_FIELDS = frozenset({"url", "name", "title", "id"})
_CITING = re.compile(
    r"(?:\b(?:according to|per|see|going by|source:) (?:[a-z]+ ){0,3}|\b(?:in|from) )[*`#]{0,3}$", re.IGNORECASE
)
_BRACKET_OPENS = re.compile(r"[(\[](?:(?!id\b)[a-z]{2,12}:? )?(?:[\w.:/#-]{3,40}[,;] ){0,4}[*`#]{0,3}$", re.IGNORECASE)
_BRACKET_ENDS_A_CLAUSE = re.compile(r"[*`]{0,3}(?:[,;] [\w.:/#-]{3,40}){0,4}(?:\]|\)[*`]{0,3} ?(?:[.,;|\r\n]|$))")
_REPORTS = re.compile(rf"[*`)]{{0,3}} (?:also )?{REPORTING}\b(?! (?:by|on|at|to)\b)")
_LEAD = re.compile(r"^(?:source|see|ref|doc|id|doi|pmid)\b[:.]? ?", re.IGNORECASE)


def _normal(name: str) -> str:
    bare = re.sub(r"^https?://(?:www\.)?", "", name.strip().casefold())
    return _LEAD.sub("", bare).strip("/“”\"' ")


class MarkerResolver:
    def __init__(self, answer: str, sources: Sequence[Source], citations: Sequence[Citation]) -> None:
        self._answer = answer
        self._citations = citations
        self._sources = [source for source in sources if source.role == "tool"]
        self._papers = Papers(self._sources)
        self._by_name: dict[str, list[Source]] = {}
        for source in self._sources:
            arguments = (
                source.arguments.values() if isinstance(source.arguments, dict) and not source.document_id else ()
            )
            fetched = [argument for argument in arguments if isinstance(argument, str) and _URL.fullmatch(argument)]
            names = (
                source.id,
                source.id.partition("#")[0],
                source.document_id,
                source.url,
                source.title,
                source.tool,
                *fetched,
            )
            for name in {_normal(name) for name in names if name}:
                self._by_name.setdefault(name, []).append(source)
        for document in (source for source in sources if source.role == "knowledge"):
            for name in (document.id, document.title or document.id):
                self._by_name.setdefault(_normal(name), [document])
        self._footnotes: dict[str, list[Source]] = {}
        self.references: list[Span] = []
        """The lines of a reference list that only point to a source which was consulted."""
        self._read_references()
        self.references += self._json_references()

    def credits(self, span: Span) -> list[Credit]:
        credits: list[Credit] = []
        for credit in self._find(*span):
            if not any(other.start < credit.end and credit.start < other.end for other in credits):
                credits.append(credit)
        return credits

    def cited(self, span: Span) -> tuple[str, ...]:
        """The sources that the recording's own citations give for a span. An empty citation marks a position."""
        start, end = span
        names = [
            name
            for c in self._citations
            if (c.start < end and start < c.end) or start < c.start == c.end <= end
            for name in c.source_ids
        ]
        return _ids([source for name in names for source in self._by_name.get(_normal(name), ())])

    def _read_references(self) -> None:
        heading = _REFERENCE_HEADING.search(self._answer)
        listed = _LISTED.finditer(self._answer, heading.end()) if heading else ()
        for line in (*_FOOTNOTE.finditer(self._answer), *_SOURCE_LINE.finditer(self._answer), *listed):
            entry = line[2].casefold()
            named = [
                s
                for name in (*_URL.findall(entry), *_TOKEN.findall(entry))
                if not name.isalpha() or name == entry
                for s in self._by_name.get(_normal(name), ())
            ]
            papers = [self._papers.named_by(paper_id) for _, paper_id in find_paper_ids(entry)]
            named = named or [source for sources in papers for source in sources]
            named = named or [source for source in self._sources if source.title and source.title.casefold() in entry]
            if named and line[1]:
                self._footnotes[line[1]] = named
            addressed = [*papers, *(self._at_url(url) for url in _URL.findall(line[2]))]
            is_one_source = all(sources is None or set(sources) & set(named[:1]) for sources in addressed)
            if named and is_one_source and _only_points(entry, named[0]):
                self.references.append(line.span())

    def _json_references(self) -> Iterator[Span]:
        for opening in islice(_JSON_LIST.finditer(self._answer), 3):
            try:
                entries, end = json.JSONDecoder().raw_decode(self._answer, opening.end())
            except (ValueError, RecursionError):
                continue
            only_point = all(isinstance(entry, dict) and entry.keys() <= _REFERENCE_FIELDS for entry in entries)
            urls = [str(entry.get("url")) for entry in entries] if only_point else []
            if urls and all(_URL.fullmatch(url) and self._at_url(url) != [] for url in urls):
                yield opening.start(), end

    def _find(self, start: int, end: int) -> Iterator[Credit]:
        answer = self._answer
        for link in LINK.finditer(answer, start, end):
            if (sources := self._at_url(link[2])) is not None:
                yield Credit(start=link.start(), end=link.end(), style="url", source_ids=_ids(sources))
        for marker in MARKER.finditer(answer, start, end):
            is_an_index = marker[1] == "0" or answer.count("`", max(0, start - 3), marker.start()) % 2
            if not is_an_index and (sources := self._marked(marker[1] or marker[2])) is not None:
                yield Credit(start=marker.start(), end=marker.end(), style="marker", source_ids=_ids(sources))
        for url in _URL.finditer(answer, start, end):
            if sources := self._at_url(url.group()):
                yield Credit(start=url.start(), end=url.end(), style="url", source_ids=_ids(sources))
        for (first, last), paper_id in find_paper_ids(answer, start, end):
            yield Credit(start=first, end=last, style="id", source_ids=_ids(self._papers.named_by(paper_id)))
        for mention in _NUMBERED.finditer(answer, start, end):
            if sources := self._marked(mention[1]):
                yield Credit(start=mention.start(), end=mention.end(), style="marker", source_ids=_ids(sources))
        for token in _TOKEN.finditer(answer, start, end):
            name = _normal(token.group())
            is_distinctive = re.search(r"[\d_]", name) and (len(name) > 5 or not name.replace(".", "").isdigit())
            sources = self._by_name.get(name) if is_distinctive else None
            if sources and (name == _normal(sources[0].tool) or self._is_cited(*token.span())):
                yield Credit(start=token.start(), end=token.end(), style="id", source_ids=_ids(sources))

    def _is_cited(self, start: int, end: int) -> bool:
        """An id is a credit in "KB-7 says" and "… (KB-7).", but only the subject in "Order K-7 has shipped"."""
        answer, reach = self._answer, max(0, start - 200)
        is_in_brackets = _BRACKET_OPENS.search(answer, reach, start) and _BRACKET_ENDS_A_CLAUSE.match(answer, end)
        return bool(is_in_brackets or _CITING.search(answer, reach, start) or _REPORTS.match(answer, end))

    def _at_url(self, url: str) -> list[Source] | None:
        """None for a link that a source merely contains; no sources for one that appears nowhere."""
        if sources := self._by_name.get(_normal(url)) or self._by_name.get(_normal(url.partition("#")[0])):
            return sources
        if papers := [self._papers.named_by(paper_id) for _, paper_id in find_paper_ids(url)]:
            return papers[0]
        return None if not _URL.match(url) or any(url in source.text for source in self._sources) else []

    def _marked(self, inside: str) -> list[Source] | None:
        """None for brackets that are no citation; no sources for a citation of something never consulted."""
        if sources := self._footnotes.get(inside) or (not inside.isdigit() and self._by_name.get(_normal(inside))):
            return sources
        # A list that has a zero in it is data.
        if _NUMBERS.fullmatch(inside) and 0 not in _expand(inside):
            return [source for number in _expand(inside) for source in self._numbered(number)]
        if any(find_paper_ids(inside)):
            # Each is resolved by itself, so that a known one does not hide an unknown one.
            return None
        return [source for part in re.split("[,;]", inside) for source in self._by_name.get(_normal(part), ())] or None

    def _numbered(self, number: int) -> list[Source]:
        if sources := self._footnotes.get(str(number)) or self._by_name.get(str(number)):
            return sources
        documents = [source for source in self._sources if source.document_id] or self._sources
        is_numbered_otherwise = any(
            len(name := source.document_id or "") <= 3 and name.isdigit() for source in documents
        )
        return documents[number - 1 : number] if number and not is_numbered_otherwise else []


def _expand(numbers: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?:[–-](\d+))?", numbers):
        yield from range(int(first), min(int(last or first), int(first) + 20) + 1)


def _only_points(entry: str, source: Source) -> bool:
    """Whether a reference adds next to no words of its own, which would have to be checked."""
    known = f"{source.heading} {source.title} {source.tool} {source.id} {source.url} {source.identifiers}".casefold()
    return sum(word not in known for word in re.findall(r"\w+", _URL.sub("", entry))) <= 1


def _ids(sources: Sequence[Source]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(source.id for source in sources))
