"""What each provider and framework has beyond the plain exchange."""

import base64

import pytest

from sourcedesk.core.sources import read_sources
from tests.core.readers.reading import read, trace
from tests.core.readers.samples import JSON_SAMPLES
from tests.core.readers.shapes import assistant, chat_call, output_message, session_line, text, tool, user
from tests.core.readers.test_conversations import cited, outputs


def cited_texts(of):
    texts = {source.id: source.text for source in read_sources(of)}
    return [(words, texts[source]) for words, source in cited(of)]


def test_geminis_grounding_counts_bytes():
    chunks = [{"web": {"uri": "https://a.example", "title": "A"}}, {"retrievedContext": {"text": "Tea is €2."}}]
    supports = [{"segment": {"startIndex": 7, "endIndex": 19}, "groundingChunkIndices": [1]}]
    candidate = {
        "content": {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Olé!! Tea is €2."}]},
        "groundingMetadata": {"groundingChunks": chunks, "groundingSupports": supports},
    }
    grounded = trace({"systemInstruction": {"parts": [{"text": "Be brief."}]}, "candidates": [candidate]})
    assert cited_texts(grounded) == [("Tea is €2.", "Tea is €2.")]
    assert [source.gap for source in read_sources(grounded) if source.url] == ["missing"]
    assert grounded.conversation[0].content == "Be brief."


def test_geminis_code_is_a_call():
    ran = [{"executableCode": {"code": "1/0"}}, {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "No"}}]
    only = trace([{"role": "model", "parts": [*ran, {"text": "It failed."}]}])
    assert (only.answer, [(call.output, call.is_error) for call in only.tool_calls]) == ("It failed.", [("No", True)])


def test_the_tools_that_gemini_runs_itself_are_calls():
    parts = [
        {kind: {"id": name, "toolType": name, "response": {"text": "Tea is $2."}}}
        for name in ("GOOGLE_SEARCH_WEB", "FILE_SEARCH")
        for kind in ("toolCall", "toolResponse")
    ]
    only = trace({"candidates": [{"content": {"parts": [*parts, {"text": "It is $2."}]}, "finish_reason": 1}]})
    assert (only.answer, only.incomplete) == ("It is $2.", None)
    assert [(call.tool, call.gap) for call in only.tool_calls] == [
        ("google_search_web", "missing"),
        ("file_search", None),
    ]


@pytest.mark.parametrize("given", ["Tea?", [text("Tea?")], [{"type": "user_input", "content": [text("Tea?")]}]])
def test_a_gemini_interaction(given):
    steps = [
        {"type": "thought", "summary": [text("Maybe $5.")]},
        {"type": "model_output", "content": [text("Tea may be $5.")]},
        {"type": "function_call", "id": "a", "name": "get_menu", "arguments": {}},
        {"type": "function_result", "call_id": "a", "result": [text("Tea is $2.")]},
        {"type": "mcp_server_tool_call", "id": "b", "name": "pay", "server_name": "till", "arguments": {}},
        {"type": "mcp_server_tool_result", "call_id": "b", "result": "Paid."},
        {"type": "model_output", "content": [text("It is $2.")]},
    ]
    only = trace({"request": {"input": given, "model": "m-1"}, "response": {"status": "completed", "steps": steps}})
    assert (only.question, only.answer, only.metadata["model"]) == ("Tea?", "It is $2.", "m-1")
    calls = [(call.server, call.tool, call.output) for call in only.tool_calls]
    assert calls == [(None, "get_menu", "Tea is $2."), ("till", "pay", "Paid.")]


def test_a_spoken_turn_of_adk_is_read_from_its_transcriptions():
    asked = {"author": "user", "invocationId": "i", "inputTranscription": {"text": "Tea?"}}
    said = trace([asked, {"author": "waiter", "invocationId": "i", "outputTranscription": {"text": "It is $2."}}])
    assert (said.question, said.answer) == ("Tea?", "It is $2.")


