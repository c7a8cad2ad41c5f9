"""Repairs as the worker and a reviewer see them, with the real loop on the light models."""

import json

import pytest
from sqlalchemy import select

from sourcedesk.core.errors import InputError, ModelError
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.export import export
from sourcedesk.db.export.selection import ExportFilter
from sourcedesk.db.queue import jobs
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.deciding import approve_repair, reject_repair, undo_repair_decision
from sourcedesk.db.repairs.in_review import release_repaired, repair_as_labelled
from sourcedesk.db.repairs.reading import list_repairs, open_repair
from sourcedesk.db.repairs.revising import edit_by_hand, restore_version, revert_edit
from sourcedesk.db.repairs.starting import retry_repair
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.last_action import last_action, undo_action
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.reversal import AlreadyAnnouncedError, reopen
from sourcedesk.db.tables.repairs import RepairVersionRow
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.states import StaleError, StateError
from sourcedesk.settings import Settings
from tests.core.models.scripted_endpoint import scripted_endpoint
from tests.core.repair.cases import ORIGINAL, REPAIRED, blocked_trace
from tests.db.repairs.helpers import latest, repaired, verified, work
from tests.db.reviewing import exported
from tests.db.reviews.helpers import COLLEAGUE, OPTIONS, review, reviews
from tests.factories import ADMIN, REVIEWER, VIEWER, add_trace, reload
from tests.fakes import WordOverlapJudge

WINDOW = 3600


def released(database):
    lines = b"".join(export(database, ADMIN, "released", ExportFilter())).splitlines()
    return [(line["answer"], line["version"], line["released_by"]) for line in map(json.loads, lines)]


def test_a_repair_is_released_only_by_an_approval_and_then_is_in_the_export(database):
    repair_id = repaired(database)
    assert (reload(database, "dose").state, released(database)) == ("held", [])
    with pytest.raises(NotAllowedError):
        approve_repair(database, VIEWER, repair_id, latest(database, repair_id).id)

    approve_repair(database, REVIEWER, repair_id, latest(database, repair_id).id)
    assert released(database) == [(REPAIRED, "repaired", "rosa")]


def test_a_released_fallback_is_marked_as_one(sqlite_database):
    repair_id = repaired(sqlite_database, answer="Penguins migrate across deserts.")
    approve_repair(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id)
    assert released(sqlite_database) == [(Settings().repair_fallback, "fallback", "rosa")]


def test_a_repair_goes_ahead_of_bulk_verification_and_is_started_once(sqlite_database):
    verified(sqlite_database)
    add_trace(sqlite_database)
    assert start_repair(sqlite_database, REVIEWER, "dose") == start_repair(sqlite_database, COLLEAGUE, "dose")
    lanes = {(job.kind, job.lane) for job in jobs.oldest_waiting(sqlite_database)}
    assert lanes == {("verify", "bulk"), ("repair", "urgent")}
    work(sqlite_database)
    assert len(open_repair(sqlite_database, REVIEWER, 1).versions) == 1


def test_a_released_answer_is_not_repaired(sqlite_database):
    verified(sqlite_database, answer=REPAIRED)
    with pytest.raises(StateError, match="held or rejected"):
        start_repair(sqlite_database, REVIEWER, "dose")


def test_a_setting_repairs_every_block_in_advance_and_releases_none(sqlite_database):
    add_trace(sqlite_database, Trace.parse(blocked_trace()))
    add_trace(sqlite_database, Trace.parse(blocked_trace("fine", answer=REPAIRED)))
    work(sqlite_database, auto_repair=True)
    [line], _ = list_repairs(sqlite_database, REVIEWER, "waiting", 10)
    assert (line.trace_name, line.status, reload(sqlite_database, "dose").state) == ("dose", "ready", "held")


def test_a_rejected_answer_is_repaired_with_its_reviewers_labels(sqlite_database):
    verified(sqlite_database)
    plan = ORIGINAL.index("The discharge"), ORIGINAL.index("\n")
    review(sqlite_database, "dose", labels=[GivenLabel(*plan, "unsupported")])
    repair_id = start_repair(sqlite_database, REVIEWER, "dose")
    work(sqlite_database)
    assert latest(sqlite_database, repair_id).text == "Ilse Brandt takes prednisolone 15 mg once daily."


