"""Whether the server is up, and whether it can do its job."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from sourcedesk.api.context import Reader, TheDatabase
from sourcedesk.core.version import VERSION
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.engine.schema import is_current
from sourcedesk.db.queue.live import LIVE_LANES
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.spans.tally import span_advice, span_counts
from sourcedesk.db.traces.status import backlog

PROBE_PATHS = ("/healthz", "/readyz")
"""Open to anyone, so they tell nothing but yes or no."""

router = APIRouter(tags=["health"])


class Probe(BaseModel):
    status: str


class Health(BaseModel):
    version: str
    workers_ready: int
    jobs_queued: int
    jobs_running: int
    oldest_job_seconds: float
    gate_calls_queued: int = Field(description="The part of `jobs_queued` that came through the gate.")
    oldest_gate_call_seconds: float
    otlp_traces: dict[str, int] = Field(description="Traces that came as spans, by what became of them.")
    otlp_advice: list[str] = Field(description="Why some of those could not be verified in the last day.")


@router.get("/healthz")
async def is_alive() -> Probe:
    """The process is serving requests."""
    return Probe(status="ok")


@router.get("/readyz", responses={503: {"description": "The database cannot be used."}})
def is_ready(request: Request) -> Probe:
    """The database answers and has this version's schema. Traces can be taken in and reviewed even with no worker."""
    if not is_current(request.app.state.database):
        raise StorageUnavailableError("The database has not been migrated.")
    return Probe(status="ok")


@router.get("/api/v1/health")
def get_health(_actor: Reader, database: TheDatabase) -> Health:
    """Whether a trace submitted now would be verified soon."""
    waiting, live = backlog(database), backlog(database, LIVE_LANES)
    return Health(
        version=VERSION,
        workers_ready=sum(worker.status == "ready" for worker in live_workers(database)),
        jobs_queued=waiting.queued,
        jobs_running=waiting.running,
        oldest_job_seconds=waiting.oldest_seconds,
        gate_calls_queued=live.queued,
        oldest_gate_call_seconds=live.oldest_seconds,
        otlp_traces=span_counts(database),
        otlp_advice=span_advice(database),
    )
