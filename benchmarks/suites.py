"""The suites, and the reports on them by the product and by the yardstick."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from benchmarks.files import Json, read_lines, script
from sourcedesk import Verifier
from sourcedesk.settings import load_settings

SUITES = ("agents", "conflation", "airline", "records", "passages", "expertqa", "lookalike")
SMALL_CASES = ("pairs", "edge-cases")


def suite_file(benchmarks: Path, suite: str) -> Path:
    return benchmarks / (f"{suite}.jsonl" if suite in SMALL_CASES else f"check/{suite}.jsonl")


def reports_of(name: str, suites: Sequence[str], benchmarks: Path, kept: Path) -> dict[str, list[Json]]:
    """By suite, from `default` or `yardstick`. Reports that are already in `kept` are not made again."""
    files = {suite: kept / name / f"{suite}.jsonl" for suite in suites}
    (kept / name).mkdir(parents=True, exist_ok=True)
    for suite in (suite for suite, file in files.items() if not file.exists()):
        verify = _yardstick(benchmarks) if name == "yardstick" else _product()
        files[suite].write_text("".join(verify(trace) + "\n" for trace in read_lines(suite_file(benchmarks, suite))))
    return {suite: read_lines(file) for suite, file in files.items()}


@cache
def _product() -> Callable[[Json], str]:
    verifier = Verifier(load_settings())
    verifier.load()
    return lambda trace: verifier.verify(trace).to_json()


@cache
def _yardstick(benchmarks: Path) -> Callable[[Json], str]:
    import torch

    baseline = script(benchmarks, "baseline").Baseline(False, torch.float32)
    return lambda trace: json.dumps(baseline.verify(trace))
