"""Runs a `sourcedesk` command that stops when its parent is gone, even if the parent was killed outright.

The parent holds the other end of standard input and never writes to it.
"""

import os
import runpy
import signal
import sys
import threading


def _stop_when_orphaned() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_when_orphaned, name="tether", daemon=True).start()
    runpy.run_module("sourcedesk", run_name="__main__")
