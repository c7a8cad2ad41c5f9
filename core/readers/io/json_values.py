"""Splits text into JSON values: one, many in a row, JSON Lines, or the elements of an array.

The `json` module does the parsing. After a broken value, reading goes on at the next one.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.io.broken import (
    BETWEEN,
    DEEPEST_INDENT,
    FIRST_WINDOW,
    LONGEST_TOKEN,
    ran_out,
    skip_element,
    skip_lines,
)
from sourcedesk.core.readers.io.text import Text, require_decoded
from sourcedesk.core.readers.values import decoded, nests_deeper

_DATA = "data:"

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
    text.skip(BETWEEN)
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
    value, raw, fault = _decode(text, limits)
    if fault:
        if array:
            loses_nothing = skip_element(text, raw, limits.max_record_bytes)
        else:
            loses_nothing = text.column <= DEEPEST_INDENT
            skip_lines(text)
        if not loses_nothing:
            fault.args = (f"{fault}; any records after it on this line were not read",)
        return Broken(location, fault)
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


def _decode(text: Text, limits: Limits) -> tuple[Any, str, InputError | None]:
    """The value and its text, or the text up to a fault. The window grows, which keeps the work in proportion."""
    size = FIRST_WINDOW
    while True:
        window = text.peek(size)
        try:
            value, end = _decoder.raw_decode(window)
        except json.JSONDecodeError as error:
            if not ran_out(error) or len(window) < size:
                return None, window[: error.pos], _invalid(error, text)
            if size > limits.max_record_bytes:
                return None, window, too_large(limits)
            size = min(size * 4, limits.max_record_bytes + 2 * LONGEST_TOKEN)
        except RecursionError:
            return None, "", too_deep(limits)
        except ValueError:
            return None, "", InputError("a number has thousands of digits")
        else:
            return value, window[:end], None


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


def check_size(raw: str, limits: Limits) -> None:
    most = limits.max_record_bytes
    if len(raw) * 4 > most and (len(raw) if raw.isascii() else len(raw.encode(errors="replace"))) > most:
        raise too_large(limits)


def too_large(limits: Limits) -> InputError:
    return limits.exceeded("max_record_bytes", "the record is too large")


def too_deep(limits: Limits) -> InputError:
    return limits.exceeded("max_nesting", "the record is nested too deeply")
