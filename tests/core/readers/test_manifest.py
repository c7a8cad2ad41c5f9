"""Real recordings of each format, which are kept outside the project."""

import json
from pathlib import Path

import pytest

from sourcedesk.core.readers import Record, read_file
from tests.fakes import light_verifier

RECORDINGS = Path(__file__).resolve().parents[4] / "shared" / "traces"
MANIFEST = RECORDINGS / "MANIFEST.json"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="the recordings are not in ../shared/traces"))
ENTRIES = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else [ABSENT]


def calls_made(records):
    """A later answer of a conversation repeats the calls of the earlier ones."""
    last_answers = {record.location.partition(", answer")[0]: record.trace for record in records}
    return [call for trace in last_answers.values() for call in trace.tool_calls]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry and entry["path"])
def test_a_recording_yields_its_facts_and_verifies(entry):
    expected, path = entry["expected"], RECORDINGS / entry["path"]
    records = list(read_file(path))
    if not expected["final_answers"]:
        assert [refusal.needs_answer for refusal in records] == [True]
        records = list(read_file(path, question="What happened?", answer="The tools were called."))
    assert all(isinstance(record, Record) and record.format == entry["format"] for record in records)
    assert len(records) == max(expected["final_answers"], 1)
    assert records[-1].trace.answer.startswith(expected["last_answer_first_60"] or "")
    calls = calls_made(records)
    assert len(calls) == expected["tool_results"] - unanswered_at_the_end(path)
    assert all(call.gap != "missing" for call in calls)
    reports = light_verifier().verify_many(record.trace for record in records[-1:] + records[:1])
    assert [each.error for each in reports] == [None, None]
    assert any(expected["tool_output_contains"] in json.dumps(call.output, ensure_ascii=False) for call in calls)


def unanswered_at_the_end(path):
    """Results that come after a conversation's last answer, and so are evidence for none."""
    count = 0
    for task in json.loads(path.read_text()) if '"traj"' in path.read_text() else ():
        for message in reversed(task["traj"]):
            if message["role"] == "assistant" and not message.get("tool_calls"):
                break
            count += message["role"] == "tool"
    return count
