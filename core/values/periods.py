"""Quarters, halves and fiscal years. "The third quarter of fiscal 2026" and `Q3 FY26` give the same two values."""

import re
from collections.abc import Iterator

from sourcedesk.core.values.spelled import read_ordinal
from sourcedesk.core.values.value import Value

_YEAR = r"(?P<year>(?:FY ?)?['’]?(?:20)?\d\d)"
_PERIODS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w-])(?P<part>Q[1-4]|[1-4]Q|H[12])(?:[-_]?(?=FY|20\d\d)| ?(?=['’])|(?<=Q)){_YEAR}(?![\w-])",
        r"(?<![\w-])(?P<year>FY(?:20)?\d\d|20\d\d)[-_]?(?P<part>Q[1-4]|H[12])(?![\w-])",
        r"(?<![\w-])(?P<year>FY ?['’]?(?:20)?\d\d(?:[-/–](?:20)?\d\d)?)(?![\w-])",
        r"(?<![\w-])(?P<part>[1-4]Q)(?![\w-])",
        r"(?ai)\b(?P<part>(?:first|second|third|fourth|1st|2nd|3rd|4th)[-_ ](?:fiscal )?quarter|quarter [1-4])\b",
        r"(?ai)\b(?P<part>(?:first|second) half)(?= of (?:fiscal|FY|20\d\d)| 20\d\d)",
    )
)
_MAY_BE_A_PERIOD = re.compile(r"[QH]\d|\dQ|FY|(?i:quarter|half)")


def find_periods(text: str) -> Iterator[Value]:
    for pattern in _PERIODS if _MAY_BE_A_PERIOD.search(text) else ():
        for match in pattern.finditer(text):
            groups = match.groupdict()
            if part := groups.get("part"):
                yield Value("identifier", *match.span("part"), part, short_form=_short_form(part))
            if year := groups.get("year"):
                # FY2025-26 is named after the year in which it ends, and sometimes after the other.
                *others, last = (2000 + int(digits) % 100 for digits in re.findall(r"\d+", year))
                yield Value("number", *match.span("year"), year, last, readings=tuple(others), short_form=str(last))


def _short_form(part: str) -> str:
    digit = re.search(r"\d", part)
    number = digit.group() if digit else read_ordinal(part)
    return f"{'Q' if 'q' in part.lower() else 'H'}{number}"
