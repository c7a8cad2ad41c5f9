"""Raw MCP traffic: JSON-RPC messages, bare or in a recorder's wrapper. It holds calls, but no question or answer."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import gap_warnings
from sourcedesk.core.readers.format import Context, Draft, GatheredFormat
from sourcedesk.core.readers.records import AnswerNeededError
from sourcedesk.core.readers.values import Node, as_text, decoded, without_empty

FORMAT = "mcp-jsonrpc"
CALL_TOOL = "tools/call"
READ_RESOURCE = "resources/read"
GET_PROMPT = "prompts/get"

_SERVER_INFO = "io.modelcontextprotocol/serverInfo"
_WRAPPED_IN = ("request", "response", "message", "payload", "data", "body", "raw", "msg")
_MOST_OPEN_WITH_ONE_ID = 50
_SERVER_REQUESTS = ("sampling/createMessage", "elicitation/create", "roots/list", "ping")


def _is_rpc(node: Node) -> bool:
    return "jsonrpc" in node or node.text("method") in (CALL_TOOL, READ_RESOURCE, "initialize", "tools/list")


def _matches(record: Node) -> bool:
    if _is_rpc(record) or any(_is_rpc(record.child(key)) for key in _WRAPPED_IN if key in record):
        return True
    return any(_is_rpc(entry.child("request")) for entry in record.children("interactions")[:5])


def _split(record: Node) -> Iterator[tuple[str, dict[str, Any]]]:
    for entry in record.children("interactions") or [record]:
        origin = without_empty(
            session=entry.text("session", "session_id"),
            server=entry.text("server", "server_name") or record.child("metadata").child("server_info").text("name"),
            cut_short=entry.flag("cut_short") or None,
        )
        request, response = entry.child("request"), entry.child("response")
        if _is_rpc(entry):
            messages = [entry.data]
        elif request and response and not response.has("result", "error"):
            messages = [request.data | {"id": 0}, {"id": 0, "result": response.data}]
        else:
            messages = [inner for key in _WRAPPED_IN if isinstance(inner := decoded(entry.get(key)), dict)]
        for message in messages:
            yield "", origin | {"message": message}


@dataclass
class _Request:
    method: str
    id: Any
    handshakes: int
    """How often its session had been opened before it. Ids start again each time."""
    call: Call | None = None


@dataclass
class Exchange:
    """Follows the messages between one client and its servers."""

    calls: list[Call] = field(default_factory=list)
    _pending: dict[tuple[str, str], list[_Request]] = field(default_factory=lambda: defaultdict(list))
    _tasks: dict[tuple[str, str], Call] = field(default_factory=dict)
    _servers: dict[str, str] = field(default_factory=dict)
    _renamed: set[str] = field(default_factory=set)
    """Sessions whose server was named by the user, which outranks the name that it gives itself."""
    _own_names: set[str] = field(default_factory=set)
    """The names that servers gave themselves. Such a name on a call is a guess until its result confirms it."""
    _interim: set[int] = field(default_factory=set)
    """The calls that give no evidence."""
    _handshakes: Counter[str] = field(default_factory=Counter)
    is_ambiguous: bool = False
    """Two calls with one id were open at once, so their results could only be paired by order."""

    def add(self, message: Node, session: str = "", server: str = "", cut_short: bool = False) -> None:
        session = session or server
        if server:
            self._servers[session] = server
            self._renamed.add(session)
        method, params = message.text("method"), message.child("params")
        if method.startswith("notifications/tasks") and (call := self._tasks.get((session, params.text("taskId")))):
            self._task_status(call, params)
        elif method and message.text("id"):
            self._handshakes[session] += method == "initialize"
            sent = _Request(
                method, message.get("id"), self._handshakes[session], self._call_of(method, params, session)
            )
            self._pending[session, message.text("id")].append(sent)
        elif message.has("result", "error") and (request := self._request_for(message, session)):
            self._respond(request, message, session)
            if cut_short and request.call:
                request.call.gap = "truncated"

    def finished_calls(self) -> list[Call]:
        return [call for call in self.calls if id(call) not in self._interim and not call.names_its_answer]

    def _call_of(self, method: str, params: Node, session: str) -> Call | None:
        server = self._servers.get(session, "")
        if method == CALL_TOOL:
            call = Call.to(params.text("name"), params.get("arguments"), server=server)
        elif method == READ_RESOURCE:
            call = resource_call(params.text("uri"), server)
        elif method == GET_PROMPT:
            call = Call(GET_PROMPT, server=server, arguments=params.without("_meta"))
            self._interim.add(id(call))
        else:
            return (
                self._tasks.get((session, params.text("taskId"))) if method in ("tasks/get", "tasks/result") else None
            )
        self.calls.append(call)
        return call

    def _request_for(self, response: Node, session: str) -> _Request | None:
        """The unanswered request of that id. Ids coincide: each server, and the client, numbers its own."""
        waiting = self._pending.get((session, response.text("id")))
        if not waiting:
            return None
        result = response.child("result")
        is_tool_result = isinstance(result.get("content"), list) and "role" not in result
        recent = waiting[-_MOST_OPEN_WITH_ONE_ID:]

        def fit(request: _Request) -> tuple[bool, bool, int]:
            is_expected = request.call is not None if is_tool_result else request.method in _SERVER_REQUESTS
            return request.id == response.get("id"), is_expected, request.handshakes

        fits = [fit(request) for request in recent]
        best = max(fits)
        if session:  # One client reuses an id only after giving up on it.
            return waiting.pop(-1 - fits[::-1].index(best))
        self.is_ambiguous |= is_tool_result and fits.count(best) > 1
        return waiting.pop(fits.index(best) - len(recent))

    def _respond(self, request: _Request, response: Node, session: str) -> None:
        result, call = response.child("result"), request.call
        name = (result.child("serverInfo") or result.child("_meta").child(_SERVER_INFO)).text("name")
        if name and session not in self._renamed:
            self._servers[session] = name
            if call and (not call.server or call.server in self._own_names):
                call.server = name
            self._own_names.add(name)
        if call is None:
            return
        task = result.child("task") or (result if result.word("resultType") == "task" else Node(None))
        if request.method == GET_PROMPT:
            self._take_embedded_resources(call, result)
        elif request.method == "tasks/get":
            self._task_status(call, result)
        elif error := response.get("error"):
            call.answer(Node(error).text("message") or as_text(error), is_error=True)
        elif task.text("taskId"):
            self._tasks[session, task.text("taskId")] = call
            self._task_status(call, task)
        elif result.word("resultType") == "input_required":
            self._interim.add(id(call))  # The client sends the call again with what was asked for.
        else:
            give_result(call, result)

    def _take_embedded_resources(self, call: Call, prompt: Node) -> None:
        """The rest of a prompt is wording for the model, and no record of anything."""
        contents = (message.child("content") for message in prompt.children("messages"))
        if resources := [block.data for block in contents if block.word("type") in ("resource", "resource_link")]:
            call.answer({"content": resources})
            self._interim.discard(id(call))

    def _task_status(self, call: Call, task: Node) -> None:
        if task.child("result"):
            give_result(call, task.child("result"))
        elif task.word("status") in ("failed", "cancelled"):
            cause = task.child("error").text("message") or task.text("statusMessage")
            call.answer(cause or f"The task's status is {task.word('status')}.", is_error=True)


def resource_call(uri: str, server: str = "") -> Call:
    return Call(READ_RESOURCE, server=server, arguments={"uri": uri}, extra=without_empty(title=uri, url=uri))


def give_result(call: Call, result: Node) -> None:
    if "contents" in result:
        blocks = [{"type": "resource", "resource": content} for content in result.items("contents")]
        call.answer({"content": blocks})
    else:
        known = without_empty(content=result.get("content"), structuredContent=result.get("structuredContent"))
        call.answer(known or result.get("toolResult"), result.flag("isError"), None if result else "missing")


def draft_with_given_answer(calls: list[Call], context: Context, what: str) -> Draft:
    if not context.answer:
        raise AnswerNeededError(f"{what} tool calls but no answer; give the question and the answer")
    fields = [call.fields() for call in calls[: context.limits.max_sources + 1]]
    return Draft(
        {"question": context.question or "", "answer": context.answer, "tool_calls": fields}, gap_warnings(fields)
    )


def _read(parts: list[Node], context: Context) -> Iterator[Draft]:
    exchange = Exchange()
    for part in parts:
        exchange.add(part.child("message"), part.text("session"), part.text("server"), part.flag("cut_short"))
    if all(call.tool == GET_PROMPT and not call.answered for call in exchange.calls):
        raise InputError("this MCP log has no tools/call or resources/read request, so it holds no evidence")
    draft = draft_with_given_answer(exchange.finished_calls(), context, "a raw MCP log holds")
    draft.fields["metadata"] = {"format": FORMAT}
    if exchange.is_ambiguous:
        draft.warnings.append("request ids are ambiguous: calls that share one were paired with results by order")
    yield draft


MCP = GatheredFormat(FORMAT, _matches, _split, _read)
