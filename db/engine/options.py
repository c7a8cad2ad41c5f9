"""Settings of storage and jobs."""

from pydantic import BaseModel, Field

MOST_RETENTION_DAYS = 100_000


class StorageOptions(BaseModel):
    retention_days: float | None = Field(default=None, gt=0, le=MOST_RETENTION_DAYS)
    """Workers erase the text of traces older than this, unless their project has its own period. Default: keep it."""
    worker_batch_size: int = Field(default=8, ge=1, le=256)
    """Traces verified together. A repair waits for at most the batch in hand, and the gate for none."""
    worker_model_memory_mib: float = Field(default=3072, gt=0)
    """A worker keeps a judge loaded for each adapter in use, up to this much memory, and always at least one."""
    worker_timeout_seconds: float = Field(default=15, ge=0.5, le=86_400)
    """A worker that is silent for this long is taken for dead. It reports five times as often."""
    job_max_crashes: int = Field(default=3, ge=2)
    """A job fails once this many workers were lost on it. After the first, it runs alone."""
    job_timeout_seconds: float = Field(default=1800, gt=0)
    """A worker that spends this long on one batch exits, which counts as a crash."""
    learning_niceness: int = Field(default=19, ge=0, le=19)
    """The priority of the process that learns from reviews. At 19 it gets only the CPU time that nothing else wants."""
    outage_seconds: float = Field(default=60, ge=0)
    """How long `worker --until-idle` waits for a database that is down or full. Other workers wait for ever."""
