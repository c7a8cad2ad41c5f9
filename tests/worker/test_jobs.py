"""What a worker makes of its jobs, in this process."""

import pytest

from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.queue import jobs
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.traces.outcomes import retry, reverify
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from sourcedesk.worker.db_retry import patiently
from sourcedesk.worker.lines import next_batch
from sourcedesk.worker.run import work_until_idle
from tests.accounting import discrepancies
from tests.factories import ADMIN, add_trace, make_trace, reload
from tests.fakes import HashingEmbedder, WordOverlapJudge, light_verifier


class Choking(Verifier):
    """Raises on any batch with the trace `bad`, quoting it as a library might."""

    def __init__(self):
        super().__init__(embedder=HashingEmbedder(), judge=WordOverlapJudge())

    def verify_many(self, traces, **more):
        for trace in traces:
            if trace.name == "bad":
                raise KeyError(trace.answer)
        return super().verify_many(traces, **more)


class BrokenJudge:
    def judge(self, pairs):
        raise RuntimeError("out of order")


def test_a_trace_that_fails_has_a_cause_stops_no_other_and_can_be_retried(database):
    for name in ("before", "bad", "after"):
        add_trace(database, make_trace(name))

    work_until_idle(database, Settings(), Choking())

    assert [reload(database, name).state for name in ("before", "bad", "after")] == ["released", "failed", "released"]
    assert reload(database, "bad").failure == "The worker met an unexpected KeyError; its log says where."
    assert discrepancies(database) == {}
    assert retry(database, ADMIN) == 1
    work_until_idle(database, Settings(), light_verifier())
    assert (reload(database, "bad").state, reload(database, "bad").failure) == ("released", None)


def test_a_failed_second_verification_leaves_the_first_standing(sqlite_database):
    add_trace(sqlite_database, make_trace("bad"))
    work_until_idle(sqlite_database, Settings(), light_verifier())
    first = reload(sqlite_database, "bad")

    reverify(sqlite_database, ADMIN, ["bad"])
    work_until_idle(sqlite_database, Settings(), Choking())

    after = reload(sqlite_database, "bad")
    assert (after.state, after.run_id, jobs.get_job(sqlite_database, 2).status) == ("released", first.run_id, "failed")


def test_a_model_error_holds_the_answer_until_it_is_verified_again(sqlite_database):
    add_trace(sqlite_database, make_trace("t", answer="Refunds are possible within the window of the Pro plan."))

    work_until_idle(sqlite_database, Settings(), Verifier(embedder=HashingEmbedder(), judge=BrokenJudge()))

    assert (reload(sqlite_database, "t").decision, counts(sqlite_database).held) == ("unavailable", 1)
    assert reverify(sqlite_database, ADMIN, None, only_unavailable=True) == 1
    work_until_idle(sqlite_database, Settings(), light_verifier())
    assert reload(sqlite_database, "t").decision in ("allow", "block")


def test_a_job_of_an_unknown_kind_fails_and_says_so(sqlite_database):
    with sqlite_database.transaction() as session:
        job = jobs.enqueue(session, ADMIN, "translate")

    work_until_idle(sqlite_database, Settings(), light_verifier())

    assert "no job of the kind translate" in jobs.get_job(sqlite_database, job.id).error


def test_urgent_jobs_go_first_and_one_that_cost_a_worker_runs_alone():
    def job(number, lane="bulk", kind=jobs.VERIFY, crashes=0):
        return JobRow(id=number, lane=lane, kind=kind, crashes=crashes)

    waiting = [
        job(1),
        job(2),
        job(3),
        job(4, crashes=1),
        job(5, "urgent", "repair"),
        job(6, "urgent"),
        job(7, "urgent"),
    ]
    batches = []
    while waiting:
        batch = next_batch(waiting, 2)
        batches.append([each.id for each in batch])
        waiting = [each for each in waiting if each not in batch]

    assert batches == [[4], [5], [6, 7], [1, 2], [3]]


def test_patience_outlasts_an_outage_and_runs_out_only_where_it_has_a_limit():
    outcomes = iter([StorageUnavailableError("down"), StorageUnavailableError("down"), "stored"])

    def action():
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return outcome

    with pytest.raises(StorageUnavailableError):
        patiently(action, give_up_after=0)
    assert patiently(action) == "stored"
