import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import SYSTEM, NotAllowedError
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.handover import escalate
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.opening import open_answer, open_next
from sourcedesk.db.reviews.reversal import AlreadyAnnouncedError, reopen, undo
from sourcedesk.db.traces.lookup import add_answer_version, get_trace
from sourcedesk.db.traces.outcomes import apply_report
from sourcedesk.db.traces.reports import load_report
from sourcedesk.db.traces.states import StaleError, StateError, change_state
from tests.db.reviews.helpers import COLLEAGUE, FIRST, OPTIONS, SECOND, add, events_by_people, labels, review, reviews
from tests.factories import ADMIN, REVIEWER, VIEWER, make_report, make_trace, reload

WINDOW = 3600


def test_accepting_a_block_rejects_the_answer_and_leaves_the_verdicts_alone(database):
    run_id = add(database, "t").run_id
    review(database, "t", labels=[GivenLabel(*SECOND, "contradicted")], note=" Wrong \x00 plan \ud800 ")

    assert reload(database, "t").state == "rejected"
    assert reviews(database)[0].note == "Wrong \x00 plan \ud800"
    with database.read() as session:
        assert load_report(session, run_id).claims[1].verdict == "wrong_source"
    assert events_by_people(database) == [
        ("rosa", "labelled", "held", "held"),
        ("rosa", "block_accepted", "held", "rejected"),
    ]


@pytest.mark.parametrize("reason", [None, "", "because", "other"])
def test_an_override_needs_a_reason_from_the_list_and_another_reason_needs_a_note(sqlite_database, reason):
    add(sqlite_database, "t")
    with pytest.raises(InputError, match="reason"):
        review(sqlite_database, "t", "allow", reason=reason)
    assert reload(sqlite_database, "t").state == "held"


@pytest.mark.parametrize(
    ("verdicts", "decision", "details", "inferred"),
    [
        (("supported", "wrong_source"), "block", {}, [(SECOND, "wrong_source")]),
        (("unsupported", "wrong_source"), "block", {}, []),
        (("supported", "unverifiable"), "block", {}, []),
        (("supported", "wrong_source"), "block", {"labels": [GivenLabel(*FIRST, "unsupported")]}, []),
        (
            ("unsupported", "wrong_source"),
            "block",
            {"labels": [GivenLabel(*FIRST, "supported")]},
            [(SECOND, "wrong_source")],
        ),
        (("unsupported", "wrong_source"), "allow", {}, [(FIRST, "supported"), (SECOND, "supported")]),
        (("unsupported", "wrong_source"), "allow", {"reason": "harmless"}, []),
        (("supported", "wrong_source"), "allow", {"labels": [GivenLabel(*SECOND, "not_a_claim")]}, []),
    ],
)
def test_a_label_is_inferred_only_where_the_decision_implies_it(sqlite_database, verdicts, decision, details, inferred):
    add(sqlite_database, "t", verdicts)
    review(sqlite_database, "t", decision, **details)
    assert [(span, label) for span, label, origin in labels(sqlite_database) if origin == "inferred"] == inferred


@pytest.mark.parametrize(
    "label",
    [
        GivenLabel(70, 500, "unsupported"),
        GivenLabel(*FIRST, "supported", ("nowhere",)),
        GivenLabel(*FIRST, "supported", claim=1),
        GivenLabel(*FIRST, "contradicted", ("call_1",)),
    ],
)
def test_a_label_that_does_not_fit_the_answer_is_refused_with_its_decision(sqlite_database, label):
    add(sqlite_database, "t")
    with pytest.raises(InputError):
        review(sqlite_database, "t", labels=[label])
    assert (reload(sqlite_database, "t").state, labels(sqlite_database)) == ("held", [])


def test_labels_outlive_a_run_that_splits_the_answer_differently(database):
    add(database, "t")
    work = Work(
        labels=(GivenLabel(*FIRST, "supported", ("call_1",)), GivenLabel(*SECOND, "badly_split")), note="half done"
    )
    save_work(database, REVIEWER, OPTIONS, open_answer(database, REVIEWER, OPTIONS, "t").seen, work)
    report = make_report(make_trace("t"))
    shorter = report.claims[1].model_copy(update={"end": 50})
    with database.transaction() as session:
        apply_report(
            session, get_trace(session, "t"), report.model_copy(update={"claims": (report.claims[0], shorter)})
        )

    kept = open_answer(database, REVIEWER, OPTIONS, "t").work
    assert kept.labels == (GivenLabel(*FIRST, "supported", ("call_1",), claim=0), GivenLabel(*SECOND, "badly_split"))
    assert kept.note == "half done"


