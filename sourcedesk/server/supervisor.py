"""Keeps one worker process running for as long as the server does."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

log = logging.getLogger(__name__)

# -P keeps the current folder off the module path, where a stray `random.py` would break the worker.
WORKER_COMMAND = (sys.executable, "-P", "-m", "sourcedesk.server.exit_with_parent", "worker")
_STEADY_AFTER_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 60


class Supervisor:
    """Restarts the child whenever it exits, more slowly while it keeps failing."""

    def __init__(
        self, command: Sequence[str] = WORKER_COMMAND, grace_seconds: float = 20, first_pause_seconds: float = 1
    ) -> None:
        self._command = command
        self._grace_seconds = grace_seconds
        self._first_pause_seconds = first_pause_seconds
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, name="supervisor", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def _keep_running(self) -> None:
        pause = self._first_pause_seconds
        while not self._stopping.is_set():
            started = time.monotonic()
            status = self._run_once()
            if self._stopping.is_set():
                return
            if time.monotonic() - started > _STEADY_AFTER_SECONDS:
                pause = self._first_pause_seconds
            log.warning("the worker exited and will be restarted", extra={"status": status, "in_seconds": pause})
            self._stopping.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _run_once(self) -> int | None:
        try:
            # In a session of its own the child does not get the terminal's Ctrl-C, so it is asked to stop only once.
            child = subprocess.Popen(self._command, stdin=subprocess.PIPE, start_new_session=True)
        except OSError:
            log.exception("the worker could not be started")
            return None
        with child:
            while child.poll() is None and not self._stopping.wait(0.2):
                pass
            child.terminate()
            try:
                return child.wait(self._grace_seconds)
            except subprocess.TimeoutExpired:
                log.warning("the worker did not stop in time and was killed; its jobs stay queued")
                child.kill()
                return child.wait()
