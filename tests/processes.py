"""Real `sourcedesk` processes on an install of their own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

from sourcedesk.db.engine.schema import open_database
from tests.fakes import LIGHT_MODELS_ENV
from tests.forking import ForkedCommand

ROOT = Path(__file__).parent.parent
PATIENCE = 600
"""Seconds that a test waits for anything. It only keeps a broken test from hanging, and replaces libraries' limits."""


def wait_for(predicate, timeout=PATIENCE):
    """The predicate's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {timeout} s: {predicate}")
        time.sleep(0.05)
    return value


class Desk:
    """An install in `home`, on SQLite there unless given a URL. Leaving it kills the processes that it started."""

    def __init__(self, home, url=None, *, light=True):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.url = url or f"sqlite:///{self.home / 'sourcedesk.db'}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SOURCEDESK_")}
        self.env |= {"SOURCEDESK_HOME": str(self.home), "SOURCEDESK_DATABASE_URL": self.url, "PYTHONPATH": str(ROOT)}
        self.env |= LIGHT_MODELS_ENV if light else {}
        self._logs = {}

    @cached_property
    def database(self):
        return open_database(self.url)

    def run(self, *arguments, env=None, timeout=PATIENCE, **options):
        options = {"capture_output": True, "text": True, "timeout": timeout, "cwd": self.home} | options
        return subprocess.run(self._command(arguments), env=self.env | (env or {}), **options)

    def start(self, *arguments, env=None, **options):
        log = self._new_log()
        with log.open("w") as output:
            options = {"stdout": output, "stderr": output, "cwd": self.home} | options
            process = subprocess.Popen(self._command(arguments), env=self.env | (env or {}), **options)
        self._logs[process] = log
        return process

    def output(self, process):
        return self._logs[process].read_text()

    def tracebacks(self):
        return [text for log in self._logs.values() if "Traceback" in (text := log.read_text())]

    def status(self):
        return json.loads(self.run("status", "--json", check=True).stdout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._logs:
            # Asked first, so that `serve` stops the worker that it started.
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        if "database" in self.__dict__:
            self.database.close()

    def _new_log(self):
        log = self.home / f"process-{len(self._logs)}.log"
        log.write_text("")
        return log

    @staticmethod
    def _command(arguments):
        return [sys.executable, "-m", "sourcedesk", *map(str, arguments)]


class ForkingDesk(Desk):
    """Its commands start at once. A test of start-up itself, or one that needs pipes, takes a plain `Desk`."""

    def run(self, *arguments, env=None, timeout=PATIENCE, check=False):
        with tempfile.TemporaryDirectory() as folder:
            streams = Path(folder, "stdout"), Path(folder, "stderr")
            process = ForkedCommand(arguments, self.env | (env or {}), self.home, *streams)
            try:
                done = subprocess.CompletedProcess(process.args, process.wait(timeout), *map(Path.read_text, streams))
            finally:
                process.kill()
        assert not (check and done.returncode), done
        return done

    def start(self, *arguments, env=None):
        log = self._new_log()
        process = ForkedCommand(arguments, self.env | (env or {}), self.home, log, log)
        self._logs[process] = log
        return process
