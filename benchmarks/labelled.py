"""Labelled traces with their reports, for the benchmarks of calibration."""

import argparse
import json
import random
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from sourcedesk.cli.scoring import verify_all
from sourcedesk.core.calibration.labelled import Example, Labelled, same_scoring
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.calibration.split import evidence_key
from sourcedesk.core.models.names import model_names
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.decision import decide
from sourcedesk.settings import load_settings

T = TypeVar("T")


class Case(NamedTuple):
    trace: Trace
    report: Report

    def example(self) -> Example:
        return Labelled.of(self.trace).example(self.report.claims)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="labelled traces that the adapter was not trained on")
    parser.add_argument(
        "--reports",
        type=Path,
        help="a folder with the output of `sourcedesk verify --json` under each file's name; default: run the models",
    )
    return parser


def load_cases(files: Iterable[Path], reports: Path | None) -> list[Case]:
    settings, cases = load_settings(), []
    for file in files:
        traces = [Trace.parse(json.loads(line)) for line in file.read_bytes().splitlines()]
        if reports is None:
            found = verify_all(traces, settings)
        else:
            found = [
                Report.model_validate(json.loads(line)) for line in (reports / file.name).read_bytes().splitlines()
            ]
        if [report.trace_id for report in found] != [trace.name for trace in traces]:
            raise SystemExit(f"The reports are not those of {file}.")
        if not same_scoring(found[0].verifier.models, model_names(settings)):
            raise SystemExit(f"The reports of {file} came from other models than those in use.")
        cases += map(Case, traces, found)
    return cases


def folds(cases: Sequence[Case], count: int, seed: int) -> list[list[Case]]:
    """Shuffled, with the answers over the same tool outputs in one fold."""
    shuffler = random.Random(seed)
    keys = [evidence_key(case.trace) for case in cases]
    groups = list(dict.fromkeys(keys))
    fold_of = {key: place % count for place, key in enumerate(shuffler.sample(groups, len(groups)))}
    shuffled = shuffler.sample(list(zip(keys, cases, strict=True)), len(cases))
    return [[case for key, case in shuffled if fold_of[key] == fold] for fold in range(count)]


def for_each_seed(run: Callable[[int], T], seeds: int) -> list[T]:
    """On every core. A result depends on its seed alone."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(run, range(seeds), chunksize=max(1, seeds // 20)))


def decided(cases: Iterable[Case], calibration: Calibration) -> list[Case]:
    return [Case(trace, decide(report, calibration, "balanced")) for trace, report in cases]


def unzipped(cases: Sequence[Case]) -> tuple[list[Trace], list[Report]]:
    return [case.trace for case in cases], [case.report for case in cases]


def reviews_per_hundred(cases: Sequence[Case]) -> float:
    return 100 * sum(case.report.decision != "allow" for case in cases) / len(cases)
