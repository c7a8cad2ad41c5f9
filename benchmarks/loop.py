"""Replay the review loop, with the files' labels standing in for reviewers, and print the learning curve.

Each replay opens an empty desk and keeps a quarter of the traces aside. The others arrive without their labels, and
the queue is worked off through the desk's own functions. At each count of labels, the commands `export`, `calibrate`
and `calibrations activate` run, and the calibration in force is measured on the traces that were kept aside.
"""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.labelled import (
    Case,
    argument_parser,
    decided,
    folds,
    for_each_seed,
    load_cases,
    reviews_per_hundred,
    unzipped,
)
from benchmarks.tables import print_table
from sourcedesk.cli import app
from sourcedesk.core.calibration.figures import figures, outcomes
from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.calibration.promise import UnsupportedRateError
from sourcedesk.core.report import Report
from sourcedesk.core.trace import MUST_HOLD, Trace
from sourcedesk.core.verify.decision import decide as decide_report
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.activation import in_force
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.opening import open_next
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.traces.ingest import submit
from sourcedesk.settings import Settings, load_settings
from sourcedesk.worker.run import work_until_idle

REVIEWER = Actor("stand-in", "reviewer")
_ARRIVING_TOGETHER = 8

Measures = dict[str, float]


class Desk(NamedTuple):
    """The shares of answers that are drawn for blind review, and the counts of labels at which to calibrate."""

    spot_check_share: float
    held_sample_share: float
    counts: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.spot_check_share:.0%} of allowed, {self.held_sample_share:.0%} of held"


DESKS = (
    Desk(ReviewOptions().spot_check_share, ReviewOptions().held_sample_share, (50, 200)),
    # Far above the defaults, so that a few hundred traces yield 1,000 labels and enough spot checks for a promise.
    Desk(0.4, 0.6, (50, 200, 1000)),
)


class StoredVerifier(Verifier):
    """Decides stored reports under whichever calibration the worker gives it."""

    def __init__(self, settings: Settings, cases: Mapping[str, Case]) -> None:
        super().__init__(settings)
        self._cases = cases

    def load(self) -> None:
        """There is nothing to load."""

    def verify_many(self, traces: Iterable[Trace | Mapping[str, Any]], **_: Any) -> list[Report]:
        names = [Trace.parse(trace).name for trace in traces]
        reports = [self._cases[name].report.model_copy(update={"trace_id": name}) for name in names]
        return [decide_report(report, self.calibration, self.policy) for report in reports]


def reviewers_labels(trace: Trace, report: Report, blind: bool) -> list[GivenLabel]:
    """A blind review labels every claim, and an ordinary one only those that are held.

    A faulty span is labelled as a whole, since the file does not say which of its claims is at fault. Those claims,
    and the ones that the file has no label for, are marked `badly_split`, from which nothing is learned.
    """
    given: dict[GivenLabel, None] = {}
    for position, claim in enumerate(report.claims):
        if blind or claim.held:
            labels = [label for label in trace.labels if overlap(claim, label) > 0]
            bad = [label for label in labels if label.label in MUST_HOLD]
            given |= {GivenLabel(label.start, label.end, label.label): None for label in bad}
            if not any((label.start, label.end) == (claim.start, claim.end) for label in bad):
                given[
                    GivenLabel(claim.start, claim.end, "fine" if labels and not bad else "badly_split", None, position)
                ] = None
    return list(given)


def review_arrivals(database: Database, settings: Settings, cases: Mapping[str, Case]) -> Iterator[int]:
    """After each review, the number of labels given so far."""
    verifier, names, count = StoredVerifier(settings, cases), list(cases), 0
    for first in range(0, len(names), _ARRIVING_TOGETHER):
        for name in names[first : first + _ARRIVING_TOGETHER]:
            submit(
                database,
                REVIEWER,
                cases[name].trace.model_copy(update={"id": name, "labels": (), "answer_label": None}),
            )
        work_until_idle(database, settings, verifier)
        while (answer := open_next(database, REVIEWER, settings)) and answer.report:
            labels = reviewers_labels(cases[answer.trace.name].trace, answer.report, answer.seen.blind)
            is_bad = any(label.label in MUST_HOLD for label in labels)
            decide(
                database,
                REVIEWER,
                settings,
                answer.seen,
                "block" if is_bad else "allow",
                reason="supported",
                labels=labels,
            )
            count += sum(label.label != "badly_split" for label in labels)
            yield count


