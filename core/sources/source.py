"""A source, cut into the pieces that can be evidence: sentences, and fields of rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sourcedesk.core.lazy import lazy
from sourcedesk.core.report import SourceReport, SourceSpan
from sourcedesk.core.text.words import humanise, shorten, stem, terms_of, word_set
from sourcedesk.core.trace import Gap
from sourcedesk.core.values.calendar import MONTHS
from sourcedesk.core.values.fields import implied_values_of, values_of
from sourcedesk.core.values.value import Unit, Value

if TYPE_CHECKING:
    from sourcedesk.core.sources.postings import Postings

_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
NOTHING = "(none)"
_BLANKS = frozenset({NOTHING, "null", "none", "None", "NULL", "<none>"})
_TOOL_VERBS = word_set(
    "get list fetch read retrieve lookup find query run check describe by full text semantic mcp v1 v2"
)
_NUMBERED_NAME = re.compile(r"\d+(?: [A-Z][a-z]+\.?){2,}|[A-Z][a-z]+ \d+")
_WRITING_VERBS = word_set(
    "add adjust amend apply approve assign book cancel change charge close create deactivate delete disable downgrade "
    "edit enable exchange extend freeze issue modify move patch pay put refund remove renew replace reschedule reset "
    "resolve return revoke send set submit suspend switch transfer update upgrade withdraw write "
    "confirm forward process rebook register reply reserve restart"
)
_READING_VERBS = word_set("get list fetch read retrieve lookup find query check describe search view show status")
_MAY_WRITE = word_set("query check status")


@dataclass(eq=False)
class Row:
    """A record, or an item of a list in one. Its fields are about the same thing."""

    name: str = ""
    parent: "Row | None" = None
    pieces: list["Piece"] = field(default_factory=list, repr=False)
    children: list["Row"] = field(default_factory=list, repr=False)

    def add_child(self, name: str) -> "Row":
        self.children.append(Row(name, self))
        return self.children[-1]

    def lineage(self) -> Iterator["Row"]:
        row: Row | None = self
        while row is not None:
            yield row
            row = row.parent

    def siblings(self) -> list["Row"]:
        """The rows of its list, itself included."""
        return [row for row in self.parent.children if row.name == self.name] if self.parent else [self]


@dataclass(eq=False)
class Piece:
    text: str
    start: int | None
    """Where `text` is in the source's text. None for a call's argument, which says what the output is about."""
    row: Row
    label: str = ""
    """The name of its field, in words; empty in plain prose."""
    is_prose: bool = False
    is_heading: bool = False
    """It is the first piece of a section, and names it."""
    unit: Unit | None = None
    currency: Unit | None = None
    """What another field gives as the currency of this amount."""
    scales: tuple[float, ...] = ()
    """What the source says that its figures are counted in: 1e6 for "in millions"."""
    in_cents: bool = False
    position: int = 0

    @lazy
    def values(self) -> tuple[Value, ...]:
        return values_of(self)

    @lazy
    def label_values(self) -> tuple[Value, ...]:
        """Values that are not written as such in its text: those in its field's name, and "quarterly"."""
        return implied_values_of(self)

    @lazy
    def label_terms(self) -> frozenset[str]:
        return terms_of(self.label)

    @lazy
    def text_terms(self) -> frozenset[str]:
        months = {stem(MONTHS[month - 1].lower()) for value in self.values for _, month, _ in value.dates}
        return terms_of(self.text) | months

    @property
    def is_argument(self) -> bool:
        """It is not in the output, and only says what the output is about."""
        return self.start is None

    @property
    def flag(self) -> bool | None:
        """What it is set to, if it is a yes or a no."""
        return _FLAGS.get(self.text.lower())

    @property
    def is_blank(self) -> bool:
        """A field with nothing in it."""
        return self.text in _BLANKS

    @property
    def is_a_name(self) -> bool:
        """Its field says what the record is called."""
        return self.label.rpartition(" ")[2] in ("name", "title", "subject", "label")

    @property
    def is_a_numbered_name(self) -> bool:
        """Such as `Vela 7` or `141 Alder Road`, whose number measures nothing."""
        return not self.is_prose and bool(_NUMBERED_NAME.fullmatch(self.text))

    @lazy
    def size(self) -> int:
        """Roughly its length in a model's tokens."""
        return (len(self.label) + len(self.text)) // 4 + 2


