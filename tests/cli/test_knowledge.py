"""Standing documents by command: for one run, and kept in a project."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sourcedesk.cli import app
from sourcedesk.core.errors import InputError
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.engine.schema import open_database
from tests.db.markers import work
from tests.fakes import LIGHT_MODELS_ENV

HOURS, PHONE = "The shop opens at 9 am on weekdays.", "The support line is 0800 555 0199."


@pytest.fixture
def run(monkeypatch, tmp_path):
    for name, value in (LIGHT_MODELS_ENV | {"SOURCEDESK_HOME": str(tmp_path / "home")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    Path("hours.md").write_text(HOURS)
    Path("contact.html").write_text(f"<p>{PHONE}</p>")
    Path("t.jsonl").write_text(json.dumps({"answer": f"{HOURS} {PHONE}"}) + "\n")
    return lambda words: CliRunner().invoke(app, words.split(), catch_exceptions=False).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "t.jsonl --knowledge hours.md contact.html",
        "t.jsonl --knowledge hours.md --knowledge contact.html",
        "--knowledge=hours.md contact.html t.jsonl",
    ],
)
def test_verify_takes_documents_however_they_are_listed(run, arguments):
    report = json.loads(run(f"verify {arguments} --json"))
    assert report["decision"] == "allow"
    assert [claim["source_id"] for claim in report["claims"]] == ["knowledge:hours", "knowledge:contact"]
    assert not Path("home").exists()


def test_repair_keeps_what_a_document_bears_out(run):
    assert json.loads(run("repair t.jsonl --knowledge hours.md --json"))["answer"] == HOURS


def test_a_sidecar_is_written_again_for_other_documents(run):
    def status(documents):
        run(f"verify t.jsonl --sidecar rows.jsonl --knowledge {documents}")
        return json.loads(Path("rows.jsonl").read_text())["verdict"]["status"]

    assert [status("hours.md contact.html"), status("hours.md")] == ["allow", "block"]


def test_documents_are_added_listed_and_withdrawn_in_their_project(run):
    run("projects add shop")
    with pytest.raises(InputError, match=r"missing\.pdf: cannot be read"):
        run("knowledge add hours.md missing.pdf --project shop")
    added = run("knowledge add hours.md contact.html --project shop --owner Desk --expires 2999-01-31")
    assert added == "knowledge:hours: version 1\nknowledge:contact: version 1\n"
    assert run("knowledge add hours.md --project shop") == "knowledge:hours: version 1, as before\n"
    assert run("knowledge show contact --project shop") == f"{PHONE}\n"
    with pytest.raises(NotFoundError):
        run("knowledge withdraw contact")
    run("knowledge withdraw contact --project shop")
    listed = " ".join(run("knowledge list --project shop").split())
    assert listed == "contact 1 withdrawn Desk 2999-01-31 hours 1 in force Desk 2999-01-31"
    assert run("knowledge list") == ""


def test_erasing_a_document_empties_it_and_lists_the_traces_that_quote_it(run):
    Path("t.jsonl").write_text(json.dumps({"id": "t1", "answer": HOURS}))
    run("knowledge add hours.md")
    run("ingest t.jsonl")
    with open_database(f"sqlite:///{Path('home/sourcedesk.db').resolve()}") as database:
        work(database)
    assert run("knowledge erase hours").split() == ["t1"]
    assert run("knowledge show hours") == ""


def test_labelled_files_are_verified_with_the_documents_given_or_with_a_projects(run):
    def labelled(number):
        answer = f"{HOURS} Order {number} weighs 41 kg."
        labels = [(0, len(HOURS), "supported"), (len(HOURS) + 1, len(answer), "contradicted")]
        calls = [{"tool": "get_order", "output": f"Order {number} weighs 20 kg."}]
        labels = [dict(zip(("start", "end", "label"), label, strict=True)) for label in labels]
        return json.dumps({"answer": answer, "tool_calls": calls, "labels": labels}) + "\n"

    def false_holds(flags):
        return json.loads(run(f"evaluate t.jsonl --json {flags}"))["false_holds"]

    Path("t.jsonl").write_text("".join(map(labelled, range(100, 106))))
    assert (false_holds(""), false_holds("--knowledge hours.md")) == (1, 0)
    run("calibrate t.jsonl --out team.json --keep-load --knowledge hours.md")
    assert json.loads(Path("team.json").read_text())["policies"]["balanced"]["false_hold_rate"] == 0
    assert not Path("home").exists()

    run("knowledge add hours.md")
    assert false_holds("--project default") == 0
    run("ingest t.jsonl")
    with open_database(f"sqlite:///{Path('home/sourcedesk.db').resolve()}") as database:
        work(database)
    run("export --out export.jsonl")
    warned = CliRunner().invoke(app, ["evaluate", "export.jsonl"]).stderr
    assert "not in use here: hours." in warned
    assert "not in use" not in CliRunner().invoke(app, ["evaluate", "export.jsonl", "--project", "default"]).stderr
