import json
import subprocess
import sys

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from sourcedesk.cli import app
from sourcedesk.core.errors import InputError
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.outcomes import record_failure
from tests.db.reviewing import exported, review
from tests.factories import ADMIN, add_trace, add_verified, make_trace, reload
from tests.fakes import light_verifier
from tests.lived_in import order
from tests.processes import Desk


@pytest.fixture
def run(monkeypatch, sqlite_url):
    monkeypatch.setenv("SOURCEDESK_DATABASE_URL", sqlite_url)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write(path, *records):
    path.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records))
    return path


def test_a_file_goes_through_ingest_and_a_worker_to_the_reports_that_verify_gives(desk, tmp_path):
    odd = "NUL \x00, half a pair \ud83d and \ufdd0."
    awkward = order(
        "awkward", question=odd, answer=f"The parcel weighs 999 kg. Its label says {odd}", metadata={odd: odd}
    )
    awkward["tool_calls"].append({"id": odd, "tool": odd, "arguments": {odd: odd}, "output": f"The label says {odd}"})
    traces = [order("right", right=True), order("wrong"), awkward]
    file = write(tmp_path / "in.jsonl", traces[0], '{"answer": ', *traces, order("wrong", question="Another"))

    ingested = desk.run("ingest", file)
    worked = desk.run("worker", "--until-idle", env={"SOURCEDESK_LOG_LEVEL": "debug"})

    assert (ingested.returncode, ingested.stdout) == (2, f"{file}: 3 stored, 1 already known, 2 refused\n")
    broken, clash = ingested.stderr.splitlines()
    assert all(words in broken for words in ("in.jsonl", "line 2", "JSON"))
    assert all(words in clash for words in ("line 6", "id wrong", "nothing was overwritten"))
    assert (worked.returncode, worked.stdout) == (0, "")
    assert worked.stderr.count("trace verified") == 3
    assert "parcel" not in worked.stderr
    expected = {"traces": 3, "queued": 0, "verified": 3, "failed": 0, "held": 2, "workers": 0}
    assert {name: number for name, number in desk.status().items() if name in expected} == expected
    for report in light_verifier().verify_many(traces):
        assert get_outcome(desk.database, ADMIN, report.trace_id).report == report
    review(desk.database, "awkward", "allow", reason="other", note=odd)
    [labelled] = exported(desk.database)
    assert awkward.items() <= labelled.items()


def test_the_database_lies_in_the_home_folder_whatever_that_is_called(tmp_path):
    home = tmp_path / "homes" / "my desk é #1 100%41 ?x=1"
    with Desk(home) as desk:
        del desk.env["SOURCEDESK_DATABASE_URL"]
        desk.run("ingest", write(tmp_path / "in.jsonl", order("t")), check=True)
        desk.run("worker", "--until-idle", check=True)

        assert desk.status()["verified"] == 1
    assert (list(home.parent.iterdir()), (home / "sourcedesk.db").exists()) == ([home], True)


def test_commands_that_need_no_model_import_none(sqlite_desk, tmp_path):
    script = (
        "import sys; from sourcedesk.cli import app\n"
        "for command in (['worker', '--help'], ['ingest', sys.argv[1]], ['status'], ['events', 'check']):\n"
        "    app(command, standalone_mode=False)\n"
        "print('imported:', sorted({'torch', 'transformers', 'streamlit', 'scipy', 'alembic'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, write(tmp_path / "in.jsonl", order("t"))]

    done = subprocess.run(command, env=sqlite_desk.env, capture_output=True, text=True, check=True)

    assert done.stdout.endswith("imported: []\n")


def test_status_names_failures_and_retry_queues_them(run, sqlite_database):
    add_trace(sqlite_database, make_trace("t"))
    with sqlite_database.transaction() as session:
        record_failure(session, get_trace(session, "t"), "It ran out of memory.")

    assert "t failed: It ran out of memory." in run("status").stdout
    assert run("retry").stdout == "Queued 1 failed trace.\n"
    assert "No worker is running" in run("status").stderr
    assert json.loads(run("status", "--json").stdout)["queued"] == 1


def test_reverify_needs_to_be_told_which(run, sqlite_database):
    add_verified(sqlite_database, make_trace("t"))

    with pytest.raises(InputError, match="--all"):
        run("reverify")
    assert run("reverify", "--unavailable").stdout == "Queued 0 traces.\n"
    assert run("reverify", "--all").stdout == "Queued 1 trace.\n"


@pytest.mark.parametrize(
    "arguments",
    [(), ("t", "--older-than", 0), ("--older-than", 0), ("--older-than", -1, "-y"), ("--older-than", "nan")],
)
def test_erase_does_nothing_unless_it_is_told_exactly_what(run, sqlite_database, arguments):
    add_trace(sqlite_database, make_trace("t"))

    with pytest.raises(InputError):
        run("erase", *arguments)

    assert reload(sqlite_database, "t").erased_at is None


def test_erase_by_age(run, sqlite_database):
    add_trace(sqlite_database)

    assert run("erase", "--older-than", 1).stdout == "Erased 0 traces.\n"
    assert run("erase", "--older-than", 0, "--yes").stdout == "Erased 1 trace.\n"


def test_erase_by_metadata_asks_first_and_its_traces_are_not_called_failed(run, sqlite_database):
    add_trace(sqlite_database, make_trace(metadata={"customer": "C-1"}))

    with pytest.raises(InputError, match="Erase 1 trace for good"):
        run("erase", "--where", "customer=C-1")
    assert run("erase", "--where", "customer=C-1", "--yes").stdout == "Erased 1 trace.\n"

    assert ["erased", "1"] in [line.split() for line in run("status").stdout.splitlines()]
    assert "1 erased before they were verified" in run("doctor", "--no-models").stdout


def test_the_event_log_is_listed_exported_and_checked(run, sqlite_database):
    add_verified(sqlite_database, make_trace("t"))

    assert "queued -> held" in run("events", "list", "--kind", "verified").stdout
    head = json.loads(run("events", "export").stdout.splitlines()[-1])["hash"]
    assert run("events", "check", "--anchor", head).stdout == f"The log is intact: 2 events, head {head}\n"

    with sqlite_database.connect() as connection:
        connection.execute(text("UPDATE traces SET state = 'rejected'"))
    checked = run("events", "check")
    assert (checked.exit_code, "not what its last event says" in checked.stderr) == (1, True)
