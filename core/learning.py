"""From labelled traces to a candidate: by fitting a calibration alone, or by training an adapter first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sourcedesk.core.calibration import split
from sourcedesk.core.calibration.baseline import Adapter, Baseline
from sourcedesk.core.calibration.candidate import Candidate, fit_candidate
from sourcedesk.core.calibration.labelled import Example, Labelled
from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.names import model_names
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Trace

Stage = Literal["Reading", "Finding evidence", "Training", "Verifying", "Verifying with the new adapter"]
OnProgress = Callable[[Stage, int, int], None]
"""Called with how many of a stage's steps are done, and how many it has."""

ADAPTER_FILE = "adapter.safetensors"
_CHECKPOINT_FILE = "checkpoint.pt"


@dataclass(frozen=True)
class Learned:
    candidate: Candidate
    """It holds as many claims as the baseline, until it is given a promise."""
    unchecked: int
    """Traces that were left out because they could not be verified."""
    adapter: Adapter | None = None


def calibrate(answers: Sequence[Labelled], baseline: Baseline, on_progress: OnProgress) -> Learned:
    unseen = [answer for answer in answers if answer.key not in baseline.trained_on]
    examples = _scored(unseen, baseline.options, baseline.knowledge, "Verifying", on_progress)
    candidate = fit_candidate(examples, baseline.calibration, baseline.policy, model_names(baseline.options))
    return Learned(candidate, len(unseen) - len(examples))


def train(
    sides: split.Sides,
    baseline: Baseline,
    folder: Path,
    on_progress: OnProgress,
    *,
    start_from: VerifierOptions | None = None,
    epochs: int = 2,
) -> Learned:
    """Goes on from the baseline's adapter, or from that of `start_from`, and from any checkpoint in `folder`."""
    from sourcedesk.core.models.finetune.train import find_examples, train_adapter

    training, held_out = sides
    options, knowledge, path = start_from or baseline.options, baseline.knowledge, folder / ADAPTER_FILE
    traces = [answer.trace for answer in training]
    examples = find_examples(traces, options, knowledge, lambda *steps: on_progress("Finding evidence", *steps))
    train_adapter(
        examples,
        options,
        path,
        epochs=epochs,
        checkpoint=folder / _CHECKPOINT_FILE,
        on_progress=lambda *steps: on_progress("Training", *steps),
    )

    trained = options.model_copy(update={"adapter": str(path)})
    # Stored scores may be older than a document, whose help would then be credited to the training.
    fresh = [answer.without_scores() for answer in held_out] if knowledge else held_out
    before = {one.key: one for one in _scored(fresh, baseline.options, knowledge, "Verifying", on_progress)}
    after = _scored(held_out, trained, knowledge, "Verifying with the new adapter", on_progress)
    after = [example for example in after if example.key in before]
    candidate = fit_candidate(
        after,
        baseline.calibration,
        baseline.policy,
        model_names(trained),
        name="adapted",
        before=[before[example.key] for example in after],
    )
    seen = {answer.key for answer in training} | (frozenset() if start_from else baseline.trained_on)
    return Learned(candidate, len(held_out) - len(after), Adapter(path.read_bytes(), seen))


def verify_in_batches(
    traces: Sequence[Trace],
    options: VerifierOptions,
    on_progress: Callable[[int, int], None],
    calibration: Calibration | None = None,
    knowledge: Knowledge | None = None,
) -> list[Report]:
    from sourcedesk.core.verify.verifier import BATCH_SIZE, Verifier

    on_progress(0, len(traces))
    verifier = Verifier(options, calibration=calibration)
    verifier.load()
    reports: list[Report] = []
    for start in range(0, len(traces), BATCH_SIZE):
        reports += verifier.verify_many(traces[start : start + BATCH_SIZE], knowledge=knowledge)
        on_progress(len(reports), len(traces))
    return reports


def _scored(
    answers: Sequence[Labelled],
    options: VerifierOptions,
    knowledge: Knowledge | None,
    stage: Stage,
    on_progress: OnProgress,
) -> list[Example]:
    """No model is loaded if every answer carries scores from these same models."""
    models = model_names(options)
    examples = [labelled.stored_example(models) for labelled in answers]
    if unscored := [position for position, example in enumerate(examples) if example is None]:
        # Features do not depend on the calibration, so any will do that does not complain of these models.
        any_calibration = shipped_calibration().revised(models=models)
        traces = [answers[position].trace for position in unscored]
        reports = verify_in_batches(
            traces, options, lambda *steps: on_progress(stage, *steps), any_calibration, knowledge
        )
        for position, report in zip(unscored, reports, strict=True):
            if report.decision != "unavailable":
                examples[position] = answers[position].example(report.claims)
    return [example for example in examples if example]
