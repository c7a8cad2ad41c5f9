"""A file has the ids and fingerprints that 0.1.0 gave it, so what was stored or erased then is known again."""

import json

import pytest

from sourcedesk.core.readers import read_file
from sourcedesk.core.trace import Trace

ASKED = {"role": "user", "content": "When does it ship?"}
SAID = {"role": "assistant", "content": "On Monday."}
SESSION = {"sessionId": "5e551011-aaaa", "version": "2.0.1"}
SPAN_ATTRIBUTES = {
    "openinference.span.kind": "LLM",
    "llm.model_name": "m-1",
    "session.id": "s-1",
    "user.id": "u-1",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": ASKED["content"],
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": SAID["content"],
}
FILES = {
    "chat": [{"model": "m-1", "user": "u-1", "tags": ["web"], "messages": [ASKED, SAID]}],
    "response": [
        {
            "request": {"model": "m-1", "messages": [ASKED]},
            "response": {"id": "chatcmpl-0123456789", "choices": [{"message": SAID, "finish_reason": "stop"}]},
        }
    ],
    "claude-code": [
        SESSION | {"type": "user", "uuid": "1", "message": ASKED},
        SESSION | {"type": "assistant", "uuid": "2", "message": SAID | {"model": "m-1"}},
    ],
    "spans": [{"name": "llm", "context": {"trace_id": "ab" * 16, "span_id": "cd" * 8}, "attributes": SPAN_ATTRIBUTES}],
    "native": [{"answer": "On Monday.", "tool_calls": [], "metadata": {"format": "openai-chat", "model": "m-1"}}],
}
RECORDED = {
    "chat": ("openai-chat-b965b5d184ca", "a02196b644eeea6217666ef977c14595d1215a1d41690ce5c24293deb4e1f1fa"),
    "response": ("chatcmpl-0123456789", "ddbe83972b7066b8a916fad3f28c0ec8e776c347dc6d843deedd8f1a71228800"),
    "claude-code": ("5e551011-12cbd593b882", "6a73a3f50014113576d245b16d1a3e6284ebefb8d4d360b419a1fe68c9c230d2"),
    "spans": ("abababababababababababababababab", "a1db8fe605a17a1bd91fcea96151b9cd6e36d8fbf3e588ff6bf191b4db65e2fd"),
    "native": ("t-49467697e5a287be", "49467697e5a287be5f9ba878aebb4fd1dc9a4739ee04272c13086f00dd2b4ef5"),
}


def read(folder, lines):
    path = folder / "traces.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    [record] = read_file(path)
    return record.trace


@pytest.mark.parametrize("name", FILES)
def test_a_file_and_its_conversion_keep_their_recorded_identity(tmp_path, name):
    trace = read(tmp_path, FILES[name])
    assert trace.metadata["model"] == "m-1"
    assert (trace.name, trace.fingerprint) == RECORDED[name]
    converted = read(tmp_path, [trace.to_dict()])
    assert (converted.name, converted.fingerprint) == RECORDED[name]


def test_other_metadata_still_tells_traces_apart(tmp_path):
    trace = read(tmp_path, FILES["chat"])
    tagged = Trace.parse(trace.to_dict() | {"metadata": trace.metadata | {"ward": "4"}})
    assert tagged.fingerprint != trace.fingerprint
