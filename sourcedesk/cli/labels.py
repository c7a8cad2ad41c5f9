"""Commands that put labels to use: exporting them and measuring the verifier, and through them, tuning it."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from sourcedesk.cli import calibrations, tuning
from sourcedesk.cli.console import show_note, show_warning
from sourcedesk.cli.inputs import Files, Inputs
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.cli.knowledge import Documents, TakesDocuments
from sourcedesk.cli.output import output, spare_database
from sourcedesk.core.errors import InputError

commands = typer.Typer()
commands.add_typer(tuning.commands)
commands.add_typer(calibrations.commands, name="calibrations")


def _day(help: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


@commands.command()
def export(
    format: Annotated[
        Literal["jsonl", "csv", "parquet", "released"],
        typer.Option(help="jsonl: labelled traces. csv, parquet: one row a claim. released: the released answers."),
    ] = "jsonl",
    out: Annotated[Path | None, typer.Option("--out", "-o", help="A file. Default: standard output.")] = None,
    since: Annotated[datetime | None, _day("Traces received on or after this day (UTC).")] = None,
    until: Annotated[datetime | None, _day("Traces received on or before this day (UTC).")] = None,
    upload: Annotated[int | None, typer.Option(min=1, max=2**62, help="Traces of the upload with this number.")] = None,
    reviewer: Annotated[str | None, typer.Option(help="Traces that this person labelled or decided on.")] = None,
    state: Annotated[
        Literal["queued", "failed", "held", "released", "rejected"] | None, typer.Option(help="Traces in this state.")
    ] = None,
    search: Annotated[str | None, typer.Option(help="Traces with these words in the id, question or answer.")] = None,
    verdict: Annotated[str | None, typer.Option(help="Traces that have a claim with this verdict.")] = None,
    tool: Annotated[str | None, typer.Option(help="Traces that called this tool.")] = None,
    meta: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Metadata. May be repeated.")] = None,
    unlabelled: Annotated[bool, typer.Option("--all", help="Also traces that nobody has labelled.")] = False,
    project: ProjectName = None,
) -> None:
    """Write reviewers' labels, or the released answers."""
    from sourcedesk.db.export import export as export_pieces
    from sourcedesk.db.export.selection import ExportFilter, count_traces
    from sourcedesk.settings import load_settings

    if format == "parquet" and out is None and sys.stdout.isatty():
        raise InputError("Parquet is not text. Name a file with --out.")
    settings = load_settings()
    spare_database(out, settings.effective_database_url)
    wanted = ExportFilter.parse(
        {"since": since and since.date(), "until": until and until.date(), "upload": upload, "reviewer": reviewer}
        | {"state": state, "q": search, "verdict": verdict, "tool": tool, "meta": meta, "unlabelled": unlabelled}
        | {"undo_window_seconds": settings.undo_window_seconds}
    )
    with open_install(project) as install, output(out) as stream:
        database, actor = install.database, install.actor
        count = count_traces(database, actor, format, wanted)
        stream.writelines(export_pieces(database, actor, format, wanted))
    hint = "" if count or unlabelled or format == "released" else " Add --all for those that nobody has labelled."
    show_note(f"Exported {count:,} {'trace' if count == 1 else 'traces'}.{hint}")


@commands.command(cls=TakesDocuments)
def evaluate(
    files: Files,
    policy: Annotated[Literal["balanced", "strict"] | None, typer.Option(help="Default: the setting.")] = None,
    calibration: Annotated[Path | None, typer.Option(metavar="FILE", help="A calibration to decide with.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
    documents: Documents = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Verify as this project does. Default: use no database.")
    ] = None,
) -> None:
    """Verify labelled traces, and print how well the verdicts agree with the labels, with 95% intervals."""
    from sourcedesk.cli.labelled_files import baseline_for, warn_of_missing_documents
    from sourcedesk.cli.scoring import verify_all
    from sourcedesk.core.calibration.figures import figures, intervals
    from sourcedesk.core.calibration.labelled import ExportNotes
    from sourcedesk.core.calibration.model import shipped_calibration
    from sourcedesk.settings import load_settings

    settings = load_settings(policy=policy, calibration=calibration)
    baseline, inputs = baseline_for(settings, project, documents), Inputs(files, settings)
    traces = [trace for trace in inputs.traces() if trace.labels or trace.answer_label]
    if not traces:
        inputs.finish()
        raise InputError("None of the traces has `labels` or an `answer_label`, so there is nothing to measure.")
    if any(ExportNotes.of(trace).sampling.kind != "imported" for trace in traces):
        show_warning(
            "Reviewers see mostly held answers, so on their labels these figures overstate both what is caught and "
            "what is held. `sourcedesk calibrate` weights them by how they were sampled."
        )
    warn_of_missing_documents(traces, baseline)
    if baseline.trained_on and (seen := sum(trace.fingerprint in baseline.trained_on for trace in traces)):
        show_warning(f"The project's adapter was trained on {seen:,} of these traces, so the figures flatter it.")
    options = baseline.options.model_copy(update={"policy": policy or baseline.policy, "calibration": calibration})
    in_force = None if calibration or baseline.calibration == shipped_calibration() else baseline.calibration
    reports = verify_all(traces, options, in_force, baseline.knowledge)
    if unavailable := sum(report.decision == "unavailable" for report in reports):
        show_warning(f"{unavailable:,} of {len(reports):,} traces could not be checked. Their spans count as passed.")

    found = {name: round(value, 3) for name, value in figures(traces, reports).items() if value is not None}
    ranges = {name: (round(low, 3), round(high, 3)) for name, (low, high) in intervals(traces, reports).items()}
    if as_json:
        typer.echo(json.dumps(found | {"intervals": ranges}))
    else:
        for name, value in found.items():
            interval = "({:.3f} to {:.3f})".format(*ranges[name]) if name in ranges else ""
            typer.echo(f"{name:24}{value:<8}{interval}".rstrip())
    inputs.finish()
