import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.events import audit
from sourcedesk.db.events.audit import check_events, event_kinds, export_events, list_events
from sourcedesk.db.events.log import record_event
from tests.db.reviewing import review
from tests.factories import ADMIN, REVIEWER, add_verified, make_trace


@pytest.fixture
def logged(database):
    """Six events: two answers are ingested and verified, one is overridden, and the rules change."""
    add_verified(database, make_trace("a"))
    add_verified(database, make_trace("b"))
    review(database, "a", "allow")
    note(database, "policy_switched")
    return database


def note(database, kind, actor=ADMIN, **details):
    with database.transaction() as session:
        record_event(session, actor, kind, details=details)


def tamper(database, statement):
    """As someone with the owner's rights could."""
    guards = ["events_no_update", "events_no_delete"] if database.is_sqlite else ["events_no_change ON events"]
    with database.connect() as connection:
        for guard in guards:
            connection.execute(text(f"DROP TRIGGER {guard}"))
        for each in statement.split(";"):
            connection.execute(text(each))


def test_the_log_can_be_browsed_by_trace_kind_person_and_page(logged):
    def ids(**filters):
        return [event.id for event in list_events(logged, ADMIN, **filters)]

    [override] = list_events(logged, ADMIN, by=REVIEWER.name)

    assert (override.kind, override.trace_name) == ("overridden", "a")
    assert (override.state_before, override.state_after) == ("held", "released")
    assert (ids(trace="a"), ids(kind="verified"), ids(before_id=4, limit=2)) == ([5, 2, 1], [4, 2], [3, 2])
    assert event_kinds(logged, ADMIN) == ["ingested", "overridden", "policy_switched", "verified"]


@pytest.mark.parametrize("statement", ["UPDATE events SET actor = 'eve'", "DELETE FROM events WHERE id = 6"])
def test_the_database_refuses_to_change_an_event(logged, statement):
    with pytest.raises(DBAPIError, match="append-only"), logged.connect() as connection:
        connection.execute(text(statement))


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE events SET actor = 'eve' WHERE id = 5", "Event 5 was changed"),
        ("UPDATE events SET details = 'not json' WHERE id = 5", "can no longer be read"),
        ("DELETE FROM events WHERE id = 3", "Event 3 is missing"),
        (
            "DELETE FROM seals; DELETE FROM events WHERE id >= 5",
            "trace a is released, which is not what its last event says",
        ),
        ("UPDATE traces SET state = 'rejected' WHERE name = 'b'", "trace b is rejected"),
    ],
)
def test_the_check_finds_what_was_done_behind_the_products_back(logged, statement, problem):
    assert check_events(logged, ADMIN).problem is None

    tamper(logged, statement)

    assert problem in check_events(logged, ADMIN).problem


def test_an_anchor_shows_that_the_end_of_the_log_was_written_anew(logged):
    anchor = check_events(logged, ADMIN).head
    note(logged, "later")
    assert check_events(logged, ADMIN, anchor=anchor).problem is None

    tamper(logged, "DELETE FROM events WHERE id >= 6")
    note(logged, "forged")

    assert check_events(logged, ADMIN).problem is None
    assert "anchor is not in the chain" in check_events(logged, ADMIN, anchor=anchor).problem


def test_an_export_can_be_checked_by_the_documented_recipe(logged, monkeypatch):
    monkeypatch.setattr(audit, "_PAGE", 4)
    note(logged, "awkward", Actor("Zoë \x00\ud83d", "admin"), share=0.1, ids=(1, 2))
    head = "0" * 64

    for line in export_events(logged, ADMIN):
        event = json.loads(line)
        claimed, _ = event.pop("hash"), event.pop("trace_name")
        head = hashlib.sha256((head + json.dumps(event, sort_keys=True, separators=(",", ":"))).encode()).hexdigest()
        assert head == claimed

    assert check_events(logged, ADMIN) == audit.ChainCheck(7, head)


def test_the_chain_has_no_gap_after_rollbacks_and_concurrent_writers(database):
    def write(number):
        with database.transaction() as session:
            record_event(session, ADMIN, "first")
            record_event(session, ADMIN, "second")
            if number % 2:
                session.flush()
                raise LookupError

    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(write, number) for number in range(20)]

    check = check_events(database, ADMIN)
    assert sum(isinstance(attempt.exception(), LookupError) for attempt in attempts) == 10
    assert (check.events, check.problem) == (20, None)


@pytest.mark.parametrize("read", [list_events, event_kinds, export_events, check_events])
def test_only_an_admin_reads_the_log(sqlite_database, read):
    with pytest.raises(NotAllowedError):
        read(sqlite_database, REVIEWER)
