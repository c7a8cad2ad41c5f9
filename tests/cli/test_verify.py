"""`verify` and `convert`, the commands that need no database."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sourcedesk.cli import app
from sourcedesk.core.errors import CalibrationError, InputError
from tests.core.readers.reading import lines
from tests.core.readers.samples import ANSWER, CHAT, RPC
from tests.core.readers.shapes import QUESTION
from tests.fakes import LIGHT_MODELS_ENV, light_verifier
from tests.processes import Desk

POLICY = "The Pro plan includes a 30-day refund window."
RIGHT = {"id": "right", "answer": POLICY, "tool_calls": [{"tool": "get_policy", "output": POLICY}]}
WRONG = RIGHT | {"id": "wrong", "answer": POLICY.replace("30", "60")}


@pytest.fixture
def run(monkeypatch, tmp_path):
    for name, value in (LIGHT_MODELS_ENV | {"SOURCEDESK_HOME": str(tmp_path / "home")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    for name, records in {"right": [RIGHT], "both": [WRONG, RIGHT], "chat": CHAT, "mcp": RPC}.items():
        Path(name).write_text(lines(records))
    Path("broken").write_text(lines([RIGHT]) + '{"answer": \n' + lines([WRONG]))
    return lambda *arguments, **options: CliRunner().invoke(app, arguments, catch_exceptions=False, **options)


def printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_reports_come_in_input_order_and_no_database_is_made(run):
    done = run("verify", "both", "right", "--json")
    assert done.exit_code == 0
    decisions = [(report["trace_id"], report["decision"]) for report in printed(done)]
    assert decisions == [("wrong", "block"), ("right", "allow"), ("right", "allow")]
    assert "2 allowed, 1 blocked" in done.stderr
    assert not Path("home").exists()


def test_a_readable_report_gives_the_reason_and_cannot_steer_the_terminal(run):
    shown = run("verify", "-", input=lines([WRONG | {"id": "\x1b[2J[bold]"}])).stdout
    assert shown.startswith("BLOCK  \\x1b[2J[bold]\n")
    assert "get_policy says 30" in shown


@pytest.mark.parametrize(("file", "status"), [("right", 0), ("both", 1), ("broken", 2), ("absent", 2)])
def test_fail_on_block(run, file, status):
    assert run("verify", file, "--fail-on-block").exit_code == status


@pytest.mark.parametrize("command", [("verify", "--json"), ("convert",)])
def test_a_refusal_names_its_place_and_the_rest_is_done(run, command):
    done = run(*command, "broken")
    assert (done.exit_code, len(printed(done))) == (2, 2)
    assert "broken, line 2: not valid JSON" in done.stderr


def test_the_policy_and_the_calibration_can_be_chosen(run):
    own = light_verifier().calibration.revised(name="own", models=light_verifier().models)
    Path("own.json").write_text(own.to_json())
    (report,) = printed(run("verify", "right", "--json", "--policy", "strict", "--calibration", "own.json"))
    assert (report["verifier"]["policy"], report["verifier"]["calibration"]) == ("strict", own.id)
    with pytest.raises(CalibrationError):
        run("verify", "right", "--calibration", "chat")


def test_without_its_model_nothing_is_allowed(run):
    done = run("verify", "right", "--json", "--fail-on-block", env={"SOURCEDESK_NLI_MODEL": "python:absent:Model"})
    assert (done.exit_code, printed(done)[0]["decision"]) == (1, "unavailable")
    assert "absent" in done.stderr


def test_an_answer_with_too_many_claims_is_held_whole(run):
    traces = lines([RIGHT | {"answer": f"{POLICY} Support answers within a day."}, RIGHT])
    first, second = printed(run("verify", "-", "--json", input=traces, env={"SOURCEDESK_MAX_CLAIMS": "1"}))
    assert (first["decision"], second["decision"]) == ("unavailable", "allow")
    assert "max_claims" in first["error"]


@pytest.mark.parametrize("command", [("verify", "--json"), ("convert",)])
def test_a_raw_mcp_log_takes_its_answer_from_options(run, command):
    refused = run(*command, "mcp")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "--question and --answer" in refused.stderr
    assert printed(run(*command, "mcp", "--question", QUESTION, "--answer", ANSWER))[0]["answer"] == ANSWER


def test_a_converted_file_verifies_like_the_original(run):
    converted = run("convert", "chat")
    assert "OpenAI Chat: 1 answer with 2 tool calls" in converted.stderr
    assert run("verify", "-", "--json", input=converted.stdout).stdout == run("verify", "chat", "--json").stdout


def test_a_folder_is_read_without_its_clutter(run):
    Path("folder/inner").mkdir(parents=True)
    Path("folder/.DS_Store").write_bytes(b"\0\0")
    Path("both").rename("folder/inner/both")
    done = run("convert", "folder")
    assert (done.exit_code, printed(done)) == (0, [WRONG, RIGHT])


def test_a_sidecar_is_written_and_resumed(run):
    first = run("verify", "broken", "--sidecar", "rows")
    assert first.exit_code == 2
    assert "1 row written to rows.partial" in first.stderr
    again = run("verify", "broken", "--sidecar", "rows")
    assert (again.exit_code, again.stdout) == (2, "")
    assert "Kept 3 rows" in again.stderr
    assert "1 allowed, 1 blocked, 1 unavailable" in again.stderr
    with pytest.raises(InputError, match="takes one file"):
        run("verify", "right", "both", "--sidecar", "rows")


def test_convert_imports_no_model_library(run, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "sourcedesk", "convert", "chat"]
    done = subprocess.run(command, env=Desk(tmp_path, light=False).env, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sourcedesk.core.readers" in imported
    assert imported.isdisjoint({"torch", "transformers", "streamlit"})
