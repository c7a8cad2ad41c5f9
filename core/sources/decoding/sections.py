"""Headings in text, and the reference list that one may open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sourcedesk.core.sources.decoding.lines import Line, field_in
from sourcedesk.core.sources.decoding.pieces import Span

REFERENCES = re.compile(
    r"[#*\d. ]{0,12}(?:references(?: and notes)?|reference ?list|bibliography|(?:works|literature) cited)[:* ]{0,4}",
    re.IGNORECASE,
)
UNMARKED = 7
"""The level of a heading that only its place shows, below all of Markdown's."""
LEAD_IN = 8
"""The level of a line that opens only the lines right under it."""

_MARKDOWN = re.compile(r"(#{1,6}) +(.*[^\s#])")
_BOLD = re.compile(r"[^\w*]{0,4}\*\*([^*]{1,80}?):?\*\*:?")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\b(?!-\d\d-)")
_AFTER_REFERENCES = re.compile(r"#|\W{0,3}(?:appendi|supplement|acknowledg|(?:table|figure) \d)", re.IGNORECASE)
_LINES_A_REFERENCE = 8


@dataclass(frozen=True)
class Heading:
    span: Span
    level: int


def heading_at(lines: Sequence[Line], at: int) -> Heading | None:
    line = lines[at]
    if len(line.text) > 200:
        return None
    if marked := _MARKDOWN.match(line.text):
        return Heading(line.span_of(marked, 2), len(marked[1]))
    below = next((other for other in lines[at + 1 : at + 3] if other.text), None)
    if below is None:
        return None
    if bold := _BOLD.fullmatch(line.text):
        return Heading(line.span_of(bold, 1), UNMARKED)
    opens = at == 0 or not lines[at - 1].text
    words = line.text.split()
    if line.text.endswith(":") and len(words) <= 30 and ". " not in line.text[4:]:
        is_a_name = opens and len(words) <= 3 and below.indent <= line.indent
        return Heading((line.start, line.end - 1), UNMARKED if is_a_name else LEAD_IN)
    if len(words) > 8 or line.text[-1] in ".,;!?" or field_in(line) or not any(map(str.isalpha, line.text)):
        return None
    if opens and _UNDERLINE.fullmatch(below.text):
        return Heading(line.span, 1 if "=" in below.text else 2)
    is_above_fields = sum(bool(field_in(other)) for other in lines[at + 1 : at + 3]) == 2
    if is_above_fields and (opens or below.indent > line.indent):
        return Heading(line.span, LEAD_IN)
    is_above_prose = below.text.endswith(".") or len(below.text) > 80 or below.text.startswith(("- ", "* "))
    is_a_title = len(words) <= 6 and line.text.lstrip("0123456789. ")[:1].isupper() and not below.text[0].islower()
    return Heading(line.span, UNMARKED) if opens and is_a_title and is_above_prose else None


def end_of_references(lines: Sequence[Line], at: int) -> int:
    """The line after the reference list that opens here, or `at` if none does. Its entries give years."""
    if not REFERENCES.fullmatch(lines[at].text):
        return at
    end, undated = at, 0
    for position in range(at + 1, len(lines)):
        text = lines[position].text
        if undated > _LINES_A_REFERENCE or _AFTER_REFERENCES.match(text):
            break
        if _YEAR.search(text):
            end, undated = position + 1, 0
        else:
            undated += bool(text)
    return end
