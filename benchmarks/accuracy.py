"""Accuracy on the `check` part of each suite, by the suites' own scorer: in all, by origin, by kind and by rule."""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from benchmarks.files import Json, read_lines, script
from benchmarks.rules import rule_table
from benchmarks.suites import SMALL_CASES, SUITES, reports_of, suite_file
from benchmarks.tables import table
from sourcedesk import Report, Trace
from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.report import Policy
from sourcedesk.core.verify.decision import decide

ByTrace = dict[str, Json]

_COLUMNS = {
    "bad_spans": "Bad spans",
    "good_spans": "Good spans",
    "auroc": "AUROC",
    "caught": "Caught",
    "false_holds": "False holds",
    "clean_answers_allowed": "Clean answers allowed",
    "bad_answers_stopped": "Bad answers stopped",
    "swaps_caught": "Swaps caught",
    "swaps_named": "Swaps named",
    "source_accuracy": "Right source",
}


def sections(benchmarks: Path, kept: Path, suites: Sequence[str], with_yardstick: bool) -> Iterator[str]:
    score = script(benchmarks, "score")
    traces = {suite: read_lines(suite_file(benchmarks, suite)) for suite in (*suites, *SMALL_CASES)}
    made = reports_of("default", list(traces), benchmarks, kept)
    policies: tuple[Policy, ...] = ("balanced", "strict")
    systems = {f"`{policy}`": {suite: _decided(made[suite], policy) for suite in traces} for policy in policies}
    if with_yardstick:
        theirs = reports_of("yardstick", suites, benchmarks, kept)
        systems["yardstick"] = {suite: {report["trace_id"]: report for report in theirs[suite]} for suite in suites}
    balanced = systems["`balanced`"]
    rows = (
        [suite, name, *_cells(score, traces[suite], reports[suite])]
        for suite in suites
        for name, reports in systems.items()
    )
    yield table(["Suite", "Policy", *_COLUMNS.values()], rows)
    small = [
        (t["answer_label"], balanced[suite][t["id"]]["decision"] == "allow")
        for suite in SMALL_CASES
        for t in traces[suite]
    ]
    wrong, right = ([allowed for label, allowed in small if label == wanted] for wanted in ("block", "allow"))
    yield (
        f"Of the small cases, {sum(wrong)} of {len(wrong)} wrong answers are released, "
        f"and {len(right) - sum(right)} of {len(right)} right ones are held."
    )
    if "agents" in suites:
        yield from _of_real_agents(score, traces["agents"], balanced["agents"])


def _of_real_agents(score: ModuleType, traces: list[Json], reports: ByTrace) -> Iterator[str]:
    by_origin, by_kind = defaultdict(list), defaultdict(list)
    for trace in traces:
        by_origin[trace["metadata"]["origin"]].append(trace)
    rows = ([origin, *_cells(score, own, reports)[:7]] for origin, own in sorted(by_origin.items()))
    yield table(["Origin", *list(_COLUMNS.values())[:7]], rows)
    spans = score.outcomes(traces, reports)
    for span in spans:
        by_kind["bad" if span.must_hold else "good", span.kind].append(span.held)
    yield table(
        ["Span", "Kind", "Spans", "Held"],
        ([*kind, str(len(held)), f"{sum(held) / len(held):.2f}"] for kind, held in sorted(by_kind.items())),
    )
    named = [span for span in spans if "contradicted" in span.verdicts]
    contradicted = [span for span in spans if span.label == "contradicted"]
    both = sum(span.label == "contradicted" for span in named)
    yield (
        f"Of the {len(named)} spans that are called contradicted, {both / len(named):.0%} have that label and "
        f"{sum(span.must_hold for span in named) / len(named):.0%} must be held. "
        f"They are {both / len(contradicted):.0%} of the contradicted spans."
    )
    parsed = [Report.model_validate(reports[trace["id"]]) for trace in traces]
    yield rule_table(list(map(Trace.parse, traces)), parsed, shipped_calibration())


def _decided(reports: list[Json], policy: Policy) -> ByTrace:
    decided = (decide(Report.model_validate(report), shipped_calibration(), policy) for report in reports)
    return {report.trace_id: report.model_dump() for report in decided}


def _cells(score: ModuleType, traces: list[Json], reports: ByTrace) -> list[str]:
    figures = score.figures(traces, reports)
    found = (figures[name] for name in _COLUMNS)
    return ["" if figure is None else str(figure) if isinstance(figure, int) else f"{figure:.3f}" for figure in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, help="the folder with check/, score.py and baseline.py")
    parser.add_argument("--reports", type=Path, help="keep the reports here, and use those that are there")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--yardstick", action="store_true", help="score the plain recipe too, which takes hours")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = sections(
            arguments.benchmarks, arguments.reports or Path(scratch), arguments.suites, arguments.yardstick
        )
        sys.stdout.write("\n\n".join(parts) + "\n")


if __name__ == "__main__":
    main()
