import json

import pytest

from tests.core.readers.reading import lines, read, trace
from tests.core.readers.samples import ACCOUNT, ANSWER, MCP_ITEMS
from tests.core.readers.shapes import output_message, reply, text


def chunk(delta, finish_reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return {"id": "chat-1", "object": "chat.completion.chunk", "choices": choices}


def block(index, start, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


HALVES = (ANSWER[:9], ANSWER[9:])
USE = {"type": "mcp_tool_use", "id": "m", "name": "get_account", "input": {}}
STREAMS = {
    "openai-chat": [chunk({"role": "assistant"}), *(chunk({"content": half}) for half in HALVES), chunk({}, "stop")],
    "gemini": [
        {"responseId": "r", "candidates": [{"content": {"role": "model", "parts": [{"text": half}]}} | ending]}
        for half, ending in zip(HALVES, ({}, {"finishReason": "STOP"}), strict=True)
    ],
    "openai-responses": [
        {"type": "response.created", "response": {"id": "r", "output": []}},
        {"type": "response.output_text.delta", "delta": HALVES[0]},
        {"type": "response.output_item.done", "item": output_message(ANSWER)},
        {"type": "response.completed", "response": {"id": "r", "output": [MCP_ITEMS[0], output_message(ANSWER)]}},
    ],
    "anthropic-messages": [
        {"type": "message_start", "message": reply([], None)},
        {"type": "ping"},
        *block(0, USE, {"partial_json": '{"id": '}, {"partial_json": '"A-1"}'}),
        *block(1, {"type": "mcp_tool_result", "tool_use_id": "m", "content": [text(ACCOUNT)]}),
        *block(2, text(""), *({"type": "text_delta", "text": half} for half in HALVES)),
        {"type": "message_stop"},
    ],
}


def server_sent(events):
    return "".join(f"event: next\ndata: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n"


@pytest.mark.parametrize("layout", [lines, server_sent])
@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_gives_its_reply_once(name, layout):
    (record,) = read(layout(STREAMS[name]))
    assert (record.format, record.trace.answer) == (name, ANSWER)
    calls = [(call.arguments, call.output) for call in record.trace.tool_calls]
    assert calls == ([] if name in ("openai-chat", "gemini") else [({"id": "A-1"}, ACCOUNT)])


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_that_ends_early_is_cut_off(name):
    assert trace(lines(STREAMS[name])).incomplete is None
    assert trace(lines(STREAMS[name][:-1])).incomplete == "cut_off"
