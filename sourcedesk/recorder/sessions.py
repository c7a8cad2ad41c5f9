"""Collects the calls made through client sessions of the `mcp` SDK, whatever their transport."""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from typing import Any, Self, TypeVar, cast

from pydantic_core import to_jsonable_python

from sourcedesk.core.readers.formats.mcp import CALL_TOOL, READ_RESOURCE, Exchange
from sourcedesk.core.readers.values import Node
from sourcedesk.core.trace import Trace

Session = TypeVar("Session")


class Recorder:
    """The evidence of one conversation. Make a new one for each, even where they share a session."""

    def __init__(self) -> None:
        self._exchange = Exchange()
        self._numbers = count(1)

    def wrap(self, session: Session, server: str | None = None) -> Session:
        """A stand-in for a `Client`, `ClientSession` or `ClientSessionGroup` that records its calls.

        `server` replaces the name that the server gives itself.
        """
        return cast(Session, _RecordedSession(session, server, self))

    def trace(self, answer: str, question: str = "", **fields: Any) -> Trace:
        """The answer with every call so far. `fields` are further fields of a trace, such as `id` or `metadata`."""
        calls = [call.fields() for call in self._exchange.finished_calls()]
        return Trace.parse({**fields, "question": question, "answer": answer, "tool_calls": calls})

    async def _record(
        self, method: str, params: dict[str, Any], server: str, send: Callable[[], Awaitable[Any]]
    ) -> Any:
        number = next(self._numbers)

        def note(**message: Any) -> None:
            # A copy, since the agent may go on to change its arguments or the result.
            copied = to_jsonable_python(message, by_alias=True, bytes_mode="base64", fallback=str)
            self._exchange.add(Node(copied | {"id": number}), server=server)

        note(method=method, params=params)
        try:
            result = await send()
        except Exception as error:
            note(error={"message": str(error) or type(error).__name__})
            raise
        note(result=result.model_dump(mode="json", by_alias=True, exclude_none=True))
        return result


class _RecordedSession:
    """Every session that can be reached through it is recorded too."""

    def __init__(self, session: Any, server: str | None, recorder: Recorder) -> None:
        self._wrapped = session
        self._server = server
        self._recorder = recorder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._wrapped, name)

    async def __aenter__(self) -> Self:
        await self._wrapped.__aenter__()
        return self

    async def __aexit__(self, *failure: object) -> Any:
        return await self._wrapped.__aexit__(*failure)

    @property
    def session(self) -> Any:
        return self._wrap(self._wrapped.session)

    @property
    def sessions(self) -> list[Any]:
        return list(map(self._wrap, self._wrapped.sessions))

    async def connect_to_server(self, *arguments: Any, **options: Any) -> Any:
        return self._wrap(await self._wrapped.connect_to_server(*arguments, **options))

    async def connect_with_session(self, server_info: Any, session: Any) -> Any:
        return self._wrap(await self._wrapped.connect_with_session(server_info, _unwrapped(session)))

    async def disconnect_from_server(self, session: Any) -> None:
        await self._wrapped.disconnect_from_server(_unwrapped(session))

    async def call_tool(self, name: str, arguments: dict[str, Any] | None = None, *more: Any, **options: Any) -> Any:
        # A group has no public way to say which of its servers has a tool, and may have renamed the tool.
        member = getattr(self._wrapped, "_tool_to_session", {}).get(name)
        return await self._recorder._record(
            CALL_TOOL,
            {"name": self._wrapped.tools[name].name if member else name, "arguments": arguments},
            self._server_name(member or self._wrapped),
            lambda: self._wrapped.call_tool(name, arguments, *more, **options),
        )

    async def read_resource(self, uri: Any, *more: Any, **options: Any) -> Any:
        return await self._recorder._record(
            READ_RESOURCE,
            {"uri": str(uri)},
            self._server_name(self._wrapped),
            lambda: self._wrapped.read_resource(uri, *more, **options),
        )

    async def send_request(self, request: Any, *more: Any, **options: Any) -> Any:
        send = partial(self._wrapped.send_request, request, *more, **options)
        if getattr(request, "method", None) not in (CALL_TOOL, READ_RESOURCE):
            return await send()
        params = request.params.model_dump(mode="json", by_alias=True, exclude_none=True)
        return await self._recorder._record(request.method, params, self._server_name(self._wrapped), send)

    def _wrap(self, session: Any) -> Any:
        return self._recorder.wrap(session, self._server)

    def _server_name(self, session: Any) -> str:
        return self._server or getattr(getattr(session, "server_info", None), "name", "")


def _unwrapped(session: Any) -> Any:
    return session._wrapped if isinstance(session, _RecordedSession) else session
