"""The labelled traces that the shipped adapter is trained on."""

import json
from pathlib import Path

from sourcedesk.core.trace import Trace
from training.listings import listings_of
from training.written import TRAINED_ON, written_traces


def read_corpus(fit_folder: Path) -> dict[str, list[Trace]]:
    """By suite: each file of the folder, each set of written cases, and listings of the records in those."""
    corpus = {
        path.stem: [Trace.parse(json.loads(line)) for line in path.read_text(encoding="utf-8").split("\n") if line]
        for path in sorted(fit_folder.glob("*.jsonl"))
    }
    corpus |= {name: list(written_traces(name)) for name in TRAINED_ON}
    corpus["listings"] = [
        listing
        for traces in corpus.values()
        for trace in traces
        if is_a_clean_agent_answer(trace)
        for listing in listings_of(trace, trace.name)
    ]
    return corpus


def is_a_clean_agent_answer(trace: Trace) -> bool:
    return trace.answer_label == "allow" and (len(trace.tool_calls) > 2 or bool(trace.conversation))
