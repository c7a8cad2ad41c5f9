"""Prometheus metrics."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from fastapi import APIRouter, Request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.responses import PlainTextResponse

from sourcedesk.api.context import Monitor, TheDatabase
from sourcedesk.core.report import Decision, Verdict
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.engine.database import Database
from sourcedesk.db.metrics import failed_jobs, recent_latencies, tally_runs
from sourcedesk.db.outbound.webhooks import list_webhooks
from sourcedesk.db.queue.jobs import VERIFY
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.spans.tally import span_counts
from sourcedesk.db.tables.jobs import WorkerStatus
from sourcedesk.db.tables.traces import STATES
from sourcedesk.db.traces.status import backlog, counts

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request, _actor: Monitor, database: TheDatabase) -> PlainTextResponse:
    """In Prometheus' text format. All but the workers are those of the caller's project."""
    collector = request.app.state.metrics.setdefault(database.project, DatabaseMetrics(database))
    return PlainTextResponse(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class DatabaseMetrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database
        # Runs are only ever added, so each scrape counts just the new ones.
        self._counting = threading.Lock()
        self._last_run = 0
        self._decisions: Counter[str] = Counter(dict.fromkeys(get_args(Decision), 0))
        self._verdicts: Counter[str] = Counter(dict.fromkeys(get_args(Verdict), 0))

    def collect(self) -> Iterator[Metric]:
        traces, jobs = counts(self._database), backlog(self._database)
        workers = Counter(worker.status for worker in live_workers(self._database))
        latencies = recent_latencies(self._database)
        quantiles = {str(q): latencies[int(q * len(latencies))] for q in (0.5, 0.9, 0.99) if latencies}
        unsent = {str(webhook.id): webhook.waiting for webhook in list_webhooks(self._database, SYSTEM)}
        with self._counting:
            self._last_run, decisions, verdicts = tally_runs(self._database, self._last_run)
            self._decisions.update(decisions)
            self._verdicts.update(verdicts)

        yield _gauge("traces", "Traces in each state.", "state", {state: getattr(traces, state) for state in STATES})
        yield _gauge("queue_depth", "Open jobs.", "status", {"queued": jobs.queued, "running": jobs.running})
        yield GaugeMetricFamily("sourcedesk_queue_age_seconds", "Wait of the oldest queued job.", jobs.oldest_seconds)
        yield _gauge("latency_seconds", "Queueing to verdict, over the latest 1,000.", "quantile", quantiles)
        yield _gauge("workers", "Live workers.", "status", {name: workers[name] for name in get_args(WorkerStatus)})
        yield _gauge("webhook_backlog", "Announcements not yet accepted.", "webhook", unsent)
        yield _gauge("otlp_traces", "Traces that came as spans.", "outcome", span_counts(self._database))
        yield _counter("decisions", "Verifications, by decision.", "decision", self._decisions)
        yield _counter("verdicts", "Claims verified, by verdict.", "verdict", self._verdicts)
        yield _counter("job_failures", "Jobs that failed.", "kind", {VERIFY: 0} | failed_jobs(self._database))


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"sourcedesk_{name}", meaning, labels=[label]), values)


def _counter(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    return _filled(CounterMetricFamily(f"sourcedesk_{name}", meaning, labels=[label]), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family