class Echo(NamedTuple):
    """The arguments of a call that only repeats them or computes on them. Earlier sources must have them."""

    values: tuple[Value, ...]
    terms: frozenset[str]


def _words_in_name(name: str) -> list[str]:
    return humanise(re.sub(r"[-./:]", " ", name)).split()


@dataclass(eq=False)
class Source:
    id: str
    tool: str
    text: str
    pieces: list[Piece]
    layout: Literal["text", "record"] = "text"
    role: Literal["tool", "user", "system", "knowledge"] = "tool"
    server: str | None = None
    title: str | None = None
    url: str | None = None
    document_id: str | None = None
    identifiers: tuple[str, ...] = ()
    """Every id of the document as it is written there: its own, its DOI, its PMID and so on."""
    arguments: Any = None
    aliases: tuple[str, ...] = ()
    is_error: bool = False
    gap: Gap | None = None
    version: str | None = None
    echo: Echo | None = None
    postings: "Postings | None" = field(default=None, init=False, repr=False)
    """Those that begin with it, once it has been indexed."""

    def __post_init__(self) -> None:
        for position, piece in enumerate(self.pieces):
            piece.position = position

    @lazy
    def kind(self) -> str:
        """What its server and tool say that it is: `ehr medications` for `ehr.get_medications`."""
        if self.role in ("user", "system"):
            return "the user" if self.role == "user" else "agent policy"
        words = _words_in_name(f"{self.server or ''} {self.tool}")
        return shorten(" ".join(dict.fromkeys(word for word in words if word not in _TOOL_VERBS)) or self.tool, 8)

    @lazy
    def heading(self) -> str:
        return ", ".join(filter(None, (self.kind, *self.aliases[:3], shorten(self.title or "", 16))))

    @lazy
    def writes(self) -> bool:
        """Its tool's name says that it changes something."""
        words = set(_words_in_name(self.tool))
        return bool(words & _WRITING_VERBS) and not words & _READING_VERBS

    @lazy
    def only_reads(self) -> bool:
        """Its tool's name says that it changes nothing: `get_refund`, but not `search_and_book`."""
        words = _words_in_name(self.tool)
        verb = next((word for word in words if word in _WRITING_VERBS or word in _READING_VERBS), "")
        return verb in _READING_VERBS - _MAY_WRITE and not {"and", "or"} & set(words)

    @lazy
    def output_terms(self) -> frozenset[str]:
        return frozenset(term for piece in self.pieces if not piece.is_argument for term in piece.text_terms)

    @lazy
    def output_values(self) -> dict[str, Value]:
        """By their text."""
        return {value.text: value for piece in self.pieces if not piece.is_argument for value in piece.values}

    @lazy
    def without_pieces(self) -> "Source":
        """As one that is shown to reviewers, and is no evidence."""
        return replace(self, pieces=[])

    @property
    def is_empty(self) -> bool:
        """It found nothing, which bears out a claim that there is none."""
        output = [piece for piece in self.pieces[:12] if piece.start is not None]
        return self.role == "tool" and len(output) < 6 and any(piece.text == NOTHING for piece in output)

    @property
    def name(self) -> str:
        """How a reason refers to it."""
        if self.role == "knowledge":
            return self.id
        if self.role != "tool":
            return "the user's message" if self.role == "user" else "the system prompt"
        if self.document_id is None:
            return self.tool
        return f"“{shorten(self.title, 12)}”" if self.title else f"{self.tool} result {self.document_id}"

    def evidence(self, piece: Piece, value: Value | None = None) -> SourceSpan | None:
        if piece.start is None:
            return None
        start, end = (value.start, value.end) if value else (0, len(piece.text))
        return SourceSpan(source_id=self.id, start=piece.start + start, end=piece.start + end)

    def report(self) -> SourceReport:
        return self._report

    @lazy
    def _report(self) -> SourceReport:
        return SourceReport(**{name: getattr(self, name) for name in SourceReport.model_fields})
