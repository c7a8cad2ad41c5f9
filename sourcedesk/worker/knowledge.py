"""The job that tries a proposed fact on the waiting answers. It stores no report and releases nothing."""

from sourcedesk.core.errors import ModelError
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.db.engine.failures import ErasedError
from sourcedesk.db.knowledge.holds import waiting_on
from sourcedesk.db.knowledge.in_force import knowledge_in_force
from sourcedesk.db.knowledge.proposals import PREVIEW_JOB, wording_for
from sourcedesk.db.traces.lookup import load_trace
from sourcedesk.worker.hooks import Hooks, Job, WorkerContext

_MOST_TRIED = 500


def _preview(context: WorkerContext, job: Job) -> None:
    with context.database.read() as session:
        if (wording := wording_for(session, job.id)) is None:
            return
        fact = Document("proposed-fact", wording, "proposed", is_fact=True)
        waiting = waiting_on(session, Knowledge([fact]))
    knowledge = Knowledge([*knowledge_in_force(context.database).documents, fact])
    tried = waiting[:_MOST_TRIED]
    passing: list[int] = []
    held: list[int] = []
    for done, trace_id in enumerate(tried):
        context.report_progress(job, done / len(tried))
        try:
            with context.database.read() as session:
                trace = load_trace(session, trace_id)
        except ErasedError:
            continue
        report = context.verifier.verify(trace, knowledge=knowledge)
        if report.decision == "unavailable":
            # Approving verifies these again, and an answer that could not be tried might then go out unannounced.
            raise ModelError(report.error)
        (passing if report.decision == "allow" else held).append(trace_id)
    with context.finishing(job, {"passing": passing, "held": held, "untried": len(waiting) - len(tried)}):
        pass


HOOKS = Hooks(jobs={PREVIEW_JOB: _preview})
