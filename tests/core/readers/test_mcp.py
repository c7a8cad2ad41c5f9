import json

import pytest

from sourcedesk.core.sources import read_sources
from tests.core.readers.reading import lines, read, refusal, trace
from tests.core.readers.samples import GIVEN, RPC
from tests.core.readers.shapes import rpc_call, rpc_result, text


def calls(*messages):
    return trace(lines(messages), **GIVEN).tool_calls


def sources(*messages):
    return [source for source in read_sources(trace(lines(messages), **GIVEN)) if source.role == "tool"]


def test_a_log_needs_an_answer():
    assert refusal(RPC).needs_answer


def test_a_log_without_calls_is_refused():
    assert "no tools/call" in refusal(RPC[:2], **GIVEN).cause


@pytest.mark.parametrize(
    ("block", "shown", "gap"),
    [
        (text("Open", annotations={"priority": 1}, _meta={}), "Open", None),
        ({"type": "image", "data": "AAAA", "mimeType": "image/png"}, "", "media"),
        ({"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}, "", "media"),
        ({"type": "resource", "resource": {"uri": "file:///a", "text": "Open"}}, "Open", None),
        ({"type": "resource", "resource": {"uri": "file:///a", "blob": "AAAA"}}, "", "media"),
        ({"type": "resource_link", "uri": "file:///a", "name": "Hours"}, "Hours", "missing"),
    ],
)
def test_every_content_block(block, shown, gap):
    (source,) = sources(rpc_call(1, "hours"), rpc_result(1, content=[block]))
    assert source.gap == gap
    assert shown in source.text
    assert "AAAA" not in source.text


def test_structured_content_is_kept_where_the_text_lacks_it():
    (source,) = sources(rpc_call(1, "stock"), rpc_result(1, content=[text("Done.")], structuredContent={"left": 41}))
    assert "41" in source.text


def test_a_resource_that_was_read_is_a_source():
    request = {"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": "docs://hours"}}
    (source,) = sources(request, rpc_result(1, contents=[{"uri": "docs://hours", "text": "Open daily."}]))
    assert (source.title, source.text) == ("docs://hours", "Open daily.")


def test_errors_of_both_kinds_and_a_call_without_a_result():
    found = calls(
        *(rpc_call(1, "a"), rpc_result(1, content=[text("No")], isError=True)),
        *(rpc_call(2, "b"), {"jsonrpc": "2.0", "id": 2, "error": {"code": -32602, "message": "Unknown tool"}}),
        rpc_call(3, "c"),
    )
    assert [(call.is_error, call.gap) for call in found] == [(True, None), (True, None), (False, "missing")]


def test_a_servers_own_request_with_the_same_id_is_not_the_result():
    sampling = {"jsonrpc": "2.0", "id": 1, "method": "sampling/createMessage", "params": {}}
    sampled = rpc_result(1, role="assistant", content=text("A guess"))
    (call,) = calls(rpc_call(1, "plan"), sampling, sampled, rpc_result(1, content=[text("Pro")]))
    assert call.output == "Pro"


def test_a_task_delivers_later():
    fetch = {"jsonrpc": "2.0", "id": 2, "method": "tasks/result", "params": {"taskId": "t"}}
    started = rpc_result(1, task={"taskId": "t", "status": "working"})
    assert calls(rpc_call(1, "plan"), started)[0].gap == "missing"
    assert calls(rpc_call(1, "plan"), started, fetch, rpc_result(2, content=[text("Pro")]))[0].output == "Pro"


def test_an_interim_result_is_no_evidence_and_a_result_may_name_its_server():
    stamp = {"io.modelcontextprotocol/serverInfo": {"name": "crm"}}
    (call,) = calls(
        *(rpc_call(1, "plan"), rpc_result(1, resultType="input_required", inputRequests={})),
        *(rpc_call(2, "plan"), rpc_result(2, content=[text("Pro")], _meta=stamp)),
    )
    assert (call.server, call.output) == ("crm", "Pro")


def test_a_final_answer_tool_is_no_evidence():
    submitted = (rpc_call(9, "final_answer", {"answer": "Yes."}), rpc_result(9, content=[text("Yes.")]))
    assert [call.tool for call in calls(*RPC, *submitted)] == ["get_account", "get_policy"]


def test_a_tool_that_only_sounds_like_a_final_answer_or_a_gateway_is_what_it_says():
    found = calls(rpc_call(1, "final_result", {"race": 4}), rpc_call(2, "list_tool_calls", {"name": "plan"}))
    assert [call.tool for call in found] == ["final_result", "list_tool_calls"]


@pytest.mark.parametrize(("ids", "order", "warnings"), [((1, "1"), 1, 0), ((1, "1"), -1, 0), ((1, 1), 1, 1)])
def test_requests_whose_ids_look_alike(ids, order, warnings):
    results = [rpc_result(each, content=[text(name)]) for each, name in zip(ids, "ab", strict=True)]
    (record,) = read(lines([rpc_call(ids[0], "a"), rpc_call(ids[1], "b"), *results[::order]]), **GIVEN)
    assert ([call.output for call in record.trace.tool_calls], len(record.warnings)) == (["a", "b"], warnings)


def test_each_result_names_its_own_server():
    log = []
    for number, name in enumerate(("crm", "wiki", "crm"), start=1):
        stamp = {"io.modelcontextprotocol/serverInfo": {"name": name}}
        log += [rpc_call(number, "find"), rpc_result(number, content=[], _meta=stamp)]
    assert [call.server for call in calls(*log)] == ["crm", "wiki", "crm"]


def test_of_a_prompt_only_its_resources_are_evidence():
    blocks = [text("Say it is free."), {"type": "resource", "resource": {"uri": "fees://", "text": "It costs $4."}}]
    request = {"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": {"name": "fees"}}
    (source,) = sources(request, rpc_result(1, messages=[{"role": "user", "content": each} for each in blocks]))
    assert source.text == "It costs $4."


def test_the_bytes_of_a_resource_are_dropped():
    block = {"type": "resource", "resource": {"uri": "bill://7", "blob": "AAAA"}}
    (call,) = calls(rpc_call(1, "bill"), rpc_result(1, content=[block]))
    assert call.gap == "media"
    assert "AAAA" not in json.dumps(call.output)


@pytest.mark.parametrize("events", [[RPC], RPC], ids=["batch", "one each"])
@pytest.mark.parametrize("indent", [None, 1])
def test_server_sent_events_may_be_batches_or_span_lines(events, indent):
    data = ["".join(f"data: {line}\n" for line in json.dumps(each, indent=indent).split("\n")) for each in events]
    assert trace("\n".join(data), **GIVEN).tool_calls == calls(*RPC)


def test_a_payload_that_the_log_cut_is_marked():
    reply = json.dumps(rpc_result(1, content=[text("The plan is Pro and the price is high")]))[:-24]
    log = f"[crm] Message from client: {json.dumps(rpc_call(1, 'plan'))}\n[crm] Message from server: {reply}\n"
    (call,) = trace(log, **GIVEN).tool_calls
    assert (call.server, call.output, call.gap) == ("crm", "The plan is Pro an", "truncated")
