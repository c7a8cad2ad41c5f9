"""Each free text of a trace, and of what people wrote about it, holds a marker that is searched for afterwards."""

import json
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import inspect, text, update

from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.engine import scrub
from sourcedesk.db.engine.failures import ErasedError, NotFoundError, StorageUnavailableError
from sourcedesk.db.events.audit import check_events, list_events
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.deciding import approve_repair
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.db.repairs.revising import edit_by_hand
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.handover import escalate
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.tables.base import Base, now
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.erasure import erasable_columns, erase, erase_expired, rows_of
from sourcedesk.db.traces.outcomes import retry, reverify
from sourcedesk.db.traces.status import backlog, counts
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.db.reviewing import exported, review
from tests.factories import ADMIN, REVIEWER, add_trace, add_verified, make_trace, reload
from tests.fakes import light_verifier
from tests.faults.scene import go_on, said, stalled, start_worker
from tests.faults.scripted import STALL
from tests.lived_in import order, upload

MARKER = "Quexford"
SETTINGS = {"spot_check_share": 0, "held_sample_share": 0, "undo_window_seconds": 0}


def private(name):
    record = {"patient": MARKER, MARKER: "dose 15 mg", "notes": f"{MARKER} takes prednisolone 15 mg daily. " * 300}
    call = {"id": MARKER, "server": MARKER, "tool": "get_chart", "title": MARKER, "arguments": {"name": MARKER}}
    return {
        "id": name,
        "conversation": [{"role": "user", "content": f"I am calling about {MARKER}."}],
        "question": f"What does {MARKER} take?",
        "answer": f"According to the chart, {MARKER} takes prednisolone 45 mg daily.",
        "tool_calls": [call | {"output": record}],
        "metadata": {MARKER: MARKER},
        "labels": [{"start": 0, "end": 9, "label": "supported", "source_ids": [MARKER], "kind": MARKER}],
        "unknown_field": MARKER,
    }


def work(database, **settings):
    work_until_idle(database, Settings(**SETTINGS, **settings), light_verifier())


def tables_with_marker(database):
    """Of all the tables in the database, the queue's own among them."""
    found = set()
    with database.connect() as connection:
        for schema in [None] if database.is_sqlite else ["public", "dbos"]:
            for table in inspect(connection).get_table_names(schema):
                rows = connection.execute(text(f'SELECT * FROM {schema or "main"}."{table}"')).all()
                found |= {table for row in rows if MARKER.lower() in repr(tuple(row)).lower()}
    return found


def files_with_marker(database):
    """Through another process's eyes: closing a file here would drop SQLite's locks on it."""
    found = subprocess.run(["grep", "-ril", MARKER, Path(database.where).parent], capture_output=True, text=True)
    assert found.stderr == ""
    return found.stdout.split()


def age(database, name, days):
    with database.transaction() as session:
        session.execute(update(TraceRow).filter_by(name=name).values(created_at=now() - timedelta(days=days)))


def test_erasing_leaves_no_text_in_any_table_or_file_and_keeps_the_decisions(database):
    options, names = Settings(**SETTINGS), ["overridden", "repaired", "escalated", "drafted"]
    upload(database, *map(private, names), json.dumps({"id": MARKER}), name=f"{MARKER}.jsonl")
    upload(database, private(names[0]), name=f"{MARKER} again.jsonl")
    upload(database, *(order(f"other-{number}") for number in range(10)))
    work(database)
    review(database, "overridden", "allow", {(0, 9): ("supported", (MARKER,))}, reason="other", note=MARKER)
    escalate(database, REVIEWER, open_answer(database, REVIEWER, options, "escalated").seen, MARKER)
    save_work(database, REVIEWER, options, open_answer(database, REVIEWER, options, "drafted").seen, Work(note=MARKER))
    repair = start_repair(database, REVIEWER, "repaired")
    work(database)
    first = open_repair(database, REVIEWER, repair).versions[-1]
    edit_by_hand(database, REVIEWER, repair, first.id, f"{MARKER} takes 99 mg.")
    work(database)
    edited = open_repair(database, REVIEWER, repair).versions[-1]
    approve_repair(database, REVIEWER, repair, edited.id, reason="other", note=MARKER)
    work(database)
    upload(database, private("queued"))
    others = [get_outcome(database, ADMIN, f"other-{number}") for number in range(10)]
    assert len(tables_with_marker(database)) >= 16
    assert not database.is_sqlite or files_with_marker(database)

    assert erase(database, ADMIN, [*names, "queued"]) == 5

    assert tables_with_marker(database) == set()
    assert not database.is_sqlite or files_with_marker(database) == []
    outcomes = [get_outcome(database, ADMIN, name) for name in ("overridden", "repaired")]
    assert {(o.state, o.decision, o.erased, o.released_text, o.report) for o in outcomes} == {
        ("released", "block", True, None, None)
    }
    [decision] = list_events(database, ADMIN, trace="overridden", kind="overridden")
    assert (decision.actor, reload(database, "overridden").decided_by) == (REVIEWER.name, REVIEWER.name)
    assert [get_outcome(database, ADMIN, f"other-{number}") for number in range(10)] == others
    assert check_events(database, ADMIN).problem is None
    assert MARKER not in json.dumps([exported(database), exported(database, "released")])