def test_a_grounding_source_of_bedrock_is_a_document_and_not_the_users_word():
    source = {"guardContent": {"text": {"text": "Tea is $2.", "qualifiers": ["grounding_source"]}}}
    asked = trace([user([source, {"text": "Tea?"}]), assistant([{"text": "It is $2."}])])
    assert (asked.question, outputs(asked)) == ("Tea?", ["Tea is $2."])


@pytest.mark.parametrize("name", ["final_result", "final_result_Price", "give_price"])
def test_the_output_that_pydantic_ai_accepted_is_the_answer(name):
    def call(number, price):
        return {"part_kind": "tool-call", "tool_name": name, "tool_call_id": number, "args": {"tea": price, "cups": 1}}

    def result(number, content):
        return {"part_kind": "tool-return", "tool_name": name, "tool_call_id": number, "content": content}

    results = [result("1", "Final result processed."), result("2", "Output tool not used.")]
    asked = {"kind": "response", "parts": [call("1", 2), call("2", 5)], "conversation_id": "s-3"}
    only = trace([asked, {"kind": "request", "parts": results}])
    assert (only.answer, only.metadata["session_id"]) == ('{"tea": 2, "cups": 1}', "s-3")
    assert "1" not in [call.id for call in only.tool_calls]


@pytest.mark.parametrize("source", [{"text": "Tea is $2."}, {"bytes": base64.b64encode(b"Tea is $2.").decode()}])
def test_bedrock_cites_a_document(source):
    note = {"title": "Menu", "location": {"documentChar": {"documentIndex": 0}}}
    document = {"document": {"name": "Menu", "format": "txt", "source": source}}
    answer = {"citationsContent": {"content": [{"text": "It is $2."}], "citations": [note]}}
    asked = trace([user([document, {"guardContent": {"text": {"text": "Tea?"}}}]), assistant([answer])])
    assert (asked.question, cited_texts(asked)) == ("Tea?", [("It is $2.", "Tea is $2.")])


def test_search_results_beside_a_chat_reply_are_sources_in_the_order_cited():
    pages = [{"url": f"https://{name}.example", "title": name, "snippet": f"On {name}."} for name in "ab"]
    response = {"citations": [pages[1]["url"]], "search_results": pages, "choices": [{"message": assistant("B[1].")}]}
    assert [source.text for source in read_sources(trace(response))] == ["On b.", "On a."]


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        (assistant(None) | {"audio": {"transcript": "It is $2."}}, "It is $2."),
        (assistant("Maybe $5.\n</think>\nIt is $2."), "It is $2."),
        (assistant("<think>Maybe $5"), ""),
        (assistant("Close it with </think> at the end."), "Close it with </think> at the end."),
    ],
)
def test_the_answer_is_what_the_user_is_given(message, answer):
    assert trace([user("?"), message]).answer == answer


@pytest.mark.parametrize(
    ("between", "kept"),
    [("Tea is dear.", True), ("Tea is $2. Let me check the cake.", True), ("Nothing yet. I'll try again.", False)],
)
def test_statements_between_a_providers_calls_are_in_the_answer(between, kept):
    search = {"type": "mcp_call", "id": "m", "name": "menu", "output": "Tea"}
    use = [{"type": "mcp_tool_use", "id": "m", "name": "menu"}, {"type": "mcp_tool_result", "tool_use_id": "m"}]
    for content in (
        {"output": [search, output_message(between), search, output_message("Cake is $3.")]},
        [assistant([*use, text(between), *use, text("Cake is $3.")])],
    ):
        assert trace(content).answer == (f"{between}\n\n" if kept else "") + "Cake is $3."


def test_a_tool_that_only_sounds_like_a_final_answer_is_evidence():
    asked = assistant(None, chat_call("c", "final_result", {"race": "R-4"}))
    only = trace([user("?"), asked, tool("c", "Ada won."), assistant("Ada won it.")])
    assert (only.answer, outputs(only)) == ("Ada won it.", ["Ada won."])


