"""The labelled traces behind the shipped adapter and calibration, by suite, and which of them are held out."""

import re
import zlib
from pathlib import Path

from benchmarks.files import read_lines
from sourcedesk.core.trace import Label, Trace
from training import recordings
from training.written import HELD_OUT, TRAINED_ON, written_traces

AGENTS, UNRELATED = "agents", "unrelated"
_SHARE_HELD_OUT = {
    "conflation": 0.2,
    "airline": 0.0,
    "long": 0.0,
    "short": 0.0,
    "paraphrased": 0.0,
    "reasoned": 0.1,
    HELD_OUT: 1.0,
    UNRELATED: 1.0,
}
_OTHERS_HELD_OUT = 0.15


def read_corpus(benchmarks: Path) -> dict[str, list[Trace]]:
    """The recorded answers, each suite of `fit`, and each set of written cases. Never anything of `check`."""
    corpus = {AGENTS: recordings.labelled_recordings(benchmarks)}
    corpus |= {path.stem: list(map(Trace.parse, read_lines(path))) for path in sorted(benchmarks.glob("fit/*.jsonl"))}
    corpus |= {name: list(written_traces(name)) for name in (*TRAINED_ON, HELD_OUT)}
    return corpus | {UNRELATED: _unrelated([trace for trace in corpus[HELD_OUT] if trace.answer_label == "allow"])}


def _unrelated(true_answers: list[Trace]) -> list[Trace]:
    """A sentence without figures over the evidence of another case. It is rare, but must not pass."""
    made = []
    for trace, other in zip(true_answers, [*true_answers[37:], *true_answers[:37]], strict=True):
        sentences = (trace.answer[label.start : label.end] for label in trace.labels if label.label == "supported")
        for text in [text for text in sentences if not any(map(str.isdigit, text)) and len(text.split()) > 4][:1]:
            label = Label(start=0, end=len(text), label="unsupported")
            made.append(other.model_copy(update={"answer": text, "labels": (label,), "answer_label": "block"}))
    return made


def is_held_out(suite: str, trace: Trace) -> bool:
    if suite == AGENTS:
        return recordings.is_held_out(trace)
    return draw(trace, "held out") < _SHARE_HELD_OUT.get(suite, _OTHERS_HELD_OUT)


def case_of(trace: Trace) -> str:
    """The same for an answer and its edited copies."""
    return str(trace.metadata.get("case") or re.sub(r"-(?:fault|swap|credit)$", "", trace.name))


def draw(trace: Trace, purpose: str) -> float:
    """A fixed number from 0 to 1, which an answer shares with its copies and with other answers on its evidence."""
    evidence = ascii([call.output for call in trace.tool_calls[:1]])
    key = case_of(trace) if purpose != "held out" else evidence
    return zlib.crc32(f"{purpose} {key}".encode()) % 1000 / 1000
