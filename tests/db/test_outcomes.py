import pytest
from sqlalchemy import func, select, update
from sqlalchemy.exc import IntegrityError

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.entries import leave_desk
from sourcedesk.db.reviews.handover import skip
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.reversal import undo
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, original_version
from sourcedesk.db.traces.outcomes import apply_report, record_failure, retry, reverify
from sourcedesk.db.traces.reports import load_report
from sourcedesk.db.traces.states import StaleError, StateError, change_state
from sourcedesk.db.traces.status import backlog, counts, failures
from tests.db.reviewing import SECOND, review
from tests.factories import REVIEWER, add_trace, add_verified, make_report, make_trace, reload

OPTIONS = ReviewOptions()
ALLOWED, BLOCKED = ["supported"], ["supported", "wrong_source"]


def verify_again(database, name, verdicts, **fields):
    with database.transaction() as session:
        row = get_trace(session, name)
        apply_report(session, row, make_report(make_trace(name), verdicts, **fields))
    return row


def add_failed(database, name):
    add_trace(database, make_trace(name))
    with database.transaction() as session:
        record_failure(session, get_trace(session, name), "It broke.")


@pytest.mark.parametrize(("decision", "state"), [("allow", "released"), ("block", "held"), ("unavailable", "held")])
def test_only_an_allowed_answer_is_released(sqlite_database, decision, state):
    trace = make_trace()

    row = add_verified(sqlite_database, trace, report=make_report(trace, decision=decision))

    assert (row.state, row.needs_review, row.released_version_id is None) == (state, state == "held", state == "held")


@pytest.mark.parametrize(("decision", "state"), [("allow", "released"), ("block", "rejected")])
@pytest.mark.parametrize("verdicts", [ALLOWED, BLOCKED])
def test_verifying_again_keeps_the_review_the_state_and_the_earlier_verdicts(database, decision, state, verdicts):
    first = add_verified(database, make_trace("a"), BLOCKED)
    review(database, "a", decision, {SECOND: "supported" if decision == "allow" else "unsupported"})

    row = verify_again(database, "a", verdicts)

    assert (row.state, row.decided_by, row.needs_review) == (state, REVIEWER.name, False)
    assert row.run_id != first.run_id
    with database.read() as session:
        assert session.scalars(select(ReviewRow.status)).one() == "standing"
        assert session.scalar(select(func.count()).where(ClaimLabelRow.origin == "person")) == 1
        assert [claim.verdict for claim in load_report(session, first.run_id).claims] == BLOCKED


def test_a_release_that_would_now_be_held_stands_and_goes_to_review(sqlite_database):
    add_verified(sqlite_database, make_trace("a"), ALLOWED)

    doubted = verify_again(sqlite_database, "a", BLOCKED)
    cleared = verify_again(sqlite_database, "a", ALLOWED)

    assert [(row.state, row.needs_review) for row in (doubted, cleared)] == [("released", True), ("released", False)]


def test_an_override_is_questioned_again_only_for_a_hold_that_its_reviewer_did_not_see(sqlite_database):
    add_verified(sqlite_database, make_trace("a"), BLOCKED)
    review(sqlite_database, "a", "allow")

    assert not verify_again(sqlite_database, "a", BLOCKED).needs_review
    assert verify_again(sqlite_database, "a", ["contradicted", "wrong_source"]).needs_review


def test_a_hold_is_lifted_by_a_new_report_only_if_no_person_set_it(sqlite_database):
    add_verified(sqlite_database, make_trace("machine"), BLOCKED)
    add_verified(sqlite_database, make_trace("person"), BLOCKED)
    with sqlite_database.transaction() as session:
        change_state(session, get_trace(session, "person"), "held", REVIEWER, "reopened")

    assert verify_again(sqlite_database, "machine", ALLOWED).state == "released"
    assert verify_again(sqlite_database, "person", ALLOWED).state == "held"


def saving(work):
    return lambda database, seen: save_work(database, REVIEWER, OPTIONS, seen, work)


