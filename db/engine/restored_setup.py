"""After a restore, no answer is verified with a document, an adapter or a policy that was given up since the backup."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.activation import switch_policy
from sourcedesk.db.calibrations.adapters import delete_adapter_again
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.safety_record import SafetyRecord
from sourcedesk.db.knowledge.documents import end_versions
from sourcedesk.db.knowledge.erasure import erase_versions
from sourcedesk.db.knowledge.in_force import is_in_force
from sourcedesk.db.knowledge.uses import held_resting_on
from sourcedesk.db.projects.project import Project
from sourcedesk.db.projects.registry import read_projects
from sourcedesk.db.queue.jobs import enqueue_verification
from sourcedesk.db.tables.knowledge import DocumentRow
from sourcedesk.db.tables.scope import within


def keep_adapters_and_policy(desk: Database, project: Project, actor: Actor, record: SafetyRecord) -> None:
    for key, _ in record.items("adapter"):
        project_id, name = key.split(" ", 1)
        if int(project_id) == project.id:
            delete_adapter_again(desk.within(project), actor, name)
    if record.get("policy", str(project.id)) == "strict":
        switch_policy(desk.within(project), actor, VerifierOptions(), "strict")


def documents_in_force(session: Session) -> Sequence[DocumentRow]:
    rows: list[DocumentRow] = []
    for project in read_projects(session):
        with within(session, project.id):
            rows += session.scalars(select(DocumentRow).where(is_in_force()))
    return rows


def end_documents(session: Session, actor: Actor, record: SafetyRecord, in_backup: Sequence[DocumentRow]) -> list[str]:
    """Call it once the withdrawals are put back. Returns the documents whose later version the backup lacks."""
    for until, (project_id, name) in record.items("document"):
        with within(session, project_id):
            erase_versions(session, actor, name, datetime.fromisoformat(until))
    replaced = [row for row in documents_in_force(session) if _bring_up_to_date(record, row)]
    for row in replaced:
        with within(session, row.project_id):
            end_versions(session, actor, row)
    for row in set(in_backup).difference(documents_in_force(session)):
        with within(session, row.project_id):
            enqueue_verification(session, actor, held_resting_on(session, row.name), "bulk")
    return [row.name for row in replaced]


def _bring_up_to_date(record: SafetyRecord, row: DocumentRow) -> bool:
    """Gives it its latest expiry. Returns whether its text has been replaced."""
    version, digest, expiry = record.get("document_version", f"{row.project_id} {row.name}") or (0, "", None)
    if version < row.version:
        return False
    row.expires_at = datetime.fromisoformat(expiry) if expiry else None
    return bool(digest != row.digest)
