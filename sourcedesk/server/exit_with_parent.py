"""Runs a `sourcedesk` command that stops when its parent is gone, even if the parent was killed outright.

The parent holds the other end of standard input and never writes to it.
"""

import os
import runpy
import signal
import sys
import threading


def _take_standard_input() -> int:
    """On Windows, libraries that inspect standard input as they load would wait for our read of it to end."""
    pipe = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _stop_when_orphaned(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_when_orphaned, args=[_take_standard_input()], name="parent", daemon=True).start()
    runpy.run_module("sourcedesk", run_name="__main__")
