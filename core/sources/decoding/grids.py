"""Rows of bare cells, as SQL and spreadsheet tools return them, turned into records."""

from typing import Any

_HEADER_KEYS = ("columns", "column_names", "fields", "headers", "header", "cols", "schema")


def name_cells(data: Any) -> Any:
    """`data`, with each cell under its column's name if it is a grid or holds one beside its header."""
    if isinstance(data, list):
        header = _names(data[0]) if len(data) > 1 and _is_grid(data) and _differs_from_its_rows(data) else None
        return _records(header, data[1:]) if header else data
    for header_key in [key for key in data if key.lower() in _HEADER_KEYS]:
        header = _names(data[header_key])
        for key, rows in data.items():
            if header and key != header_key and _is_grid(rows) and len(rows[0]) == len(header):
                return {k: _records(header, rows) if k == key else v for k, v in data.items() if k != header_key}
    return data


def _is_grid(rows: Any) -> bool:
    return isinstance(rows, list) and bool(rows) and all(isinstance(r, list) and len(r) == len(rows[0]) for r in rows)


def _names(header: Any) -> list[str] | None:
    if not isinstance(header, list):
        return None
    names = [column.get("name") if isinstance(column, dict) else column for column in header]
    distinct = list(dict.fromkeys(name for name in names if isinstance(name, str)))
    return distinct if len(distinct) == len(names) else None


def _differs_from_its_rows(rows: list[list[Any]]) -> bool:
    """A header has words wherever the rows below it have figures."""

    def is_figure(cell: Any) -> bool:
        return not isinstance(cell, str) or cell.lstrip("-$€£")[:1].isdigit()

    return any(map(is_figure, rows[1])) and not any(map(is_figure, rows[0]))


def _records(header: list[str], rows: list[list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(header, row, strict=True)) for row in rows]
