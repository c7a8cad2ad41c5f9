"""Whether an output says that the call itself failed, as many tools do without setting a flag."""

import re
from typing import Any

from sourcedesk.core.readers.values import Node, decoded, fold

_FAILURE = re.compile(
    r"\W{0,12}(?:(?:\w{1,20} )?\w{0,40}(?:error|exception)(?: ?[-(]?\d{1,6}\)?)?(?:\s?:| - |\.?$)"
    r"|(?:an? (?:\w+ )?)?(?:error|exception) (?:executing|calling|running|while|occurred|\d{3}\b)"
    r"|failed to (?!respond|thrive|attend|improve|progress|meet|show)"
    r"|(?:unable to|could not|couldn't|cannot) (?:access|cancel|complete|connect|create|delete|execute|fetch|find"
    r"|get|issue|load|open|parse|process|reach|resolve|retrieve|save|send|update)\b"
    r"|(?:query|request|operation|command|call|execution|connection|authentication) (?:failed|refused)\b"
    r"|(?:permission|access) denied\b|(?:unauthori[sz]ed|forbidden|timeout|rate limit exceeded)(?::|\.?$)"
    r"|(?:[\w,]{1,20} ){1,7}(?:not provided\.?$|must be one of\b|not valid\. please\b)"
    r"|(?:invalid|missing(?: required)?) (?:argument|parameter|input|request)s?\b"
    r"|(?:http )?[45]\d\d:? (?:bad |unauthori|forbidden|not found|too many|internal server|service unav|gateway)"
    r"|(?:\w{1,20} ){0,3}(?:timed out\b|not found\.?$)|traceback \(most recent|tool_use_error>)",
    re.IGNORECASE,
)
_LATER_SUCCESS = re.compile(
    r"(?:\n|\. ).{0,200}?(?<!not )\b(?:succeeded|successfully)\b|\n\W{0,4}(?:ok|sent|done|created|updated|deleted)\b",
    re.IGNORECASE,
)
_LONGEST_FAILURE = 2_000
"""A longer text that starts like a failure is more likely a log or a document about one."""
_ERRORS = ("error", "errors", "errormessage", "exception")
_PAYLOADS = ("output", "result", "response", "content", "data", "body", "text", "message", "status")
_ENVELOPE = frozenset(
    {*_ERRORS, *_PAYLOADS, "detail", "details", "code", "errorcode", "statuscode", "success", "ok", "reason"}
    | {"requestid", "correlationid", "timestamp", "hint", "type", "iserror"}
)


def reports_failure(output: Any) -> bool:
    """One failed item among results, or a record of something that failed, is no failure of the call."""
    output = decoded(output)
    if isinstance(output, str):
        is_short = len(output) <= _LONGEST_FAILURE or output.startswith("Traceback")
        return is_short and bool(_FAILURE.match(output.strip())) and not _LATER_SUCCESS.search(output)
    if isinstance(output, list):
        return len(output) == 1 and reports_failure(output[0])
    node = Node(output)
    has_error = any(node.get(key) for key in _ERRORS)
    is_flagged = node.get("success") is False or node.get("ok") is False or node.word("status").endswith("error")
    if any(value and fold(key) not in _ENVELOPE for key, value in node.data.items()):
        return has_error and is_flagged and not any(isinstance(value, list) and value for value in node.data.values())
    payloads = [payload for key in _PAYLOADS if (payload := node.get(key))]
    if any(isinstance(payload, dict | list) and not reports_failure(payload) for payload in payloads):
        return False
    return has_error or is_flagged or node.flag("isError") or any(map(reports_failure, payloads))
