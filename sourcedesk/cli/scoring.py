"""Running the verifier over labelled traces, where their stored scores will not do."""

from collections.abc import Sequence

from sourcedesk.cli.console import progress_bar, show_note, show_warning
from sourcedesk.core.calibration.labelled import Example, Labelled
from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.models.names import model_names
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Trace

_BATCH = 16


def verify_all(
    traces: Sequence[Trace], options: VerifierOptions, calibration: Calibration | None = None
) -> list[Report]:
    from sourcedesk.core.verify.verifier import Verifier

    verifier = Verifier(options, calibration=calibration)
    verifier.load()
    reports: list[Report] = []
    with progress_bar() as bar:
        task = bar.add_task("Verifying", total=len(traces))
        for start in range(0, len(traces), _BATCH):
            reports += verifier.verify_many(traces[start : start + _BATCH])
            bar.update(task, completed=len(reports))
    return reports


def scored(answers: Sequence[Labelled], options: VerifierOptions) -> list[Example]:
    """No model is loaded if every answer carries scores from these same models."""
    models = model_names(options)
    examples = [labelled.stored_example(models) for labelled in answers]
    if unscored := [position for position, example in enumerate(examples) if example is None]:
        show_note(f"Verifying {len(unscored):,} traces that have no scores from these models.")
        # Features do not depend on the calibration, so any will do that does not complain of these models.
        any_calibration = shipped_calibration().revised(models=models)
        reports = verify_all([answers[position].trace for position in unscored], options, any_calibration)
        for position, report in zip(unscored, reports, strict=True):
            if report.decision != "unavailable":
                examples[position] = answers[position].example(report.claims)
    if failed := examples.count(None):
        show_warning(f"{failed:,} traces could not be checked, and are left out. They are held under any calibration.")
    return [example for example in examples if example]
