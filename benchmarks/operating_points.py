"""What different values of `--max-miss-rate` cost, and whether each keeps its rate on unseen traces.

The threshold is that of a calibration on all the traces. The rates come from ten folds, each decided by a calibration
on the other nine, with answers over the same tool outputs in one fold.
"""

from collections.abc import Sequence

from benchmarks.labelled import (
    Case,
    argument_parser,
    decided,
    folds,
    load_cases,
    reviews_per_hundred,
    unzipped,
)
from benchmarks.tables import print_table
from sourcedesk.core.calibration.arrays import Estimate
from sourcedesk.core.calibration.candidate import Candidate, fit_candidate
from sourcedesk.core.calibration.figures import figures, intervals
from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.calibration.promise import Promise, UnsupportedRateError


def _calibrate(cases: Sequence[Case], rate: float) -> Candidate:
    shipped = shipped_calibration()
    fitted = fit_candidate([case.example() for case in cases], shipped, "balanced", shipped.models)
    return fitted.promising(Promise(max_miss_rate=rate))


def _row(name: str, threshold: float, cases: Sequence[Case]) -> list[object]:
    found, ranges = figures(*unzipped(cases)), intervals(*unzipped(cases))
    caught, false_holds = (Estimate(found[key] or 0, *ranges[key]) for key in ("caught", "false_holds"))
    misses = Estimate(1 - caught.value, 1 - caught.high, 1 - caught.low)
    return [name, f"{threshold:.3f}", misses, false_holds, f"{reviews_per_hundred(cases):.0f}"]


def operating_point(cases: Sequence[Case], rate: float) -> list[object]:
    parts, unseen = folds(cases, 10, seed=0), []
    for part in parts:
        others = [case for other in parts if other is not part for case in other]
        unseen += decided(part, _calibrate(others, rate).calibration)
    return _row(f"`--max-miss-rate {rate}`", _calibrate(cases, rate).threshold, unseen)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--max-miss-rate", type=float, nargs="+", default=[0.05, 0.3])
    arguments = parser.parse_args()
    cases, shipped = load_cases(arguments.files, arguments.reports), shipped_calibration()
    rows = [_row("Shipped", shipped.policies["balanced"].threshold, decided(cases, shipped))]
    try:
        rows += [operating_point(cases, rate) for rate in arguments.max_miss_rate]
    except UnsupportedRateError as error:
        raise SystemExit(str(error)) from None
    header = ["Calibration", "Held from a risk of", "Bad claims missed", "Good claims held", "Reviews per 100 answers"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
