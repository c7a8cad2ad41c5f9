"""The gate proposes a repair for a held answer, and releases nothing by it."""

import pytest

from sourcedesk.core.errors import ModelError
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.queue import jobs
from sourcedesk.db.repairs.deciding import reject_repair
from sourcedesk.db.repairs.reading import list_repairs, open_repair
from sourcedesk.db.repairs.revising import edit_by_hand
from sourcedesk.db.repairs.starting import add_repair
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.core.repair.cases import REPAIRED, blocked_trace
from tests.factories import ADMIN, REVIEWER
from tests.fakes import WordOverlapJudge, light_verifier
from tests.web import web_client


@pytest.fixture
def ask(sqlite_database):
    api = web_client(sqlite_database)
    return lambda repair=True, **fields: api.post(f"/api/v1/gate?wait=0&repair={repair}", json=blocked_trace(**fields))


@pytest.fixture
def work(sqlite_database):
    return lambda: work_until_idle(sqlite_database, Settings(spot_check_share=0, held_sample_share=0), light_verifier())


def settled(ask, work, **fields):
    for _verdict_then_repair in range(2):
        ask(**fields)
        work()
    return ask(**fields)


def test_a_held_answer_comes_back_with_a_text_and_its_faults_and_stays_held(ask, work, sqlite_database):
    ask()
    work()
    waiting = [ask(), ask()]
    assert [(reply.status_code, reply.json()["repair"]) for reply in waiting] == [(202, None)] * 2
    assert [(job.kind, job.lane) for job in jobs.oldest_waiting(sqlite_database)] == [("repair", "live_large")]

    work()
    reply = ask()
    outcome, repair = reply.json(), reply.json()["repair"]
    assert (reply.status_code, outcome["state"], outcome["released_text"]) == (200, "held", None)
    assert (repair["outcome"], repair["answer"], repair["still_held"]) == ("rewritten", REPAIRED, [])
    assert len(repair["faults"]) == 3
    assert repair["faults"][0].startswith("“Ilse Brandt takes prednisolone 45 mg once daily”: The answer says 45 mg;")
    assert ask(repair=False).json()["repair"] is None


def test_a_released_answer_is_not_repaired(ask, work, sqlite_database):
    outcome = settled(ask, work, answer=REPAIRED).json()
    assert (outcome["released_text"], outcome["repair"]) == (REPAIRED, None)
    assert list_repairs(sqlite_database, REVIEWER, "waiting", 10) == ([], 0)


def test_an_answer_that_could_not_be_checked_gets_the_fallback_and_the_cause(ask, work):
    repair = settled(ask, work, incomplete="cut_off").json()["repair"]
    assert (repair["outcome"], "cut off" in repair["faults"][0]) == ("fallback", True)


def test_a_reviewers_unapproved_words_and_a_rejected_repair_never_reach_the_agent(ask, work, sqlite_database):
    settled(ask, work)
    version = open_repair(sqlite_database, REVIEWER, 1).versions[-1]
    edit_by_hand(sqlite_database, REVIEWER, 1, version.id, "Ask Carl about this one.")
    work()
    assert ask().json()["repair"]["answer"] == REPAIRED

    reject_repair(sqlite_database, REVIEWER, 1, None)
    reply = settled(ask, work)
    assert (reply.status_code, reply.json()["repair"]) == (200, None)


def test_a_repair_that_waits_behind_bulk_work_is_hurried_once(ask, work, sqlite_database):
    ask(repair=False)
    work()
    with sqlite_database.transaction() as session:
        add_repair(session, SYSTEM, get_trace(session, "dose"), "bulk")
    ask(), ask()
    assert [job.lane for job in jobs.oldest_waiting(sqlite_database)] == ["bulk", "live_large"]


def test_asking_again_retries_a_repair_that_the_models_failed(ask, work, monkeypatch):
    def fail(self, pairs):
        raise ModelError("The model is gone.")

    ask()
    work()
    ask()
    with monkeypatch.context() as broken:
        broken.setattr(WordOverlapJudge, "judge", fail)
        work()
    assert settled(ask, work).json()["repair"]["answer"] == REPAIRED


def test_an_erased_answer_has_no_repair(ask, work, sqlite_database):
    settled(ask, work)
    erase(sqlite_database, ADMIN, ["dose"])
    assert "prednisolone" not in ask().text
