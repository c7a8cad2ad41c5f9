"""The HTML of the Repairs page. Every piece of text in it is escaped."""

from collections.abc import Iterator

from sourcedesk.core.repair.diff import Piece, word_diff
from sourcedesk.core.repair.edits import STRATEGY_NAMES, Edit
from sourcedesk.core.repair.warnings import warnings_of
from sourcedesk.core.report import Report, SourceReport, SourceSpan
from sourcedesk.dashboard.text import escape
from sourcedesk.db.repairs.reading import OpenedRepair, RepairLine, Version
from sourcedesk.db.tables.repairs import OPEN_STATUSES, RepairRow, RepairStatus, VersionAction
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS

_STATUSES: dict[RepairStatus, tuple[str, str]] = {
    "queued": ("Repairing…", "queued"),
    "verifying": ("Verifying…", "queued"),
    "ready": ("Awaits approval", "info"),
    "failed": ("Failed", "failed"),
    "approved": ("Approved", "released"),
    "rejected": ("Rejected", "rejected"),
}
_DECISIONS = {
    "allow": ("Verifies as allowed", "success"),
    "block": ("Still held", "held"),
    "unavailable": ("Could not be checked", "unavailable"),
}
_ACTIONS: dict[VersionAction, str] = {
    "repair": "Repaired",
    "revert": "An edit reverted",
    "edit": "Edited by hand",
    "restore": "An earlier version restored",
}
_MOST_EVIDENCE = 3
_AROUND = 120


def list_entry(line: RepairLine) -> str:
    marks = [_STATUSES[line.status][0], *(["Fallback"] if line.outcome == "fallback" else [])]
    return " · ".join(filter(None, (line.trace_name, *marks, line.question[:90])))


def badges(repair: RepairRow, version: Version | None) -> str:
    shown = [_STATUSES[repair.status]]
    if version and version.report and repair.status != "verifying":
        shown.append(_DECISIONS[version.report.decision])
    if version and repair.outcome == "fallback":
        shown.append(("Fallback", "warning"))
    return "".join(_badge(*badge) for badge in shown)


def notices(opened: OpenedRepair, version: Version | None) -> str:
    found = (f'<div class="sd-notice sd-{tone}">{escape(text)}</div>' for text, tone in _notices(opened, version))
    return f'<div class="sd-repair-notices" role="status">{"".join(found)}</div>'


def _notices(opened: OpenedRepair, version: Version | None) -> Iterator[tuple[str, str]]:
    repair, released = opened.repair, opened.released
    if repair.decided_at:
        reason = OVERRIDE_REASONS.get(repair.override_reason or "")
        words = f"{repair.decided_by} {repair.status} this on {repair.decided_at:%Y-%m-%d at %H:%M} UTC"
        words += f", although it was still held ({reason.lower()})." if reason else "."
        yield words + (f" “{repair.note}”" if repair.note else ""), "success" if released else "info"
    if repair.status == "approved" and version and opened.trace.released_version_id != version.id:
        yield f"That release was taken back, and the answer is now {opened.trace.state}.", "warning"
    if repair.status not in OPEN_STATUSES:
        return
    if released:
        yield "The answer was released in the meantime. Reopen it in Review to release this text instead.", "warning"
    if failure := repair.failure or (version and version.report and version.report.error):
        yield failure, "error"
    if repair.trouble:
        yield repair.trouble, "warning"
    if version and not version.edits:
        yield "This text is the same as the original.", "info"
    for warning in warnings_of(opened.question, opened.original, version.edits) if version else ():
        yield warning.message, "warning"


def answer(opened: OpenedRepair, version: Version | None) -> str:
    pieces = word_diff(opened.original, version.edits if version else ())
    last_of_its_edit = {piece.edit: at for at, piece in enumerate(pieces) if piece.edit is not None}
    parts = [
        _piece(piece) + (_number(piece.edit) if piece.edit is not None and last_of_its_edit[piece.edit] == at else "")
        for at, piece in enumerate(pieces)
    ]
    question = f'<p class="sd-repair-question">{escape(opened.question)}</p>' if opened.question else ""
    return f'<div class="sd-card">{question}<div class="sd-text sd-diff">{"".join(parts)}</div></div>'


