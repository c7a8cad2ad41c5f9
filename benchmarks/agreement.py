"""How far the shortcuts change verdicts: the defaults against the stock model code in float32."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.files import read_lines, script
from benchmarks.suites import SUITES, reports_of, suite_file
from benchmarks.tables import table
from sourcedesk import Verifier
from sourcedesk.settings import load_settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, help="the folder with check/ and score.py")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth answer")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--reports", type=Path, help="the folder of the accuracy benchmark's reports")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        defaults = reports_of("default", arguments.suites, arguments.benchmarks, arguments.reports or Path(scratch))
    score = script(arguments.benchmarks, "score")
    verifier = Verifier(load_settings().model_copy(update={"shortcuts": False}))
    rows, every = [], []
    for suite in arguments.suites:
        traces = read_lines(suite_file(arguments.benchmarks, suite))[:: arguments.every]
        sides = defaults[suite][:: arguments.every], [report.model_dump() for report in verifier.verify_many(traces)]
        verdicts = ([claim["verdict"] for report in side for claim in report["claims"]] for side in sides)
        same = [one == other for one, other in zip(*verdicts, strict=True)]
        every += same
        aurocs = [score.figures(traces, {report["trace_id"]: report for report in side})["auroc"] for side in sides]
        rows.append([suite, len(same), f"{sum(same) / len(same):.1%}", *(f"{a:.3f}" if a else "" for a in aurocs)])
    rows.append(["all", len(every), f"{sum(every) / len(every):.1%}", "", ""])
    print(table(["Suite", "Claims", "Same verdict", "AUROC", "AUROC, shortcuts off"], rows))


if __name__ == "__main__":
    main()
