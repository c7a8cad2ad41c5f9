"""Finds where reading can go on after JSON that is not valid."""

import json
import re
from collections.abc import Set as AbstractSet
from typing import Literal, NamedTuple

from sourcedesk.core.readers.io.text import Text
from sourcedesk.core.readers.outputs import partial_json
from sourcedesk.core.readers.values import Node

FIRST_WINDOW = 16 * 1024
LONGEST_TOKEN = 12
"""An error this near the end of a window may only be a literal or an escape that the window cuts."""
DEEPEST_INDENT = 16
BETWEEN = re.compile(r"[\s,\ufeff\x1a\x1e]*")

_MARGIN = 256
_MOST_FALSE_STARTS = 1000
_FIRST_KEY = re.compile(r'\{\s*"[^"]*"')
_MAY_START_AN_ELEMENT = re.compile(r'[,}]\s{0,80}(?=\{\s{0,80}")|\n[ \t]{0,80}(?=\{)|(?=\][ \t]{0,80}\n\s{0,80}[\[{])')
_ENDS_THE_ARRAY = re.compile(r"\]\s*(?:$|[\[{\x1a])")


class _Run(NamedTuple):
    """Whole values that follow one another."""

    length: int
    alike_at: int | None
    """Where the first starts that has most of the broken element's keys."""
    ending: Literal["array", "inner", "fault", "too long"]


def ran_out(error: json.JSONDecodeError) -> bool:
    """Whether more text might mend it."""
    return error.msg.startswith("Unterminated") or error.pos > len(error.doc) - LONGEST_TOKEN


def skip_lines(text: Text) -> None:
    """Move to the next line that starts a value, as its indentation shows."""
    next_value = re.compile(rf"[ \t]{{0,{min(text.column, DEEPEST_INDENT)}}}[^\s\]}},\"]")
    while text.peek(1):
        text.read_line(0)
        if next_value.match(text.peek(DEEPEST_INDENT + 1)):
            return


def skip_element(text: Text, readable: str, longest: int) -> bool:
    """Move from the start of an array's broken element to the next one. False where that could not be found.

    `readable` is the element up to its fault. Quotes and brackets after that cannot be trusted, so an object is known
    for an element by what follows it. One in a list inside the broken element must never pass for a record.
    """
    indent, keys = min(text.column, DEEPEST_INDENT), Node(partial_json(readable)).data.keys()
    first_key = _FIRST_KEY.match(readable)
    is_too_large, is_cut_short = (
        len(readable) > longest,
        not text.peek(len(readable) + _MARGIN)[len(readable) :].strip(),
    )
    passed = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS:
        line = text.line
        passed += _to_next_start(text)
        if text.peek(1) in ("", "]") or (text.line > line and text.column <= indent):
            return True
        run, is_past_fault = _run_ahead(text, keys, longest), passed >= len(readable)
        if (run.ending == "array" and not is_cut_short) or (run.ending == "too long" and not is_too_large):
            return True
        if run.alike_at is not None and run.ending != "inner":
            # An element that lacks its closing brackets has the next ones in its last list.
            text.advance(0 if is_past_fault else run.alike_at)
            return True
        if run.ending == "fault" and not run.length:
            if is_past_fault and first_key and text.peek(_MARGIN).startswith(first_key[0]):
                return True  # The next element is broken too.
            false_starts += 1
        text.advance(run.length)
        passed += run.length
    skip_lines(text)
    return False


def _to_next_start(text: Text) -> int:
    """Returns how far that was."""
    passed = 0
    while True:
        window = text.peek(FIRST_WINDOW)
        found = _MAY_START_AN_ELEMENT.search(window)
        is_last = len(window) < FIRST_WINDOW
        step = found.end() if found else len(window) if is_last else FIRST_WINDOW - _MARGIN
        text.advance(step)
        passed += step
        if found or is_last:
            return passed


def _run_ahead(text: Text, keys: AbstractSet[str], longest: int) -> _Run:
    """Its length leaves out the comma after it."""
    alike_at = None
    end, size = 0, FIRST_WINDOW
    window = text.peek(size)
    while True:
        at = between.end() if (between := BETWEEN.match(window, end)) else end
        has_more = len(window) == size
        try:
            if not (has_more and at + _MARGIN > size):
                if window.startswith(("]", "}"), at):
                    return _Run(end, alike_at, "array" if _ENDS_THE_ARRAY.match(window, at) else "inner")
                value, end = json.JSONDecoder().raw_decode(window, at)
                if alike_at is None and (not keys or 2 * len(keys & Node(value).data.keys()) > len(keys)):
                    alike_at = at
                continue
        except (ValueError, RecursionError) as error:
            if not (has_more and isinstance(error, json.JSONDecodeError) and ran_out(error)):
                return _Run(end, alike_at, "fault")
        if size > longest:
            return _Run(end, alike_at, "too long")
        size = min(size * 4, longest + FIRST_WINDOW)
        window = text.peek(size)