def verdicts(report: Report) -> str:
    claims = sorted(report.claims, key=lambda claim: not claim.held)
    rows = (
        f"<tr><td>{_badge(claim.verdict.replace('_', ' ').capitalize(), claim.verdict)}</td>"
        f'<td>{escape(report.answer[claim.start : claim.end])}<div class="sd-muted">{escape(claim.reason)}</div></td>'
        f'<td class="sd-muted" title="Risk">{claim.risk:.0%}</td></tr>'
        for claim in claims
    )
    return f'{section("Fresh verdicts", len(claims))}<table class="sd-table sd-verdicts">{"".join(rows)}</table>'


def section(title: str, count: int) -> str:
    return f'<h2 class="sd-section">{title} <span class="sd-muted">{count:,}</span></h2>'


def edit_card(opened: OpenedRepair, position: int, edit: Edit) -> str:
    changes = " … ".join(
        _piece(Piece("removed", opened.original[change.start : change.end].strip()))
        + _piece(Piece("added", change.text.strip()))
        for change in edit.changes
    )
    known = [place for place in dict.fromkeys(edit.evidence) if place.source_id in opened.sources]
    quotes = dict(_quote(opened.sources[place.source_id], place) for place in reversed(known[:_MOST_EVIDENCE]))
    return (
        f'<div class="sd-edit"><h3>{_number(position)} {STRATEGY_NAMES[edit.strategy]}</h3>'
        f'<div class="sd-text sd-diff">{changes}</div><p class="sd-muted">{escape(edit.reason)}</p>'
        f"{''.join(reversed(quotes.values()))}</div>"
    )


def version_entry(number: int, version: Version) -> str:
    verdict = _badge(*_DECISIONS[version.report.decision]) if version.report else ""
    made = f"{escape(version.created_by)}, {version.created_at:%Y-%m-%d %H:%M} UTC"
    return (
        f'<details class="sd-version"><summary>{number}. {_ACTIONS[version.action]} '
        f'<span class="sd-muted">{made}</span> {verdict}</summary>'
        f'<div class="sd-text">{escape(version.text)}</div></details>'
    )


def _quote(source: SourceReport, place: SourceSpan) -> tuple[tuple[str, int], str]:
    """The evidence within its line, keyed by that line so that it is shown once."""
    text = source.text
    line_start = text.rfind("\n", 0, place.start) + 1
    before = text[line_start : place.start].lstrip(" -")
    after = text[place.end : place.end + _AROUND + 1].partition("\n")[0]
    before = f"…{before[-_AROUND:]}" if len(before) > _AROUND else before
    after = f"{after[:_AROUND]}…" if len(after) > _AROUND else after
    words = f"{escape(before)}<mark>{escape(text[place.start : place.end])}</mark>{escape(after)}"
    name = f"{source.title or source.tool} ({source.id})"
    return (source.id, line_start), f"<blockquote><cite>{escape(name)}</cite>{words}</blockquote>"


def _piece(piece: Piece) -> str:
    tag = {"removed": "del", "added": "ins"}.get(piece.kind)
    if not tag or not piece.text:
        return escape(piece.text)
    # Line breaks around a removed line would show as coloured specks.
    words = piece.text.strip("\r\n") or piece.text
    before, _, after = piece.text.partition(words)
    return f"{before}<{tag}>{escape(words)}</{tag}>{after}"


def _number(position: int) -> str:
    return f'<span class="sd-edit-number" aria-label="edit {position + 1}" data-number="{position + 1}"></span>'


def _badge(text: str, tone: str) -> str:
    return f'<span class="sd-badge sd-{tone}">{text}</span>'
