"""The spans of one trace, when they come in several requests or files."""

import io

import pytest

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import read_spans
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.io.files import read_files
from tests.core.readers.reading import answers, as_bytes, read, refusal, trace
from tests.core.readers.samples import ANSWER, GENAI, NATIVE, OBSERVATIONS, RUNS
from tests.core.readers.shapes import QUESTION, TRACE_ID, assistant, model_span, otlp, span, user


def sent(spans):
    return otlp(spans)["resourceSpans"][0]["scopeSpans"][0]["spans"]


def in_files(*contents):
    sources = [(str(number), io.BytesIO(as_bytes(each))) for number, each in enumerate(contents)]
    return [result for _, result in read_files(sources, Context(Limits()))]


def test_any_order_and_repeats_give_the_same_trace():
    found = read_spans(sent([*reversed(GENAI), *GENAI]))
    assert (found.problem, found.missing) == (None, ())
    assert [record.trace for record in found.records] == [trace(GENAI)]
    assert found.records[0].trace.id == TRACE_ID


def test_a_parent_that_is_absent_is_named_unless_it_is_remote():
    assert read_spans(sent(GENAI[1:])).missing == ("the parent span 0000000000000001 is missing",)
    assert read_spans([each | {"flags": 0x300} for each in sent(GENAI[1:])]).missing == ()


@pytest.mark.parametrize("spans", [[], GENAI[:1], GENAI[:3]])
def test_spans_without_an_agents_answer(spans):
    assert read_spans(sent(spans)).problem == "no_answer"


@pytest.mark.parametrize(
    "silent",
    [
        span(3, "chat", {"gen_ai.operation.name": "chat"}),
        span(3, "agent", {"gen_ai.operation.name": "invoke_agent"}),
        model_span(
            3, [{"role": "user", "parts": [{"type": "text"}]}], {"role": "assistant", "parts": [{"type": "text"}]}
        ),
    ],
)
def test_spans_without_their_text_name_the_variable(silent):
    found = read_spans(sent([*GENAI[:3], silent]))
    assert found.problem == "no_content"
    assert "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT" in found.cause


def test_the_resource_and_the_session_are_kept_as_metadata():
    root = span(0, "chat", {"gen_ai.conversation.id": "s-3", "user.id": "u-7"})
    resource = {"attributes": [{"key": "service.version", "value": {"stringValue": "2"}}]}
    (record,) = read_spans([each | {"resource": resource} for each in sent([root, *GENAI[1:]])]).records
    assert record.trace.metadata.items() >= {"session_id": "s-3", "user_id": "u-7", "version": "2"}.items()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("spans", [GENAI, RUNS, OBSERVATIONS], ids=["otel", "langsmith", "langfuse"])
def test_a_trace_may_be_spread_over_files(spans, order):
    first, second = in_files(*[spans[:2], spans[2:]][::order], NATIVE)
    assert (first.trace, first.file, second.format) == (trace(spans), "0", "native")


def test_two_recordings_with_one_trace_id_are_not_mixed():
    other = [*GENAI[:-1], model_span(3, [user(QUESTION)], assistant("No."))]
    assert answers(in_files(GENAI, other, other)) == [ANSWER, "No.", "No."]


def test_an_export_that_lacks_spans_or_their_text_says_so():
    assert "child span r1 is missing" in read(RUNS[0] | {"child_run_ids": ["r1"]})[0].warnings[0]
    assert "fields=io" in refusal([each | {"input": None, "output": None} for each in OBSERVATIONS]).cause


def test_of_a_models_choices_the_first_is_read():
    recorded = model_span(1, [user(QUESTION)], assistant(ANSWER))
    recorded["attributes"]["gen_ai.output.messages"] = [assistant(ANSWER), assistant("No.")]
    assert trace([recorded]).answer == ANSWER


@pytest.mark.parametrize(
    ("attributes", "gap"),
    [
        ({"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": [{"id": "d", "score": 1}]}, "missing"),
        ({"gen_ai.operation.name": "execute_tool", "gcp.vertex.agent.tool_response": "{}"}, "missing"),
        ({"gen_ai.operation.name": "search_memory", "gen_ai.memory.records": [{"id": "m", "content": "Pro"}]}, None),
    ],
)
def test_steps_with_and_without_their_content(attributes, gap):
    spans = [span(1, "step", attributes), model_span(2, [user(QUESTION)], assistant(ANSWER))]
    assert [call.gap for call in trace(spans).tool_calls] == [gap]
