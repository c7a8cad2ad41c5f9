"""One version of a standing document, and the source that its passages make."""

import re
from dataclasses import dataclass
from functools import cached_property

from sourcedesk.core.knowledge.passages import Passage, passages_in
from sourcedesk.core.report import SourceReport
from sourcedesk.core.sources import Row, Source
from sourcedesk.core.sources.records import read_pieces
from sourcedesk.core.text.words import humanise, shorten

_TOOL = "knowledge"
_OPENING_HEADING = re.compile(r"#+ (.+)")


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    text: str
    version: str
    is_fact: bool = False
    """It is one approved sentence, and its name is only a number."""

    @property
    def title(self) -> str:
        return "standing policy" if self.is_fact else humanise(re.sub(r"[-.]", " ", self.name))

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(passages_in(self.text))


def source_id_of(name: str) -> str:
    return f"{_TOOL}:{name}"


def is_knowledge(source: SourceReport) -> bool:
    """By its version, since a trace may give its own sources any name."""
    return source.version is not None


def source_of(source_id: str, title: str | None, version: str | None, text: str) -> Source:
    """From just what a report keeps of it, so that a repair can read it again."""
    heading = _OPENING_HEADING.match(text)
    aliases = (shorten(heading[1], 8),) if heading and heading[1].lower() != title else ()
    pieces = read_pieces(text, "text", Row())
    return Source(source_id, _TOOL, text, pieces, role="knowledge", title=title, version=version, aliases=aliases)