def test_undo_restores_the_hold_and_puts_the_labels_back_on_screen_only(database):
    add(database, "t")
    review_id = review(database, "t", "allow", labels=[GivenLabel(*FIRST, "supported")], note="fine")
    assert undo(database, REVIEWER, review_id, WINDOW) == "t"

    trace, answer = reload(database, "t"), open_answer(database, REVIEWER, OPTIONS, "t")
    assert (trace.state, trace.decided_by, trace.needs_review, trace.released_version_id) == ("held", None, True, None)
    assert (answer.work.labels, answer.work.note) == ((GivenLabel(*FIRST, "supported", claim=0),), "fine")
    save_work(database, REVIEWER, OPTIONS, answer.seen, Work(selected="claim-0"))
    assert (reviews(database)[0].status, labels(database)) == ("undone", [])

    decide(database, REVIEWER, OPTIONS, answer.seen, "block", labels=answer.work.labels)
    assert (FIRST, "supported", "person") in labels(database)


def test_only_its_reviewer_can_undo_a_decision_and_only_once(sqlite_database):
    add(sqlite_database, "t")
    review_id = review(sqlite_database, "t")
    with pytest.raises(NotAllowedError):
        undo(sqlite_database, COLLEAGUE, review_id, WINDOW)
    undo(sqlite_database, REVIEWER, review_id, WINDOW)
    review(sqlite_database, "t", "allow", COLLEAGUE)
    with pytest.raises(StaleError):
        undo(sqlite_database, REVIEWER, review_id, WINDOW)
    assert reload(sqlite_database, "t").state == "released"


def test_an_announced_release_is_reopened_and_not_undone(sqlite_database):
    add(sqlite_database, "t")
    review_id = review(sqlite_database, "t", "allow", labels=[GivenLabel(*FIRST, "supported")])
    with pytest.raises(AlreadyAnnouncedError):
        undo(sqlite_database, REVIEWER, review_id, undo_window_seconds=0)

    reopen(sqlite_database, COLLEAGUE, open_answer(sqlite_database, COLLEAGUE, OPTIONS, "t").seen)
    assert (reload(sqlite_database, "t").state, reviews(sqlite_database)[0].status) == ("held", "reopened")
    assert labels(sqlite_database) == [(FIRST, "supported", "person")]


def test_a_decided_answer_must_be_reopened_before_it_is_decided_again(sqlite_database):
    add(sqlite_database, "t")
    review(sqlite_database, "t")
    with pytest.raises(StateError, match="does not wait"):
        review(sqlite_database, "t", "allow")


def test_a_viewer_reads_but_neither_reserves_nor_decides(sqlite_database):
    add(sqlite_database, "t")
    answer = open_answer(sqlite_database, VIEWER, OPTIONS, "t")
    assert not answer.may_decide
    assert open_next(sqlite_database, REVIEWER, OPTIONS).trace.name == "t"
    with pytest.raises(NotAllowedError):
        decide(sqlite_database, VIEWER, OPTIONS, answer.seen, "block")
    with pytest.raises(NotAllowedError):
        save_work(sqlite_database, VIEWER, OPTIONS, answer.seen, Work())


def test_an_escalated_answer_leaves_the_flow_and_needs_an_admin(sqlite_database):
    add(sqlite_database, "t")
    escalate(sqlite_database, REVIEWER, open_answer(sqlite_database, REVIEWER, OPTIONS, "t").seen, "Ask legal")
    assert open_next(sqlite_database, COLLEAGUE, OPTIONS) is None
    with pytest.raises(NotAllowedError):
        review(sqlite_database, "t", actor=COLLEAGUE)
    review(sqlite_database, "t", actor=ADMIN)
    assert reload(sqlite_database, "t").state == "rejected"


def test_keeping_a_repair_released_says_nothing_of_the_original(sqlite_database):
    add(sqlite_database, "t")
    with sqlite_database.transaction() as session:
        trace = get_trace(session, "t")
        repaired = add_answer_version(session, trace, "It is mended.", "repair", SYSTEM)
        change_state(session, trace, "released", ADMIN, "repair_approved", released_version_id=repaired.id)
        apply_report(
            session,
            trace,
            make_report(make_trace("t", answer=repaired.text), ["unsupported"]),
            answer_version_id=repaired.id,
        )

    assert open_next(sqlite_database, REVIEWER, OPTIONS).holds_on_repair == [
        "“It is mended.” The claim is unsupported."
    ]
    review(sqlite_database, "t", "allow")
    trace = reload(sqlite_database, "t")
    assert (trace.released_version_id, trace.needs_review) == (repaired.id, False)
    assert (reviews(sqlite_database)[0].round, labels(sqlite_database)) == ("repair", [])
