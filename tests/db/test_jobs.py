import pytest

from sourcedesk.db.queue import jobs, workers
from sourcedesk.db.queue.dispatch import Delivery
from sourcedesk.db.queue.jobs import JobLostError
from tests.factories import ADMIN

ALIVE, DEAD = 600, -1


def enqueue(database):
    with database.transaction() as session:
        return jobs.enqueue(session, ADMIN, "chore").id


def start(database, worker, job_id, timeout=ALIVE):
    workers.beat(database, worker, timeout, "ready")
    delivery = Delivery(job_id, jobs.get_job(database, job_id).delivery)
    with database.transaction() as session:
        return next(iter(jobs.start(session, worker, [delivery])), None)


def finish(database, job, **options):
    with database.transaction() as session:
        jobs.finish(session, job, **options)


def take_over(database, by="alive"):
    return workers.take_over(
        database, by, 3, lambda session, job, cause: jobs.finish(session, job, "failed", error=cause)
    )


def test_a_job_is_started_by_one_worker_and_finished_once(database):
    job_id = enqueue(database)
    job = start(database, "first", job_id)

    assert start(database, "second", job_id) is None
    assert start(database, "first", job_id) == job
    finish(database, job, result={"by": "first"})
    with pytest.raises(JobLostError):
        finish(database, job, result={"by": "again"})
    assert jobs.get_job(database, job_id).result == {"by": "first"}
    assert not jobs.has_open_jobs(database)


def test_only_a_dead_workers_jobs_are_taken_over_and_its_result_no_longer_counts(database):
    kept, lost = enqueue(database), enqueue(database)
    start(database, "alive", kept)
    stale = start(database, "dead", lost, DEAD)

    assert take_over(database) == [lost]
    fresh = start(database, "alive", lost)

    with pytest.raises(JobLostError):
        finish(database, stale, result={"by": "dead"})
    finish(database, fresh, result={"by": "alive"})
    assert jobs.get_job(database, lost).result == {"by": "alive"}
    assert [worker.id for worker in workers.live_workers(database)] == ["alive"]


def test_a_worker_whose_beat_is_late_does_not_take_itself_for_dead(database):
    job = start(database, "late", enqueue(database), DEAD)

    assert take_over(database, by="late") == []
    finish(database, job)


def test_a_job_fails_once_it_has_cost_three_workers(database):
    job_id = enqueue(database)
    statuses = []

    for attempt in range(3):
        start(database, f"worker-{attempt}", job_id, DEAD)
        take_over(database)
        statuses.append(jobs.get_job(database, job_id).status)

    assert statuses == ["queued", "queued", "failed"]
    assert "3 times" in jobs.get_job(database, job_id).error


def test_a_clean_stop_hands_jobs_back_and_counts_no_crash(database):
    job_id = enqueue(database)
    start(database, "leaving", job_id)

    workers.leave(database, "leaving")

    job = jobs.get_job(database, job_id)
    assert (job.status, job.crashes, workers.live_workers(database)) == ("queued", 0, [])
    assert jobs.waiting(database, [Delivery(job_id, 1)]) == []
    assert [waiting.id for waiting in jobs.waiting(database, [Delivery(job_id, 2)])] == [job_id]
