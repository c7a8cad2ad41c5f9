"""`sourcedesk verify`: reports on trace files, with no database."""

import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from sourcedesk.cli.console import printable, progress_bar, show_error, show_note, stderr
from sourcedesk.cli.inputs import STANDARD_INPUT, Answer, Files, Inputs, Question
from sourcedesk.cli.install import count
from sourcedesk.cli.knowledge import Documents, TakesDocuments
from sourcedesk.core.errors import InputError
from sourcedesk.core.readers import Refusal
from sourcedesk.core.report import Policy, Report

if TYPE_CHECKING:
    from sourcedesk.core.knowledge import Knowledge
    from sourcedesk.core.verify.verifier import Verifier

commands = typer.Typer()

_EXIT_BLOCKED = 1
_SECONDS_BETWEEN_NOTES = 2
_STYLES = {"allow": "bold green", "block": "bold red", "unavailable": "bold yellow"}


@commands.command(cls=TakesDocuments)
def verify(
    files: Files,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON report a line, in input order.")] = False,
    policy: Annotated[Policy | None, typer.Option(help="strict misses less and holds more. Default: balanced.")] = None,
    calibration: Annotated[Path | None, typer.Option(help="A file from `sourcedesk calibrate`.")] = None,
    fail_on_block: Annotated[bool, typer.Option("--fail-on-block", help="Exit 1 unless all are allowed.")] = False,
    sidecar: Annotated[
        Path | None, typer.Option(help="Write a row for every line of one JSON Lines file here. Resumes if cut off.")
    ] = None,
    documents: Documents = None,
    question: Question = None,
    answer: Answer = None,
) -> None:
    """Check each answer claim by claim and print the reports. Uses no database."""
    from sourcedesk.core.knowledge.reading import load_knowledge
    from sourcedesk.core.verify.verifier import Verifier
    from sourcedesk.settings import load_settings

    if sidecar and (len(files) > 1 or STANDARD_INPUT in files or as_json):
        raise InputError("--sidecar takes one file, not standard input, and writes its rows in place of --json.")
    settings = load_settings(policy=policy, calibration=calibration)
    verifier, knowledge = Verifier(settings), load_knowledge(documents or (), settings)
    inputs = Inputs(files, settings, question, answer)
    decisions: Counter[str] = Counter()
    with progress_bar() as progress:
        task = progress.add_task("Verifying", total=None)

        def tally(decision: str) -> None:
            decisions[decision] += 1
            progress.advance(task)

        if sidecar:
            _write_sidecar(files[0], sidecar, verifier, knowledge, inputs, tally)
        else:
            # Whoever writes to a pipe may be waiting for this report before sending the next trace.
            _print_reports(verifier, knowledge, inputs, tally, as_json=as_json, one_by_one=STANDARD_INPUT in files)
    show_note(f"{decisions['allow']} allowed, {decisions['block']} blocked, {decisions['unavailable']} unavailable.")
    inputs.finish()
    if fail_on_block and decisions["allow"] < decisions.total():
        raise typer.Exit(_EXIT_BLOCKED)


def _print_reports(
    verifier: "Verifier",
    knowledge: "Knowledge",
    inputs: Inputs,
    tally: Callable[[str], None],
    *,
    as_json: bool,
    one_by_one: bool,
) -> None:
    from sourcedesk.core.verify.verifier import BATCH_SIZE

    traces = inputs.traces()
    errors: set[str] = set()
    while batch := list(islice(traces, 1 if one_by_one else BATCH_SIZE)):
        for report in verifier.verify_many(batch, knowledge=knowledge):
            tally(report.decision)
            if as_json:
                print(report.to_json(), flush=True)
            else:
                _show(report)
            if report.error and report.error not in errors:
                errors.add(report.error)
                show_error(f"{report.trace_id}: {report.error}")


def _write_sidecar(
    file: Path,
    sidecar: Path,
    verifier: "Verifier",
    knowledge: "Knowledge",
    inputs: Inputs,
    tally: Callable[[str], None],
) -> None:
    from sourcedesk.core.sidecar import write_sidecar

    next_note = 0.0

    def take_note(row: dict[str, Any]) -> None:
        nonlocal next_note
        tally(row["verdict"]["status"])
        # A terminal has the bar. A batch job's log gets lines.
        if not stderr.is_terminal and time.monotonic() >= next_note:
            show_note(f"{count(row['line_number'] + 1, 'row')} written to {sidecar}.partial")
            next_note = time.monotonic() + _SECONDS_BETWEEN_NOTES
        for cause in row["extraction_errors"]:
            inputs.report(Refusal(str(file), f"line {row['line_number'] + 1}", cause))

    if kept := write_sidecar(file, sidecar, verifier, take_note, knowledge):
        show_note(f"Kept {count(kept, 'row')} from an earlier run.")


def _show(report: Report) -> None:
    lines = Text.assemble((report.decision.upper(), _STYLES[report.decision]), "  ", printable(report.trace_id), "\n")
    for claim in report.claims:
        style = "red" if claim.held else "dim" if claim.verdict == "not_a_claim" else "green"
        lines.append(f"  {claim.verdict:<13}{claim.risk:.2f}  ", style)
        lines.append(printable(claim.text) + "\n")
        if claim.held:
            lines.append(f"{'':21}{printable(claim.reason)}\n", "italic")
    Console(soft_wrap=True).print(lines)
