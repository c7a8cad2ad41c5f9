"""Erasing the text of a standing document or a fact. Its name, owner, digests and uses stay."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sourcedesk.core.knowledge import name_of
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.engine.scrub import scrub
from sourcedesk.db.engine.set_aside import delete_damaged_copies, readable_copies
from sourcedesk.db.events.log import DOCUMENT_ERASED, record_event
from sourcedesk.db.knowledge.documents import end_versions
from sourcedesk.db.knowledge.uses import held_resting_on
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.knowledge import DocumentRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.contents import items_with_field, lists_with_items
from sourcedesk.db.traces.lookup import in_batches
from sourcedesk.db.traces.outcomes import reverify


def erase_document(database: Database, actor: Actor, name: str) -> list[str]:
    """Withdraw it too. Returns the traces whose reports still quote it. Safe to repeat."""
    actor.require("admin")
    is_known, quoting = False, set[str]()
    for each in chain([database], readable_copies(database)):
        with each.transaction() as session:
            is_known |= session.scalar(select(DocumentRow.id).filter_by(name=name).limit(1)) is not None
            outdated = held_resting_on(session, name) if erase_versions(session, actor, name, now()) else []
        if each is database:
            reverify(database, actor, outdated)
        scrub(each)
        with each.read() as session:
            quoting.update(_traces_quoting(session, name))
    if not is_known:
        raise NotFoundError(f"There is no document named {name}.")
    delete_damaged_copies(database, older_than=timedelta())
    return sorted(quoting)


def erase_versions(session: Session, actor: Actor, name: str, until: datetime) -> bool:
    """Those added by then. Returns whether any still had text, which is left in the files for `scrub`."""
    with_text = DocumentRow.name == name, DocumentRow.created_at <= until, DocumentRow.text != ""
    latest = session.scalar(select(DocumentRow).where(*with_text).order_by(DocumentRow.version.desc()).limit(1))
    if latest is None:
        return False
    end_versions(session, actor, latest)
    session.execute(update(DocumentRow).where(*with_text).values(text=""))
    record_event(session, actor, DOCUMENT_ERASED, details={"document_id": latest.id, "until": until.isoformat()})
    return True


def _traces_quoting(session: Session, name: str) -> Iterator[str]:
    """A report holds the passages that its claims selected, whether or not any claim rested on them."""
    sources = items_with_field(session, "version")
    for quotes in in_batches([item_id for item_id, source in sources if name_of(str(source.get("id"))) == name]):
        runs = select(RunRow.trace_id).where(RunRow.sources_id.in_(lists_with_items(quotes)))
        yield from session.scalars(select(TraceRow.name).where(TraceRow.id.in_(runs)))
