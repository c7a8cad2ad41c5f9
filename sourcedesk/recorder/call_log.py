"""Writes the calls in a stream of MCP messages to a file that the MCP reader takes."""

import json
import os
import threading
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.formats.mcp import CALL_TOOL, READ_RESOURCE

Side = Literal["client", "server"]

# The handshakes give the server's name. Prompts, sampling and the user's replies to forms stay out of the log.
_LOGGED_REQUESTS = (CALL_TOOL, READ_RESOURCE, "tasks/get", "tasks/result", "initialize", "server/discover")


class CallLog:
    """Never raises once it is open: a fault in recording must not break the agent's connection."""

    def __init__(self, path: Path, server: str | None, limits: Limits, warn: Callable[[str], None]) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(path, "ab", buffering=0, opener=_for_the_owner_only)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from None
        self._origin = {"session": uuid.uuid4().hex[:12]} | ({"server": server} if server else {})
        self._limits = limits
        self._warn = warn
        self._lines: dict[Side, bytearray | None] = {"client": bytearray(), "server": bytearray()}
        """The unfinished line from each side, or None while one that is too long goes by."""
        self._awaited: set[str] = set()
        self._lock = threading.Lock()
        self._failed = False

    def feed(self, side: Side, data: bytes) -> None:
        *ended, rest = data.split(b"\n")
        for piece in ended:
            if line := self._extend(side, piece):
                self._log_line(side, line)
            self._lines[side] = bytearray()
        self._extend(side, rest)

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _extend(self, side: Side, piece: bytes) -> bytearray | None:
        line = self._lines[side]
        if line is not None and len(line) + len(piece) > self._limits.max_record_bytes:
            self._warn(str(self._limits.exceeded("max_record_bytes", "a message was passed on but not logged")))
            line = self._lines[side] = None
        if line is not None:
            line += piece
        return line

    def _log_line(self, side: Side, line: bytearray) -> None:
        try:
            sent = json.loads(line.decode(errors="replace"))
            with self._lock:
                for message in sent if isinstance(sent, list) else [sent]:
                    if isinstance(message, dict) and self._is_about_a_call(side, message):
                        self._write(side, message)
        except (ValueError, RecursionError):
            pass  # Some servers print banners among their messages.

    def _is_about_a_call(self, side: Side, message: dict[str, Any]) -> bool:
        method, request_id = message.get("method"), str(message.get("id"))
        if side == "client":
            if method in _LOGGED_REQUESTS:
                self._awaited.add(request_id)
            return method in _LOGGED_REQUESTS
        if method is not None:
            return str(method).startswith("notifications/tasks")
        awaited = request_id in self._awaited
        self._awaited.discard(request_id)
        return awaited

    def _write(self, side: Side, message: dict[str, Any]) -> None:
        if self._failed or self._file.closed:
            return
        entry = {"time": datetime.now(UTC).isoformat(), **self._origin, "from": side, "message": message}
        unwritten = json.dumps(entry).encode() + b"\n"
        try:
            # One write for a line, so that the recorders of several servers can append to one file.
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            self._failed = True
            self._warn(f"calls are no longer being logged: {error.strerror}")


def _for_the_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