def test_changed_text_is_verified_before_approval_and_every_version_is_kept(database):
    repair_id = repaired(database)
    first = latest(database, repair_id)
    by_hand = REPAIRED.replace("15 mg", "25 mg")
    edit_by_hand(database, REVIEWER, repair_id, first.id, by_hand)
    second = latest(database, repair_id)
    with pytest.raises(StaleError):
        approve_repair(database, REVIEWER, repair_id, first.id)
    with pytest.raises(StateError, match="has to be verified"):
        approve_repair(database, REVIEWER, repair_id, second.id, reason="known")

    work(database)
    restore_version(database, COLLEAGUE, repair_id, second.id, first.id)
    work(database)
    versions = open_repair(database, VIEWER, repair_id).versions
    assert [(version.text, version.created_by, version.report.decision) for version in versions] == [
        (REPAIRED, "sourcedesk", "allow"),
        (by_hand, "rosa", "block"),
        (REPAIRED, "carl", "allow"),
    ]


def test_approving_text_that_is_still_held_is_an_override_with_a_reason(sqlite_database):
    repair_id = repaired(sqlite_database)
    revert_edit(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id, 0)
    work(sqlite_database)
    version = latest(sqlite_database, repair_id)
    assert version.text == REPAIRED.replace("15 mg", "45 mg")
    for reason in (None, "because", "other"):
        with pytest.raises(InputError):
            approve_repair(sqlite_database, REVIEWER, repair_id, version.id, reason=reason)
    approve_repair(sqlite_database, REVIEWER, repair_id, version.id, reason="known")
    assert open_repair(sqlite_database, REVIEWER, repair_id).released.override_reason == "known"


def test_the_outcome_follows_each_version_and_an_untouched_text_is_released_as_the_original(sqlite_database):
    def outcome():
        return open_repair(sqlite_database, REVIEWER, repair_id).repair.outcome

    unreadable = f"{REPAIRED} Die Patientin soll die Tabletten nicht mit dem Essen nehmen und sich bei uns melden."
    repair_id = repaired(sqlite_database, answer=unreadable)
    first = latest(sqlite_database, repair_id)
    assert (outcome(), first.text) == ("needs_review", unreadable)
    edit_by_hand(sqlite_database, REVIEWER, repair_id, first.id, REPAIRED)
    work(sqlite_database)
    assert outcome() == "rewritten"

    restore_version(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id, first.id)
    work(sqlite_database)
    approve_repair(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id, reason="known")
    assert (outcome(), released(sqlite_database)) == ("needs_review", [(unreadable, "original", "rosa")])


def test_after_a_rejection_the_answer_stays_held_and_can_be_repaired_again(sqlite_database):
    repair_id = repaired(sqlite_database)
    version = latest(sqlite_database, repair_id)
    reject_repair(sqlite_database, REVIEWER, repair_id, version.id)
    with pytest.raises(StaleError, match="closed"):
        approve_repair(sqlite_database, COLLEAGUE, repair_id, version.id)
    assert reload(sqlite_database, "dose").state == "held"
    assert start_repair(sqlite_database, REVIEWER, "dose") != repair_id


def test_an_approval_can_be_undone_until_it_is_announced(database):
    repair_id = repaired(database)
    approve_repair(database, REVIEWER, repair_id, latest(database, repair_id).id)
    with pytest.raises(AlreadyAnnouncedError):
        undo_repair_decision(database, REVIEWER, repair_id, 0)
    undo_repair_decision(database, REVIEWER, repair_id, WINDOW)
    trace = reload(database, "dose")
    assert (trace.state, trace.needs_review, released(database)) == ("held", True, [])


def test_a_repair_that_the_models_failed_says_why_and_can_be_tried_again(sqlite_database, monkeypatch):
    def fail(self, pairs):
        raise ModelError("The model is gone.")

    verified(sqlite_database)
    repair_id = start_repair(sqlite_database, REVIEWER, "dose")
    with monkeypatch.context() as broken:
        broken.setattr(WordOverlapJudge, "judge", fail)
        work(sqlite_database)
    repair = open_repair(sqlite_database, REVIEWER, repair_id).repair
    assert (repair.status, repair.failure) == ("failed", "The model is gone.")

    retry_repair(sqlite_database, REVIEWER, repair_id)
    work(sqlite_database)
    assert latest(sqlite_database, repair_id).text == REPAIRED