TOUCHES = {
    "label": saving(Work(labels=(GivenLabel(*SECOND, "contradicted"),))),
    "note": saving(Work(note="This looks wrong.")),
    "skip": lambda database, seen: skip(database, REVIEWER, seen.trace_id),
    "repair": lambda database, _: start_repair(database, REVIEWER, "a"),
    "undone block": lambda database, _: undo(database, REVIEWER, review(database, "a", "block"), 3600),
}


@pytest.mark.parametrize("touch", [*TOUCHES, "a look"])
def test_no_machine_releases_what_a_person_has_touched(sqlite_database, touch):
    add_verified(sqlite_database, make_trace("a"), BLOCKED)
    seen = open_answer(sqlite_database, REVIEWER, OPTIONS, "a").seen
    assert verify_again(sqlite_database, "a", ALLOWED).state == "held", "it is open on a screen"
    if touch in TOUCHES:
        TOUCHES[touch](sqlite_database, open_answer(sqlite_database, REVIEWER, OPTIONS, "a").seen)
    leave_desk(sqlite_database, REVIEWER)

    row = verify_again(sqlite_database, "a", ALLOWED)

    assert (row.state, row.needs_review) == (("held", True) if touch in TOUCHES else ("released", False))
    if touch in TOUCHES:
        with sqlite_database.transaction() as session, pytest.raises(StateError, match="only a person"):
            change_state(session, get_trace(session, seen.trace_id), "released", SYSTEM, "any_other_way")


def test_a_stale_or_impossible_change_is_refused(sqlite_database):
    queued, held = add_trace(sqlite_database), add_verified(sqlite_database)

    with sqlite_database.transaction() as session:
        queued, held = get_trace(session, queued.id), get_trace(session, held.id)
        foreign_text = original_version(session, queued.id).id
        with pytest.raises(StateError, match="is queued, so it cannot become rejected"):
            change_state(session, queued, "rejected", REVIEWER, "block_accepted")
        with pytest.raises(StaleError):
            change_state(session, held, "released", REVIEWER, "overridden", expected_version=held.version - 1)
        with pytest.raises(StateError, match="no such version"):
            change_state(session, held, "released", REVIEWER, "overridden", released_version_id=foreign_text)

    assert (reload(sqlite_database, queued.id).state, reload(sqlite_database, held.id).state) == ("queued", "held")


def test_the_database_itself_refuses_a_release_that_names_no_text(database):
    add_verified(database)

    with pytest.raises(IntegrityError), database.transaction() as session:
        session.execute(update(TraceRow).values(state="released"))


def test_retry_queues_only_failed_traces_and_an_unknown_id_queues_none(database):
    add_failed(database, "a")
    add_failed(database, "b")
    add_verified(database, make_trace("held"))
    assert [(row.name, row.failure) for row in failures(database)] == [("b", "It broke."), ("a", "It broke.")]

    with pytest.raises(NotFoundError, match="typo"):
        retry(database, REVIEWER, ["a", "typo"])

    assert retry(database, REVIEWER, ["a", "held"]) == 1
    assert retry(database, REVIEWER) == 1
    assert (counts(database).failed, reload(database, "a").failure) == (0, None)


def test_asking_twice_for_another_verification_queues_one(database):
    trace = make_trace("unchecked")
    add_verified(database, trace, report=make_report(trace, decision="unavailable"))
    add_verified(database)

    assert reverify(database, REVIEWER, None, only_unavailable=True) == 1
    assert reverify(database, REVIEWER, None) == 1
    assert reverify(database, REVIEWER, None) == 0
    assert backlog(database).queued == 2


def test_the_counts_add_up(database):
    add_trace(database)
    add_failed(database, "failed")
    add_verified(database, verdicts=ALLOWED)
    add_verified(database, verdicts=BLOCKED)
    review(database, add_verified(database).name, "block")

    assert vars(counts(database)) == {
        "traces": 5,
        "queued": 1,
        "failed": 1,
        "verified": 3,
        "held": 1,
        "released": 1,
        "rejected": 1,
        "needs_review": 1,
        "erased_unverified": 0,
    }
