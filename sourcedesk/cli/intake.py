"""Commands that get traces in: convert and record."""

import json
import os
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from sourcedesk.cli.console import show_note, show_warning
from sourcedesk.cli.inputs import Answer, Files, Inputs, Question
from sourcedesk.cli.install import count
from sourcedesk.core.readers import FORMAT_TITLES

commands = typer.Typer()


@commands.command()
def convert(files: Files, question: Question = None, answer: Answer = None) -> None:
    """Write traces of any supported format as native JSON Lines. Loads no model."""
    from sourcedesk.settings import load_settings

    inputs = Inputs(files, load_settings(), question, answer)
    answers: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for record in inputs:
        print(json.dumps(record.trace.to_dict()), flush=True)
        answers[record.format] += 1
        calls[record.format] += len(record.trace.tool_calls)
    for name in answers:
        show_note(f"{FORMAT_TITLES[name]}: {count(answers[name], 'answer')} with {count(calls[name], 'tool call')}.")
    inputs.finish()


@commands.command(context_settings={"allow_interspersed_args": False})
def record(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What starts the stdio MCP server.")],
    log: Annotated[
        Path | None, typer.Option(help="The file to append to. Default: a new one in SOURCEDESK_HOME/recordings.")
    ] = None,
    server: Annotated[str | None, typer.Option(help="The server's name in traces. Default: its own.")] = None,
) -> None:
    """Run an MCP server, pass its traffic through unchanged, and log the tool calls."""
    from sourcedesk.recorder.call_log import CallLog
    from sourcedesk.recorder.relay import relay
    from sourcedesk.settings import load_settings

    settings = load_settings()
    path = log or settings.home / "recordings" / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.getpid()}.jsonl"
    with closing(CallLog(path, server, settings, show_warning)) as calls:
        show_note(f"Recording to {path}")
        status = relay(command, calls)
    raise typer.Exit(status)