def test_erasing_a_trace_erases_its_edits(sqlite_database):
    repaired(sqlite_database)
    erase(sqlite_database, ADMIN, ["dose"])
    with sqlite_database.read() as session:
        assert not any(session.scalars(select(RepairVersionRow.edits)))
    assert list_repairs(sqlite_database, REVIEWER, "waiting", 10) == ([], 0)


def test_an_endpoints_failure_is_shown_and_its_key_is_not_stored(sqlite_database, tmp_path):
    verified(sqlite_database, answer="The discharge plan promises unlimited taxi vouchers forever.")
    repair_id = start_repair(sqlite_database, REVIEWER, "dose")
    with scripted_endpoint() as server:
        server.respond = lambda body: (401, {}, {"error": "Wrong key key-for-this-test"})
        work(sqlite_database, language_model="endpoint:chat", endpoint_url=server.url, endpoint_key="key-for-this-test")
    assert "Check the key." in open_repair(sqlite_database, REVIEWER, repair_id).repair.trouble
    assert not any(b"key-for-this-test" in file.read_bytes() for file in (tmp_path / "home").glob("sourcedesk.db*"))


DOSE = 0, ORIGINAL.index(" The discharge")
PLAN = DOSE[1] + 1, ORIGINAL.index("\n")
PENGUINS = ORIGINAL.index("Penguins"), len(ORIGINAL)
ONLY_THE_DOSE_IS_WRONG = (
    GivenLabel(*DOSE, "contradicted"),
    GivenLabel(*PLAN, "supported"),
    GivenLabel(*PENGUINS, "supported", inferred=True),
)


def repaired_in_review(database, labels):
    seen = open_answer(database, REVIEWER, OPTIONS, "dose").seen
    save_work(database, REVIEWER, OPTIONS, seen, Work(labels=labels))
    return seen, repair_as_labelled(database, REVIEWER, seen, labels)


def test_just_the_wrong_claims_are_repaired_and_one_undo_takes_back_the_whole_step(database):
    repaired(database)
    seen, repair_id = repaired_in_review(database, ONLY_THE_DOSE_IS_WRONG)
    work(database)
    release_repaired(database, REVIEWER, OPTIONS, seen, repair_id, latest(database, repair_id).id)
    assert released(database) == [(ORIGINAL.replace("45 mg", "15 mg"), "repaired", "rosa")]
    assert open_repair(database, REVIEWER, repair_id).released.override_reason == "supported"
    [trace] = exported(database)
    assert (trace["answer_label"], len(trace["labels"]), len(trace["sourcedesk"]["inferred_labels"])) == ("block", 2, 1)

    undo_action(database, REVIEWER, last_action(database, REVIEWER).event.id, WINDOW)
    answer = open_answer(database, REVIEWER, OPTIONS, "dose")
    assert (answer.trace.state, answer.reviews, answer.repair.status) == ("held", [], "ready")
    assert [label.inferred for label in answer.work.labels] == [False, False, True]


def test_a_repair_that_leaves_a_claim_labelled_wrong_untouched_releases_nothing(sqlite_database):
    verified(sqlite_database)
    seen, repair_id = repaired_in_review(sqlite_database, ONLY_THE_DOSE_IS_WRONG)
    work(sqlite_database)
    save_work(sqlite_database, REVIEWER, OPTIONS, seen, Work(labels=(GivenLabel(*PENGUINS, "unsupported"),)))
    with pytest.raises(InputError, match="needs a reason"):
        release_repaired(sqlite_database, REVIEWER, OPTIONS, seen, repair_id, latest(sqlite_database, repair_id).id)
    assert (reload(sqlite_database, "dose").state, reviews(sqlite_database)) == ("held", [])


def test_text_edited_by_hand_outlives_the_reopening_of_its_release(sqlite_database):
    repair_id = repaired(sqlite_database)
    by_hand = REPAIRED.replace("takes", "now takes")
    edit_by_hand(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id, by_hand)
    work(sqlite_database)
    approve_repair(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id)
    reopen(sqlite_database, REVIEWER, open_answer(sqlite_database, REVIEWER, OPTIONS, "dose").seen)

    again = open_repair(sqlite_database, REVIEWER, start_repair(sqlite_database, REVIEWER, "dose"))
    assert [version.text for version in again.versions] == [by_hand]
    assert [version.text for version in again.earlier_versions] == [REPAIRED, by_hand]
