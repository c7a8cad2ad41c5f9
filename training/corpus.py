"""The labelled traces that the shipped adapter and calibration are fitted on, and their folds."""

import json
import zlib
from pathlib import Path

from sourcedesk.core.trace import Trace
from training.listings import listings_of
from training.written import written_traces

FOLDS = 3
_LISTINGS_A_CASE = 2


def read_corpus(fit_folder: Path) -> dict[str, list[Trace]]:
    """By suite: each file of the folder, the written cases, and listings of the records in those."""
    corpus = {
        path.stem: [Trace.parse(json.loads(line)) for line in path.read_text(encoding="utf-8").split("\n") if line]
        for path in sorted(fit_folder.glob("*.jsonl"))
    }
    corpus["written"] = list(written_traces())
    clean = [trace for traces in corpus.values() for trace in traces if trace.answer_label == "allow"]
    with_several_calls = [trace for trace in clean if len(trace.tool_calls) > 2 or trace.conversation]
    corpus["listings"] = [
        listing
        for trace in with_several_calls
        for turn in range(_LISTINGS_A_CASE)
        for listing in listings_of(trace, f"{trace.id}/{turn}")
    ]
    return corpus


def fold_of(trace: Trace) -> int:
    """Answers over the same evidence share a fold, so that none is scored by an adapter that saw its twin."""
    evidence = trace.tool_calls[0].output if trace.tool_calls else trace.question
    return zlib.crc32(json.dumps(evidence, sort_keys=True).encode()) % FOLDS
