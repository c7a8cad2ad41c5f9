"""What was understood of a file, before anything is stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sourcedesk.core.readers import FORMAT_TITLES, Record, Refusal

SHOWN_ANSWERS = 3
SHOWN_PROBLEMS = 5
MOST_RECORDS = 2000
"""A preview reads no further, so that a large file shows at once."""

_EXCERPT = 140


@dataclass
class Preview:
    answers: int = 0
    tool_calls: int = 0
    refused: int = 0
    complete: bool = True
    has_labels: bool = False
    unanswered: dict[str, None] = field(default_factory=dict)
    """The names of the raw logs that still need their answer, in order."""
    identities: list[tuple[str, str]] = field(default_factory=list)
    """Each answer's id and fingerprint."""
    formats: Counter[str] = field(default_factory=Counter)
    warnings: Counter[str] = field(default_factory=Counter)
    refusals: list[str] = field(default_factory=list)
    samples: list[tuple[str, str, str, str]] = field(default_factory=list)
    """Id, question, answer and sources of the first few."""


@dataclass
class Novelty:
    """What storing a file's answers would come to."""

    new: int = 0
    stored: int = 0
    id_in_use: int = 0


def novelty_of(preview: Preview, known: dict[str, str]) -> Novelty:
    """`known` has fingerprints by id, and gains the new ones."""
    novelty = Novelty()
    for name, fingerprint in preview.identities:
        if name not in known:
            known[name] = fingerprint
            novelty.new += 1
        elif known[name] == fingerprint:
            novelty.stored += 1
        else:
            novelty.id_in_use += 1
    return novelty


def preview_of(records: Iterable[Record | Refusal]) -> Preview:
    preview = Preview()
    for count, record in enumerate(records):
        if count == MOST_RECORDS:
            preview.complete = False
            break
        if isinstance(record, Record):
            _add(preview, record)
        elif record.needs_answer:
            preview.unanswered[record.file] = None
        else:
            preview.refused += 1
            if len(preview.refusals) < SHOWN_PROBLEMS:
                preview.refusals.append(str(record))
    return preview


def _add(preview: Preview, record: Record) -> None:
    trace = record.trace
    preview.answers += 1
    preview.identities.append((trace.name, trace.fingerprint))
    preview.has_labels |= bool(trace.labels or trace.answer_label)
    preview.tool_calls += len(trace.tool_calls)
    preview.formats[FORMAT_TITLES[record.format]] += 1
    preview.warnings.update(record.warnings)
    if len(preview.samples) < SHOWN_ANSWERS:
        tools = Counter(call.tool + (f" ({call.gap})" if call.gap else "") for call in trace.tool_calls)
        sources = ", ".join(tool if calls == 1 else f"{tool} ×{calls}" for tool, calls in tools.items()) or "none"
        preview.samples.append(
            (_excerpt(trace.name), _excerpt(trace.question), _excerpt(trace.answer), _excerpt(sources))
        )


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT].rstrip()}…"
