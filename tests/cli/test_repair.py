import json

from tests.core.repair.cases import ORIGINAL, REPAIRED, blocked_trace
from tests.processes import ForkingDesk

FOREIGN = "Die Patientin soll die Tabletten nicht mit dem Essen nehmen und sich bei uns melden."


def test_each_trace_gets_a_result_in_order_and_a_bad_record_is_named_with_no_database(tmp_path):
    traces = [
        blocked_trace(answer=f"{ORIGINAL} {FOREIGN}"),
        blocked_trace("fine", answer=REPAIRED),
        blocked_trace("lost", answer="Penguins fly."),
    ]
    file = tmp_path / "traces.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in traces) + '{"answer": "cut sh')
    desk = ForkingDesk(tmp_path / "home")
    run = desk.run("repair", file, "--json", "--drop-unsure")

    results = [json.loads(line) for line in run.stdout.splitlines()]
    outcomes = [(result["trace_id"], result["outcome"], result["report"]["decision"]) for result in results]
    assert outcomes == [("dose", "rewritten", "allow"), ("fine", "not_needed", "allow"), ("lost", "fallback", "allow")]
    assert results[0]["answer"] == REPAIRED
    assert (run.returncode, "traces.jsonl" in run.stderr, "Traceback" in run.stderr) == (2, True, False)
    assert not list(desk.home.glob("*.db"))


def test_the_readable_form_shows_the_diff_and_the_reasons(tmp_path):
    file = tmp_path / "trace.json"
    file.write_text(json.dumps(blocked_trace(answer=f"{ORIGINAL} {FOREIGN}")))
    run = ForkingDesk(tmp_path / "home").run("repair", file)
    assert run.returncode == 0, run.stderr
    assert "prednisolone [-45-]{+15+} mg" in run.stdout
    assert "1. Corrected a value." in run.stdout
    assert run.stdout.startswith("NEEDS REVIEW")
    assert f"Still held. “{FOREIGN[:-1]}”" in run.stdout
