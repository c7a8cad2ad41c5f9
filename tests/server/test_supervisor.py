import signal
import sys

import psutil
import pytest

from sourcedesk.server.supervisor import Supervisor
from tests.processes import wait_for


@pytest.fixture
def started(tmp_path):
    """The ids of the children that have started."""
    (tmp_path / "started").touch()
    return lambda: [int(line) for line in (tmp_path / "started").read_text().split()]


@pytest.fixture
def child(tmp_path):
    def command(before="", after="time.sleep(600)"):
        report = f"print(os.getpid(), file=open({str(tmp_path / 'started')!r}, 'a'), flush=True)"
        return [sys.executable, "-S", "-c", f"import os, signal, time\n{before}\n{report}\n{after}"]

    return command


def test_a_child_that_keeps_failing_is_restarted_ever_more_slowly(child, started, caplog):
    with Supervisor(child(after="os._exit(3)"), first_pause_seconds=0.01):
        wait_for(lambda: len(started()) > 2)
    assert [(record.status, record.in_seconds) for record in caplog.records[:2]] == [(3, 0.01), (3, 0.02)]


def test_a_child_that_will_not_stop_is_killed(child, started, caplog):
    with Supervisor(child(before=f"signal.signal({signal.SIGTERM:d}, signal.SIG_IGN)"), grace_seconds=0.05):
        [pid] = wait_for(started)
    assert not psutil.pid_exists(pid)
    assert "was killed" in caplog.text