def measure(cases: Sequence[Case], calibration: Calibration) -> Measures:
    cases = decided(cases, calibration)
    found = {name: value for name, value in figures(*unzipped(cases)).items() if value is not None}
    brier = fmean((span.risk - span.must_hold) ** 2 for case in cases for span in outcomes(*case))
    return found | {"misses": 1 - found["caught"], "brier": brier, "reviews": reviews_per_hundred(cases)}


def replay(cases: Sequence[Case], desk: Desk, rate: float, seed: int) -> dict[tuple[int, bool], Measures]:
    """The figures on unseen traces, by the count of labels and whether `rate` was promised."""
    unseen, *others = folds(cases, 4, seed)
    # A trace's id goes into the draw for blind review, so each replay draws others.
    arriving = {f"{seed}-{case.trace.name}": case for fold in others for case in fold}
    found = {(0, False): measure(unseen, shipped_calibration())}
    with TemporaryDirectory() as home:
        os.environ |= {"SOURCEDESK_HOME": home, "SOURCEDESK_DATABASE_URL": f"sqlite:///{Path(home) / 'desk.db'}"}
        shares = {"spot_check_share": desk.spot_check_share, "held_sample_share": desk.held_sample_share}
        settings = load_settings().model_copy(update=shares)
        labels, calibration = Path(home) / "labels.jsonl", Path(home) / "calibration.json"
        with open_database(settings.effective_database_url) as database:
            reviews = review_arrivals(database, settings, arriving)
            for count in desk.counts:
                if not any(given >= count for given in reviews):
                    break
                _run("export", "--out", labels)
                for promised, flags in ((False, ["--keep-load"]), (True, ["--max-miss-rate", rate])):
                    with suppress(UnsupportedRateError):
                        _run("calibrate", labels, "--out", calibration, *flags)
                        _run("calibrations", "activate", calibration)
                        found[count, promised] = measure(unseen, in_force(database, settings).calibration)
                        _run("calibrations", "roll-back")
    return found


def _run(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        app(list(map(str, arguments)), standalone_mode=False)


def _means(found: Sequence[Measures], **formats: str) -> list[str]:
    return [format(fmean(one[name] for one in found), spec) if found else "" for name, spec in formats.items()]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--replays", type=int, default=10)
    parser.add_argument("--max-miss-rate", type=float, default=0.1)
    arguments = parser.parse_args()
    cases, rate = load_cases(arguments.files, arguments.reports), arguments.max_miss_rate
    rates = {"misses": ".1%", "false_holds": ".1%", "reviews": ".0f"}
    figures_shown = {"auroc": ".3f", "brier": ".4f", **rates}
    same_load, promised = [], []
    for desk in DESKS:
        found: dict[tuple[int, bool], list[Measures]] = defaultdict(list)
        for replayed in for_each_seed(partial(replay, cases, desk, rate), arguments.replays):
            for key, measures in replayed.items():
                found[key].append(measures)
        if not same_load:
            same_load.append(["", "0 (shipped)", arguments.replays, *_means(found[0, False], **figures_shown)])
        for count in (count for count in desk.counts if found[count, False]):
            reached, kept = found[count, False], found[count, True]
            same_load.append([desk, f"{count:,}", len(reached), *_means(reached, **figures_shown)])
            promised.append([desk, f"{count:,}", f"{len(kept)} of {len(reached)}", *_means(kept, **rates)])

    columns = ["Bad claims missed", "Good claims held", "Reviews per 100 answers"]
    print("With `--keep-load`:\n")
    print_table(["Blind samples", "Labels", "Replays", "AUROC", "Brier score", *columns], same_load)
    print(f"\nWith `--max-miss-rate {rate}`:\n")
    print_table(["Blind samples", "Labels", "Promised in", *columns], promised)


if __name__ == "__main__":
    main()
