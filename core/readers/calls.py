"""A tool call while it is being read: which tool it really was, and what came back."""

import re
from dataclasses import dataclass, field
from typing import Any

from sourcedesk.core.readers.outputs import read_output
from sourcedesk.core.readers.python_repr import parse_repr
from sourcedesk.core.readers.values import Node, as_text, decoded, fold, without_empty
from sourcedesk.core.trace import Gap

UNKNOWN_TOOL = "unknown_tool"

_FINAL_TOOL = re.compile(r"(?:submit|provide|give|return)?final(?:answer|result|response|output)|attemptcompletion")
_STRUCTURED_OUTPUT = "structuredoutput"
_MAYBE_FINAL_TOOLS = frozenset({"finish", "submit", "submitanswer", "done", "respond", "answer"})
"""These end a run in some frameworks, and count only when their argument is called an answer."""
_ANSWER_FIELDS = ("final_answer", "final_result", "answer")

_LOOKUP = r"(?!get|list|find|search|count|describe|create|update|delete)"
_GATEWAY = re.compile(
    _LOOKUP + r".*(?:(?:call|execute|exec|invoke|run|use|proxy)(?:mcp)?tool|(?:mcp|tool)(?:call|execute|invoke))"
)
_SUB_AGENT = re.compile(r"advisor|(?:spawn|wait|multi)agent|(?:delegatework|askquestion)tocoworker|.*subagent")
_MAYBE_SUB_AGENT = re.compile(_LOOKUP + r".*agent")
"""These count only when they are given a task in words."""
_TASK_FIELDS = ("prompt", "request", "input", "task")
_SERVER_FIELDS = ("server_name", "server", "server_id", "server_label")
_TOOL_FIELDS = ("tool_name", "tool", "name")
_ARGUMENT_FIELDS = ("params", "arguments", "args", "parameters", "tool_input", "tool_args", "input")


@dataclass
class Call:
    tool: str
    id: str = ""
    server: str = ""
    arguments: Any = None
    answered: bool = False
    output: Any = None
    is_error: bool = False
    gap: Gap | None = None
    documents: dict[str, dict[str, Any]] | None = None
    """In place of `output`, for a search whose pages are filled in as the answer cites them."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further fields of the native call, such as `title`."""
    _fields: dict[str, Any] | None = None

    @classmethod
    def to(cls, tool: str, arguments: Any = None, call_id: str = "", server: str = "") -> "Call":
        """The call as it reached the real tool, past any gateway or prefixed name."""
        arguments = read_arguments(arguments)
        given = Node(arguments)
        routed = given.text(*_SERVER_FIELDS) and given.text(*_TOOL_FIELDS[:2]) and given.has(*_ARGUMENT_FIELDS)
        if given.text(*_TOOL_FIELDS) and (routed or _GATEWAY.fullmatch(fold(tool[-60:]))):
            tool, server = given.text(*_TOOL_FIELDS), given.text(*_SERVER_FIELDS) or server
            arguments = read_arguments(given.get(*_ARGUMENT_FIELDS))
        if tool.startswith("mcp__") and "__" in tool[5:]:
            server, tool = tool[5:].split("__", 1)
        relayed = {"relayed": True} if _asks_a_model(fold(tool[-60:]), Node(arguments)) else {}
        return cls(tool or UNKNOWN_TOOL, call_id, server, arguments, extra=relayed)

    @classmethod
    def relayed(cls, speaker: str, text: str) -> "Call":
        """Another model's words, which reviewers see and which are no evidence."""
        return cls(speaker, extra={"relayed": True}).answer(text)

    @classmethod
    def search(cls, tool: str, pages: list[Node], call_id: str) -> "Call":
        """A search that the provider ran, of whose pages it may return a snippet or nothing."""
        documents = {}
        for position, page in enumerate(pages):
            text = page.text("text", "content", "snippet")
            known = without_empty(title=page.text("title", "filepath"), url=page.text("url", "uri"))
            documents[str(position)] = known | {"text": text} | ({} if text else {"gap": "missing"})
        unseen = not any(document["text"] for document in documents.values())
        return cls(tool, call_id, answered=True, gap="missing" if unseen else None, documents=documents)

    def answer(self, output: Any, is_error: bool = False, gap: Gap | None = None) -> "Call":
        self.answered, self.output, self.is_error, self.gap = True, output, is_error, gap
        self.changed()
        return self

    def changed(self) -> None:
        self._fields = None

    @property
    def final_answer(self) -> str | None:
        """The answer, if this call is the agent's way of giving one."""
        name, given = fold(self.tool), Node(self.arguments)
        if name in _MAYBE_FINAL_TOOLS:
            return given.text(*_ANSWER_FIELDS, *(("message",) if name == "finish" else ())) or None
        if name == _STRUCTURED_OUTPUT:
            return as_text(self.arguments)
        if not _FINAL_TOOL.fullmatch(name):
            return None
        value = given.get(*_ANSWER_FIELDS)
        if value is None:
            value = next(iter(given.data.values())) if len(given.data) == 1 else given.get("result") or self.arguments
        return as_text(value if value is not None else self.output)

    @property
    def names_its_answer(self) -> bool:
        """Whether it is surely a final answer. `final_result(match="M-7")` may as well look up a football match."""
        if fold(self.tool) in (_STRUCTURED_OUTPUT, "finalanswer", *_MAYBE_FINAL_TOOLS):
            return self.final_answer is not None
        return self.final_answer is not None and Node(self.arguments).has(*_ANSWER_FIELDS, "result", "response")

    def fields(self) -> dict[str, Any]:
        """The native call as it stands now. Answers share the result, so it is never changed afterwards."""
        if self._fields is None:
            if self.documents is not None:
                value: Any = {"results": [dict(document) for document in self.documents.values()]}
                is_error, gap = self.is_error, self.gap
            else:
                output = read_output(self.output)
                value, is_error, gap = output.value, self.is_error or output.is_error, self.gap or output.gap
            self._fields = (
                without_empty(id=self.id, server=self.server, tool=self.tool, arguments=self.arguments)
                | self.extra
                | {"output": "" if value is None else value, "is_error": is_error}
                | {"gap": gap if self.answered else "missing"}
            )
        return self._fields


def _asks_a_model(name: str, arguments: Node) -> bool:
    is_given_a_task = bool(_MAYBE_SUB_AGENT.fullmatch(name) and arguments.text(*_TASK_FIELDS))
    return is_given_a_task or "subagent_type" in arguments or bool(_SUB_AGENT.fullmatch(name))


def read_arguments(recorded: Any) -> Any:
    arguments = decoded(recorded)
    if isinstance(arguments, str) and arguments.startswith("{") and (parsed := parse_repr(arguments)):
        return arguments if parsed.cut_short else parsed.value
    if isinstance(arguments, dict) and isinstance(arguments.get("args"), list) and "kwargs" in arguments:
        # Tracers that wrap a Python function record how it was called.
        positional, named = arguments["args"], Node(arguments["kwargs"]).data
        return ({"input": positional[0] if len(positional) == 1 else positional} if positional else {}) | named
    return arguments
