"""How far the shortcuts change verdicts: the defaults against the stock model code in float32."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.accuracy import Scorer, decided, table
from benchmarks.variants import SUITES, reports_of
from sourcedesk.core.calibration import shipped_calibration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, help="the folder with check/ and score.py")
    parser.add_argument("--reports", type=Path, help="keep the reports here, and use those that are there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fast, exact = (
            decided(
                reports_of(name, arguments.benchmarks, arguments.reports or Path(scratch)),
                shipped_calibration(),
                "balanced",
            )
            for name in ("default", "exact")
        )
    scorer, rows, every = Scorer(arguments.benchmarks), [], []
    for suite in SUITES:
        verdicts = (
            [claim["verdict"] for report in side[suite] for claim in report["claims"]] for side in (fast, exact)
        )
        same = [one == other for one, other in zip(*verdicts, strict=True)]
        every += same
        aurocs = [scorer.cells(suite, side, ["auroc"])[0] for side in (fast, exact)]
        rows.append([suite, len(same), f"{sum(same) / len(same):.2%}", *aurocs])
    rows.append(["all", len(every), f"{sum(every) / len(every):.2%}", "", ""])
    print(table(["Suite", "Claims", "Same verdict", "AUROC", "AUROC, shortcuts off"], rows))


if __name__ == "__main__":
    main()
