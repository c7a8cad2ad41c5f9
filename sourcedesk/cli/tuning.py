"""`calibrate` and `train`. Each ends in a candidate, which changes nothing until it is activated."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from sourcedesk.cli.calibrations import write_folder
from sourcedesk.cli.console import show_note, show_warning
from sourcedesk.cli.inputs import Inputs
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.cli.knowledge import Documents, TakesDocuments
from sourcedesk.cli.output import output, same_file, spare_database
from sourcedesk.core.errors import CalibrationError, InputError

if TYPE_CHECKING:
    from sourcedesk.core.calibration.baseline import Baseline
    from sourcedesk.core.calibration.candidate import Candidate
    from sourcedesk.core.calibration.labelled import Labelled
    from sourcedesk.core.calibration.promise import Promise
    from sourcedesk.core.learning import Learned

commands = typer.Typer()

LabelledFiles = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE...]", readable=False, help="Labelled traces. Default: the labels in the database."),
]
MaxMissRate = Annotated[
    float | None,
    typer.Option(
        help="The share of bad claims that may pass. Refused if the labels cannot support it. "
        "Default: 0.05 where they can, else no promise."
    ),
]
Confidence = Annotated[
    float | None, typer.Option(help="Promise the rate with this probability, such as 0.9, instead of on average.")
]
KeepLoad = Annotated[bool, typer.Option("--keep-load", help="Promise no rate: hold about as many claims as now.")]
IncludeInferred = Annotated[
    bool, typer.Option("--include-inferred", help="Also learn from labels that were inferred from decisions.")
]


@commands.command(cls=TakesDocuments)
def calibrate(
    files: LabelledFiles = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The calibration file to write.")] = None,
    max_miss_rate: MaxMissRate = None,
    confidence: Confidence = None,
    keep_load: KeepLoad = False,
    include_inferred: IncludeInferred = False,
    documents: Documents = None,
    project: ProjectName = None,
) -> None:
    """Fit a calibration to labelled traces, with the threshold for a stated miss rate."""
    from sourcedesk.cli.labelled_files import baseline_for, read_labelled
    from sourcedesk.settings import load_settings

    promise, settings = _promise(max_miss_rate, confidence, keep_load), load_settings()
    _require_files_for(documents, files)
    spare_database(out, settings.effective_database_url)
    if files:
        if out is None:
            raise InputError("Name the calibration file to write with --out.")
        if any(same_file(out, file) for file in files):
            raise InputError(f"The calibration would replace its input, {out}. Name another file with --out.")
        baseline, inputs = baseline_for(settings, project, documents), Inputs(files, settings)
        with output(out) as stream:
            fitted = _calibrated(read_labelled(inputs, baseline, include_inferred), baseline)
            candidate = _with_threshold(fitted, promise, keep_load)
            stream.write(candidate.calibration.to_json().encode())
        _show(candidate, f"Wrote {out}. Use it with --calibration, or with `sourcedesk calibrations activate {out}`.")
        inputs.finish()
        return

    from sourcedesk.db.calibrations.candidates import baseline_of, labelled_answers, save_candidate

    with open_install(project) as install:
        database, actor, settings = install.database, install.actor, install.settings
        answers = list(labelled_answers(database, actor, include_inferred))
        fitted = _calibrated(answers, baseline_of(database, settings, settings.home))
        candidate = _with_threshold(fitted, promise, keep_load)
        save_candidate(database, actor, candidate, "labels")
    if out:
        with output(out) as stream:
            stream.write(candidate.calibration.to_json().encode())
    _show(candidate, _how_to_activate(candidate, project))


@commands.command(cls=TakesDocuments)
def train(
    files: LabelledFiles = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A folder for copies of the adapter and its calibration.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the training labels.")] = 2,
    hold_out: Annotated[
        float, typer.Option(min=0.1, max=0.9, help="The share of traces kept out of training, to calibrate on.")
    ] = 0.4,
    max_miss_rate: MaxMissRate = None,
    confidence: Confidence = None,
    keep_load: KeepLoad = False,
    include_inferred: IncludeInferred = False,
    documents: Documents = None,
    project: ProjectName = None,
) -> None:
    """Train the support model's adapter on your labels, and keep it as a candidate with a calibration of its own."""
    from sourcedesk.cli.labelled_files import baseline_for, read_labelled, warn_of_missing_documents
    from sourcedesk.cli.scoring import showing_progress
    from sourcedesk.core import learning
    from sourcedesk.core.calibration import split
    from sourcedesk.db.calibrations.candidates import labelled_answers, save_candidate
    from sourcedesk.db.projects.project import DEFAULT_PROJECT
    from sourcedesk.settings import load_settings

    promise, settings = _promise(max_miss_rate, confidence, keep_load), load_settings()
    _require_files_for(documents, files)
    baseline, inputs = baseline_for(settings, project or DEFAULT_PROJECT.name, documents), Inputs(files or [], settings)
    with open_install(project) as install, TemporaryDirectory() as scratch:
        database, actor = install.database, install.actor
        if files:
            answers = read_labelled(inputs, baseline, include_inferred)
            warn_of_missing_documents((answer.trace for answer in answers), baseline)
        else:
            answers = list(labelled_answers(database, actor, include_inferred))
        training, held_out = sides = split.hold_out(answers, hold_out, baseline.trained_on)
        split.require_enough(training, held_out)
        show_note(f"Training on {len(training):,} traces. {len(held_out):,} are held out to judge the result.")
        with showing_progress() as on_progress:
            learned = learning.train(sides, baseline, Path(scratch), on_progress, epochs=epochs)
        candidate, adapter = _candidate_of(learned), learned.adapter
        refusal = None
        try:
            candidate = _with_threshold(candidate, promise, keep_load)
        except CalibrationError as error:
            refusal = CalibrationError(f"{error} The adapter is kept, with no promise.")
        save_candidate(database, actor, candidate, "training", adapter)
    if out:
        write_folder(out, candidate.calibration, adapter.weights if adapter else None)
    _show(candidate, _how_to_activate(candidate, project))
    if refusal:
        raise refusal
    inputs.finish()


