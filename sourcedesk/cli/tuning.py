"""`calibrate` and `train`. Each ends in a candidate, which changes nothing until it is activated."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from sourcedesk.cli.console import progress_bar, show_note, show_warning
from sourcedesk.cli.inputs import Inputs
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.cli.output import output, same_file, spare_database
from sourcedesk.core.errors import CalibrationError, InputError

if TYPE_CHECKING:
    from sourcedesk.core.calibration.candidate import Candidate
    from sourcedesk.core.calibration.labelled import Labelled
    from sourcedesk.core.calibration.promise import Promise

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


@commands.command()
def calibrate(
    files: LabelledFiles = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The calibration file to write.")] = None,
    max_miss_rate: MaxMissRate = None,
    confidence: Confidence = None,
    keep_load: KeepLoad = False,
    include_inferred: IncludeInferred = False,
    project: ProjectName = None,
) -> None:
    """Fit a calibration to labelled traces, with the threshold for a stated miss rate."""
    from sourcedesk.cli.scoring import scored
    from sourcedesk.core.calibration.candidate import fit_candidate
    from sourcedesk.core.calibration.model import Calibration, shipped_calibration
    from sourcedesk.core.models.names import model_names
    from sourcedesk.settings import load_settings

    promise, settings = _promise(max_miss_rate, confidence, keep_load), load_settings()
    spare_database(out, settings.effective_database_url)
    if files:
        if project is not None:
            raise InputError("--project fits on that project's own labels, so it takes no files.")
        if out is None:
            raise InputError("Name the calibration file to write with --out.")
        if any(same_file(out, file) for file in files):
            raise InputError(f"The calibration would replace its input, {out}. Name another file with --out.")
        current = Calibration.load(settings.calibration) if settings.calibration else shipped_calibration()
        inputs = Inputs(files, settings)
        with output(out) as stream:
            examples = scored(_read(inputs, include_inferred), settings)
            fitted = fit_candidate(examples, current, settings.policy, model_names(settings))
            candidate = _with_threshold(fitted, promise, keep_load)
            stream.write(candidate.calibration.to_json().encode())
        _show(candidate, f"Wrote {out}. Use it with --calibration, or with `sourcedesk calibrations activate {out}`.")
        inputs.finish()
        return

    from sourcedesk.db.calibrations.activation import in_force
    from sourcedesk.db.calibrations.adapters import options_in_force
    from sourcedesk.db.calibrations.candidates import adapter_has_seen, labelled_answers, save_candidate

    with open_install(project) as install:
        database, actor, settings = install.database, install.actor, install.settings
        force = in_force(database, settings)
        seen = adapter_has_seen(database, force.adapter)
        answers = [answer for answer in labelled_answers(database, actor, include_inferred) if answer.key not in seen]
        examples = scored(answers, options_in_force(database, settings, force, settings.home))
        fitted = fit_candidate(examples, force.calibration, force.policy, force.models(settings))
        candidate = _with_threshold(fitted, promise, keep_load)
        save_candidate(database, actor, candidate, "labels")
    if out:
        with output(out) as stream:
            stream.write(candidate.calibration.to_json().encode())
    _show(candidate, _how_to_activate(candidate, project))


@commands.command()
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
    project: ProjectName = None,
) -> None:
    """Train the support model's adapter on your labels, and keep it as a candidate with a calibration of its own."""
    from sourcedesk.cli.scoring import scored
    from sourcedesk.core.calibration import split
    from sourcedesk.core.calibration.candidate import fit_candidate
    from sourcedesk.core.models.names import model_names
    from sourcedesk.db.calibrations.activation import in_force
    from sourcedesk.db.calibrations.adapters import options_in_force
    from sourcedesk.db.calibrations.candidates import Adapter, adapter_has_seen, labelled_answers, save_candidate
    from sourcedesk.settings import load_settings

    promise, settings = _promise(max_miss_rate, confidence, keep_load), load_settings()
    inputs = Inputs(files or [], settings)
    with open_install(project) as install, TemporaryDirectory() as scratch:
        database, actor, settings = install.database, install.actor, install.settings
        force = in_force(database, settings)
        options = options_in_force(database, settings, force, settings.home)
        seen = adapter_has_seen(database, force.adapter)
        answers = (
            _read(inputs, include_inferred) if files else list(labelled_answers(database, actor, include_inferred))
        )
        training, held_out = split.hold_out(answers, hold_out, seen)
        split.require_enough(training, held_out)
        show_note(f"Training on {len(training):,} traces. {len(held_out):,} are held out to judge the result.")

        from sourcedesk.core.models.finetune.train import train_adapter

        path = Path(scratch) / "adapter.safetensors"
        with progress_bar() as bar:
            task = bar.add_task("Training", total=None)

            def on_progress(done: int, total: int) -> None:
                bar.update(task, completed=done, total=total)
                if bar.disable and done * 10 // total > (done - 1) * 10 // total:
                    show_note(f"Training: step {done:,} of {total:,}")

            train_adapter([answer.trace for answer in training], options, path, epochs=epochs, on_progress=on_progress)

        trained = options.model_copy(update={"adapter": str(path)})
        before = {example.key: example for example in scored(held_out, options)}
        after = [example for example in scored(held_out, trained) if example.key in before]
        candidate = fit_candidate(
            after,
            force.calibration,
            force.policy,
            model_names(trained),
            name="adapted",
            before=[before[example.key] for example in after],
        )
        refusal = None
        try:
            candidate = _with_threshold(candidate, promise, keep_load)
        except CalibrationError as error:
            refusal = CalibrationError(f"{error} The adapter is kept, with no promise.")
        adapter = Adapter(path.read_bytes(), seen | {answer.key for answer in training})
        save_candidate(database, actor, candidate, "training", adapter)
    if out:
        _write_folder(out, {path.name: adapter.weights, "calibration.json": candidate.calibration.to_json().encode()})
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


def _read(inputs: Inputs, include_inferred: bool) -> list["Labelled"]:
    """A trace that comes twice counts once, with its later labels."""
    from sourcedesk.core.calibration.labelled import Labelled

    answers = {}
    for record in inputs:
        try:
            labelled = Labelled.of(record.trace, include_inferred)
        except InputError as error:
            inputs.refuse(record, str(error))
            continue
        if labelled.trace.labels:
            answers[labelled.key] = labelled
    return list(answers.values())


def _with_threshold(fitted: "Candidate", promise: "Promise | None", keep_load: bool) -> "Candidate":
    if promise or keep_load:
        return fitted.promising(promise)
    candidate, why_not = fitted.with_default_promise()
    if why_not:
        show_warning(f"{why_not} So no rate is promised, and about as many claims are held as now.")
    return candidate


def _write_folder(folder: Path, files: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be created: {error.strerror}. The candidate is in the database.") from None
    for name, content in files.items():
        with output(folder / name) as stream:
            stream.write(content)


def _how_to_activate(candidate: "Candidate", project: str | None) -> str:
    where = f" --project {project}" if project else ""
    return (
        "Nothing has changed yet. Look at it on the Calibration page, or run "
        f"`sourcedesk calibrations activate {candidate.calibration.id}{where}`."
    )


def _show(candidate: "Candidate", next_step: str) -> None:
    from sourcedesk.core.calibration.summary import as_text

    typer.echo(as_text(candidate))
    show_note(next_step)
