"""Says what unreadable input is, by its structure alone: its text may be confidential, and refusals are logged."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.formats.registry import FORMAT_TITLES
from sourcedesk.core.readers.io.tables import DELIMITERS

_FIELD_NAME = re.compile(r"[A-Za-z_$@][\w.$@-]{0,31}")
_KINDS = {list: "a list", str: "a string", bool: "true or false", type(None): "null"}


def unknown_format(found: str) -> InputError:
    supported = ", ".join(FORMAT_TITLES.values())
    return InputError(f"unknown format: found {found}. Supported, as JSON, JSON Lines or CSV: {supported}")


def describe_value(value: Any) -> str:
    if not isinstance(value, dict):
        return f"{_KINDS.get(type(value), 'a number')} in place of a trace"
    names = _field_names(value)
    return f"a record with the fields {names}" if names else "an object with no known field"


def describe_text(first_line: str) -> str:
    if "\0" in first_line:
        return "binary data"
    if first_line.startswith("<"):
        return "XML or HTML"
    cells = [cell.strip(' "') for cell in first_line.split(max(DELIMITERS, key=first_line.count))]
    if len(cells) > 1 and all(_FIELD_NAME.fullmatch(cell) for cell in cells if cell):
        return f"a table with the columns {_field_names(cells)}, and none for a question and a response"
    return "text that is neither JSON nor a table of questions and answers"


def _field_names(names: Iterable[str]) -> str:
    return ", ".join(name for name in islice(names, 8) if _FIELD_NAME.fullmatch(name))
