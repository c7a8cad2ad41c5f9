"""A page or an article as the text that its reader sees, with headings and tables in Markdown."""

import re
from dataclasses import dataclass, replace
from typing import Any

from lxml import etree

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.text.words import word_set

_UNSEEN = word_set("script style template svg")
_PARAGRAPHS = word_set("p div section article header footer main nav aside blockquote pre ul ol dl sec abstract")
_LINES = word_set("br hr li dt option caption figcaption label ref contrib aff article-id kwd button")
_STRUCK_OUT = word_set("del s strike")
_REWRITTEN = _UNSEEN | _STRUCK_OUT | word_set("a img sup li dt td th table title article-title ref-list")
_WIDEST_SPAN = 30
_MOST_GROWTH = 12
"""Spans that would make a table this many times larger are ignored."""


@dataclass
class _Cell:
    text: str
    columns: int
    rows: int
    is_header: bool


_Rows = list[list[_Cell]]


def tag_of(element: Any) -> str:
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def page_text(root: Any, keep_lines: bool = False) -> str:
    # Each open element has the place in `out` where its text begins.
    out: list[str] = []
    starts: list[int] = []
    tables: list[_Rows] = []
    verbatim = int(keep_lines)
    for event, element in etree.iterwalk(root, events=("start", "end")):
        checkpoint()
        tag = tag_of(element)
        if event == "start":
            verbatim += tag == "pre"
            out.append("\n\n" if tag in _PARAGRAPHS else "\n" if tag in _LINES else "")
            starts.append(len(out))
            if tag == "table":
                tables.append([])
            elif tag == "tr" and tables:
                tables[-1].append([])
            text = element.text
        else:
            verbatim -= tag == "pre"
            start = starts.pop()
            if _is_rewritten(element, tag):
                out[start:] = [_rewritten(element, tag, "".join(out[start:]), tables)]
            out.append("\n\n" if tag in _PARAGRAPHS else "\n" if tag == "dd" else "")
            text = element.tail if starts else ""
        if text:
            out.append(text if verbatim else re.sub(r"\s+", " ", text))
    text = re.sub(r"(?<![ \t])[ \t]++\n", "\n", "".join(out))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"\n (?=\S)", "\n", text)).strip()


def _is_rewritten(element: Any, tag: str) -> bool:
    return tag in _REWRITTEN or bool(re.fullmatch("h[1-6]", tag)) or "line-through" in element.get("style", "")


def _rewritten(element: Any, tag: str, inner: str, tables: list[_Rows]) -> str:
    if tag in _UNSEEN:
        return ""
    if tag == "table":
        return f"\n\n{inner.strip()}\n{_table_text(tables.pop())}\n\n"
    if tag == "ref-list":
        return f"\n\n## References\n{re.sub('(?m)^#+ ', '', inner.strip())}\n\n"
    if tag in _STRUCK_OUT or "line-through" in element.get("style", ""):
        inner = f"[struck out: {inner.strip()}]" if inner.strip() else inner
    if tag in ("td", "th") and tables and tables[-1]:
        is_header = tag == "th" or any(tag_of(above) == "thead" for above in element.getparent().iterancestors())
        tables[-1][-1].append(_Cell(inner, _span(element, "colspan"), _span(element, "rowspan"), is_header))
        return ""
    if level := _heading_level(element, tag):
        return f"\n\n{'#' * level} {' '.join(inner.split())}\n" if inner.strip() else ""
    if tag == "a" and (link := element.get("href", "")).startswith("http") and link not in inner:
        return f"{inner} ({link})"
    if tag == "img":
        return f" {element.get('alt', '')} "
    return (
        {"sup": "^{}", "li": "- {}", "dt": "{}: "}[tag].format(inner.strip()) if tag in ("sup", "li", "dt") else inner
    )


def _heading_level(element: Any, tag: str) -> int:
    if tag in ("title", "article-title"):
        above = [tag_of(ancestor) for ancestor in element.iterancestors()]
        return 0 if "ref" in above else min(6, 1 + above.count("sec"))
    return int(tag[1]) if re.fullmatch("h[1-6]", tag) else 0


def _span(cell: Any, name: str) -> int:
    given = cell.get(name, "")
    return min(max(int(given), 1), _WIDEST_SPAN) if given.isdecimal() and len(given) < 5 else 1


def _table_text(rows: _Rows) -> str:
    rows = [row for row in rows if row]
    cells = [cell for row in rows for cell in row]
    if all(len(row) == 1 for row in rows) or any("\n|" in cell.text or "\n#" in cell.text for cell in cells):
        return "\n\n".join(cell.text for cell in cells)  # It only arranges the page.
    if _lists_fields(rows):
        return "\n".join(f"{_flat(name.text).rstrip(':')}: {_flat(value.text)}" for name, value in rows)
    if sum(cell.columns * cell.rows for cell in cells) > _MOST_GROWTH * len(cells):
        rows = [[replace(cell, columns=1, rows=1) for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in _grid(rows) if any(row)]
    headers = max(1, next((at for at, row in enumerate(rows) if not row[-1].is_header), 1))
    return "\n".join([*lines[:headers], "|---|", *lines[headers:]])


def _lists_fields(rows: _Rows) -> bool:
    """Each row is a name and its value, and none is a header."""
    if not all(len(row) == 2 and not row[1].is_header for row in rows):
        return False
    name, value = rows[0]
    has_a_figure = any(map(str.isdigit, value.text)) and bool(name.text.strip())
    return len(rows) == 1 or name.is_header or name.text.strip().endswith(":") or has_a_figure


def _flat(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _grid(rows: _Rows) -> list[list[str]]:
    """A cell that spans rows is repeated in each, and so is a name that spans columns. A figure is written once."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for at, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[at]:
                column += 1
            text = _flat(cell.text)
            repeats = cell.is_header or (column > 0 and at < 4 and not re.fullmatch(r"(?!(?:19|20)\d\d$)[\W\d]*", text))
            for below in grid[at : at + cell.rows]:
                below |= {column + step: text[:200] if repeats else "" for step in range(cell.columns)}
                below[column] = text if below is grid[at] else text[:200]
            column += cell.columns
    return [_with_whole_figures([row.get(column, "") for column in range(max(row) + 1)]) for row in grid]


def _with_whole_figures(cells: list[str]) -> list[str]:
    """Filings set a currency sign, a closing bracket and a per cent sign in cells of their own."""
    for at in range(1, len(cells)):
        if cells[at - 1] in ("$", "€", "£") and cells[at]:
            cells[at - 1 : at + 1] = "", cells[at - 1] + cells[at]
        elif cells[at] in (")", "%", ")%", "%)") and cells[at - 1][-1:].isdigit():
            cells[at - 1 : at + 1] = cells[at - 1] + cells[at], ""
    return cells
