"""The jobs that make a repair and verify a revised one, and repairing blocks in advance."""

from sqlalchemy.orm import Session

from sourcedesk.core.errors import ModelError
from sourcedesk.core.repair.edits import edited_trace
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.knowledge.in_force import knowledge_in_force
from sourcedesk.db.repairs.results import awaits, store_failure, store_repair, store_verification
from sourcedesk.db.repairs.rows import REPAIR_JOB, VERIFY_JOB, edits_of, get_repair, labels_of
from sourcedesk.db.repairs.starting import add_repair
from sourcedesk.db.tables.repairs import RepairVersionRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.lookup import load_trace
from sourcedesk.worker.hooks import Hooks, Job, WorkerContext


def _repair(context: WorkerContext, job: Job) -> None:
    from sourcedesk.core.repair.loop import repair_answer

    with context.database.read() as session:
        repair, row = get_repair(session, job.arguments["repair_id"])
        if not awaits(session, repair, None):
            return
        trace = load_trace(session, row.id).model_copy(update={"id": row.name})
    labels = labels_of(repair)
    knowledge = knowledge_in_force(context.database)
    result = repair_answer(trace, context.verifier, context.settings, labels=labels, knowledge=knowledge)
    unchecked = [warning.message for warning in result.warnings if warning.kind == "unchecked"]
    if result.report.decision == "unavailable" or (unchecked and row.decision != "unavailable"):
        # An outage is no reason to offer the fallback. As a failure, it can be tried again once the models answer.
        raise ModelError(result.report.error or unchecked[0])
    with context.finishing(job) as session:
        store_repair(session, repair.id, result, labels)


def _verify(context: WorkerContext, job: Job) -> None:
    version_id = job.arguments["version_id"]
    with context.database.read() as session:
        repair, row = get_repair(session, job.arguments["repair_id"])
        trace = load_trace(session, row.id).model_copy(update={"id": row.name})
        edits = edits_of(session.get_one(RepairVersionRow, version_id))
    report = context.verifier.verify(edited_trace(trace, edits), knowledge=knowledge_in_force(context.database))
    with context.finishing(job) as session:
        store_verification(session, repair.id, version_id, report)


def _record_failure(session: Session, job: Job, cause: str) -> None:
    store_failure(session, job.arguments["repair_id"], job.arguments.get("version_id"), cause)


def _repair_in_advance(context: WorkerContext, session: Session, trace: TraceRow, run: RunRow) -> None:
    if context.settings.auto_repair and run.decision == "block":
        add_repair(session, SYSTEM, trace, "bulk")


HOOKS = Hooks(
    jobs={REPAIR_JOB: _repair, VERIFY_JOB: _verify},
    on_failure=dict.fromkeys((REPAIR_JOB, VERIFY_JOB), _record_failure),
    after_report=_repair_in_advance,
)
