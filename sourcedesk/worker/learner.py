"""The process in which a worker learns from reviews. It only reads the database, and only the worker writes.

It runs at a low priority, so it must never hold a lock that the gate needs. It is sent an `Order` on standard input,
and answers on standard output: a number from 0 to 1 as it gets on, then the result or an error. After each number it
waits for a byte, by which the worker can hold it back.
"""

import logging
import os
import pickle
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sourcedesk.core import learning
from sourcedesk.core.calibration import split
from sourcedesk.core.calibration.baseline import Baseline
from sourcedesk.core.calibration.labelled import Labelled
from sourcedesk.core.errors import CalibrationError, SourcedeskError
from sourcedesk.core.learning import Learned, OnProgress, Stage
from sourcedesk.core.models.names import has_local_judge
from sourcedesk.db.calibrations.candidates import baseline_of, labelled_among
from sourcedesk.db.calibrations.learning import Plan
from sourcedesk.db.engine.database import Database
from sourcedesk.db.projects.project import Project
from sourcedesk.db.traces.lookup import in_batches
from sourcedesk.logs import configure_logging
from sourcedesk.settings import Settings

log = logging.getLogger("sourcedesk.worker.learner")

_SHARES: dict[Stage, tuple[float, float]] = {
    "Reading": (0, 0.03),
    "Finding evidence": (0.03, 0.1),
    "Training": (0.1, 0.8),
    "Verifying": (0.8, 0.9),
    "Verifying with the new adapter": (0.9, 1),
}


@dataclass(frozen=True)
class Order:
    database_url: str
    project: Project | None
    settings: Settings
    plan: Plan
    folder: Path


@dataclass(frozen=True)
class Result:
    learned: Learned
    notes: list[str]
    """What was done otherwise than asked, in sentences that quote no trace."""


def learn(order: Order, on_progress: OnProgress) -> Result:
    plan, settings, answers = order.plan, _with_half_the_cpus(order.settings), []
    with Database(order.database_url) as desk:
        database = desk.within(order.project)
        baseline = baseline_of(database, settings, settings.home)
        for ids in in_batches(plan.traces, 50):
            answers += labelled_among(database, ids, plan.include_inferred)
            on_progress("Reading", plan.traces.index(ids[-1]) + 1, len(plan.traces))
    sides, notes = _sides(answers, baseline) if plan.may_train else (None, [])
    if sides:
        # From the settings' adapter, so that nothing is kept of a label that was undone or a trace that was erased.
        learned = learning.train(sides, baseline, order.folder, on_progress, start_from=settings)
    else:
        learned = learning.calibrate(answers, baseline, on_progress)
    if learned.unchecked:
        notes.append(f"{learned.unchecked:,} answers could not be checked, and were left out.")
    try:
        candidate = learned.candidate.promising(plan.promise) if plan.promise else learned.candidate.missing_no_more()
    except CalibrationError as error:
        return Result(learned, [*notes, f"{error} So it promises no rate."])
    return Result(replace(learned, candidate=candidate), notes)


def _sides(answers: Sequence[Labelled], baseline: Baseline) -> tuple[split.Sides | None, list[str]]:
    """Or why nothing can be trained."""
    if not has_local_judge(baseline.options):
        return None, ["Only a local NLI model can be trained, so only a calibration was fitted."]
    sides = split.hold_out(answers, split.HELD_OUT_SHARE, baseline.trained_on)
    try:
        split.require_enough(*sides)
    except CalibrationError as error:
        return None, [f"{error} So only a calibration was fitted."]
    return sides, []


def _with_half_the_cpus(settings: Settings) -> Settings:
    """A priority means nothing against a container's limit on CPU time, which this process shares with the gate."""
    if not has_local_judge(settings):
        return settings
    from sourcedesk.core.models.hardware import usable_cpus

    return settings.model_copy(update={"threads": max(1, (settings.threads or usable_cpus()) // 2)})


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    orders, replies = sys.stdin.buffer, _take_standard_output()
    next_report = 0.0

    def send(message: object) -> None:
        try:
            replies.write(pickle.dumps(message))
            replies.flush()
        except OSError:
            os._exit(0)

    def on_progress(stage: Stage, done: int, total: int) -> None:
        nonlocal next_report
        if stage != "Training" and time.monotonic() < next_report:
            return
        start, end = _SHARES[stage]
        send(start + (end - start) * done / total)
        if not orders.read(1):
            # The worker is gone. The one that takes the job over goes on from the checkpoint.
            os._exit(0)
        next_report = time.monotonic() + 1

    order: Order = pickle.load(orders)
    configure_logging(order.settings)
    try:
        send(learn(order, on_progress))
    except SourcedeskError as error:
        send(error)
    except Exception as error:
        log.exception("learning failed")
        # Its message may quote a trace.
        send(SourcedeskError(f"Learning met an unexpected {type(error).__name__}; the worker's log says where."))


def _take_standard_output() -> BinaryIO:
    """Whatever a library prints then goes to standard error."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe
