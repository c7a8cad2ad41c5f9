"""Splits text into JSON values: one, many in a row, JSON Lines, or the elements of an array.

A value that is broken or too large costs only itself. Reading goes on at the next value, which is found by
indentation or, inside an array on one line, by counting brackets.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.io.text import CHUNK, LEGACY_WARNING, Text, mend_legacy_bytes
from sourcedesk.core.readers.values import nests_deeper

_FIRST_WINDOW = 16 * 1024
_LONGEST_TOKEN = 12
"""An error this near the end of a window may only be a literal or an escape that the window cuts."""

_BETWEEN = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_ARRAY = re.compile(r'\[\s*(?:[\[\]{"]|$|(?:null|true|false|[-\d.]+)\s*,\s*[^\d\s]|\d+(?:,\s*\d+)*\]\s*$)')
_LABEL = re.compile(r'[^\n{"]++(?=\{\r?\n)')
"""What a log prints before a value that it spreads over several lines."""
_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\\n]++|\\.)*+["\n])*+')
_STRING_BODY = re.compile(r'(?:[^"\\\n]++|\\[\s\S])*+')
_decoder = json.JSONDecoder()


@dataclass(frozen=True)
class Item:
    """A JSON value or a CSV row."""

    location: str
    value: Any
    raw: str
    array: int = 0
    """Which of the file's arrays it is an element of, from 1."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Broken:
    location: str
    error: InputError


@dataclass(frozen=True)
class Prose:
    """A line that does not start as JSON. Logs have these."""

    location: str
    text: str


def json_items(text: Text, limits: Limits) -> Iterator[Item | Broken | Prose]:
    arrays = 0
    while first := _next_character(text):
        location = f"line {text.line}"
        if first == "[" and _ARRAY.match(text.peek(256)):
            arrays += 1
            yield from _elements(text, limits, arrays)
        elif first == "{":
            yield _value(text, limits, location, 0)
        elif label := _LABEL.match(text.peek(256)):
            text.advance(label.end())
            yield Prose(location, label[0].strip())
        elif (line := text.read_line(limits.max_record_bytes)) is None:
            yield Broken(location, too_large(limits))
        else:
            yield Prose(location, line.strip())


def _next_character(text: Text) -> str:
    text.skip(_BETWEEN)
    return text.peek(1)


def _elements(text: Text, limits: Limits, array: int) -> Iterator[Item | Broken]:
    text.advance(1)
    position = 0
    intact = True
    while first := _next_character(text):
        if first == "]":
            text.advance(1)
            return
        position += 1
        item = _value(text, limits, f"line {text.line}, record {position}", array)
        intact = intact and isinstance(item, Item)
        yield item
    if intact and not text.fault:
        yield Broken(f"line {text.line}", InputError("the file ends inside an array, so it has been cut short"))


def _value(text: Text, limits: Limits, location: str, array: int) -> Item | Broken:
    try:
        value, raw = _decode(text, limits)
    except InputError as error:
        _skip_value(text, in_array=bool(array))
        return Broken(location, error)
    text.advance(len(raw))
    try:
        check_size(raw, limits)
        if raw.count("{") + raw.count("[") > limits.max_nesting and nests_deeper(value, limits.max_nesting):
            raise too_deep(limits)
        if (mended := mend_legacy_bytes(raw)) is not None:
            return Item(location, json.loads(mended), mended, array, (LEGACY_WARNING,))
    except InputError as error:
        return Broken(location, error)
    return Item(location, value, raw, array)


def _decode(text: Text, limits: Limits) -> tuple[Any, str]:
    """Decode within a window that grows, so that the work and memory are in proportion to the value."""
    size = _FIRST_WINDOW
    while True:
        window = text.peek(size)
        try:
            value, end = _decoder.raw_decode(window)
        except json.JSONDecodeError as error:
            ran_out = error.msg.startswith("Unterminated") or error.pos > len(window) - _LONGEST_TOKEN
            if not ran_out or len(window) < size:
                raise _invalid(error, text) from None
            if size > limits.max_record_bytes:
                raise too_large(limits) from None
            size = min(size * 4, limits.max_record_bytes + 2 * _LONGEST_TOKEN)
        except RecursionError:
            raise too_deep(limits) from None
        except ValueError:
            raise InputError("a number has thousands of digits") from None
        else:
            return value, window[:end]


def _invalid(error: json.JSONDecodeError, text: Text) -> InputError:
    ends_early = error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip()
    if ends_early or (error.colno == 1 and error.doc[error.pos] == "{"):
        return InputError("not valid JSON: the record is cut short")
    problem = error.msg.removesuffix(" at")
    if error.msg.startswith("Invalid control") and error.doc[error.pos] in "\r\n":
        problem = "a string is not closed"
    column = error.colno + (text.column if error.lineno == 1 else 0)
    line = f"line {text.line + error.lineno - 1}, " if error.lineno > 1 else ""
    return InputError(f"not valid JSON: {problem[0].lower()}{problem[1:]} at {line}column {column}")


def _skip_value(text: Text, in_array: bool) -> None:
    """Move past a value that cannot be decoded, holding only a chunk of it at a time."""
    indent = min(text.column, 16)
    starts = r"\{" if in_array else r"[^\s\]},\"]"
    next_line = re.compile(rf"\n[ \t]{{0,{indent}}}(?={starts})")
    brackets = _Brackets() if in_array else None
    size = 1024
    while chunk := text.peek(size):
        last = len(chunk) < size
        found = next_line.search(chunk)
        # The margin keeps a line's start in one piece for the next search.
        end = found.end() if found else len(chunk) if last else len(chunk) - indent - 2
        if brackets and (closed := brackets.find_end(chunk[:end])) is not None:
            text.advance(closed)
            return
        text.advance(end)
        if found:
            return
        size = min(size * 4, CHUNK)


class _Brackets:
    """Follows the nesting of one value across chunks."""

    def __init__(self) -> None:
        self._depth = 0
        self._in_string = False
        self._escaped = False

    def find_end(self, chunk: str) -> int | None:
        at, self._escaped = int(self._escaped), False
        while at < len(chunk):
            match = (_STRING_BODY if self._in_string else _TO_BRACKET).match(chunk, at)
            at = match.end() if match else at
            character = chunk[at : at + 1]
            at += 1
            if not character:
                break
            if self._in_string:
                self._in_string = self._escaped = character == "\\"
            elif character == '"':
                self._in_string = True
            elif character in "[{":
                self._depth += 1
            else:
                self._depth -= 1
                if self._depth <= 0:
                    return at
        return None


def check_size(raw: str, limits: Limits) -> None:
    most = limits.max_record_bytes
    if len(raw) * 4 > most and (len(raw) if raw.isascii() else len(raw.encode(errors="replace"))) > most:
        raise too_large(limits)


def too_large(limits: Limits) -> InputError:
    return limits.exceeded("max_record_bytes", "the record is too large")


def too_deep(limits: Limits) -> InputError:
    return limits.exceeded("max_nesting", "the record is nested too deeply")
