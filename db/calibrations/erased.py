"""Adapters that were trained on traces which someone then asked to have erased."""

from collections.abc import Collection

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.model import Calibration
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.events.log import ERASED, record_event
from sourcedesk.db.tables.calibrations import ActivationRow, AdapterRow, CalibrationRow
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.traces import TraceRow

ADAPTER_DELETED = "adapter_deleted"


def delete_untried_adapters(session: Session, actor: Actor, trace_ids: Collection[int]) -> None:
    """Those that were trained on these traces and never activated. One that decided answers is an admin's to delete."""
    adapters = session.execute(select(AdapterRow.name, AdapterRow.trained_on)).all()
    if not adapters:
        return
    erased = set(session.scalars(select(TraceRow.fingerprint).where(TraceRow.id.in_(trace_ids))))
    documents = session.scalars(select(CalibrationRow.document).join(ActivationRow))
    activated = {Calibration.read(document).models.get("adapter") for document in documents}
    for name, trained_on in adapters:
        if name not in activated and not erased.isdisjoint(trained_on):
            delete_adapter_row(session, actor, name)


def delete_adapter_row(session: Session, actor: Actor, name: str) -> None:
    session.execute(delete(AdapterRow).where(AdapterRow.name == name))
    record_event(session, actor, ADAPTER_DELETED, details={"adapter": name})


def count_erased_in(session: Session, trained_on: Collection[str]) -> int:
    """How many of an adapter's traces were erased on request."""
    if not trained_on:
        return 0
    events = select(TraceRow.fingerprint, EventRow.details).join(EventRow).where(EventRow.kind == ERASED)
    rows = session.execute(events.where(TraceRow.fingerprint.in_(trained_on)))
    return len({fingerprint for fingerprint, details in rows if details.get("cause") == "request"})
