"""The progress of long work with the models: a bar on a terminal, and lines in a log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from sourcedesk.cli.console import progress_bar, show_note
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.learning import OnProgress, Stage, verify_in_batches
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Trace


@contextmanager
def showing_progress() -> Iterator[OnProgress]:
    with progress_bar() as bar:
        task = bar.add_task("", total=None, visible=False)

        def on_progress(stage: Stage, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total, visible=True)
            if not bar.disable:
                return
            if stage == "Training" and done * 10 // total > (done - 1) * 10 // total:
                show_note(f"Training: step {done:,} of {total:,}")
            elif done == 0:
                show_note(f"{stage}: {total:,} traces")

        yield on_progress


def verify_all(
    traces: Sequence[Trace],
    options: VerifierOptions,
    calibration: Calibration | None = None,
    knowledge: Knowledge | None = None,
) -> list[Report]:
    with showing_progress() as on_progress:
        return verify_in_batches(traces, options, partial(on_progress, "Verifying"), calibration, knowledge)
