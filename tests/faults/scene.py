"""An install with real worker processes, and the steps that the fault tests share."""

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.traces.ingest import submit
from sourcedesk.db.traces.status import counts
from tests.accounting import discrepancies
from tests.factories import make_trace
from tests.processes import wait_for

QUICK = {"SOURCEDESK_NLI_MODEL": "python:tests.faults.scripted:ScriptedJudge", "SOURCEDESK_WORKER_TIMEOUT_SECONDS": "2"}


def queue(desk, *names, word="usual"):
    """Traces that no source bears out, so that any release is an accident."""
    for name in names:
        answer = f"The plan has {word} benefits, namely travel insurance covering every {name}."
        submit(desk.database, SYSTEM, make_trace(name, answer=answer), lane="bulk")


def start_worker(desk, *arguments, **settings):
    env = QUICK | {f"SOURCEDESK_{name.upper()}": str(value) for name, value in settings.items()}
    return desk.start("worker", *arguments, env=env)


def wait_until_ready(desk, *workers):
    pids = {worker.pid for worker in workers}
    wait_for(lambda: pids <= {row.pid for row in live_workers(desk.database) if row.status == "ready"})


def stalled(desk, *workers):
    """The one of these that is in the middle of a stalling trace."""
    return wait_for(lambda: next((w for w in workers if (desk.home / f"stalled-{w.pid}").exists()), None))


def go_on(desk):
    (desk.home / "go-on").touch()


def said(desk, process, words):
    return wait_for(lambda: words in desk.output(process))


def settled(desk):
    """The counts once nothing is queued, and every trace is accounted for exactly once."""
    wait_for(lambda: not counts(desk.database).queued)
    assert discrepancies(desk.database) == {}
    assert desk.tracebacks() == []
    return counts(desk.database)
