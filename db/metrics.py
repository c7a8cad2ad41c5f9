"""Counts and timings for monitoring. They come from the database, so they cover every worker on every machine."""

from collections import Counter

from sqlalchemy import func, select

from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue.jobs import VERIFY
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.verification import RunRow, VerdictRow


def tally_runs(database: Database, after_run: int) -> tuple[int, Counter[str], Counter[str]]:
    """The last run's id, and the decisions and the verdicts of the runs after the given one."""
    with database.read() as session:
        last_run = session.scalar(select(func.max(RunRow.id))) or 0
        decisions = select(RunRow.decision, func.count()).where(RunRow.id > after_run).group_by(RunRow.decision)
        verdicts = (
            select(VerdictRow.verdict, func.count()).where(VerdictRow.run_id > after_run).group_by(VerdictRow.verdict)
        )
        return (
            last_run,
            Counter(dict(session.execute(decisions).all())),
            Counter(dict(session.execute(verdicts).all())),
        )


def recent_latencies(database: Database, most: int = 1000) -> list[float]:
    """Seconds from queueing to verdict for the latest verifications, shortest first."""
    done = select(JobRow.created_at, JobRow.finished_at).where(JobRow.status == "done", JobRow.kind == VERIFY)
    with database.read() as session:
        rows = session.execute(done.order_by(JobRow.id.desc()).limit(most))
        return sorted((finished - created).total_seconds() for created, finished in rows if finished)


def failed_jobs(database: Database) -> dict[str, int]:
    with database.read() as session:
        failed = select(JobRow.kind, func.count()).where(JobRow.status == "failed").group_by(JobRow.kind)
        return dict(session.execute(failed).all())
