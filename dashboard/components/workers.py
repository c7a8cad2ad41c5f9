"""Whether anything is verifying."""

from dataclasses import dataclass
from typing import Literal

from sourcedesk.db.engine.database import Database
from sourcedesk.db.queue.workers import live_workers


@dataclass(frozen=True)
class WorkerStatus:
    kind: Literal["success", "info", "warning", "error"]
    title: str
    advice: str = ""


def worker_status(database: Database) -> WorkerStatus:
    workers = live_workers(database)
    if ready := sum(worker.status == "ready" for worker in workers):
        return WorkerStatus("success", "Worker running" if ready == 1 else f"{ready} workers running")
    if any(worker.status == "loading" for worker in workers):
        advice = "A first run downloads them, and the terminal shows its progress."
        return WorkerStatus("info", "Worker loading its models", advice)
    if workers:
        return WorkerStatus("error", "Worker cannot verify", workers[0].problem or "")
    return WorkerStatus("warning", "No worker running", "Traces wait until the command “sourcedesk worker” starts one.")
