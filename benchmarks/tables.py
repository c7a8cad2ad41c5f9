"""The Markdown tables that the benchmarks print for the docs."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(table(header, rows))