def test_items_of_the_responses_api():
    exited = {"stdout": "Paying", "stderr": "", "outcome": {"type": "exit", "exit_code": 3}}
    items = [
        {"type": "current_time_reminder", "id": "t", "current_time": "2026-01-05T10:00:00Z"},
        {"type": "program", "call_id": "p", "code": "total()"},
        {"type": "program_output", "call_id": "p", "result": "41"},
        {"type": "shell_call", "call_id": "s", "namespace": "bank", "action": {"commands": ["pay"]}},
        {"type": "shell_call_output", "call_id": "s", "output": [exited]},
    ]
    (record,) = read({"conversation": {"id": "conv"}, "output": [*items, output_message("Paid.")]})
    found = [(call.server, call.output, call.is_error) for call in record.trace.tool_calls]
    assert found == [(None, {"now": "2026-01-05T10:00:00Z"}, False), (None, "41", False), ("bank", "Paying", True)]
    assert "not in this record" in record.warnings[0]


def test_files_of_one_name_are_cited_apart():
    results = [{"file_id": key, "filename": "menu.pdf", "text": f"Menu {key}."} for key in "ab"]
    note = {"type": "file_citation", "file_id": "b", "filename": "menu.pdf", "index": 4}
    search = {"type": "file_search_call", "id": "fs", "results": results}
    assert cited_texts(trace({"output": [search, output_message("Yes.", note)]})) == [("Yes.", "Menu b.")]


def test_a_documents_context_and_a_system_block_are_kept():
    document = {"type": "document", "context": "From 2024.", "source": {"type": "text", "data": "Tea is $2."}}
    note = {"type": "mid_conv_system", "content": [text("We close at five.")]}
    only = trace([user([document, text("When?"), note]), assistant("In 2024.")])
    assert [source.text for source in read_sources(only)] == ["Tea is $2.\n\nFrom 2024.", "We close at five.", "When?"]


@pytest.mark.parametrize("content", ["", "Found it."])
def test_a_langchain_artifact_is_kept(content):
    result = {"type": "tool", "tool_call_id": "c", "content": content, "artifact": {"structured_content": {"left": 41}}}
    (source,) = read_sources(trace([result, {"type": "ai", "content": "41."}]))
    assert "41" in source.text
    assert content in source.text


def test_failed_calls_of_vercel_and_pydantic_ai():
    part = {"type": "dynamic-tool", "toolName": "pay", "toolCallId": "c", "state": "output-error", "errorText": "No"}
    retry = {"part_kind": "retry-prompt", "tool_name": "pay", "content": "No"}
    for content in (
        [{"role": "assistant", "parts": [part, text("Sorry.")]}],
        [{"kind": "request", "parts": [retry]}, assistant("Sorry.")],
    ):
        assert [(call.tool, call.output, call.is_error) for call in trace(content).tool_calls] == [("pay", "No", True)]


def test_claude_codes_queued_message_and_structured_output():
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "I have two boats."}
    session = [
        {"type": "attachment", "sessionId": "s-1", "attachment": queued},
        session_line(1, "assistant", "Done."),
        {"type": "result", "sessionId": "s-1", "result": "Done.", "structured_output": {"boats": 2}},
    ]
    assert (trace(session).question, trace(session).answer) == ("I have two boats.", '{"boats": 2}')


def test_the_session_is_kept_as_metadata():
    facts = {"model": "m-1", "user": "u-7", "metadata": {"session_id": "s-3", "version": "2", "tags": ["beta"]}}
    metadata = trace(JSON_SAMPLES["openai-chat/messages"] | facts).metadata
    expected = {"model": "m-1", "user_id": "u-7", "session_id": "s-3", "version": "2", "tags": ["beta"]}
    assert metadata == {"format": "openai-chat"} | expected
