"""What the reader of one format provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.values import Node


@dataclass(frozen=True)
class Context:
    limits: Limits
    question: str | None = None
    answer: str | None = None
    """With `question`, what the user supplies for a recording that holds neither."""
    last_reply_only: bool = False
    """Read a conversation's last reply alone, and refuse one that does not end in a reply."""
    answers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """A question and an answer for each such recording in an archive, by its name."""

    def for_file(self, name: str) -> "Context":
        question, answer = self.answers.get(name, (self.question, self.answer))
        return replace(self, question=question, answer=answer)


@dataclass
class Draft:
    """A trace in the native shape, before it is validated and named."""

    fields: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    format: str | None = None
    """Set where the reader of a family of formats knows which one it met."""
    run_id: str = ""
    """The recording's own id for this run, where no other run can have it."""
    label: str = ""
    """Otherwise, what makes the trace's id recognisable, such as a task number."""
    number: int = 1
    """Which answer of its conversation it is."""
    refusal: InputError | None = None
    """Set in place of the fields, for an answer that cannot be read although the earlier ones can."""


@dataclass(frozen=True)
class Format:
    """A format in which one record holds a whole conversation."""

    name: str
    matches: Callable[[Node], bool]
    read: Callable[[Node, Context], Iterable[Draft]]


@dataclass(frozen=True)
class GatheredFormat:
    """A format in which a trace is spread over many records, such as spans or the lines of a log."""

    name: str
    matches: Callable[[Node], bool]
    split: Callable[[Node], Iterable[tuple[str, dict[str, Any]]]]
    """The parts in a record, each with the key of the trace that it belongs to."""
    read: Callable[[list[Node], Context], Iterable[Draft]]
    per_array: bool = False
    """Parts have no key of their own, and each array in the file is one conversation."""
    part_id: tuple[str, ...] = ()
    """Where parts are spans, the fields that hold the id of one. A trace may then go on in the next file."""
