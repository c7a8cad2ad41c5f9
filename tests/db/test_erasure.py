"""Each free text of a trace, and of what people wrote about it, holds a marker that is searched for afterwards."""

import json
from datetime import timedelta

import pytest
from sqlalchemy import update

from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.engine import scrub
from sourcedesk.db.engine.failures import ErasedError, NotFoundError, StorageUnavailableError
from sourcedesk.db.events.audit import check_events, list_events
from sourcedesk.db.knowledge.proposals import propose, start_preview
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.queue import jobs
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.deciding import approve_repair
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.db.repairs.revising import edit_by_hand
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.handover import escalate
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.tables.base import Base, now
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.blanking import erasable_columns, rows_of
from sourcedesk.db.traces.by_metadata import parse_metadata
from sourcedesk.db.traces.erasure import erase, erase_by_metadata, erase_expired, erase_upload
from sourcedesk.db.traces.lookup import get_trace, pseudonym
from sourcedesk.db.traces.outcomes import retry, reverify
from sourcedesk.db.traces.status import backlog, counts
from sourcedesk.settings import Settings
from tests.db.markers import MARKER, SETTINGS, files_with_marker, marker_is_in, tables_with_marker, work
from tests.db.reviewing import exported, review
from tests.factories import ADMIN, REVIEWER, add_trace, add_verified, make_trace, reload
from tests.faults.scene import go_on, said, stalled, start_worker
from tests.faults.scripted import STALL
from tests.lived_in import order, upload

OTLP_TRACE = "5b8efff798038103d269b633813fc60c"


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
    [held] = get_outcome(database, ADMIN, "escalated").report.claims
    propose(database, REVIEWER, reload(database, "escalated").id, held.text)
    start_preview(database, ADMIN, 1, held.text)
    repair = start_repair(database, REVIEWER, "repaired")
    work(database)
    first = open_repair(database, REVIEWER, repair).versions[-1]
    edit_by_hand(database, REVIEWER, repair, first.id, f"{MARKER} takes 99 mg.")
    work(database)
    edited = open_repair(database, REVIEWER, repair).versions[-1]
    approve_repair(database, REVIEWER, repair, edited.id, reason="other", note=MARKER)
    work(database)
    upload(database, private("queued"), private(OTLP_TRACE))
    with database.transaction() as session:
        queued, repaired = (get_trace(session, name) for name in ("queued", "repaired"))
        queued.failure = jobs.latest_job(session, jobs.VERIFY).error = MARKER
        session.get_one(RunRow, repaired.run_id).error = MARKER
        session.add(SpanGroupRow(id=1, name=OTLP_TRACE, created_by=ADMIN.name, last_span_at=now()))
        session.flush()
        session.add(SpanRow(group_id=1, digest=b"1", content={"input": MARKER}))
    others = [get_outcome(database, ADMIN, f"other-{number}") for number in range(10)]
    # A new table that can hold text fails here, until a step above puts the marker in it.
    can_hold_text = {table.name for table in Base.metadata.sorted_tables if erasable_columns(table)}
    assert can_hold_text - tables_with_marker(database) == set()
    assert not database.is_sqlite or files_with_marker(database)

    assert erase(database, ADMIN, [*names, "queued", OTLP_TRACE]) == 6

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
    assert (counts(database).failed, counts(database).erased_unverified) == (1, 1)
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


def test_metadata_finds_every_trace_of_a_customer_and_no_other(database):
    customer = f"{MARKER} " + "x" * 200
    crowded = dict.fromkeys(map(str, range(250)), "filler")
    upload(
        database,
        order("plain", metadata={"user": {"id": customer}, "session": 7}),
        order("past-the-index", metadata=crowded | {"user": {"id": customer}, "session": 8}),
        order("begins-alike", metadata={"user": {"id": customer + "y"}, "session": 7}),
    )

    assert erase_by_metadata(database, ADMIN, parse_metadata(["session = 7", f"user.id={customer}"])) == 1
    assert erase_by_metadata(database, ADMIN, {"user.id": customer}) == 1

    assert [reload(database, name).name for name in ("plain", "past-the-index", "begins-alike")] == [
        pseudonym("plain"),
        pseudonym("past-the-index"),
        "begins-alike",
    ]


def test_an_id_that_holds_personal_data_goes_too_and_still_finds_its_trace(database):
    address = f"{MARKER}@example.org"
    ragas = {"id": address, "user_input": "When?", "response": "Today.", "retrieved_contexts": ["It is today."]}
    upload(database, order(address), order(f"call with {MARKER}"), order("kept"))
    upload(database, order(address, right=True), order("other"))
    upload(database, ragas)
    made = reload(database, 5).name
    work(database)

    erase(database, ADMIN, [address, made, "kept", f"call with {MARKER}"])
    assert tables_with_marker(database) == {"traces"}
    erase(database, ADMIN, [f"call with {MARKER}"], with_ids=True)

    assert marker_is_in(database) == set()
    assert (reload(database, "kept").name, get_outcome(database, ADMIN, address).erased) == ("kept", True)
    assert list_events(database, ADMIN, trace=address)
    assert upload(database, order(address)).duplicates == upload(database, ragas).duplicates == 1
    assert (marker_is_in(database), check_events(database, ADMIN).problem) == (set(), None)


def test_an_upload_that_was_wholly_refused_is_erased_by_its_name(database):
    upload(database, json.dumps({"id": MARKER}), name=f"{MARKER}.jsonl")
    assert tables_with_marker(database) == {"uploads", "refusals"}

    with pytest.raises(NotFoundError):
        erase_upload(database, ADMIN, "other.jsonl")
    erase_upload(database, ADMIN, f"{MARKER}.jsonl")

    assert marker_is_in(database) == set()


def test_a_full_text_index_keeps_no_word_of_a_deleted_row(sqlite_database):
    upload(sqlite_database, private("struck"))
    with sqlite_database.connect() as connection:
        connection.exec_driver_sql("CREATE VIRTUAL TABLE words USING fts5(text)")
        connection.exec_driver_sql("INSERT INTO words VALUES (?)", (MARKER,))
        connection.exec_driver_sql("DELETE FROM words")

    erase(sqlite_database, ADMIN, ["struck"])

    assert marker_is_in(sqlite_database) == set()
