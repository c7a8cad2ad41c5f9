"""`sourcedesk knowledge`: a project's standing documents. Also `--knowledge`, for commands with no database."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sourcedesk.cli.console import printable, show_note, show_rows
from sourcedesk.cli.install import ProjectName, count, open_install

knowledge = typer.Typer(no_args_is_help=True, help="Keep what agents may say although no tool returned it.")

commands = typer.Typer()
commands.add_typer(knowledge, name="knowledge")

_OPTION = "--knowledge"
_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", ".html", ".htm", ".xhtml", ".pdf")

Documents = Annotated[
    list[Path] | None,
    typer.Option(_OPTION, metavar="DOC...", help="Standing documents (text, Markdown, HTML, PDF), as further sources."),
]


class TakesDocuments(TyperCommand):
    """An option takes one value, so `--knowledge a.md b.md` would make a trace file of the second."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for word in args:
            follows_a_document = spelled_out[-2:-1] == [_OPTION] or "".join(spelled_out[-1:]).startswith(f"{_OPTION}=")
            is_another = follows_a_document and not word.startswith("-") and word.lower().endswith(_SUFFIXES)
            spelled_out += [_OPTION, word] if is_another else [word]
        return super().parse_args(ctx, spelled_out)


@knowledge.command("add")
def add(
    files: Annotated[list[Path], typer.Argument(metavar="DOC...", help="Text, Markdown, HTML or PDF.")],
    owner: Annotated[str | None, typer.Option(help="Who answers for it. Default: its owner so far, else you.")] = None,
    expires: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day on which it counts, in UTC.")
    ] = None,
    project: ProjectName = None,
) -> None:
    """Add documents, each named by its file without the suffix. Another text under the same name is a new version."""
    from sourcedesk.core.knowledge import source_id_of
    from sourcedesk.core.knowledge.reading import load_documents
    from sourcedesk.db.knowledge.documents import add_document

    with open_install(project) as install:
        for document in load_documents(files, install.settings):
            last_day = expires.date() if expires else None
            row, is_new = add_document(install.database, install.actor, document, owner=owner, last_day=last_day)
            typer.echo(f"{printable(source_id_of(row.name))}: version {row.version}{'' if is_new else ', as before'}")


@knowledge.command("list")
def list_all(project: ProjectName = None) -> None:
    """Name, version, status, owner and last day of each document and fact."""
    from sourcedesk.db.knowledge.documents import last_day_of, list_documents

    with open_install(project) as install:
        listed = [(one.latest, one.status) for one in list_documents(install.database, install.actor)]
    show_rows((row.name, row.version, status, row.owner, last_day_of(row) or "-") for row, status in listed)


@knowledge.command("show")
def show(
    name: str,
    version: Annotated[int | None, typer.Option(help="Default: the latest.")] = None,
    project: ProjectName = None,
) -> None:
    """Print a document's text as the verifier reads it."""
    from sourcedesk.db.knowledge.documents import get_version

    with open_install(project) as install:
        text = get_version(install.database, install.actor, name, version).text
    if text:
        typer.echo(printable(text))
    else:
        show_note("Its text has been erased.")


@knowledge.command("withdraw")
def withdraw(name: str, project: ProjectName = None) -> None:
    """Stop using a document or a fact. Prints each release that rested on it, with the version."""
    from sourcedesk.db.knowledge import documents

    with open_install(project) as install:
        releases = documents.withdraw(install.database, install.actor, name)
    show_rows((trace.name, version) for trace, version in releases)
    advice = " They stand; `sourcedesk reverify ID...` queues those that no longer pass." * bool(releases)
    show_note(f"Withdrew {name}. {count(len(releases), 'release')} rested on it.{advice}")


@knowledge.command("erase")
def erase(name: str, project: ProjectName = None) -> None:
    """Withdraw a document or a fact, and erase every version's text for good. Prints the traces that quote it."""
    from sourcedesk.db.knowledge.erasure import erase_document

    with open_install(project) as install:
        quoting = erase_document(install.database, install.actor, name)
    show_rows((trace,) for trace in quoting)
    advice = " `sourcedesk erase ID...` erases those." * bool(quoting)
    show_note(f"Erased {name}. It is still quoted in the reports of {count(len(quoting), 'trace')}.{advice}")
