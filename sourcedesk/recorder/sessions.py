"""Collects the calls made through client sessions of the `mcp` SDK, whatever their transport."""

from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any, TypeVar, cast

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
        """A stand-in for a connected `Client`, `ClientSession` or `ClientSessionGroup` that records its calls.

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
    def __init__(self, session: Any, server: str | None, recorder: Recorder) -> None:
        self._session = session
        self._server = server
        self._recorder = recorder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    async def call_tool(self, name: str, arguments: dict[str, Any] | None = None, *more: Any, **options: Any) -> Any:
        return await self._recorder._record(
            CALL_TOOL,
            {"name": name, "arguments": arguments},
            self._server_name(),
            lambda: self._session.call_tool(name, arguments, *more, **options),
        )

    async def read_resource(self, uri: Any, *more: Any, **options: Any) -> Any:
        return await self._recorder._record(
            READ_RESOURCE,
            {"uri": str(uri)},
            self._server_name(),
            lambda: self._session.read_resource(uri, *more, **options),
        )

    def _server_name(self) -> str:
        return self._server or getattr(getattr(self._session, "server_info", None), "name", "")
