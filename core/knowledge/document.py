"""One version of a standing document, and the source that its passages make."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sourcedesk.core.knowledge.passages import Passage, keys_of, passages_in
from sourcedesk.core.report import Report, SourceReport
from sourcedesk.core.sources import Row, Source
from sourcedesk.core.sources.decoding.records import read_pieces
from sourcedesk.core.text.words import encodable, humanise, shorten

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

    @cached_property
    def index(self) -> Mapping[str, Sequence[int]]:
        """For each word and number, the positions of the passages that have it."""
        positions: dict[str, list[int]] = defaultdict(list)
        for position, passage in enumerate(self.passages):
            for key in keys_of(" ".join((self.title, *passage.headings, passage.text))):
                positions[key].append(position)
        return dict(positions)


def digest_of(text: str) -> str:
    return f"sha256:{hashlib.sha256(encodable(text).encode()).hexdigest()[:16]}"


def source_id_of(name: str, taken: Container[str] = ()) -> str:
    """A trace may have given that id to a call. No file's name has the slash that then tells the two apart."""
    source_id = f"{_TOOL}:{name}"
    return source_id_of(f"{name}/", taken) if source_id in taken else source_id


def name_of(source_id: str) -> str:
    return source_id.removeprefix(f"{_TOOL}:").rstrip("/")


def is_knowledge(source: SourceReport) -> bool:
    """By its version, since a trace may give its own sources any name."""
    return source.version is not None


def relied_on(report: Report) -> list[SourceReport]:
    """The documents that are evidence for a claim which passed, or which only a threshold held."""
    borne_out = [claim for claim in report.claims if claim.if_passed and claim.if_passed.verdict == "supported"]
    used = {span.source_id for claim in borne_out if claim.unsure or not claim.held for span in claim.evidence}
    used |= {claim.source_id for claim in report.claims if claim.verdict == "supported" and claim.source_id}
    return [source for source in report.sources if is_knowledge(source) and source.id in used]


def source_of(source_id: str, title: str | None, version: str | None, text: str) -> Source:
    """From just what a report keeps of it, so that a repair can read it again."""
    heading = _OPENING_HEADING.match(text)
    aliases = (shorten(heading[1], 8),) if heading and heading[1].lower() != title else ()
    pieces = read_pieces(text, "text", Row())
    return Source(source_id, _TOOL, text, pieces, role="knowledge", title=title, version=version, aliases=aliases)
