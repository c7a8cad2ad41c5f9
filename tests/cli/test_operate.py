import json
import subprocess
import sys

import pytest
from sqlalchemy import text, update
from typer.testing import CliRunner

from sourcedesk.cli import app
from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.passwords import sign_in
from sourcedesk.db.access.tokens import token_caller
from sourcedesk.db.outbound.webhooks import add_webhook
from sourcedesk.db.queue.workers import beat
from sourcedesk.db.tables.announcements import WebhookRow
from sourcedesk.settings import Settings
from tests.factories import add_trace, make_trace
from tests.fakes import LIGHT_MODELS_ENV
from tests.web import PASSWORD, Receiver


@pytest.fixture
def sourcedesk(sqlite_url):
    def run(*arguments, typed=None, **settings):
        env = {f"SOURCEDESK_{name.upper()}": value for name, value in ({"database_url": sqlite_url} | settings).items()}
        return CliRunner().invoke(app, arguments, typed, LIGHT_MODELS_ENV | env, catch_exceptions=False)

    return run


@pytest.fixture
def doctor(sourcedesk):
    def examine(*options, **settings):
        result = sourcedesk("doctor", "--json", *options, **settings)
        findings = [json.loads(line) for line in result.stdout.splitlines()]
        assert result.exit_code == any(finding["status"] == "failed" for finding in findings)
        return {each["check"]: f"{each['status']}: {each['message']}" for each in findings if each["status"] != "ok"}

    return examine


def test_accounts_are_managed_from_the_command_line(sourcedesk, sqlite_database):
    sourcedesk("users", "add", "ada", "--role", "admin", typed=f"{PASSWORD}\r\n")
    assert sign_in(sqlite_database, Settings(), "ada", PASSWORD, "here")
    sourcedesk("users", "add", "rosa@example.org", "--oidc")
    sourcedesk("users", "set-role", "rosa@example.org", "viewer")
    sourcedesk("users", "disable", "rosa@example.org")
    assert sourcedesk("users", "list").stdout == "ada\tadmin\tactive\nrosa@example.org\tviewer\tdisabled\n"


def test_only_the_token_itself_goes_to_standard_output(sourcedesk, sqlite_database):
    token = sourcedesk("tokens", "create", "bot", "--scope", "submit", "--scope", "read").stdout.strip()
    assert token_caller(sqlite_database, token).scopes == {"read", "submit"}
    assert sourcedesk("tokens", "list").stdout == "bot\tread,submit\tnever\n"
    sourcedesk("tokens", "revoke", "bot")
    assert token_caller(sqlite_database, token) is None


def test_webhooks_are_managed_from_the_command_line(sourcedesk):
    with Receiver() as receiver:
        assert sourcedesk("webhooks", "add", f"{receiver.url}/", "--type", "released").stdout.startswith("whsec_")
        assert sourcedesk("webhooks", "list").stdout == f"1\t{receiver.url}/\treleased\t0\tup to date\n"
        sourcedesk("webhooks", "remove", "1")
    assert sourcedesk("webhooks", "list").stdout == ""


def test_the_doctor_finds_nothing_wrong_with_a_sound_install(doctor, sqlite_database):
    beat(sqlite_database, "worker-1", 600, "ready")
    assert doctor() == {}


def test_the_doctor_names_each_thing_that_is_wrong(doctor, sqlite_database, tmp_path):
    add_trace(sqlite_database)
    beat(sqlite_database, "worker-1", 600, "broken", "The model is damaged.")
    create_account(sqlite_database, SYSTEM, "rosa", "reviewer", None)
    with Receiver() as receiver:
        add_webhook(sqlite_database, SYSTEM, receiver.url)
    with sqlite_database.transaction() as session:
        session.execute(update(WebhookRow).values(failures=3, last_error="HTTP 500"))
        for trigger in session.scalars(text("SELECT name FROM sqlite_master WHERE type = 'trigger'")).all():
            session.execute(text(f"DROP TRIGGER {trigger}"))
        session.execute(text("UPDATE events SET actor = 'mallory' WHERE id = 1"))
    found = doctor(nli_model="python:tests.fakes:Missing")
    assert {check: finding.partition(":")[0] for check, finding in found.items()} == {
        "event log": "failed",
        "workers": "failed",
        "sign-in": "warning",
        "webhooks": "warning",
        "models": "failed",
    }
    assert "The model is damaged." in found["workers"]


def test_the_doctor_works_where_nothing_else_does(doctor, tmp_path):
    assert "session_hours" in doctor(session_hours="long")["settings"]
    (tmp_path / "damaged.db").write_bytes(b"not a database" * 100)
    assert doctor("--no-models", database_url=f"sqlite:///{tmp_path}/damaged.db")["database"].startswith("failed")


def test_a_worker_is_ready_only_once_its_models_are_loaded(sourcedesk, sqlite_database):
    beat(sqlite_database, "worker-1", 600, "loading")
    assert sourcedesk("probe", "worker").exit_code == 1
    beat(sqlite_database, "worker-1", 600, "ready")
    assert sourcedesk("probe", "worker").exit_code == 0


def test_commands_that_need_no_model_import_nothing_slow(sqlite_desk):
    """Start-up is nearly all imports, so this keeps it quick without asserting a time."""
    (sqlite_desk.home / "trace.json").write_text(json.dumps(make_trace().to_dict()))
    script = """
import sys
from sourcedesk.cli import app
for command in ("--help", "convert trace.json", "ingest trace.json", "status --json", "export", "users list"):
    app(command.split(), standalone_mode=False)
print(*sys.modules)
"""
    options = {"env": sqlite_desk.env, "cwd": sqlite_desk.home, "capture_output": True, "text": True, "check": True}
    imported = set(subprocess.run([sys.executable, "-c", script], **options).stdout.splitlines()[-1].split())
    assert "sqlalchemy" in imported
    assert not imported & {"alembic", "fastapi", "pandas", "pyarrow", "scipy", "streamlit", "torch", "transformers"}
