"""The FILE… arguments that many commands share."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Annotated

import typer

from sourcedesk.cli.console import EXIT_REFUSED, show_error, show_note, show_warning
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import Record, Refusal
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.io.files import read_files
from sourcedesk.core.readers.io.unpacking import is_clutter
from sourcedesk.core.readers.records import place
from sourcedesk.core.trace import Trace

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="Trace files in any supported format, folders of them, or - for standard input.",
        readable=False,
        show_default=False,
    ),
]
Question = Annotated[str | None, typer.Option(help="The user's question, for a raw MCP log.")]
Answer = Annotated[str | None, typer.Option(help="The agent's answer, for a raw MCP log.")]

STANDARD_INPUT = Path("-")
_STANDARD_INPUT_NAME = "standard input"
_MOST_WARNINGS = 20


class Inputs:
    """The records of some files. Refusals and warnings are printed as they are met, and reading goes on."""

    def __init__(
        self,
        files: Sequence[Path],
        limits: Limits,
        question: str | None = None,
        answer: str | None = None,
        on_refusal: Callable[[Refusal], None] | None = None,
    ) -> None:
        self._files = [file for path in files for file in _expand(path)]
        self._context = Context(limits, question, answer)
        self._on_refusal = on_refusal
        self._warnings: Counter[tuple[str, str]] = Counter()
        self._bytes_done = 0
        self._stream: IO[bytes] | None = None
        self.refused = 0

    @property
    def total_bytes(self) -> int | None:
        """None where some input is a pipe."""
        if not all(file != STANDARD_INPUT and file.is_file() for file in self._files):
            return None
        return sum(file.stat().st_size for file in self._files)

    @property
    def bytes_read(self) -> int:
        return self._bytes_done + (self._stream.tell() if self._stream and self._stream.seekable() else 0)

    def __iter__(self) -> Iterator[Record]:
        for _, results in self.by_file():
            for result in results:
                if isinstance(result, Refusal):
                    self.report(result)
                else:
                    yield result

    def by_file(self) -> Iterator[tuple[str, Iterator[Record | Refusal]]]:
        """Each file's name and what it holds. The caller passes the refusals to `report`."""
        for name, results in groupby(read_files(self._sources(), self._context), itemgetter(0)):
            yield name, (self._warn(result) for _, result in results)

    def traces(self) -> Iterator[Trace]:
        return (record.trace for record in self)

    def refuse(self, record: Record, cause: str) -> None:
        """Refuse a record for a reason of the command's own."""
        self.report(Refusal(record.file, record.location, cause))

    def finish(self) -> None:
        """Exit with status 2 if anything was refused."""
        if unshown := self._warnings.total() - min(len(self._warnings), _MOST_WARNINGS):
            show_note(f"{unshown:,} more {'warning is' if unshown == 1 else 'warnings are'} not shown.")
        if self.refused:
            raise typer.Exit(EXIT_REFUSED)

    def _sources(self) -> Iterator[tuple[str, Path | IO[bytes]]]:
        for file in self._files:
            if file == STANDARD_INPUT:
                yield _STANDARD_INPUT_NAME, sys.stdin.buffer
                continue
            try:
                stream = file.open("rb")
            except OSError:
                yield str(file), file  # The reader says why it cannot be read.
                continue
            with stream:
                self._stream = stream
                yield str(file), stream
                self._bytes_done, self._stream = self.bytes_read, None

    def report(self, refusal: Refusal) -> None:
        self.refused += 1
        show_error(f"{refusal} with --question and --answer" if refusal.needs_answer else str(refusal))
        if self._on_refusal:
            self._on_refusal(refusal)

    def _warn(self, record: Record | Refusal) -> Record | Refusal:
        for warning in record.warnings if isinstance(record, Record) else ():
            # Once the screen is full, the rest are only counted, under one key.
            key = (record.file, warning) if len(self._warnings) < _MOST_WARNINGS else ("", "")
            self._warnings[key] += 1
            if self._warnings[key] == 1 and key != ("", ""):
                show_warning(f"{place(record.file, record.location)}: {warning}")
        return record


def _expand(path: Path) -> list[Path]:
    if path == STANDARD_INPUT or not path.is_dir():
        return [path]
    return sorted(
        file for file in path.rglob("*") if file.is_file() and not is_clutter(file.relative_to(path).as_posix())
    ) or [path]
