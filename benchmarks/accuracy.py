"""The figures of docs/accuracy.md, by the suites' own scorer."""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.tables import table
from benchmarks.variants import AGENT_SUITES, SUITES, VARIANTS, Json, read_lines, reports_of, script, suite_file
from sourcedesk import Calibration, Report
from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.report import Policy
from sourcedesk.core.verify.decision import decide

Reports = dict[str, list[Json]]

COLUMNS = {
    "auroc": "AUROC",
    "caught": "Caught",
    "false_holds": "False holds",
    "clean_answers_allowed": "Clean answers allowed",
    "source_accuracy": "Source accuracy",
    "swaps_caught": "Swaps caught",
    "swaps_named": "Swaps named",
}
_GENERATED = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- /figures -->)", re.DOTALL)
_NOTABLE = 0.15


def decided(reports: Reports, calibration: Calibration, policy: Policy) -> Reports:
    return {
        suite: [decide(Report.model_validate(report), calibration, policy).model_dump() for report in own]
        for suite, own in reports.items()
    }


class Scorer:
    def __init__(self, benchmarks: Path) -> None:
        self._score = script(benchmarks, "score")
        self._traces = {suite: read_lines(suite_file(benchmarks, suite)) for suite in (*SUITES, "edge-cases")}

    def figures(self, suite: str, reports: Reports) -> dict[str, Any]:
        return dict(self._score.figures(self._traces[suite], {r["trace_id"]: r for r in reports[suite]}))

    def cells(self, suite: str, reports: Reports, names: Iterable[str]) -> list[str]:
        figures = self.figures(suite, reports)
        return ["" if figures[name] is None else f"{figures[name]:.3f}" for name in names]

    def outcomes(self, suite: str, reports: Reports) -> list[Any]:
        return list(self._score.outcomes(self._traces[suite], {r["trace_id"]: r for r in reports[suite]}))

    def right_answers(self, suite: str, reports: Reports) -> tuple[int, int]:
        wrong = {span.trace_id for span in self.outcomes(suite, reports) if span.held != span.must_hold}
        pairs = list(zip(self._traces[suite], reports[suite], strict=True))
        return sum(t["answer_label"] == r["decision"] and t["id"] not in wrong for t, r in pairs), len(pairs)


def sections(benchmarks: Path, kept: Path) -> Iterator[str]:
    scorer, calibration = Scorer(benchmarks), shipped_calibration()
    default = reports_of("default", (*SUITES, "edge-cases"), benchmarks, kept)
    systems = {
        "`balanced`": decided(default, calibration, "balanced"),
        "`strict`": decided(default, calibration, "strict"),
        "yardstick": reports_of("yardstick", SUITES, benchmarks, kept),
        "yardstick `--pooled`": reports_of("pooled", SUITES, benchmarks, kept),
    }
    balanced = systems["`balanced`"]
    yield "## Results"
    yield table(
        ["Suite (bad, good spans)", "System", *COLUMNS.values()],
        (
            ["" if at else _titled(suite, scorer.figures(suite, reports)), name, *scorer.cells(suite, reports, COLUMNS)]
            for suite in SUITES
            for at, (name, reports) in enumerate(systems.items())
        ),
    )
    yield "Edge cases: {} of {} right.".format(*scorer.right_answers("edge-cases", balanced))
    yield "## Without each part"
    yield "At the `balanced` threshold, with nothing fitted again."
    ablated = {v.description: reports_of(name, AGENT_SUITES, benchmarks, kept) for name, v in VARIANTS.items()}
    ablated = {description: decided(reports, calibration, "balanced") for description, reports in ablated.items()}
    even = {"threshold": 0.5}
    nli_alone = calibration.revised(bias=0, weights={"doubt": 1}, policies={"balanced": even, "strict": even})
    ablated["Decision: no calibration"] = decided(default, nli_alone, "balanced")
    rates = ["auroc", "caught", "false_holds", "swaps_caught"]
    yield table(
        ["", "conflation: AUROC", *(COLUMNS[name] for name in rates[1:]), "airline: AUROC", "Caught", "False holds"],
        (
            [name, *scorer.cells("conflation", reports, rates), *scorer.cells("airline", reports, rates[:3])]
            for name, reports in ablated.items()
        ),
    )
    yield "## Kinds of claim that still fail"
    yield f"Under `balanced`, in conflation and airline: kinds with at least two errors and {_NOTABLE:.0%} wrong."
    yield table(["Suite", "Label", "Kind", "Error", "Spans"], _failing(scorer, balanced))


def _titled(suite: str, figures: dict[str, Any]) -> str:
    return f"**{suite}** ({figures['bad_spans']}, {figures['good_spans']})"


def _failing(scorer: Scorer, reports: Reports) -> Iterator[list[str]]:
    for suite in AGENT_SUITES:
        kinds = defaultdict(list)
        for span in scorer.outcomes(suite, reports):
            kinds[span.label, span.kind, "missed" if span.must_hold else "held"].append(span.held != span.must_hold)
        for kind, wrong in sorted(kinds.items(), key=lambda item: -sum(item[1])):
            if sum(wrong) >= max(2, _NOTABLE * len(wrong)):
                yield [suite, *kind, f"{sum(wrong)} of {len(wrong)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, help="the folder with check/, score.py and baseline.py")
    parser.add_argument("--reports", type=Path, help="keep the reports here, and use those that are there")
    parser.add_argument("--page", type=Path, help="write the figures into this page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        text = "\n\n".join(sections(arguments.benchmarks, arguments.reports or Path(scratch))) + "\n"
    if arguments.page:
        arguments.page.write_text(_GENERATED.sub(lambda _: text, arguments.page.read_text()))
    else:
        sys.stdout.write(text)


if __name__ == "__main__":
    main()
