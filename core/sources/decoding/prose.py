"""The pieces of plain text: sentences under their headings, `key: value` lines, and the cells of tables."""

from dataclasses import dataclass, field

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.sources.decoding.cells import Table
from sourcedesk.core.sources.decoding.lines import Line, field_in, fields_along, lines_in
from sourcedesk.core.sources.decoding.pieces import Pieces, Span
from sourcedesk.core.sources.decoding.sections import LEAD_IN, Heading, end_of_references, heading_at
from sourcedesk.core.sources.decoding.tables import table_at
from sourcedesk.core.sources.source import Row
from sourcedesk.core.text.words import humanise

_DEEPEST = 30


@dataclass
class _Fields:
    """A run of `key: value` lines, with any other lines that carry them on."""

    lines: list[Line] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)


@dataclass
class _Section:
    heading: Heading | None = None
    indent: int = -1
    is_indented: bool = False
    parts: list["Line | _Fields | Table | _Section"] = field(default_factory=list)


def read_prose(pieces: Pieces, span: Span, row: Row, label: str = "") -> None:
    _read_section(pieces, _sections(lines_in(pieces, span)), row, label, "")


def _sections(lines: list[Line]) -> _Section:
    stack = [_Section()]
    at = 0
    while at < len(lines):
        checkpoint()
        line = lines[at]
        if not line.text or line.is_rule:
            at += 1
            continue
        if (end := end_of_references(lines, at)) > at:
            at = end
            continue
        after_blank = at > 0 and not lines[at - 1].text
        table = table_at(lines, at)
        heading = None if table else heading_at(lines, at)
        while _ends(stack[-1], line, heading, after_blank) or len(stack) > _DEEPEST:
            stack.pop()
        section = stack[-1]
        if not section.parts:
            section.is_indented = line.indent > section.indent
        if heading:
            stack.append(_Section(heading, line.indent))
            section.parts.append(stack[-1])
        elif table:
            section.parts.append(table)
        else:
            _add_line(section, line, after_blank or lines[at - 1].is_rule)
        at = table.end if table else at + 1
    return stack[0]


def _ends(section: _Section, line: Line, heading: Heading | None, after_blank: bool) -> bool:
    if section.heading is None:
        return False
    if section.heading.level < LEAD_IN:
        return heading is not None and heading.level <= section.heading.level
    if line.indent > section.indent and not (heading and heading.level < LEAD_IN):
        return False
    # YAML does not indent a list, so the next key ends it.
    is_a_list = bool(section.parts) and isinstance(section.parts[-1], Line) and section.parts[-1].text.startswith("- ")
    is_next_key = is_a_list and not line.text.startswith("- ") and field_in(line) is not None
    return heading is not None or is_next_key or (bool(section.parts) and (section.is_indented or after_blank))


def _add_line(section: _Section, line: Line, after_gap: bool) -> None:
    last = section.parts[-1] if section.parts and not after_gap else None
    if fields_along(line):
        section.parts.append(line)
        return
    key = found[0].lower() if (found := field_in(line)) else None
    if not isinstance(last, _Fields) or key in last.keys:
        last = _Fields() if key else None
        section.parts.append(last or line)
    if last:
        last.lines.append(line)
        last.keys.update([key] if key else [])


def _read_section(pieces: Pieces, section: _Section, row: Row, label: str, group: str) -> None:
    """`label` is the key that the whole text lies under, and `group` that of the section."""
    records = sum(isinstance(part, _Fields) and len(part.keys) > 1 for part in section.parts)
    for part in section.parts:
        if isinstance(part, Line) and (along := fields_along(part)):
            record = row.add_child(label)
            for key, span in along:
                pieces.add_field(span, record, humanise(key))
        elif isinstance(part, Line):
            pieces.add_sentences(part.span, row, label)
        elif isinstance(part, Table):
            _read_table(pieces, part, row, label)
        elif isinstance(part, _Fields):
            owner = row.add_child(label) if records > 1 and len(part.keys) > 1 else row
            _read_fields(pieces, part, owner, label, group)
        elif part.heading:
            child = row.add_child("section")
            name = pieces.add(part.heading.span, child, label, is_prose=True)
            name.is_heading = True
            is_a_key = part.is_indented and " " not in name.text
            _read_section(pieces, part, child, label, name.text if is_a_key else "")


def _read_fields(pieces: Pieces, fields: _Fields, row: Row, label: str, group: str) -> None:
    name = label
    for line in fields.lines:
        # One such line alone is as likely a sentence with a colon in it.
        if (len(fields.keys) > 1 or group) and (found := field_in(line)):
            name = humanise(f"{label} {group} {found[0]}")
            pieces.add_field(found[1], row, name)
        else:
            pieces.add_sentences(line.span, row, name)


def _read_table(pieces: Pieces, table: Table, row: Row, label: str) -> None:
    list_name = f"{label} {len(row.children) or ''}".strip()
    owner = row
    for cells in table.rows:
        if table.has_groups and len(cells) == 1 and cells[0].is_first:
            owner = row.add_child("section")
            pieces.add(cells[0].span, owner, label, is_prose=True).is_heading = True
            continue
        child = owner.add_child(list_name)
        for cell in cells:
            pieces.add_field(cell.span, child, humanise(cell.name))
        if table.has_groups and cells and pieces.at(cells[0].span).lower().startswith("total"):
            owner = row
