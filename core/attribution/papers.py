"""DOIs and PubMed ids, and the sources that they name."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sourcedesk.core.claims.claim import Span
from sourcedesk.core.sources import Source

_PAPER_ID = re.compile(
    r"(?:https?://(?:dx\.)?doi\.org/|\bdoi[:* ]{0,6})?"
    r"\b(?P<doi>10\.\d{4,9}/(?:[\w./:;+-]|\(\w{1,12}\)){1,120})(?<![.:;])"
    r"|(?:\b(?:PMID|PubMed ID)s?(?: is)?[:#* ]{0,6}|https?://pubmed\.ncbi\.nlm\.nih\.gov/)(?P<pmid>\d{4,9})\b/?"
    r"|\b(?P<pmcid>PMC\d{4,9})\b",
    re.IGNORECASE,
)
_ANOTHER_PMID = re.compile(r"(?:[,;] ?|,? and )(\d{6,9})\b")


def find_paper_ids(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[Span, str]]:
    """Each mention, with the bare id in lower case."""
    end = len(text) if end is None else end
    for mention in _PAPER_ID.finditer(text, start, end):
        yield mention.span(), (mention["doi"] or mention["pmid"] or mention["pmcid"]).lower()
        at = mention.end()
        while mention["pmid"] and (another := _ANOTHER_PMID.match(text, at, end)):
            yield another.span(1), another[1]
            at = another.end()


class Papers:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._found: dict[str, list[Source]] = {}

    def named_by(self, paper_id: str) -> list[Source]:
        """The sources that are this paper or were asked for it; failing those, the ones that mention it."""
        if paper_id not in self._found:
            whole = re.compile(rf"(?<![\d.]){re.escape(paper_id)}(?![\w-]|[./]\w)", re.IGNORECASE)
            owners = [source for source, names in self._names.items() if whole.search(names)]
            self._found[paper_id] = owners or [source for source in self._sources if whole.search(source.text)]
        return self._found[paper_id]

    @cached_property
    def _names(self) -> dict[Source, str]:
        def asked(source: Source) -> str:
            # A search's query says nothing about what it found.
            return "" if source.document_id else json.dumps(source.arguments, default=str)

        return {s: " ".join((s.id, *s.identifiers, s.url or "", asked(s))) for s in self._sources}
