"""The files that a machine derives from traces, and their removal once the database no longer vouches for them.

A learning job's folder is named after the latest erasure that reached its traces. So an erasure makes the folder stale
on every machine at once, and nothing in it is read again.
"""

import hashlib
import shutil
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import ERASED, TURN_ERASED
from sourcedesk.db.queue.jobs import OPEN
from sourcedesk.db.tables.calibrations import AdapterRow
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.jobs import JobRow

LEARN_JOB = "learn"

_JOBS, _ADAPTERS = "learning", "adapters"


def job_folder(session: Session, home: Path, job_id: int) -> Path:
    job = session.get_one(JobRow, job_id)
    since = (EventRow.id > job.arguments["event"]) & EventRow.kind.in_((ERASED, TURN_ERASED))
    events = session.execute(
        select(EventRow.id, EventRow.trace_id, EventRow.details).where(since).order_by(EventRow.id)
    )
    traces, is_on_request, latest = set(job.arguments["traces"]), False, 0
    for event_id, trace_id, details in events:
        # A later turn's event follows that of the erasure which caused it. Retention comes round every few minutes,
        # and would keep a job from ever ending.
        is_on_request = details["cause"] == "request" if "cause" in details else is_on_request
        if is_on_request and trace_id in traces:
            latest = event_id
    return home / _JOBS / f"{job_id}-{latest}"


def adapter_file(home: Path, name: str) -> Path:
    return home / _ADAPTERS / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.safetensors"


def delete_stale_files(database: Database, home: Path) -> None:
    # Listed first, so that a file which appears meanwhile is not judged by older rows.
    folders, adapters = set((home / _JOBS).glob("*-*")), set((home / _ADAPTERS).glob("*.safetensors"))
    if not folders and not adapters:
        return
    with database.across_projects().read() as session:
        running = session.scalars(select(JobRow.id).where(JobRow.kind == LEARN_JOB, JobRow.status.in_(OPEN))).all()
        folders -= {job_folder(session, home, job_id) for job_id in running}
        adapters -= {adapter_file(home, name) for name in session.scalars(select(AdapterRow.name))}
    for folder in folders:
        # Another process may be deleting it too, and a job may be writing its last file. The next round gets that.
        shutil.rmtree(folder, ignore_errors=True)
    for file in adapters:
        file.unlink(missing_ok=True)
