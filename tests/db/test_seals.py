"""A release's event commits to its text and evidence."""

import hashlib

import pytest
from sqlalchemy import text

from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.events.audit import check_events, list_events
from sourcedesk.db.events.seals import place_in_log, seal_earlier_releases
from sourcedesk.db.receipts.issuing import BrokenSealError, issue_receipt
from sourcedesk.db.traces import states
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import get_trace
from tests.db.reviewing import review
from tests.factories import ADMIN, add_verified, make_trace


def place(database, name):
    with database.read() as session:
        return place_in_log(session, get_trace(session, name))


def run(database, statements):
    with database.connect() as connection:
        for statement in statements.split(";"):
            connection.execute(text(statement))


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        ("UPDATE answer_versions SET text = replace(text, '30', '300')", "The text of a is not what event 2 released"),
        ("UPDATE traces SET released_version_id = 2 WHERE name = 'a'", "The text of a"),
        ("UPDATE contents SET value = replace(value, '30', '300')", "Evidence was changed"),
        ("UPDATE contents SET value = 'not json'", "can no longer be read"),
        ("UPDATE runs SET sources_id = NULL", "The evidence of a"),
        ("UPDATE trace_inputs SET tool_calls_id = NULL", "The evidence of a"),
        ("UPDATE trace_texts SET question = 'Other?'", "The evidence of a"),
        ("UPDATE verdicts SET verdict = 'not_a_claim'", "The evidence of a"),
        ("UPDATE runs SET policy = 'strict'", "The evidence of a"),
        ("UPDATE seals SET evidence_salt = NULL", "The seal of a"),
        ("DELETE FROM seals; UPDATE traces SET erased_at = created_at", "The seal of a"),
    ],
)
def test_a_release_that_was_changed_fails_the_check_and_gets_no_receipt(sqlite_database, statements, problem):
    add_verified(sqlite_database, make_trace("a"), ["supported"])
    add_verified(sqlite_database, make_trace("b", answer="Refunds take a year."), ["unsupported"])
    assert check_events(sqlite_database, ADMIN).problem is None

    run(sqlite_database, statements)

    assert problem in check_events(sqlite_database, ADMIN).problem
    with pytest.raises(BrokenSealError, match=problem):
        issue_receipt(sqlite_database, ADMIN, AccessOptions(), "a")


def test_a_release_has_a_place_in_the_log_which_erasure_cuts_off_from_its_text(database):
    trace = make_trace("a")
    add_verified(database, trace)
    assert place(database, "a") is None
    review(database, "a", "allow")
    [event], found = list_events(database, ADMIN, kind="overridden"), place(database, "a")

    assert (found.event_id, found.event_hash) == (event.id, event.hash)
    assert hashlib.sha256(bytes.fromhex(found.text_salt) + trace.answer.encode()).hexdigest() == found.text_hash

    erase(database, ADMIN, ["a"])

    assert (place(database, "a").event_id, place(database, "a").text_salt) == (event.id, None)
    assert check_events(database, ADMIN, anchor=event.hash).problem is None


def test_a_release_from_before_seals_is_sealed_once(sqlite_database, monkeypatch):
    def unsealed(session, actor, kind, trace, **fields):
        return states.record_event(session, actor, kind, trace.id, after="released", **fields)

    monkeypatch.setattr(states, "record_release", unsealed)
    add_verified(sqlite_database, make_trace("a"), ["supported"])
    assert place(sqlite_database, "a") is None

    seal_earlier_releases(sqlite_database)
    seal_earlier_releases(sqlite_database)

    assert (place(sqlite_database, "a").event_id, check_events(sqlite_database, ADMIN).problem) == (3, None)
