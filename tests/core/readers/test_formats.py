import pytest

from sourcedesk.core.readers import FORMAT_TITLES
from sourcedesk.core.sources import read_sources
from tests.core.readers.reading import read, refusal, trace, traces
from tests.core.readers.samples import ACCOUNT, ANSWER, CHAT, GIVEN, NATIVE, POLICY, SAMPLES
from tests.core.readers.shapes import QUESTION


@pytest.mark.parametrize("name", SAMPLES)
def test_every_shape_gives_the_same_exchange(name):
    (record,) = read(SAMPLES[name], **(GIVEN if name.startswith("mcp") else {}))
    assert (record.format, record.warnings) == (name.partition("/")[0], ())
    assert (record.trace.question, record.trace.answer) == (QUESTION, ANSWER)
    assert [source.text for source in read_sources(record.trace) if source.role == "tool"] == [ACCOUNT, POLICY]
    if record.format != "ragas":
        called = [(call.tool, call.arguments) for call in record.trace.tool_calls]
        assert called == [("get_account", {"id": "A-1"}), ("get_policy", {"topic": "refunds"})]


def test_every_format_has_a_sample():
    assert {name.partition("/")[0] for name in SAMPLES} == set(FORMAT_TITLES)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_converted_trace_is_the_same_trace(name):
    converted = trace(SAMPLES[name], **GIVEN)
    assert trace(converted.to_dict()).fingerprint == converted.fingerprint


def test_ids_do_not_depend_on_the_place_in_the_file():
    assert traces([NATIVE, {"messages": CHAT}])[1].id == trace({"messages": CHAT}).id


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ({"patient": "Ada Quill", "dose": 5}, "the fields patient, dose"),
        ("patient,dose\nAda Quill,5\n", "the columns patient, dose"),
        ("Ada Quill takes 5 mg.", "text that is neither JSON nor a table"),
        ("<html>Ada Quill</html>", "XML or HTML"),
        (b"%PDF-1.7 Ada Quill", "a PDF document"),
    ],
)
def test_an_unknown_format_says_what_was_found_and_what_is_supported(content, found):
    cause = refusal(content).cause
    assert found in cause
    assert all(title in cause for title in FORMAT_TITLES.values())
    assert "Quill" not in cause


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"question": QUESTION, "tool_calls": []}, "answer"),
        ({"answer": ANSWER, "tool_calls": [{"output": "x"}]}, "tool_calls.0.tool"),
        ({"answer": ANSWER, "labels": [{"start": 0, "end": 999, "label": "supported"}]}, "outside the answer"),
    ],
)
def test_a_faulty_native_trace_is_refused_by_field(record, field):
    assert field in refusal(record).cause


def test_a_reference_is_no_evidence():
    row = {"user_input": QUESTION, "response": ANSWER, "reference": POLICY, "reference_contexts": [POLICY]}
    (record,) = read(row)
    assert record.trace.tool_calls == ()
    assert "no retrieved_contexts" in record.warnings[0]


def test_context_ids_name_the_sources():
    row = {
        "user_input": "?",
        "response": ANSWER,
        "retrieved_contexts": [ACCOUNT, POLICY],
        "retrieved_context_ids": [7, "p"],
    }
    assert trace(row).call_names() == ["7", "p"]
