"""What a caller from another project gets of every route, download and count."""

import io
import json
import re

import pyarrow.parquet
import pytest

from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import ROLES
from sourcedesk.db.access.callers import ROLE_FOR_SCOPE
from sourcedesk.db.access.sessions import SESSION_COOKIE, start_session
from sourcedesk.db.access.tokens import create_token
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.delivery import deliver_due
from sourcedesk.db.outbound.webhooks import add_webhook
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from tests.db.reviewing import review
from tests.factories import ADMIN, add_trace, add_verified, make_trace
from tests.web import Receiver, web_client

READS = (
    "/api/v1/traces/secret-held",
    "/api/v1/receipts/secret-released",
    "/api/v1/answers/secret-held",
    "/api/v1/repairs/1",
    "/api/v1/queue",
    "/api/v1/export",
    "/api/v1/decisions",
    "/api/v1/health",
    "/api/v1/events",
    "/metrics",
    *(f"/downloads/export?unlabelled=true&format={format}" for format in ("jsonl", "csv", "parquet", "released")),
)
INTAKE = ("/api/v1/traces", "/api/v1/gate?wait=0", "/v1/traces")
ACTIONS = {
    "/api/v1/answers/secret-held/labels": {"version": "1"},
    "/api/v1/answers/secret-held/decision": {"version": "1", "decision": "block"},
    "/api/v1/answers/secret-overridden/reopening": {"version": "1"},
    "/api/v1/answers/secret-held/repair": {"version": "1"},
    "/api/v1/repairs/1/text": {"version": 1, "text": "Edited."},
    "/api/v1/repairs/1/approval": {"version": 1},
    "/api/v1/repairs/1/rejection": {"version": 1},
}
WRITES = (*INTAKE, *ACTIONS)
PUBLIC = ("/healthz", "/readyz")


def fill(database):
    add_verified(database, make_trace("secret-held"))
    add_verified(database, make_trace("secret-overridden"))
    add_verified(database, make_trace("secret-released"), ["supported"])
    add_trace(database, make_trace("secret-queued"))
    review(database, "secret-overridden", "allow", reason="known")
    start_repair(database, ADMIN, "secret-held")
    announce_due(database, Settings(undo_window_seconds=0))


def callers(database):
    """The headers of each role, and of a token with every scope, in this project alone."""
    found = {}
    for role in ROLES:
        name = f"{database.project.name}-{role}"
        create_account(database, ADMIN, name, role, None, project_only=True)
        found[role] = {"Cookie": f"{SESSION_COOKIE}={start_session(database, name, Settings())}"}
    token = create_token(database, ADMIN, "bot", ROLE_FOR_SCOPE)
    return found | {"token": {"Authorization": f"Bearer {token}"}}


def read(client, path, headers):
    response = client.get(path, headers=headers)
    if "parquet" in path and response.status_code == 200:
        return 200, str(pyarrow.parquet.read_table(io.BytesIO(response.content)).to_pylist())
    return response.status_code, response.text


def in_project(path, name):
    return f"{path}{'&' if '?' in path else '?'}project={name}"


@pytest.mark.parametrize("busy", ["default", "finance"])
def test_what_happens_in_one_project_changes_nothing_that_another_can_read(database, busy):
    projects = {"default": database, "finance": database.within(add_project(database, ADMIN, "finance"))}
    theirs, [ours] = projects.pop(busy), projects.values()
    outsiders, insider, client = callers(ours), callers(theirs)["admin"], web_client(database, undo_window_seconds=0)
    # Downloads are logged, so the log grows by being compared.
    paths = [path for path in READS if path != "/api/v1/events"]

    def everything(headers):
        return {path: read(client, path, headers) for path in paths}

    before, insider_before = {who: everything(headers) for who, headers in outsiders.items()}, everything(insider)
    fill(theirs)

    assert {who: everything(headers) for who, headers in outsiders.items()} == before
    assert [path for path, found in everything(insider).items() if found == insider_before[path]] == []
    assert "secret" in read(client, "/api/v1/events", insider)[1]
    assert "secret" not in read(client, "/api/v1/events", outsiders["admin"])[1]
    for path, body in ACTIONS.items():
        assert client.post(path, headers=outsiders["admin"], json=body).status_code == 404, path
        assert client.post(path, headers=insider, json=body).status_code != 404, path


def test_naming_another_project_is_refused_like_naming_one_that_does_not_exist(sqlite_database):
    finance = sqlite_database.within(add_project(sqlite_database, ADMIN, "finance"))
    fill(finance)
    client, body = web_client(sqlite_database), make_trace().to_dict()
    for who, headers in callers(sqlite_database).items():
        for method, path in [*(("GET", path) for path in READS), *(("POST", path) for path in WRITES)]:
            real, unknown = (
                client.request(method, in_project(path, name), headers=headers, json=body)
                for name in ("finance", "nowhere")
            )
            assert real.status_code == (401 if who == "token" and "downloads" in path else 403), (who, path)
            assert real.text == unknown.text.replace("nowhere", "finance")
    assert counts(finance).traces == 4


def test_the_tables_leave_no_route_out(sqlite_database):
    paths = (path.partition("?")[0].replace("/1", "/{repair_id}") for path in (*READS, *WRITES, *PUBLIC))
    listed = {re.sub(r"secret-\w+", "{trace_id}", path) for path in paths}
    routes = web_client(sqlite_database).get("/api/openapi.json").json()["paths"]
    assert set(routes) <= listed


def test_a_trace_goes_to_the_project_of_its_token_or_to_the_one_named(sqlite_database):
    finance = sqlite_database.within(add_project(sqlite_database, ADMIN, "finance"))
    client, token = web_client(sqlite_database), create_token(finance, ADMIN, "bot", ["submit"])

    for path, headers, name in (
        ("/api/v1/traces", {"Authorization": f"Bearer {token}"}, "t"),
        ("/api/v1/gate?wait=0&project=finance", {}, "u"),
        ("/api/v1/traces", {}, "t"),
    ):
        assert client.post(path, headers=headers, json=make_trace(name).to_dict()).status_code == 202

    assert (counts(finance).traces, counts(sqlite_database).traces) == (2, 1)


def test_a_webhook_hears_of_its_own_project_alone(database):
    finance = database.within(add_project(database, ADMIN, "finance"))
    with Receiver() as ours, Receiver() as theirs:
        for project, receiver in ((database, ours), (finance, theirs)):
            add_webhook(project, ADMIN, receiver.url, ["verdict"])
        for project in (database, finance):
            add_verified(project, make_trace(project.project.name))
        announce_due(database, Settings())
        deliver_due(database, Settings())

    heard = [[json.loads(body)["trace_id"] for _, body in receiver.accepted] for receiver in (ours, theirs)]
    assert heard == [["default"], ["finance"]]