def _promise(rate: float | None, confidence: float | None, keep_load: bool) -> "Promise | None":
    from sourcedesk.core.calibration.candidate import DEFAULT_PROMISE
    from sourcedesk.core.calibration.promise import Promise

    if rate is None and confidence is None:
        return None
    if keep_load:
        raise InputError("--keep-load promises no rate, so it cannot go with --max-miss-rate or --confidence.")
    if rate is not None and not 0 < rate < 1:
        raise InputError("--max-miss-rate is a share between 0 and 1, such as 0.05 for 5%.")
    if confidence is not None and not 0.5 <= confidence < 1:
        raise InputError("--confidence is a probability of at least 0.5 and under 1, such as 0.9.")
    return Promise(max_miss_rate=rate or DEFAULT_PROMISE.max_miss_rate, confidence=confidence)


def _require_files_for(documents: list[Path] | None, files: list[Path] | None) -> None:
    if documents and not files:
        raise InputError("--knowledge goes with files. A project's own labels are verified with its own documents.")


def _calibrated(answers: list["Labelled"], baseline: "Baseline") -> "Candidate":
    from sourcedesk.cli.scoring import showing_progress
    from sourcedesk.core import learning

    with showing_progress() as on_progress:
        return _candidate_of(learning.calibrate(answers, baseline, on_progress))


def _candidate_of(learned: "Learned") -> "Candidate":
    if left_out := learned.unchecked:
        show_warning(f"{left_out:,} traces could not be checked, and are left out. Any calibration holds them.")
    return learned.candidate


def _with_threshold(fitted: "Candidate", promise: "Promise | None", keep_load: bool) -> "Candidate":
    if promise or keep_load:
        return fitted.promising(promise)
    candidate, why_not = fitted.with_default_promise()
    if why_not:
        show_warning(f"{why_not} So no rate is promised, and about as many claims are held as now.")
    return candidate


def _how_to_activate(candidate: "Candidate", project: str | None) -> str:
    where = f" --project {project}" if project else ""
    return (
        "Nothing has changed yet. Look at it on the Calibration page, or run "
        f"`sourcedesk calibrations activate {candidate.calibration.id}{where}`."
    )


def _show(candidate: "Candidate", next_step: str) -> None:
    from sourcedesk.core.calibration.gain import advise
    from sourcedesk.core.calibration.summary import as_text

    typer.echo(f"{as_text(candidate)}\n{advise(candidate)}")
    show_note(next_step)
