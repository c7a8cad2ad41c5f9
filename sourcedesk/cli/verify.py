"""`sourcedesk verify`: reports on trace files, with no database."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from sourcedesk.cli.console import printable, progress_bar, show_error, show_note
from sourcedesk.cli.inputs import STANDARD_INPUT, Answer, Files, Inputs, Question
from sourcedesk.core.report import Policy, Report

commands = typer.Typer()

_EXIT_BLOCKED = 1
_STYLES = {"allow": "bold green", "block": "bold red", "unavailable": "bold yellow"}


@commands.command()
def verify(
    files: Files,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON report a line, in input order.")] = False,
    policy: Annotated[Policy | None, typer.Option(help="strict misses less and holds more. Default: balanced.")] = None,
    calibration: Annotated[Path | None, typer.Option(help="A file from `sourcedesk calibrate`.")] = None,
    fail_on_block: Annotated[bool, typer.Option("--fail-on-block", help="Exit 1 unless all are allowed.")] = False,
    question: Question = None,
    answer: Answer = None,
) -> None:
    """Check each answer claim by claim and print the reports. Uses no database."""
    from sourcedesk.core.verifier import BATCH_SIZE, Verifier
    from sourcedesk.settings import load_settings

    given = {"policy": policy, "calibration": calibration}
    settings = load_settings().model_copy(update={name: value for name, value in given.items() if value})
    verifier = Verifier(settings)
    inputs = Inputs(files, settings, question, answer)
    traces = inputs.traces()
    # Whoever writes to a pipe may be waiting for this report before sending the next trace.
    batch_size = 1 if STANDARD_INPUT in files else BATCH_SIZE
    decisions: Counter[str] = Counter()
    errors: set[str] = set()
    with progress_bar() as progress:
        task = progress.add_task("Verifying", total=None)
        while batch := list(islice(traces, batch_size)):
            for report in verifier.verify_many(batch):
                decisions[report.decision] += 1
                if as_json:
                    print(report.to_json(), flush=True)
                else:
                    _show(report)
                if report.error and report.error not in errors:
                    errors.add(report.error)
                    show_error(f"{report.trace_id}: {report.error}")
            progress.advance(task, len(batch))
    show_note(f"{decisions['allow']} allowed, {decisions['block']} blocked, {decisions['unavailable']} unavailable.")
    inputs.finish()
    if fail_on_block and decisions["allow"] < decisions.total():
        raise typer.Exit(_EXIT_BLOCKED)


def _show(report: Report) -> None:
    lines = Text.assemble((report.decision.upper(), _STYLES[report.decision]), "  ", printable(report.trace_id), "\n")
    for claim in report.claims:
        style = "red" if claim.held else "dim" if claim.verdict == "not_a_claim" else "green"
        lines.append(f"  {claim.verdict:<13}{claim.risk:.2f}  ", style)
        lines.append(printable(claim.text) + "\n")
        if claim.held:
            lines.append(f"{'':21}{printable(claim.reason)}\n", "italic")
    Console(soft_wrap=True).print(lines)
