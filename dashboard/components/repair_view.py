"""A repair as the scripts of the Review and Repairs pages get it."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.repair.diff import word_diff
from sourcedesk.core.repair.edits import STRATEGY_NAMES, Edit
from sourcedesk.core.repair.warnings import warnings_of
from sourcedesk.dashboard.components.markdown import outline
from sourcedesk.dashboard.components.source_view import quotes, source_names, with_names
from sourcedesk.dashboard.components.workers import worker_status
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import receipt_url
from sourcedesk.db.repairs.reading import OpenedRepair, Version, open_repair
from sourcedesk.db.repairs.rows import REPAIRABLE
from sourcedesk.db.reviews.reversal import past_undo_window
from sourcedesk.db.tables.repairs import OPEN_STATUSES
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS

_MOST_QUOTES = 2


def repair_view(context: Context, repair_id: int) -> dict[str, Any]:
    opened = open_repair(context.database, context.actor, repair_id)
    repair, version, report = opened.repair, opened.current, opened.current_report
    return {
        "id": repair.id,
        "name": opened.trace.name,
        "status": repair.status,
        "is_fallback": version is not None and repair.outcome == "fallback",
        "decision": report and report.decision,
        "question": opened.question,
        "original": {"text": opened.original, "outline": outline(opened.original)},
        "version": version and _version(opened, version),
        "claims": [
            claim.model_dump(include={"start", "end", "verdict", "held", "unsure", "reason"})
            for claim in (report.claims if report else ())
        ],
        "history": [
            {name: getattr(each, name) for name in ("id", "action", "created_by", "created_at", "text")}
            for each in (*opened.earlier_versions, *opened.versions)
        ],
        "draft": (repair.drafts or {}).get(context.actor.name),
        "released": opened.released,
        "receipt_url": opened.released and receipt_url(opened.trace.name),
        "notices": [{"kind": kind, "text": text} for kind, text in _notices(context, opened, version)],
        "can": _abilities(context, opened, report.decision if report else None),
    }


def _abilities(context: Context, opened: OpenedRepair, decision: str | None) -> dict[str, bool]:
    repair, is_reviewer = opened.repair, context.actor.has("reviewer")
    changes = is_reviewer and repair.status in OPEN_STATUSES
    releases = opened.may_approve and repair.status == "ready" and opened.trace.state in REPAIRABLE
    window = context.settings.undo_window_seconds
    announced = repair.status == "approved" and repair.decided_at and past_undo_window(repair.decided_at, window)
    return {
        "change": changes,
        "approve": releases and decision == "allow",
        "override": releases and decision not in (None, "allow"),
        "retry": changes and (repair.status == "failed" or decision == "unavailable"),
        "undo": is_reviewer and repair.decided_by == context.actor.name and not announced,
    }


def _version(opened: OpenedRepair, version: Version) -> dict[str, Any]:
    names = source_names(list(opened.sources.values()))
    return {
        "id": version.id,
        "text": version.text,
        "outline": outline(version.text),
        "changes": list(_changes(opened.original, version)),
        "edits": [_edit(opened, edit, names) for edit in version.edits],
    }


def _changes(original: str, version: Version) -> Iterator[dict[str, Any]]:
    """Each is a span of the original that goes, or text that is added at an offset of it."""
    at = 0
    for piece in word_diff(original, version.edits):
        end = at if piece.kind == "added" else at + len(piece.text)
        if piece.kind != "kept":
            yield {"start": at, "end": end, "added": piece.text if piece.kind == "added" else ""}
        at = end


def _edit(opened: OpenedRepair, edit: Edit, names: dict[str, str]) -> dict[str, Any]:
    # A value and the field around it quote the same line, and the value comes first.
    lines: dict[str, dict[str, str]] = {}
    for quote in quotes(opened.sources, edit.evidence):
        lines.setdefault(quote["before"] + quote["words"] + quote["after"], quote)
    shown = list(lines.values())[:_MOST_QUOTES]
    return {
        "title": STRATEGY_NAMES[edit.strategy],
        "reason": with_names(edit.reason, list(opened.sources.values()), names),
        "changes": [
            {"removed": opened.original[c.start : c.end].strip(), "added": c.text.strip()} for c in edit.changes
        ],
        "quotes": [quote | {"source_name": names[quote["source_id"]]} for quote in shown],
    }


def _notices(context: Context, opened: OpenedRepair, version: Version | None) -> Iterator[tuple[str, str]]:
    repair, released = opened.repair, opened.released
    if repair.decided_at:
        reason = OVERRIDE_REASONS.get(repair.override_reason or "")
        words = f"{repair.decided_by} {repair.status} this on {repair.decided_at:%d %b %Y at %H:%M} UTC"
        words += f", although it was still held ({reason.lower()})." if reason else "."
        yield "success" if released else "info", words + (f" “{repair.note}”" if repair.note else "")
    if repair.status == "approved" and version and opened.trace.released_version_id != version.id:
        yield "warning", f"That release was taken back, and the answer is now {opened.trace.state}."
    if repair.status not in OPEN_STATUSES:
        return
    if released:
        yield "warning", "The answer was released in the meantime. Reopen it in Review to release this text instead."
    elif context.actor.has("reviewer") and not opened.may_approve:
        yield "info", "This answer is for an admin to decide, so only an admin can approve its repair."
    if repair.status in ("queued", "verifying") and (worker := worker_status(context.database)).kind != "success":
        yield worker.kind, f"{worker.title}. {worker.advice}"
    if failure := repair.failure or (version and version.report and version.report.error):
        yield "error", failure
    if repair.trouble:
        yield "warning", repair.trouble
    if version and not version.edits:
        yield "info", "This text is the same as the original."
    for warning in warnings_of(opened.question, opened.original, version.edits) if version else ():
        yield "warning", warning.message
