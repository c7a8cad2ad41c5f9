"""Reads what Python's `repr` and `str` print for data, which many recorders save in place of JSON.

`ast.literal_eval` will not do. It rejects `TextContent(text='…')` and `a=1 b=2`, gives up on text that was cut
short, and silently joins the strings of a NumPy array, which are printed with no commas between them.
"""

import re
from dataclasses import dataclass
from typing import Any

_DEEPEST = 48
_GAP = re.compile(r"[\s,]*")
_STRING = re.compile(r"""[bu]?(?:'((?:[^'\\]++|\\.)*+)('|\\?\Z)|"((?:[^"\\]++|\\.)*+)("|\\?\Z))""", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,300}(\.\d{0,300})?([eE][-+]?\d{1,3})?(?![\w.-])")
_NAME = re.compile(r"[A-Za-z_][\w.]{0,200}")
_KEYWORD = re.compile(r"([A-Za-z_]\w{0,200})=")
_ENUM = re.compile(r"<[\w.]{1,200}: '?([^'>]{0,200})'?>")
_ZONE = re.compile(r"(?:TzInfo\(|<)(UTC|[-+]\d\d:\d\d)[)>]")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_CONSTANTS = {"None": None, "True": True, "False": False, "nan": None, "null": None, "true": True, "false": False}
_CLOSERS = {"[": "]", "(": ")"}


@dataclass(frozen=True)
class Parsed:
    value: Any
    cut_short: bool


def parse_repr(text: str) -> Parsed | None:
    """The data in the text, with objects as dictionaries of their fields, or None if it is anything else."""
    parser = _Parser(text.strip())
    try:
        value = parser.fields("", 0)[1] if _KEYWORD.match(parser.text) else parser.value(0)
    except ValueError:
        return None
    return Parsed(value, parser.cut_short) if parser.at == len(parser.text) else None


def _moment(parts: list[Any], zone: Any) -> str | None:
    """The arguments of `date` or `datetime` in ISO 8601."""
    if not 3 <= len(parts) <= 7 or not all(isinstance(part, int) for part in parts):
        return None
    day, time = "{:04}-{:02}-{:02}".format(*parts), ":".join(f"{part:02}" for part in parts[3:6])
    if isinstance(zone, dict):  # `timezone(timedelta(seconds=3600))` or `ZoneInfo(key='Europe/Oslo')`
        days, seconds = zone.get("days", 0), zone.get("seconds", 0)
        if not (isinstance(days, int) and isinstance(seconds, int)):
            return None
        minutes = days * 1440 + seconds // 60
        zone = zone.get("key") or f"UTC{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    zone = "UTC" if str(zone).lower().endswith("utc") else zone
    return " ".join(str(part) for part in (day, time, zone) if part)


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, match[0])


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.cut_short = False

    def value(self, depth: int) -> Any:
        start = self.at
        first = self.text[start : start + 1]
        if depth > _DEEPEST:
            raise ValueError
        if not first:
            self.cut_short = True
            return None
        if first in "[({":
            self.at += 1
            return self._mapping(depth) if first == "{" else self._sequence(_CLOSERS[first], depth)
        if match := self._take(_STRING):
            self.cut_short |= (match[2] or match[4]) not in ("'", '"')
            return _ESCAPE.sub(_unescape, match[1] or match[3] or "")
        if match := self._take(_ENUM):
            return match[1]
        if match := self._take(_ZONE):
            return match[1]
        match = self._take(_NUMBER) or self._take(_NAME)
        if match and depth and self.at == len(self.text) and self.text[-1] not in ")]}":
            return None  # The last digits or letters may be gone.
        if match and match.re is _NUMBER:
            return float(match[0]) if match[1] or match[2] else int(match[0])
        if match and match[0] in _CONSTANTS:
            return _CONSTANTS[match[0]]
        if not match or not self.text.startswith("(", self.at):
            if match and depth and "." in match[0]:
                return match[0]  # A constant, such as `datetime.timezone.utc`.
            raise ValueError
        self.at += 1
        positional, named = self.fields(")", depth + 1)
        if match[0].rpartition(".")[2] in ("datetime", "date") and not self.cut_short:
            return _moment(positional, named.get("tzinfo")) or self.text[start : self.at]
        if len(positional) > 1 or (positional and named):
            return self.text[start : self.at]  # Without their names, these read best as they were printed.
        return positional[0] if positional else named

    def fields(self, closer: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
        positional, named = [], {}
        while self._more(closer):
            if keyword := self._take(_KEYWORD):
                named[keyword[1]] = self.value(depth)
            elif closer:
                positional.append(self.value(depth))
            else:
                raise ValueError
        return positional, named

    def _sequence(self, closer: str, depth: int) -> list[Any]:
        items = []
        while self._more(closer):
            if self.text.startswith("...", self.at):
                self.at += 3
                self.cut_short = True
            else:
                items.append(self.value(depth + 1))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping = {}
        while self._more("}"):
            key = self.value(depth + 1)
            if self.at < len(self.text):
                if self.text[self.at] != ":":
                    raise ValueError
                self.at += 1
                self._take(_GAP)
                mapping[str(key)] = self.value(depth + 1)
        return mapping

    def _more(self, closer: str) -> bool:
        self._take(_GAP)
        if self.at == len(self.text):
            self.cut_short |= bool(closer)
            return False
        if self.text[self.at] == closer:
            self.at += 1
            return False
        return True

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match
