"""Workers that die, freeze, hang or are told to stop."""

import signal
import sqlite3
from contextlib import closing

import psutil
from sqlalchemy import select

from sourcedesk.db.engine.options import StorageOptions
from sourcedesk.db.queue import dispatch
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.traces.status import backlog
from sourcedesk.worker.heartbeat import Heartbeat
from tests.factories import reload
from tests.faults.scene import go_on, queue, said, settled, stalled, start_worker, wait_until_ready
from tests.faults.scripted import POISON, STALL
from tests.processes import PATIENCE, wait_for


def job_of(desk, name):
    with desk.database.read() as session:
        return session.scalars(select(JobRow).filter_by(trace_id=reload(desk.database, name).id)).one()


def pause(desk, worker):
    """A process that is frozen inside a write keeps SQLite's lock, so this finds a moment between two."""
    while True:
        worker.send_signal(signal.SIGSTOP)
        wait_for(lambda: psutil.Process(worker.pid).status() == psutil.STATUS_STOPPED)
        if not desk.database.is_sqlite:
            return
        try:
            with closing(sqlite3.connect(desk.database.where, timeout=0.5)) as probe:
                probe.execute("BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError:
            worker.send_signal(signal.SIGCONT)


def test_another_worker_takes_over_from_one_that_is_killed_in_mid_job(desk):
    queue(desk, "struck", word=STALL)
    queue(desk, *(f"behind-{number}" for number in range(10)))
    # More than the two of them hold at once.
    workers = [start_worker(desk, worker_batch_size=2) for _ in range(2)]
    victim = stalled(desk, *workers)

    victim.kill()
    victim.wait()
    go_on(desk)

    assert settled(desk).held == 11
    assert job_of(desk, "struck").crashes == 1
    wait_for(lambda: not dispatch.holders(desk.database) and not dispatch.finished(desk.database, 1))


def test_the_default_settings_leave_time_for_a_takeover_within_30_seconds():
    timeout = StorageOptions().worker_timeout_seconds

    assert timeout + 3 * Heartbeat(None, "worker", timeout).interval < 30


def test_a_paused_worker_that_wakes_after_the_takeover_writes_no_second_result(desk):
    queue(desk, "struck", word=STALL)
    workers = [start_worker(desk), start_worker(desk)]
    wait_until_ready(desk, *workers)
    sleeper = stalled(desk, *workers)

    pause(desk, sleeper)
    go_on(desk)
    assert settled(desk).held == 1
    sleeper.send_signal(signal.SIGCONT)
    said(desk, sleeper, "result dropped")

    # The sleeper is fit for work again, which it must do alone.
    [other] = [worker for worker in workers if worker is not sleeper]
    other.terminate()
    assert other.wait(PATIENCE) == 0
    queue(desk, "later")
    assert settled(desk).held == 2


def test_a_trace_that_kills_its_worker_fails_while_its_batch_and_the_rest_go_on(desk):
    queue(desk, "before")
    queue(desk, "poison", word=POISON)
    queue(desk, *(f"after-{number}" for number in range(10)))

    # One at a time, since on a busy machine one might take another for dead, which would count against its jobs.
    statuses = [start_worker(desk, "--until-idle", job_max_crashes=2).wait(PATIENCE) for _ in range(3)]

    assert statuses == [-signal.SIGKILL, -signal.SIGKILL, 0]
    after = settled(desk)
    assert (after.held, after.failed) == (11, 1)
    assert "Its worker died or hung 2 times" in reload(desk.database, "poison").failure


def test_a_worker_that_hangs_on_a_batch_exits_and_says_why(sqlite_desk):
    queue(sqlite_desk, "endless", word=STALL)

    worker = start_worker(sqlite_desk, job_timeout_seconds=0.5)

    assert worker.wait(PATIENCE) == 2
    assert "One batch took more than 0.5 s" in sqlite_desk.output(worker)
    assert reload(sqlite_desk.database, "endless").state == "queued"


def test_ctrl_c_in_mid_job_hands_the_job_back(sqlite_desk):
    queue(sqlite_desk, "interrupted", word=STALL)
    worker = stalled(sqlite_desk, start_worker(sqlite_desk))

    worker.send_signal(signal.SIGINT)

    assert worker.wait(PATIENCE) == 0
    assert (backlog(sqlite_desk.database).queued, job_of(sqlite_desk, "interrupted").crashes) == (1, 0)
    assert (live_workers(sqlite_desk.database), sqlite_desk.tracebacks()) == ([], [])
