"""`sourcedesk serve` as a real process, with its real worker."""

import json
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from sourcedesk.client import ApiError, Client
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.examples.gated_agent import HOLDING_REPLY, SECOND_DRAFT, reply, scripted_model
from tests.browser.serving import ServedDesk
from tests.factories import make_trace
from tests.processes import PATIENCE, wait_for


@pytest.fixture
def desk(sqlite_url, tmp_path):
    with ServedDesk(tmp_path / "home") as served:
        yield served


def ready_worker(desk, other_than=None):
    def find():
        ready = [each.pid for each in live_workers(desk.database) if each.status == "ready" and each.pid != other_than]
        return ready and psutil.Process(ready[0])

    return wait_for(find)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_gates_an_agent_replaces_a_dead_worker_and_stops_cleanly_at_ctrl_c(desk):
    desk.serve()
    command = [sys.executable, "-m", "sourcedesk.examples.gated_agent"]
    agent = subprocess.run(command, env=desk.env | {"SOURCEDESK_URL": desk.address}, capture_output=True, text=True)
    sent = [line.removeprefix("Sent: ") for line in agent.stdout.splitlines() if line.startswith("Sent: ")]
    assert sent == [SECOND_DRAFT], agent
    assert f"proposed (rewritten): {SECOND_DRAFT}" in agent.stdout
    assert "credits get_account_record, but this comes from get_policy" in agent.stdout

    first = ready_worker(desk)
    first.kill()
    second = ready_worker(desk, other_than=first.pid)
    with Client(desk.address) as client:
        [name] = client.submit(make_trace("../a\\b c?d#e//.\n"))
        assert client.get(name, wait=120).released_text == make_trace().answer
        assert [each.type for each in client.decisions() if each.trace_id == name] == ["verdict", "released"]
        with pytest.raises(ApiError, match="different trace") as refusal:
            client.submit(make_trace(name, answer="Something else."))
        assert refusal.value.status == 409

    desk.process.send_signal(signal.SIGINT)
    assert desk.process.wait(PATIENCE) == 0
    assert has_ended(second)
    assert second.pid not in [each.pid for each in live_workers(desk.database)]

    output = desk.output(desk.process)
    logged = [json.loads(line) for line in output.splitlines() if not line.startswith("Sourcedesk is at")]
    assert {"worker ready", "the worker exited and will be restarted", "worker stopped"} <= {
        entry["message"] for entry in logged
    }
    assert "refund" not in output


def test_the_worker_does_not_outlive_a_server_that_was_killed(desk):
    worker = ready_worker(desk.serve())
    desk.process.kill()
    assert wait_for(lambda: has_ended(worker))


def test_the_gated_agent_sends_nothing_while_sourcedesk_is_away():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with Client(f"http://127.0.0.1:{not_listening.getsockname()[1]}") as client:
            assert reply(client, scripted_model, patience=1, wait_for_review=False) == HOLDING_REPLY
