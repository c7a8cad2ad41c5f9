"""Splits text into JSON values: one, many in a row, JSON Lines, or the elements of an array.

The `json` module does the parsing. After a broken value, reading goes on at the next line that starts one.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.io.text import Text, require_decoded
from sourcedesk.core.readers.values import decoded, nests_deeper

_FIRST_WINDOW = 16 * 1024
_LONGEST_TOKEN = 12
"""An error this near the end of a window may only be a literal or an escape that the window cuts."""

_DEEPEST_INDENT = 16
_DATA = "data:"

_BETWEEN = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_ARRAY = re.compile(r'\[\s*(?:[\[\]{"]|$|(?:null|true|false|[-\d.]+)\s*,\s*[^\d\s]|\d+(?:,\s*\d+)*\]\s*$)')
_LABEL = re.compile(r'[^\n{"]++(?=\{\r?\n)')
"""What a log prints before a value that it spreads over several lines."""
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
        elif text.peek(len(_DATA)) == _DATA:
            yield from _event(text, limits)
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
        shares_its_line = text.column > _DEEPEST_INDENT or (array and "\n" not in text.peek(_FIRST_WINDOW).rstrip())
        _skip_value(text, in_array=bool(array))
        if shares_its_line:
            error.args = (f"{error}; any records after it on this line were not read",)
        return Broken(location, error)
    text.advance(len(raw))
    try:
        check_size(raw, limits)
        require_decoded(raw)
        if raw.count("{") + raw.count("[") > limits.max_nesting and nests_deeper(value, limits.max_nesting):
            raise too_deep(limits)
    except InputError as error:
        return Broken(location, error)
    return Item(location, value, raw, array, text.warnings)


def _event(text: Text, limits: Limits) -> Iterator[Prose | Broken]:
    """A server-sent event, whose data may be spread over several lines."""
    location, lines, room = f"line {text.line}", [], limits.max_record_bytes
    while text.peek(len(_DATA)) == _DATA:
        if (line := text.read_line(room)) is None:
            yield Broken(location, too_large(limits))
            return
        room -= len(line)
        lines.append(line.removeprefix(_DATA))
        # Some logs leave out the blank line between two events.
        if len(lines) == 1 and isinstance(decoded(lines[0]), dict | list):
            break
    yield Prose(location, _DATA + "".join(lines).rstrip())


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
    """Move to the next line that starts a value, as its indentation shows."""
    starts = r"\{" if in_array else r"[^\s\]},\"]"
    next_value = re.compile(rf"[ \t]{{0,{min(text.column, _DEEPEST_INDENT)}}}{starts}")
    while text.peek(1):
        text.read_line(0)
        if next_value.match(text.peek(_DEEPEST_INDENT + 1)):
            return


def check_size(raw: str, limits: Limits) -> None:
    most = limits.max_record_bytes
    if len(raw) * 4 > most and (len(raw) if raw.isascii() else len(raw.encode(errors="replace"))) > most:
        raise too_large(limits)


def too_large(limits: Limits) -> InputError:
    return limits.exceeded("max_record_bytes", "the record is too large")


def too_deep(limits: Limits) -> InputError:
    return limits.exceeded("max_nesting", "the record is nested too deeply")
