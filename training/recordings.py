"""Real agents' answers with the model-made labels in notes/. The recordings themselves stay with the benchmarks."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import read_lines, script
from sourcedesk.core.trace import Trace

NOTES = Path(__file__).parent / "notes"
SECOND_PASS = NOTES / "second-pass.jsonl"
THIRD_STAGE = NOTES / "third-stage.jsonl"
LEFT_OUT = ("agentdojo", "tau-retail", "workbench")
"""The first adapter sees none of these origins, and so shows how the verifier does on an agent that is new to it."""
_SHARE_HELD_OUT = 0.22


def labelled_recordings(benchmarks: Path, notes: list[Path] | None = None) -> list[Trace]:
    """Each answer, followed by its copies with a fault, a right credit and a wrong one."""
    files = notes or [path for path in sorted(NOTES.glob("*.jsonl")) if path != SECOND_PASS]
    recorded = read_lines(benchmarks / "unlabelled" / "agents.jsonl")
    built = script(benchmarks, "label").build(recorded, [note for path in files for note in read_lines(path)])
    return [Trace.parse(trace) for trace in built]


def is_held_out(trace: Trace) -> bool:
    """Runs of one task stay together."""
    return zlib.crc32(trace.metadata["group"].encode()) % 100 < 100 * _SHARE_HELD_OUT


def is_left_out(trace: Trace) -> bool:
    return trace.metadata["origin"] in LEFT_OUT


def with_edits_marked(traces: list[Trace]) -> Iterator[Trace]:
    """A planted fault's label is narrowed to the edit, which tells which clause of its sentence is to blame."""
    answers = {trace.name: trace.answer for trace in traces}
    for trace in traces:
        if not trace.name.endswith("-fault"):
            yield trace
            continue
        original = answers[trace.name.removesuffix("-fault")]
        # There are at most two edits, so the first is where the answers part and the last where they meet again.
        first = _shared_length(trace.answer, original)
        last = len(trace.answer) - _shared_length(trace.answer[::-1], original[::-1]) - 1
        places = (
            min(max(at, label.start), label.end - 1) for at, label in zip((first, last), trace.labels, strict=False)
        )
        labels = (
            label.model_copy(update={"start": at, "end": at + 1})
            for at, label in zip(places, trace.labels, strict=True)
        )
        yield trace.model_copy(update={"labels": tuple(labels)})


def _shared_length(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
