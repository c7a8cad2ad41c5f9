"""Commands that get traces in: convert, record and sidecar."""

import json
import sys

import typer

from sourcedesk.cli.inputs import Answer, Files, Inputs, Question

commands = typer.Typer()


@commands.command()
def convert(files: Files, question: Question = None, answer: Answer = None) -> None:
    """Write traces of any supported format as native JSON Lines. Loads no model."""
    from sourcedesk.settings import load_settings

    inputs = Inputs(files, load_settings(), question, answer)
    for trace in inputs.traces():
        sys.stdout.write(json.dumps(trace.to_dict()) + "\n")
    inputs.finish()
