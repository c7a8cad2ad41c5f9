from concurrent.futures import ThreadPoolExecutor

import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.feed import announced_state, get_outcome, list_announcements
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.disputes import cases_for_admin
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.history import answer_history, candidates_of, raw_trace
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.listing import list_queue
from sourcedesk.db.reviews.opening import keep_reservation, open_answer, open_next
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.reversal import WouldReleaseError, undo
from sourcedesk.db.reviews.sampling import is_drawn
from sourcedesk.db.traces.states import StaleError
from tests.db.reviews.helpers import (
    ALL_FINE,
    COLLEAGUE,
    FIRST,
    OPTIONS,
    SECOND,
    SECOND_WRONG,
    add,
    add_sampled,
    events_by_people,
    labels,
    review,
    reviews,
)
from tests.factories import ADMIN, REVIEWER, reload

EXPIRES_AT_ONCE = ReviewOptions(reservation_seconds=1e-9)
ALWAYS_TWICE = ReviewOptions(second_review_share=1)


def test_reviewers_at_once_decide_every_answer_exactly_once(database):
    names = [add(database, f"t{number}").name for number in range(12)]

    def work(actor):
        while answer := open_next(database, actor, OPTIONS):
            decide(database, actor, OPTIONS, answer.seen, "block")

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [Actor(f"reviewer-{number}", "reviewer") for number in range(4)]))
    assert sorted(reload(database, row.trace_id).name for row in reviews(database)) == sorted(names)


def test_a_reserved_answer_is_read_only_for_a_colleague(sqlite_database):
    add(sqlite_database, "t")
    open_answer(sqlite_database, REVIEWER, OPTIONS, "t")
    theirs = open_answer(sqlite_database, COLLEAGUE, OPTIONS, "t")
    assert (theirs.holder, theirs.may_decide) == ("rosa", False)
    with pytest.raises(StaleError, match="rosa has this answer open"):
        decide(sqlite_database, COLLEAGUE, OPTIONS, theirs.seen, "block")


def test_after_a_reservation_expires_the_late_decision_is_refused(database):
    add(database, "t")
    late = open_answer(database, REVIEWER, EXPIRES_AT_ONCE, "t").seen
    assert open_next(database, COLLEAGUE, OPTIONS).trace.name == "t"
    assert not keep_reservation(database, REVIEWER, OPTIONS, late)
    review(database, "t", actor=COLLEAGUE)
    with pytest.raises(StaleError, match="carl acted on it, and it is now rejected"):
        decide(database, REVIEWER, OPTIONS, late, "allow", reason="supported")
    assert reload(database, "t").state == "rejected"


def test_a_stale_save_does_not_wipe_a_colleagues_labels(sqlite_database):
    add(sqlite_database, "t")
    late = open_answer(sqlite_database, REVIEWER, EXPIRES_AT_ONCE, "t").seen
    theirs = open_answer(sqlite_database, COLLEAGUE, EXPIRES_AT_ONCE, "t").seen
    save_work(sqlite_database, COLLEAGUE, EXPIRES_AT_ONCE, theirs, Work(labels=(GivenLabel(*FIRST, "unsupported"),)))
    with pytest.raises(StaleError):
        save_work(sqlite_database, REVIEWER, OPTIONS, late, Work())
    assert labels(sqlite_database) == [(FIRST, "unsupported", "person")]


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
def test_the_share_drawn_is_the_share_asked_for_and_draws_are_independent(share):
    drawn = [name for name in map(str, range(20_000)) if is_drawn(name, "held_sample", share)]
    assert len(drawn) / 20_000 == pytest.approx(share, abs=0.01)
    assert sum(is_drawn(name, "second", 0.5) for name in drawn) == pytest.approx(len(drawn) / 2, rel=0.1)


def test_a_spot_check_needs_every_claim_labelled_and_a_failed_one_retracts(database):
    add_sampled(database, "t", ["supported"])
    assert open_next(database, REVIEWER, OPTIONS).seen.blind
    with pytest.raises(InputError, match="every claim"):
        review(database, "t", labels=SECOND_WRONG[1:])
    review_id = review(database, "t", labels=SECOND_WRONG)

    [row] = reviews(database)
    assert (row.sampling, row.sampling_probability, row.blind, row.machine_decision) == ("spot_check", 1, True, "allow")
    assert events_by_people(database)[-1] == ("rosa", "release_rejected", "released", "rejected")
    assert labels(database) == [(FIRST, "supported", "person"), (SECOND, "unsupported", "person")]

    with pytest.raises(WouldReleaseError):
        undo(database, REVIEWER, review_id, 0)
    undo(database, REVIEWER, review_id, 0, may_release=True)
    assert (reload(database, "t").state, open_next(database, REVIEWER, OPTIONS).seen.task) == ("released", "sample")

    review(database, "t", labels=SECOND_WRONG)
    assert [row.blind for row in reviews(database)] == [True, False]


