import json

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.queue.workers import beat
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.factories import add_trace, add_verified, make_trace
from tests.fakes import light_verifier
from tests.web import web_client


def scrape(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {
        " ".join([sample.name.removeprefix("sourcedesk_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_follow_the_work(database):
    api = web_client(database)
    add_verified(database, verdicts=("supported", "wrong_source"))
    add_trace(database, make_trace())
    beat(database, "worker-1", 600, "ready")
    before = scrape(api)
    assert before["queue_depth queued"] == before["traces held"] == before["workers ready"] == 1
    assert before["decisions_total block"] == before["verdicts_total wrong_source"] == 1
    assert before["queue_age_seconds"] > 0

    work_until_idle(database, Settings(), light_verifier())
    after = scrape(api)
    assert after["queue_depth queued"] == after["queue_age_seconds"] == after["job_failures_total verify"] == 0
    assert after["decisions_total allow"] == after["decisions_total block"] == 1
    assert after["verdicts_total supported"] == 3
    assert after["latency_seconds 0.5"] > 0


def test_health_tells_whether_a_trace_would_be_verified(sqlite_database):
    add_trace(sqlite_database)
    beat(sqlite_database, "worker-1", 600, "loading")
    health = web_client(sqlite_database).get("/api/v1/health").json()
    assert (health["workers_ready"], health["jobs_queued"]) == (0, 1)


def test_a_server_is_not_ready_on_a_database_that_a_newer_version_has_upgraded(sqlite_database):
    api = web_client(sqlite_database)
    assert api.get("/readyz").status_code == 200
    with sqlite_database.transaction() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert (api.get("/healthz").status_code, api.get("/readyz").status_code) == (200, 503)


@pytest.mark.postgres
def test_while_the_database_is_away_callers_are_told_to_try_again(postgres, postgres_url):
    name = postgres_url.rpartition("/")[2]
    with open_database(postgres_url) as database:
        api = web_client(database)
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
        refused = api.post("/api/v1/traces", json=make_trace().to_dict())
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        assert name not in refused.text
        assert (api.get("/healthz").status_code, api.get("/readyz").status_code) == (200, 503)
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert api.get("/readyz").status_code == 200


def test_the_event_log_is_downloaded_whole_and_in_order(sqlite_database):
    add_verified(sqlite_database, make_trace("a"))
    events = map(json.loads, web_client(sqlite_database).get("/api/v1/events").text.splitlines())
    assert [(each["id"], each["kind"], each["trace_name"]) for each in events] == [
        (1, "ingested", "a"),
        (2, "verified", "a"),
    ]
