"""The Agent Trajectory Interchange Format: steps, each with its calls and what was observed."""

from collections.abc import Iterator

from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, Format
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.turns import add_message
from sourcedesk.core.readers.values import Node

FORMAT = "atif"


def _read(record: Node, context: Context) -> Iterator[Draft]:
    conversation = Conversation(context)
    conversation.metadata = metadata_in(record, record.child("agent"))
    for step in record.children("steps"):
        calls = [
            {"id": call.text("tool_call_id"), "name": call.text("function_name"), "args": call.get("arguments")}
            for call in step.children("tool_calls")
        ]
        message = {"role": step.get("source"), "content": step.get("message"), "tool_calls": calls}
        add_message(conversation, Node(message))
        for result in step.child("observation").children("results"):
            call = conversation.result(result.text("source_call_id"), result.get("content"))
            # What the system observes on its own is a summary or a sub-agent's report.
            if result.get("subagent_trajectory_ref") or step.word("source") == "system":
                call.extra["relayed"] = True
    return conversation.drafts(FORMAT, record.text("session_id", "trajectory_id"))


ATIF = Format(FORMAT, lambda record: record.word("schema_version").startswith("atif") and "steps" in record, _read)
