"""Structured logs that hold ids and never the text of a trace.

Our own code logs a constant message with ids in `extra`. Other libraries quote what they were given (SQL parameters,
request bodies, prompts), and so does any error's message, so those parts are dropped before a handler sees them.
"""

import json
import logging
import os
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sourcedesk.db.access.options import AccessOptions

FOREIGN_HANDLER_FORMAT = "%(line)s"
"""For libraries that insist on a handler of their own but accept a format."""

_RECORD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime", "line", "color_message"}
_INNERMOST_FRAMES = 6


def _is_ours(record: logging.LogRecord) -> bool:
    return (record.name or "").partition(".")[0] == "sourcedesk"


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        fields = {key: value for key, value in vars(record).items() if key not in _RECORD_ATTRIBUTES}
        if self._as_json:
            entry = {"time": time, "level": level, "logger": record.name, "pid": record.process, "message": message}
            return json.dumps(entry | fields, default=str)
        details = "".join(f" {key}={json.dumps(value, default=str)}" for key, value in fields.items() if key != "at")
        return f"{time[11:19]} {level:<7} {message}{details}"


def _drop_quoted_text(record: logging.LogRecord) -> None:
    if not _is_ours(record):
        # With arguments the message is a constant template. Without, the values may already be in it.
        is_template = isinstance(record.msg, str) and bool(record.args)
        record.msg = record.msg if is_template else f"message from {record.name} withheld"
        record.args = ()
        record.origin = f"{record.filename}:{record.lineno}"
    if record.exc_info and record.exc_info[1] is not None:
        error = record.exc_info[1]
        record.error = type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-_INNERMOST_FRAMES:]
        record.at = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    record.exc_info = record.stack_info = None


def configure_logging(options: AccessOptions) -> None:
    """Send every logger's output to standard error. `SOURCEDESK_DEBUG=1` keeps full messages and tracebacks."""
    as_json = options.log_format == "json" or (options.log_format == "auto" and not sys.stderr.isatty())
    debugging = bool(os.environ.get("SOURCEDESK_DEBUG"))
    formatter = logging.Formatter("%(levelname)s %(name)s %(message)s") if debugging else _Formatter(as_json)

    def make_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = logging.LogRecord(*args, **kwargs)
        if record.name:
            if not debugging:
                _drop_quoted_text(record)
            if not _is_ours(record):
                record.line = formatter.format(record)
        return record

    logging.setLogRecordFactory(make_record)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("sourcedesk").setLevel(options.log_level.upper())
    # DBOS adds a plain-text handler to its logger unless there is one.
    queue_log = logging.getLogger("dbos")
    queue_log.handlers, queue_log.propagate = [handler], False
    threading.excepthook = _log_thread_failure


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    if not isinstance(failure.exc_value, SystemExit):
        logging.getLogger(__name__).error("a thread failed", exc_info=failure.exc_value)
