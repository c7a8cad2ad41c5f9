"""Stands between an MCP client and a stdio server, and passes their bytes on unchanged."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from sourcedesk.core.errors import InputError
from sourcedesk.recorder.call_log import CallLog, Side

_CHUNK = 64 * 1024
_SHELL_SIGNAL_BASE = 128


def relay(command: Sequence[str], log: CallLog) -> int:
    """Run the server on this process's standard streams until it ends, and return its exit status."""
    try:
        # On Windows only `which` finds commands such as npx, which are scripts.
        program = shutil.which(command[0]) or command[0]
        server = subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    except OSError as error:
        raise InputError(f"The server {command[0]} cannot be started: {error.strerror}") from None
    requests, replies = server.stdin, server.stdout
    assert requests is not None
    assert replies is not None
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: server.send_signal(number))

    def pass_requests() -> None:
        with requests:
            _copy(sys.stdin.fileno(), requests.fileno(), "client", log)

    threading.Thread(target=pass_requests, daemon=True).start()
    with replies:
        _copy(replies.fileno(), sys.stdout.fileno(), "server", log)
    status = server.wait()
    return status if status >= 0 else _SHELL_SIGNAL_BASE - status


def _copy(source: int, target: int, side: Side, log: CallLog) -> None:
    with suppress(OSError):  # The other end has gone.
        while data := os.read(source, _CHUNK):
            # Logged first, so that a result is in the file by the time the agent answers from it.
            log.feed(side, data)
            while data:
                data = data[os.write(target, data) :]
    log.feed(side, b"\n")
