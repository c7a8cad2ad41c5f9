"""Finds the JSON-RPC message in a line of a text log or a server-sent event stream."""

import json
import re
from typing import Any

from sourcedesk.core.readers.outputs import partial_json
from sourcedesk.core.readers.values import DEEPEST_EMBEDDED, Node, decoded, nests_deeper, without_empty

_LONGEST_PREFIX = 500
_TAG = re.compile(r"\[([^\[\]]{1,80})\]")
_NOT_A_SERVER = re.compile(
    r"[\d\W]|(?:info|debug|warn(?:ing)?|error|trace|client|server|std(?:in|out|err)|in|out|send|sent|recv|request|response)$",
    re.IGNORECASE,
)
_CUT = re.compile(r"(?:\.\.\.|…)? ?\[(?:\d{1,12} chars )?truncated\]")
_NO_PAYLOAD = re.compile(r'Message from client: method="(tools/call|resources/read)" id=(\w{1,40})')


def batch_in(line: str) -> list[Any]:
    """The messages of a JSON-RPC batch in a server-sent event."""
    batch = decoded(line.removeprefix("data:")) if line.startswith("data:") else None
    return batch if isinstance(batch, list) and all("jsonrpc" in Node(message) for message in batch) else []


def message_in(line: str) -> dict[str, Any] | None:
    """The message in a wrapper that the MCP reader knows, or None for any other line."""
    start = line.find("{", 0, _LONGEST_PREFIX)
    prefix = line[: start if start >= 0 else _LONGEST_PREFIX]
    server = next((tag for tag in _TAG.findall(prefix) if not _NOT_A_SERVER.match(tag)), "")
    if omitted := _NO_PAYLOAD.search(prefix):
        return without_empty(server=server, message={"jsonrpc": "2.0", "method": omitted[1], "id": omitted[2]})
    if start < 0:
        return None
    payload = line[start:]
    message, cut_short = _whole(payload), False
    if message is None:
        cut = _CUT.search(payload)
        message, cut_short = partial_json(payload[: cut.start()] if cut else payload), True
        # The id may come last, in the part that a log keeps after its cut.
        if isinstance(message, dict) and (ending := re.search(r'"id": ?"?([\w-]{1,80})"?\}$', payload[-100:])):
            message.setdefault("id", ending[1])
    elif "chars truncated]" in payload:
        cut_short = True
    if not isinstance(message, dict) or not ('"jsonrpc"' in payload or "Message from" in prefix):
        return None
    return without_empty(server=server, cut_short=cut_short, message={"jsonrpc": "2.0"} | message)


def _whole(payload: str) -> Any:
    try:
        message = json.JSONDecoder().raw_decode(payload)[0]
    except (ValueError, RecursionError):
        return None
    return None if nests_deeper(message, DEEPEST_EMBEDDED) else message
