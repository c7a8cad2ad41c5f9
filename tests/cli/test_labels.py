import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sourcedesk.cli import app
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.errors import CalibrationError, InputError
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.db.calibrations.activation import in_force
from sourcedesk.settings import load_settings
from tests.db.reviewing import SECOND, labelled_trace, review
from tests.factories import add_verified, make_trace
from tests.fakes import LIGHT_MODELS_ENV

RECORDS = Path(__file__).parents[3] / "shared" / "benchmarks" / "check" / "records.jsonl"


@pytest.fixture
def run(monkeypatch, sqlite_url, tmp_path):
    for name, value in (LIGHT_MODELS_ENV | {"SOURCEDESK_DATABASE_URL": sqlite_url}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def labels(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text("".join(json.dumps(labelled_trace(number, number % 2)) + "\n" for number in range(100, 150)))
    return path


def test_export_writes_to_standard_output_or_to_a_file(sqlite_desk, tmp_path):
    add_verified(sqlite_desk.database, make_trace("t"))
    review(sqlite_desk.database, "t", "allow", {SECOND: "supported"})
    assert json.loads(sqlite_desk.run("export", check=True).stdout)["answer_label"] == "allow"
    done = sqlite_desk.run("export", "--format", "csv", "--reviewer", "rosa", "--out", tmp_path / "a.csv", check=True)
    assert (done.stdout, done.stderr.strip()) == ("", "Exported 1 trace.")
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize("command", ["export", "calibrate"])
def test_no_result_replaces_the_database(run, labels, sqlite_url, command):
    run("ingest", labels)
    with pytest.raises(InputError, match="is the database"):
        run(command, "--out", str(sqlite_url).removeprefix("sqlite:///"))
    assert json.loads(run("status", "--json").stdout)["traces"] == 50


def test_export_says_why_a_file_cannot_be_written(run):
    with pytest.raises(InputError, match="cannot be written: No such file"):
        run("export", "--out", "nowhere/labels.jsonl")


@pytest.mark.skipif(not RECORDS.exists(), reason="the shared benchmarks are not beside this checkout")
def test_evaluate_prints_what_the_benchmarks_scorer_prints_for_verify(run, tmp_path):
    (tmp_path / "some.jsonl").write_bytes(b"".join(RECORDS.read_bytes().splitlines(keepends=True)[:12]))
    (tmp_path / "reports.jsonl").write_text(run("verify", "some.jsonl", "--json").stdout)
    scorer = [sys.executable, RECORDS.parents[1] / "score.py", "some.jsonl", "reports.jsonl"]
    expected = subprocess.run(scorer, capture_output=True, text=True, check=True).stdout.splitlines()
    printed = run("evaluate", "some.jsonl").stdout.splitlines()
    assert [line.partition("(")[0].rstrip() for line in printed] == expected
    found = json.loads(run("evaluate", "some.jsonl", "--json").stdout)
    assert found["intervals"]["auroc"][0] < found["auroc"] < found["intervals"]["auroc"][1]


def test_evaluate_refuses_traces_with_no_labels(run, tmp_path):
    (tmp_path / "plain.json").write_text(json.dumps(make_trace().to_dict()))
    with pytest.raises(InputError, match="nothing to measure"):
        run("evaluate", "plain.json")


def test_a_calibration_from_files_keeps_its_promise_on_them_and_needs_no_database(run, labels, monkeypatch):
    monkeypatch.setenv("SOURCEDESK_DATABASE_URL", "not a database")
    done = run("calibrate", labels, "--out", "c.json", "--max-miss-rate", 0.1)
    assert "Promise: at most 10% of bad claims missed, on average" in done.stdout
    assert json.loads(run("evaluate", labels, "--json", "--calibration", "c.json").stdout)["caught"] >= 0.9


def test_a_rate_that_the_labels_cannot_support_is_refused_and_no_file_is_touched(run, labels, tmp_path):
    (tmp_path / "c.json").write_text("earlier")
    with pytest.raises(CalibrationError, match="At least 74 more labelled bad claims"):
        run("calibrate", labels, labels, "--out", "c.json", "--max-miss-rate", 0.01)
    assert [path.read_text() for path in tmp_path.glob("*c.json*")] == ["earlier"]


@pytest.mark.parametrize(
    "flags",
    [("--max-miss-rate", 5), ("--max-miss-rate", "nan"), ("--confidence", 1), ("--confidence", 0.9, "--keep-load")],
)
def test_an_impossible_promise_is_refused(run, labels, flags):
    with pytest.raises(InputError, match=flags[0]):
        run("calibrate", labels, "--out", "c.json", *flags)


def test_a_calibration_never_replaces_the_labels_that_it_is_fitted_on(run, labels):
    before = labels.read_bytes()
    with pytest.raises(InputError, match="would replace its input"):
        run("calibrate", "missing.jsonl", labels, "--out", labels.name)
    assert labels.read_bytes() == before


def test_a_line_that_is_no_object_is_refused_with_what_was_expected(run, labels):
    labels.write_text(labels.read_text() + "42\n")
    assert "line 51: not valid JSON: a record must start with {" in run("convert", labels).stderr


def test_a_broken_record_is_refused_and_the_others_are_used(run, labels):
    labels.write_text(labels.read_text() + json.dumps(labelled_trace(1, True) | {"sourcedesk": {"sampling": 1}}) + "\n")
    done = run("calibrate", labels, "--out", "c.json")
    assert done.exit_code == 2
    assert "line 51" in done.stderr
    assert Calibration.load("c.json").fitted_on["traces"] == 50


def test_the_loop_runs_from_the_command_line_and_stored_scores_need_no_model(run, labels, sqlite_desk, monkeypatch):
    run("ingest", labels)
    sqlite_desk.run("worker", "--until-idle", check=True)
    monkeypatch.delattr(Verifier, "load")
    run("export", "--out", "exported.jsonl")
    run("calibrate", "exported.jsonl", "--out", "c.json", "--max-miss-rate", 0.1)
    name = Calibration.load("c.json").id
    assert name in run("calibrate", "--max-miss-rate", 0.1).stdout

    run("calibrations", "activate", "c.json")
    assert f"In force: {name}, balanced" in run("calibrations", "list").stdout
    assert "Reviews per 100 answers" in run("calibrations", "show", name).stdout
    assert "25 still held" in run("calibrations", "decide-again").stdout
    assert f"{name}, strict" in run("calibrations", "policy", "strict").stderr
    for _ in range(2):
        run("calibrations", "roll-back")
    assert not in_force(sqlite_desk.database, load_settings()).activated


def test_training_is_refused_before_it_starts_when_there_are_too_few_labels(run):
    with pytest.raises(CalibrationError, match="too few labels to train on"):
        run("train")
