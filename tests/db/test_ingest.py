import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import read_file
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.engine.failures import BusyError
from sourcedesk.db.queue import dispatch
from sourcedesk.db.tables.traces import RefusalRow, TraceInputRow, TraceMetadataRow
from sourcedesk.db.traces import ingest as uploads
from sourcedesk.db.traces.ingest import IdInUseError, ingest, submit
from sourcedesk.db.traces.lookup import get_trace, load_trace
from sourcedesk.db.traces.status import backlog, counts
from tests.factories import ADMIN, VIEWER, make_trace


def line(name, **fields):
    return json.dumps(make_trace(name, **fields).to_dict())


def records(*lines):
    return read_file(io.BytesIO("\n".join(lines).encode()), "traces.jsonl", Limits())


def upload(database, *lines):
    return ingest(database, ADMIN, "traces.jsonl", records(*lines))


def stored(database, name, **options):
    with database.read() as session:
        return load_trace(session, get_trace(session, name).id, **options)


def test_a_broken_record_is_refused_with_its_place_and_its_neighbours_are_kept(database):
    result = upload(database, line("a"), '{"id": "b", "answer": ', '{"id": "c", "tool_calls": []}', line("d"))

    assert (result.stored, result.refused) == (2, 2)
    assert [(r.file, r.location) for r in result.refusals] == [("traces.jsonl", "line 2"), ("traces.jsonl", "line 3")]
    assert "answer" in result.refusals[1].cause
    assert (counts(database).queued, backlog(database).queued) == (2, 2)
    with database.read() as session:
        assert list(session.scalars(select(RefusalRow.location).order_by(RefusalRow.id))) == ["line 2", "line 3"]


def test_the_same_trace_twice_is_stored_once_with_or_without_an_id(database):
    nameless = json.dumps({"answer": "Yes.", "tool_calls": []})
    respaced = json.dumps(json.loads(line("a")), sort_keys=True, separators=(" , ", " : "))

    first = upload(database, line("a"), line("a"), nameless)
    second = upload(database, respaced, nameless)

    assert [(result.stored, result.duplicates) for result in (first, second)] == [(2, 1), (0, 2)]
    assert (counts(database).traces, backlog(database).queued) == (2, 2)


def test_a_different_trace_under_a_used_id_overwrites_nothing(database):
    result = upload(database, line("a"), line("a", answer="Something else."), line("b"))

    assert (result.stored, result.refused) == (2, 1)
    assert "line 2: id a: a different trace" in str(result.refusals[0])
    with pytest.raises(IdInUseError):
        submit(database, ADMIN, make_trace("a", answer="A third."))
    assert stored(database, "a") == make_trace("a")


def test_many_senders_of_one_trace_store_it_once(database):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: submit(database, ADMIN, make_trace("a")), range(8)))

    assert sum(result.is_new for result in results) == 1
    assert backlog(database).queued == 1


def test_the_input_is_kept_unchanged(database):
    raw = '{"answer":  "Caf\\u00e9 \\u0000 \\ud83d", "id": "a",   "tool_calls": [], "mine": {"z": 1.50, "a": null}}'
    upload(database, raw)

    with database.read() as session:
        assert session.scalars(select(TraceInputRow.raw)).one() == raw
    assert stored(database, "a").answer == "Café \x00 \ud83d"


def test_a_trace_is_not_stored_without_its_job(database, monkeypatch):
    def fail(*_):
        raise RuntimeError("the queue is broken")

    monkeypatch.setattr(dispatch, "send", fail)

    with pytest.raises(RuntimeError):
        submit(database, ADMIN, make_trace())

    assert (counts(database).traces, backlog(database).queued) == (0, 0)


def test_an_ingest_that_was_cut_off_is_finished_by_running_it_again(sqlite_database, monkeypatch):
    monkeypatch.setattr(uploads, "_BATCH_RECORDS", 2)
    lines = [line(f"t{number}") for number in range(5)]

    def cut_off():
        yield from records(*lines[:3])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(sqlite_database, ADMIN, "traces.jsonl", cut_off())
    result = upload(sqlite_database, *lines)

    assert result.duplicates >= 2
    assert result.stored + result.duplicates == counts(sqlite_database).traces == backlog(sqlite_database).queued == 5


def test_an_ingest_outlasts_a_writer_that_keeps_it_waiting(sqlite_database, monkeypatch):
    store, busy = uploads.store_arrivals, [BusyError("busy")] * 2

    def after_a_wait(*arguments):
        stored = store(*arguments)
        if busy:
            raise busy.pop()
        return stored

    monkeypatch.setattr(uploads, "store_arrivals", after_a_wait)
    result = upload(sqlite_database, line("a"), "{}", line("b"))

    assert (result.stored, result.duplicates, result.refused, backlog(sqlite_database).queued) == (2, 0, 1, 2)


def test_every_refusal_is_counted_and_reported_though_only_some_are_kept(sqlite_database, monkeypatch):
    monkeypatch.setattr(uploads, "KEPT_REFUSALS", 2)
    lines = [line("a")] + [line("a", answer=f"Other {number}.") for number in range(5)]
    reported = []

    result = ingest(sqlite_database, ADMIN, "traces.jsonl", records(*lines), on_refusal=reported.append)

    assert (result.refused, len(reported), len(result.refusals)) == (5, 5, 2)


def test_labels_that_come_with_a_known_trace_replace_those_on_the_same_span(database):
    first, second = {"start": 0, "end": 31, "label": "supported"}, {"start": 32, "end": 77, "label": "supported"}
    upload(database, line("a", labels=[first, second]))

    result = upload(database, line("a", labels=[second | {"label": "wrong_source"}], answer_label="block"))

    labelled = stored(database, "a", with_labels=True)
    assert result.duplicates == 1
    assert [(label.start, label.label) for label in labelled.labels] == [(0, "supported"), (32, "wrong_source")]
    assert labelled.answer_label == "block"
    assert stored(database, "a") == make_trace("a")


def test_names_too_long_for_an_index_are_stored_whole_or_refused(database):
    long = "".join(chr(0x4E00 + number * 7919 % 20_000) for number in range(3000))
    fields = {"tool_calls": [{"tool": long, "output": "Pro"}], "metadata": {long: [long, 7]}}

    result = upload(database, line("a", **fields), line(long))

    assert stored(database, "a") == make_trace("a", **fields)
    assert [refusal.cause for refusal in result.refusals] == ["id: longer than 1000 bytes"]
    with database.read() as session:
        assert "7" in session.scalars(select(TraceMetadataRow.value)).all()


def test_a_viewer_cannot_add_traces(sqlite_database):
    with pytest.raises(NotAllowedError):
        submit(sqlite_database, VIEWER, make_trace())
    with pytest.raises(NotAllowedError):
        ingest(sqlite_database, VIEWER, "traces.jsonl", records(line("a")))
