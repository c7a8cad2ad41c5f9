"""`sourcedesk` processes that are forked from one which has done their imports, since those take most of their time."""

import multiprocessing
import os
import runpy
import subprocess
import sys
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


class ForkedCommand:
    """The part of `subprocess.Popen` that the tests use. Its output is appended to files."""

    def __init__(self, arguments, env, cwd, stdout, stderr):
        self.args = list(map(str, arguments))
        with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent.parent)):
            forkserver.ensure_running()
        self._process = _CONTEXT.Process(target=_run, args=(self.args, env, cwd, stdout, stderr))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(arguments, env, cwd, stdout, stderr):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for stream, path in ((sys.stdout, stdout), (sys.stderr, stderr)):
        with path.open("ab") as file:
            os.dup2(file.fileno(), stream.fileno())
    sys.argv[1:] = arguments
    runpy.run_module("sourcedesk", run_name="__main__")
