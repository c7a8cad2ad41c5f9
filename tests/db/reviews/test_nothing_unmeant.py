"""No undo, reopening or second tab changes a decision, or somebody else's label, unless that was meant."""

import pytest

from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.handover import escalate, skip
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.last_action import last_action, undo_action
from sourcedesk.db.reviews.opening import open_answer, open_next
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.reversal import WouldReleaseError, reopen
from sourcedesk.db.traces.states import StaleError, StateError
from tests.db.reviewing import exported
from tests.db.reviews.helpers import ALL_FINE, COLLEAGUE, FIRST, OPTIONS, SECOND, SECOND_WRONG, add, labels, review
from tests.factories import ADMIN, REVIEWER, reload

WINDOW = 3600
WRONG = GivenLabel(*SECOND, "contradicted")
FINE = GivenLabel(*SECOND, "supported")


@pytest.fixture
def database(sqlite_database):
    add(sqlite_database, "t")
    return sqlite_database


def opened(database, actor=REVIEWER, name="t"):
    return open_answer(database, actor, OPTIONS, name)


def save(database, seen, actor=REVIEWER, **work):
    save_work(database, actor, OPTIONS, seen, Work(**work))


def undo_last(database, actor=REVIEWER, **options):
    return undo_action(database, actor, last_action(database, actor).event.id, WINDOW, **options)


@pytest.mark.parametrize(
    "act",
    [
        lambda database: escalate(database, REVIEWER, opened(database, name="later").seen),
        lambda database: skip(database, REVIEWER, reload(database, "later").id),
        lambda database: skip(
            database, REVIEWER, reload(database, "later").id, start_repair(database, REVIEWER, "later")
        ),
    ],
)
def test_undo_takes_back_the_last_action_and_never_one_before_it(database, act):
    add(database, "later")
    review(database, "t")
    rejection = last_action(database, REVIEWER).event.id
    act(database)
    with pytest.raises(StaleError, match="no longer your last action"):
        undo_action(database, REVIEWER, rejection, WINDOW)

    undo_last(database)
    back = open_next(database, REVIEWER, OPTIONS, with_skipped=False)
    assert (back.trace.name, back.repair) == ("later", None)
    assert (last_action(database, REVIEWER), reload(database, "t").state) == (None, "rejected")


def test_undoing_a_reopening_asks_before_it_releases_again(database):
    review(database, "t", "allow")
    reopen(database, REVIEWER, opened(database).seen)
    with pytest.raises(WouldReleaseError) as asked:
        undo_last(database)
    assert (asked.value.text, reload(database, "t").state) == (opened(database).text, "held")

    undo_last(database, may_release=True)
    assert (reload(database, "t").state, len(opened(database).reviews)) == ("released", 1)
    assert labels(database) == [(SECOND, "supported", "inferred")]


def adjudicate(database):
    twice = ReviewOptions(second_review_share=1)
    review(database, "t", options=twice, labels=SECOND_WRONG)
    review(database, "t", "allow", COLLEAGUE, twice, labels=ALL_FINE)
    review(database, "t", actor=ADMIN)


def settle_an_escalation(database):
    escalate(database, REVIEWER, opened(database).seen)
    review(database, "t", actor=ADMIN)


@pytest.mark.parametrize("rule", [adjudicate, settle_an_escalation])
def test_only_an_admin_changes_a_ruling_and_every_review_stays_in_the_export(database, rule):
    rule(database)
    given = len(opened(database, ADMIN).reviews)
    assert not opened(database).may_reopen
    with pytest.raises(NotAllowedError, match="ruling"):
        reopen(database, REVIEWER, opened(database).seen)

    reopen(database, ADMIN, opened(database, ADMIN).seen)
    with pytest.raises(NotAllowedError):
        review(database, "t", "allow")
    review(database, "t", "allow", ADMIN)
    [trace] = exported(database)
    notes = trace["sourcedesk"]
    assert (trace["answer_label"], len(notes["reviews"])) == ("allow", given)
    assert [(r["reviewer"], r["decision"], r["status"]) for r in notes["withdrawn_reviews"]] == [
        ("ada", "block", "reopened")
    ]


def test_a_decided_answer_is_read_only_and_a_colleagues_label_is_never_changed(database):
    review(database, "t", labels=[WRONG])
    with pytest.raises(StateError, match="does not wait"):
        save(database, opened(database, COLLEAGUE).seen, COLLEAGUE, labels=[FINE])

    reopen(database, COLLEAGUE, opened(database, COLLEAGUE).seen)
    answer = opened(database, COLLEAGUE)
    assert (answer.work.labels, [opinion.reviewer for opinion in answer.opinions]) == ((), ["rosa"])
    save(database, answer.seen, COLLEAGUE, removed=[WRONG], labels=[FINE])
    review(database, "t", "allow", COLLEAGUE)
    [trace] = exported(database)
    assert [(label["reviewer"], label["label"]) for label in trace["labels"]] == [("carl", "supported")]
    assert [label["reviewer"] for label in trace["sourcedesk"]["superseded_labels"]] == ["rosa"]


def test_a_second_tab_changes_only_what_is_changed_in_it(database):
    seen = opened(database).seen
    save(database, seen, labels=[WRONG], note="Check the plan.")
    save(database, seen, selected="claim-0")
    the_rest = GivenLabel(*SECOND, "supported", inferred=True)
    save(database, seen, labels=[the_rest])
    assert (labels(database), opened(database).work.note) == ([(SECOND, "contradicted", "person")], "Check the plan.")

    with pytest.raises(StaleError, match="another tab"):
        decide(database, REVIEWER, OPTIONS, seen, "allow", reason="supported", shown=[the_rest])
    assert reload(database, "t").state == "held"


def test_imported_labels_are_shown_but_stand_for_nobody(sqlite_database):
    add(sqlite_database, "t", labels=[{"start": FIRST[0], "end": FIRST[1], "label": "unsupported"}])
    [opinion] = opened(sqlite_database).opinions
    assert (opinion.label.label, opinion.reviewer, opinion.counts) == ("unsupported", None, False)
