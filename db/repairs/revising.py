"""A reviewer's changes to a repair. Each adds a version, which is verified before it can be approved."""

from collections.abc import Callable, Sequence

from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.core.repair.diff import word_changes
from sourcedesk.core.repair.edits import Edit, add_edits, apply_edits
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.repairs.rows import (
    add_version,
    edits_of,
    require_latest,
    require_open,
    restorable_versions,
    visible_repair,
)
from sourcedesk.db.repairs.starting import queue_verification
from sourcedesk.db.tables.repairs import RepairRow, VersionAction
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import original_version


def revert_edit(database: Database, actor: Actor, repair_id: int, seen_version: int, position: int) -> None:
    actor.require("reviewer")
    with database.transaction() as session:
        repair, trace = visible_repair(session, actor, repair_id)
        edits = edits_of(require_latest(session, repair, seen_version))
        if not 0 <= position < len(edits):
            raise NotFoundError("This repair has no such edit.")
        _revise(session, actor, repair, trace, [*edits[:position], *edits[position + 1 :]], "revert")


def edit_by_hand(
    database: Database,
    actor: Actor,
    repair_id: int,
    seen_version: int,
    text: str,
    *,
    shown_as: Callable[[str], str] = str,
) -> None:
    """`shown_as` is what the editor does to a word, so that its line endings, say, do not count as changes."""
    actor.require("reviewer")
    if not text.strip():
        raise InputError("An answer cannot be empty. Reject the repair instead.")
    with database.transaction() as session:
        repair, trace = visible_repair(session, actor, repair_id)
        edits = edits_of(require_latest(session, repair, seen_version))
        original = original_version(session, trace.id).text
        changes = word_changes(apply_edits(original, edits), text, shown_as)
        if not changes:
            raise InputError("The text is unchanged, so there is nothing to save.")
        by_hand = [Edit(strategy="hand", reason=f"Changed by {actor.name}.", changes=(change,)) for change in changes]
        _revise(session, actor, repair, trace, add_edits(original, edits, by_hand), "edit")
        _set_draft(repair, actor, None)


def save_draft(database: Database, actor: Actor, repair_id: int, text: str | None) -> None:
    """Keep text that is being edited by hand, or with None throw it away."""
    actor.require("reviewer")
    with database.transaction() as session:
        repair, _ = visible_repair(session, actor, repair_id)
        require_open(repair)
        _set_draft(repair, actor, text)


def _set_draft(repair: RepairRow, actor: Actor, text: str | None) -> None:
    others = {name: draft for name, draft in (repair.drafts or {}).items() if name != actor.name}
    repair.drafts = others if text is None else others | {actor.name: text}


def restore_version(database: Database, actor: Actor, repair_id: int, seen_version: int, version_id: int) -> None:
    """Make a new version with an earlier one's text."""
    actor.require("reviewer")
    with database.transaction() as session:
        repair, trace = visible_repair(session, actor, repair_id)
        require_latest(session, repair, seen_version)
        earlier = {version.answer_version_id: version for version in restorable_versions(session, trace.id)}
        if version_id not in earlier:
            raise NotFoundError("This repair has no such version.")
        _revise(session, actor, repair, trace, edits_of(earlier[version_id]), "restore")


def _revise(
    session: Session, actor: Actor, repair: RepairRow, trace: TraceRow, edits: Sequence[Edit], action: VersionAction
) -> None:
    version = add_version(session, repair, trace, edits, action, actor)
    queue_verification(session, actor, repair, version.answer_version_id)
    details = {"repair_id": repair.id, "answer_version_id": version.answer_version_id, "action": action}
    record_event(session, actor, "repair_revised", trace.id, details=details)
