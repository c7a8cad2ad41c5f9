"""What 0.1.0 stored is the default project, where its tokens, webhooks, people and queued jobs go on working."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from dbos import WorkflowSerializationFormat

from sourcedesk.client import read_webhook
from sourcedesk.core.signatures import new_signing_secret
from sourcedesk.db.access.accounts import list_members
from sourcedesk.db.access.credentials import digest
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.outbound.feed import list_announcements
from sourcedesk.db.projects.project import DEFAULT_PROJECT
from sourcedesk.db.projects.registry import add_project, all_projects
from sourcedesk.db.queue import dispatch
from sourcedesk.db.traces.status import counts
from tests.factories import ADMIN, add_verified, make_trace, reload
from tests.lived_in import QUEUED_TRACES
from tests.processes import ForkingDesk
from tests.upgrades.postgres_copy import copy_to_postgres
from tests.upgrades.write import FOLDER
from tests.web import Receiver, web_client

TOKEN, SIGNING_SECRET, LONG_AGO = "sd_old", new_signing_secret(), "2020-01-01 00:00:00.000000"


def unpacked(name):
    return gzip.decompress((FOLDER / "0.1.0" / f"{name}.gz").read_bytes())


def write_0_1_0(path, webhook_url):
    """Its token gets a known secret, and it gets a reviewer and a webhook that has been sent nothing yet."""
    path.write_bytes(unpacked("sourcedesk.db"))
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE api_tokens SET secret_hash = ?", [digest(TOKEN)])
        old.execute(
            "INSERT INTO accounts (name, role, disabled, created_at) VALUES ('rosa', 'reviewer', 0, ?)", [LONG_AGO]
        )
        old.execute(
            "INSERT INTO webhooks (url, secret, types, created_by, created_at, cursor, failures, next_attempt_at) "
            "VALUES (?, ?, ?, 'ada', ?, 0, 0, ?)",
            [webhook_url, SIGNING_SECRET, '["verdict","decision","released","retracted"]', LONG_AGO, LONG_AGO],
        )


def deliver_as_0_1_0_did(url):
    """With no partition. The copy has the jobs, but not the rows of DBOS's own tables."""
    with Database(url) as database, database.engine.begin() as connection:
        for job_id, number, lane in connection.exec_driver_sql(
            "SELECT id, delivery, lane FROM jobs WHERE status = 'queued'"
        ).all():
            options = {
                "workflow_name": "deliver_job",
                "workflow_id": f"job-{job_id}-{number}",
                "queue_name": lane,
                "app_version": "1",
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            }
            dispatch._client(database.engine).enqueue_in_transaction(connection, options, job_id, number)


@pytest.mark.parametrize("engine", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_0_1_0_goes_on_in_the_default_project(engine, request, tmp_path):
    seen, url = json.loads(unpacked("seen.json")), None
    with Receiver() as receiver:
        write_0_1_0(tmp_path / "sourcedesk.db", receiver.url)
        if engine == "postgres":
            url = request.getfixturevalue("postgres").create_database(migrated=False)
            copy_to_postgres(tmp_path / "sourcedesk.db", url)
            deliver_as_0_1_0_did(url)
        with ForkingDesk(tmp_path, url) as desk:
            database = desk.database
            assert all_projects(database) == [DEFAULT_PROJECT]
            assert counts(database).traces == seen["counts"]["traces"]
            assert list_members(database, ADMIN) == {"ada": "admin", "rosa": "reviewer"}
            finance = database.within(add_project(database, ADMIN, "finance"))
            add_verified(finance, make_trace("elsewhere"))

            sent, headers = make_trace("new").to_dict(), {"Authorization": f"Bearer {TOKEN}"}
            assert web_client(database).post("/api/v1/traces", json=sent, headers=headers).status_code == 202
            desk.run("worker", "--until-idle", check=True)

            assert all(reload(database, name).run_id for name in (*QUEUED_TRACES, "new"))
            assert (counts(finance).traces, list_members(finance, ADMIN)) == (1, {"ada": "admin"})
            assert check_events(database, ADMIN, anchor=seen["events"][-1]["hash"]).problem is None
            announced = [each.cursor for each in list_announcements(database, ADMIN).decisions]

    heard = [read_webhook(SIGNING_SECRET, headers, body) for headers, body in receiver.accepted]
    assert {each.cursor for each in heard} <= set(announced)
    assert {each["cursor"] for each in seen["announcements"]["decisions"]} <= {each.cursor for each in heard}
    assert "elsewhere" not in {each.trace_id for each in heard}
