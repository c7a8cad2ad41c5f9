"""Data as the text that reviewers see: indented `key: value` lines, with `- ` before each item of a list.

`outline` reads this back. A text of several lines is indented under `|`, so that it cannot pass for fields.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.sources.source import NOTHING

Layout = Literal["text", "record"]

_INLINE_ITEMS = 12
_PLAIN_KEY = re.compile(r'(?!- |[\s"])(?:[^:\n]|:(?! ))+')


def lay_out(data: Any) -> tuple[str, Layout]:
    return (data, "text") if isinstance(data, str) else ("\n".join(_lines(data, "", "")), "record")


def _lines(data: Any, first: str, indent: str) -> Iterator[str]:
    """`first` opens the first line, and `indent` the others."""
    checkpoint()
    if _is_inline(data):
        text = _scalar_text(data)
        looks_like_more = ": " in text or text.endswith(":") or text.startswith("- ")
        yield from _value_lines(first, text, indent, as_block=looks_like_more)
    elif isinstance(data, dict):
        for key, value in data.items():
            name = key if _PLAIN_KEY.fullmatch(key) else json.dumps(key, ensure_ascii=False)
            if _is_inline(value):
                yield from _value_lines(f"{first}{name}: ", _scalar_text(value), indent)
            else:
                yield f"{first}{name}:"
                yield from _lines(value, f"{indent}  ", f"{indent}  ")
            first = indent
    else:
        for item in data:
            yield from _lines(item, f"{first}- ", f"{indent}  ")
            first = indent


def _value_lines(opening: str, text: str, indent: str, as_block: bool = False) -> Iterator[str]:
    if as_block or "\n" in text or text == "|":
        yield f"{opening}|"
        yield from (f"{indent}  {line}" for line in text.split("\n"))
    else:
        yield opening + text


def _scalar_text(value: Any) -> str:
    if isinstance(value, str):
        # The spaces before a table's first line align it with the others.
        return (value.rstrip().lstrip("\r\n") if "\n" in value.strip() else value.strip()) or NOTHING
    if isinstance(value, list | dict):
        return ", ".join(map(_scalar_text, value)) or NOTHING
    return json.dumps(value) if isinstance(value, bool | None) else str(value)


def _is_inline(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) <= _INLINE_ITEMS and all(not isinstance(v, list | dict) and len(str(v)) <= 40 for v in value)
    return not isinstance(value, dict) or not value
