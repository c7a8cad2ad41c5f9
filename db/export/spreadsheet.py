"""Writing claim rows as CSV that Excel opens correctly, and as Parquet."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from types import NoneType
from typing import get_args, get_type_hints

from sourcedesk.db.export.claim_rows import ClaimRecord

EXCEL_CELL_LIMIT = 32_767
_CUT_MARK = " [cut: the Parquet export has it whole]"
_ROW_GROUP = 5_000

_UNWRITABLE = re.compile("[\x00\ud800-\udfff]")
# Spreadsheets skip leading white space, and East Asian ones accept the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def as_csv(records: Iterable[ClaimRecord]) -> Iterator[bytes]:
    # Without the mark, Excel reads the file in the system's legacy code page.
    yield codecs.BOM_UTF8 + _line(ClaimRecord._fields)
    for record in records:
        yield _line(map(_csv_cell, record))


def as_parquet(records: Iterable[ClaimRecord]) -> Iterator[bytes]:
    import pyarrow as arrow
    from pyarrow import parquet

    types = {
        str: arrow.string(),
        int: arrow.int64(),
        float: arrow.float64(),
        bool: arrow.bool_(),
        datetime: arrow.timestamp("us", tz="UTC"),
    }
    schema = arrow.schema(
        (name, types[next((kind for kind in get_args(hint) if kind is not NoneType), hint)])
        for name, hint in get_type_hints(ClaimRecord).items()
    )
    sink, remaining = io.BytesIO(), iter(records)
    with parquet.ParquetWriter(sink, schema) as writer:
        while group := [tuple(map(_writable, record)) for record in islice(remaining, _ROW_GROUP)]:
            writer.write_table(arrow.table([list(column) for column in zip(*group, strict=True)], schema=schema))
            # Arrow counts the bytes that it has written by itself, so the sink can be emptied under it.
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode()


def _writable(value: object) -> object:
    return _UNWRITABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _csv_cell(value: object) -> object:
    value = _writable(value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = f"'{value}" if _FORMULA.match(value) else value
    # Excel counts UTF-16 units, and spills a longer cell into new rows, where its rest could start a formula.
    units = text.encode("utf-16-le")
    if len(units) // 2 <= EXCEL_CELL_LIMIT:
        return text
    return units[: 2 * (EXCEL_CELL_LIMIT - len(_CUT_MARK))].decode("utf-16-le", errors="ignore") + _CUT_MARK
