"""Gemini's Interactions API: typed steps, after the input that started them."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.readers import blocks
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft, Format
from sourcedesk.core.readers.formats import gemini
from sourcedesk.core.readers.metadata import metadata_in
from sourcedesk.core.readers.stops import incomplete_in
from sourcedesk.core.readers.turns import add_message
from sourcedesk.core.readers.values import Node

_ROLES = {"user_input": "user", "system_input": "system", "model_output": "assistant"}


def _interaction(record: Node) -> Node:
    return record.child("response") or record


def _matches(record: Node) -> bool:
    return any(step.word("type") in _ROLES for step in _interaction(record).children("steps"))


def _read(record: Node, context: Context) -> Iterator[Draft]:
    interaction, conversation = _interaction(record), Conversation(context)
    request = record.child("request") or interaction
    conversation.metadata = metadata_in(interaction, request)
    conversation.system(request.text("system_instruction"))
    if interaction.get("previous_interaction_id") or request.get("previous_interaction_id"):
        conversation.warn("it continues an earlier interaction, whose tool calls are not in this record")
    steps = interaction.children("steps")
    # One that is fetched again lists its input among its steps.
    if not any(step.word("type") == "user_input" for step in steps):
        _add_steps(conversation, _input_steps(request))
        conversation.expect_reply()
    _add_steps(conversation, steps)
    conversation.stop_last(incomplete_in(interaction))
    return conversation.drafts(gemini.FORMAT, interaction.text("id"))


def _input_steps(request: Node) -> list[Node]:
    given = request.children("input") or [request.child("input")]
    is_steps = any(each.word("type") in _ROLES or "call_id" in each for each in given)
    return given if is_steps else [Node({"type": "user_input", "content": request.get("input")})]


def _add_steps(conversation: Conversation, steps: list[Node]) -> None:
    for step in steps:
        if message := _message(step):
            add_message(conversation, Node(message), whole=False)


def _message(step: Node) -> dict[str, Any] | None:
    kind = step.word("type")
    if kind in _ROLES:
        content = [part.without("annotations") for part in step.children("content")] or step.get("content")
        return {"role": _ROLES[kind], "content": content, "status": "failed" if step.get("error") else None}
    tool = step.text("name") or kind.rpartition("_")[0]
    if kind.endswith("_call"):
        call = blocks.call(step.text("id"), tool, step.get("arguments"), inside_reply=kind != "function_call")
        return {"role": "assistant", "content": [call | {"extras": {"server_label": step.text("server_name")}}]}
    if kind.endswith("_result"):
        output = step.get("result")
        gap = "missing" if output is None or tool in gemini.UNSEEN_RESULTS else None
        result = blocks.result(step.text("call_id"), tool, None if gap else output, step.flag("is_error"))
        return {"role": "tool", "content": [result | {"gap": gap}]}
    return None


INTERACTION = Format(gemini.FORMAT, _matches, _read)