def test_every_table_that_can_hold_text_is_reached_from_its_trace():
    unreached = {t.name for t in Base.metadata.sorted_tables if erasable_columns(t) and rows_of(t, [1]) is None}

    assert unreached == {"uploads", "refusals", "contents", "spans"}, "these go with the last trace that uses them"


def test_an_undecided_answer_is_closed_without_a_release_and_cannot_come_back(database):
    waiting, held = make_trace("waiting"), make_trace("held")
    add_trace(database, waiting)
    add_verified(database, held)

    erase(database, ADMIN, ["waiting", "held"])

    assert [reload(database, name).state for name in ("waiting", "held")] == ["failed", "rejected"]
    assert upload(database, waiting.to_dict(), held.to_dict()).duplicates == 2
    assert (retry(database, ADMIN), reverify(database, ADMIN, None), erase(database, ADMIN, ["held"])) == (0, 0, 0)
    assert (backlog(database).queued, counts(database).needs_review) == (0, 0)
    with pytest.raises(ErasedError):
        start_repair(database, REVIEWER, "held")


def test_a_worker_that_has_the_trace_in_hand_writes_none_of_it_back_and_logs_no_text(sqlite_desk):
    upload(sqlite_desk.database, private("struck") | {"answer": f"{MARKER} takes a {STALL} prednisolone dose daily."})
    worker = stalled(sqlite_desk, start_worker(sqlite_desk, log_level="debug"))

    sqlite_desk.run("erase", "struck", check=True)
    go_on(sqlite_desk)
    said(sqlite_desk, worker, "result dropped")

    # The worker's log is in the same folder.
    assert files_with_marker(sqlite_desk.database) == []


def test_an_unknown_id_or_a_reviewer_erases_nothing(sqlite_database):
    add_trace(sqlite_database, make_trace("known"))

    with pytest.raises(NotFoundError, match="unknown"):
        erase(sqlite_database, ADMIN, ["known", "unknown"])
    with pytest.raises(NotAllowedError):
        erase(sqlite_database, REVIEWER, ["known"])
    with pytest.raises(NotAllowedError):
        erase_expired(sqlite_database, REVIEWER, 0)

    assert reload(sqlite_database, "known").erased_at is None


def test_workers_erase_what_is_past_the_retention_period_and_only_that(database):
    upload(database, private("old"), order("recent"))
    age(database, "old", 31)
    age(database, "recent", 29)
    work(database)
    assert tables_with_marker(database)

    work(database, retention_days=30)

    assert tables_with_marker(database) == set()
    assert not database.is_sqlite or files_with_marker(database) == []
    assert [(event.trace_name, event.details["cause"]) for event in list_events(database, ADMIN, kind="erased")] == [
        ("old", "retention")
    ]


def test_files_that_cannot_be_cleared_now_are_named_and_cleared_by_a_worker(sqlite_database, monkeypatch):
    def no_room(_database):
        raise StorageUnavailableError("The disk is full.")

    upload(sqlite_database, private("struck"))
    with monkeypatch.context() as patched:
        patched.setattr(scrub, "_rewrite", no_room)
        with pytest.raises(StorageUnavailableError, match="old copies may remain"):
            erase(sqlite_database, ADMIN, ["struck"])
    assert files_with_marker(sqlite_database)

    work(sqlite_database)

    assert files_with_marker(sqlite_database) == []