def test_nothing_gives_away_a_blind_verdict(sqlite_database):
    trace = add_sampled(sqlite_database, "t", labels=[{"start": 0, "end": 5, "label": "contradicted"}])
    [row] = list_queue(sqlite_database, REVIEWER, QueueFilter()).rows
    assert (row.state, row.risk, row.held_verdicts) == ("blind", None, {})
    for telling in ({"state": "held"}, {"verdict": "wrong_source"}, {"decision": "block"}):
        assert list_queue(sqlite_database, REVIEWER, QueueFilter(**telling)).rows == []
    assert "contradicted" not in raw_trace(sqlite_database, REVIEWER, trace.id)
    with pytest.raises(NotAllowedError):
        answer_history(sqlite_database, REVIEWER, trace.id)
    with pytest.raises(NotAllowedError):
        candidates_of(sqlite_database, REVIEWER, trace.id, 0)


def test_the_api_hides_a_blind_verdict_from_a_reviewer_but_not_from_a_program(sqlite_database):
    add_sampled(sqlite_database, "t")
    announce_due(sqlite_database, AccessOptions())
    for read in (get_outcome, announced_state):
        with pytest.raises(NotAllowedError, match="blind review"):
            read(sqlite_database, REVIEWER, "t")
    assert list_announcements(sqlite_database, REVIEWER).decisions == ()

    program = Actor("token:agent", "reviewer")
    assert get_outcome(sqlite_database, program, "t").decision == "block"
    assert [entry.trace_id for entry in list_announcements(sqlite_database, program).decisions] == ["t"]


def test_samples_are_spread_through_a_queue_whose_risks_crowd_near_one(sqlite_database):
    for number in range(30):
        add(sqlite_database, f"held-{number}", risk=0.999 - number * 7 % 30 / 1000)
    for number in range(12):
        add_sampled(sqlite_database, f"sample-{number}", ["supported"])
    rows = list_queue(sqlite_database, REVIEWER, QueueFilter()).rows
    thirds = {position * 3 // len(rows) for position, row in enumerate(rows) if row.state == "blind"}
    assert thirds == {0, 1, 2}


def test_a_second_review_goes_to_somebody_else_and_shows_nothing_of_the_first(sqlite_database):
    add(sqlite_database, "t")
    review(sqlite_database, "t", options=ALWAYS_TWICE, labels=SECOND_WRONG)
    assert open_next(sqlite_database, REVIEWER, ALWAYS_TWICE) is None
    second = open_next(sqlite_database, COLLEAGUE, ALWAYS_TWICE)
    assert (second.seen.task, second.work.labels) == ("second", ())

    review(sqlite_database, "t", actor=COLLEAGUE, options=ALWAYS_TWICE, labels=SECOND_WRONG)
    assert list_queue(sqlite_database, ADMIN, QueueFilter()).total == 0
    assert list_queue(sqlite_database, ADMIN, QueueFilter(state="all", second="agreed")).total == 1


@pytest.mark.parametrize(
    ("decision", "given"),
    [("allow", ALL_FINE), ("block", [GivenLabel(*FIRST, "unsupported"), GivenLabel(*SECOND, "fine")])],
)
def test_a_disagreement_on_the_answer_or_a_claim_goes_to_an_admin(database, decision, given):
    add(database, "t")
    review(database, "t", options=ALWAYS_TWICE, labels=SECOND_WRONG)
    review(database, "t", decision, COLLEAGUE, ALWAYS_TWICE, labels=given)
    assert reload(database, "t").state == "rejected"
    [case], total = cases_for_admin(database, ADMIN, "disputed", 10)
    assert ([row.reviewer for row in case.reviews], total) == (["rosa", "carl"], 1)
    with pytest.raises(NotAllowedError):
        review(database, "t", "allow")

    assert open_next(database, ADMIN, OPTIONS, QueueFilter(state="disputed")).may_decide
    review(database, "t", "allow", ADMIN, ALWAYS_TWICE)
    assert (reload(database, "t").state, reviews(database)[-1].round) == ("released", "adjudication")
    assert list_queue(database, ADMIN, QueueFilter()).total == 0
