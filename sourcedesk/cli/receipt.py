"""The command that prints one answer's record."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcedesk.cli.console import printable
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.cli.output import output, spare_database
from sourcedesk.core.errors import InputError

if TYPE_CHECKING:
    from sourcedesk.core.receipts.receipt import Receipt

commands = typer.Typer()


@commands.command()
def receipt(
    trace_id: Annotated[str, typer.Argument(metavar="ID", help="The trace's id.", show_default=False)],
    as_json: Annotated[bool, typer.Option("--json", help="The whole record, as one JSON object.")] = False,
    as_html: Annotated[bool, typer.Option("--html", help="One page, to keep or print.")] = False,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="A file. Default: standard output.")] = None,
    project: ProjectName = None,
) -> None:
    """Show what was released for a trace, on what evidence and whose word, and its place in the event log."""
    from sourcedesk.core.receipts.page import receipt_page
    from sourcedesk.db.receipts.issuing import issue_receipt

    if as_json and as_html:
        raise InputError("Choose one of --json and --html.")
    with open_install(project) as install:
        spare_database(out, install.settings.effective_database_url)
        issued = issue_receipt(install.database, install.actor, install.settings, trace_id)
    with output(out) as stream:
        if as_html:
            stream.write(receipt_page(issued))
        else:
            text = issued.to_json() if as_json else printable("\n".join(_summary(issued)))
            stream.write(f"{text}\n".encode())


def _summary(receipt: "Receipt") -> Iterator[str]:
    yield f"{receipt.trace_id}: {receipt.state}{', and erased' if receipt.erased else ''}"
    if receipt.pending:
        yield "A decision on it can still be undone, and shows here once it is final."
    if release := receipt.release:
        yield f"Released    {release.released_at:%Y-%m-%d %H:%M:%S} UTC"
        yield f"Decided by  {release.decided_by or 'the verifier'}"
        yield f"Why         {release.why} {release.note or ''}".rstrip()
    if verifier := receipt.verifier:
        yield f"Verifier    {verifier.version}, calibration {verifier.calibration}, {verifier.policy} policy"
    if receipt.log:
        yield f"Event       {receipt.log.event_id}, with the hash {receipt.log.event_hash}"
    if receipt.citations:
        yield f"SHA-256     {receipt.sha256}\n\n{receipt.citations.markdown}"
