"""`sourcedesk repair`: repairs of the blocked answers in trace files, with no database."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.text import Text

from sourcedesk.cli.console import printable, progress_bar, show_error, show_note
from sourcedesk.cli.inputs import Answer, Files, Inputs, Question
from sourcedesk.cli.knowledge import Documents, TakesDocuments
from sourcedesk.core.report import Policy

if TYPE_CHECKING:
    from sourcedesk.core.repair.result import Repair

commands = typer.Typer()

_OUTCOME_STYLES = {
    "not_needed": "bold green",
    "rewritten": "bold cyan",
    "needs_review": "bold magenta",
    "fallback": "bold yellow",
}
# The brackets are git's, and keep the diff readable where there is no colour.
_DIFF_STYLES = {"kept": ("{}", ""), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}


@commands.command(cls=TakesDocuments)
def repair(
    files: Files,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON result a line, in input order.")] = False,
    drop_unsure: Annotated[
        bool, typer.Option("--drop-unsure", help="Also remove what is only doubted, so that no result needs review.")
    ] = False,
    policy: Annotated[Policy | None, typer.Option(help="As for `verify`.")] = None,
    calibration: Annotated[Path | None, typer.Option(help="As for `verify`.")] = None,
    documents: Documents = None,
    question: Question = None,
    answer: Answer = None,
) -> None:
    """Mend each blocked answer and verify it again. Uses no database, and releases nothing."""
    from sourcedesk.core.knowledge.reading import load_knowledge
    from sourcedesk.core.repair.loop import repair_answer
    from sourcedesk.core.verify.verifier import Verifier
    from sourcedesk.settings import load_settings

    settings = load_settings(policy=policy, calibration=calibration)
    verifier, knowledge = Verifier(settings), load_knowledge(documents or (), settings)
    inputs = Inputs(files, settings, question, answer)
    outcomes: Counter[str] = Counter()
    with progress_bar() as progress:
        task = progress.add_task("Repairing", total=None)
        for trace in inputs.traces():
            result = repair_answer(trace, verifier, settings, drop_unsure=drop_unsure, knowledge=knowledge)
            outcomes[result.outcome] += 1
            if as_json:
                print(result.to_json(), flush=True)
            else:
                _show(trace.answer, result)
            for warning in result.warnings:
                if warning.kind == "unchecked":
                    show_error(f"{result.trace_id}: {warning.message}")
            progress.advance(task)
    show_note(
        f"{outcomes['rewritten']} rewritten, {outcomes['needs_review']} to review, {outcomes['fallback']} fallback, "
        f"{outcomes['not_needed']} not needed."
    )
    inputs.finish()


def _show(original: str, result: "Repair") -> None:
    from sourcedesk.core.repair.diff import word_diff
    from sourcedesk.core.repair.edits import STRATEGY_NAMES

    outcome = (result.outcome.replace("_", " ").upper(), _OUTCOME_STYLES[result.outcome])
    lines = Text.assemble(outcome, "  ", printable(result.trace_id), "\n")
    if result.edits:
        for piece in word_diff(original, result.edits):
            form, style = _DIFF_STYLES[piece.kind]
            lines.append(form.format(printable(piece.text)), style)
        lines.append("\n")
    for number, edit in enumerate(result.edits, start=1):
        lines.append(f"  {number}. {STRATEGY_NAMES[edit.strategy]}. {printable(edit.reason)}\n", "dim")
    for warning in result.warnings:
        mark = "? Still held." if warning.kind == "still_held" else "!"
        lines.append(f"  {mark} {printable(warning.message)}\n", "yellow")
    Console(soft_wrap=True).print(lines)
