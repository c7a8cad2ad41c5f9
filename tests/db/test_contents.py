"""The turns of a conversation share what they repeat."""

import gzip
import json
import random
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import MetaData, func, insert, select

from sourcedesk.core.report import SourceReport
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.schema import alembic_config, open_database
from sourcedesk.db.tables.contents import ContentRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.contents import Contents, load_list
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.ingest import submit
from sourcedesk.db.traces.lookup import load_trace
from sourcedesk.db.traces.reports import load_report
from tests.factories import ADMIN, add_trace, add_verified, make_report, make_trace, reload
from tests.upgrades.write import FOLDER


def turns(count, output_bytes=400):
    dice, conversation, calls = random.Random(0), [], []
    for number in range(count):
        question, answer = f"Question {number}: {dice.randbytes(100).hex()}?", f"Answer {number}."
        calls.append({"tool": "read_file", "output": dice.randbytes(output_bytes // 2).hex()})
        yield make_trace(
            f"turn-{number}", conversation=conversation, question=question, answer=answer, tool_calls=calls
        )
        conversation += [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def verify(database, trace):
    said = [message.content for message in trace.conversation if message.role == "user"] + [trace.question]
    report = make_report(trace)
    sources = (*report.sources, SourceReport(id="user", tool="user", text="\n\n".join(said)))
    report = report.model_copy(update={"sources": sources})
    return add_verified(database, trace, report=report), report


def stored_values(database):
    with database.read() as session:
        return list(session.scalars(select(ContentRow.value)))


def test_a_conversation_takes_room_in_proportion_to_its_length(database):
    for trace in turns(30):
        row, report = verify(database, trace)

    with database.read() as session:
        assert (load_trace(session, row.id), load_report(session, row.run_id)) == (trace, report)
    values = stored_values(database)
    assert values.count(trace.tool_calls[0].output) == 1
    assert len(json.dumps(values)) < 2 * len(json.dumps(trace.to_dict()))


def test_erasing_deletes_what_only_that_trace_used(database):
    shared = {"tool": "get_policy", "output": "Refunds take 30 days."}
    mine, other = (make_trace(n, tool_calls=[shared, {"tool": "get_chart", "output": n}]) for n in ("mine", "other"))
    verify(database, mine)
    row, report = verify(database, other)

    erase(database, ADMIN, ["mine"])

    assert "mine" not in json.dumps(stored_values(database))
    with database.read() as session:
        assert (load_trace(session, row.id), load_report(session, row.run_id)) == (other, report)
    erase(database, ADMIN, ["other"])
    assert stored_values(database) == []


def test_a_later_turn_keeps_no_copy_of_its_record(sqlite_database):
    *_, last = turns(2)

    submit(sqlite_database, ADMIN, last, raw=json.dumps(last.to_dict()))

    with sqlite_database.connect() as connection:
        assert connection.exec_driver_sql("SELECT raw FROM trace_inputs").scalar_one() is None


VALUES = st.sampled_from(
    [None, "", "null", "1", 1, 1.0, True, "'1", "a\n\nb", "\x00\ud83d", {"a": 1, "b": 2}, {"b": 2, "a": 1}]
)


def test_any_lists_read_back_as_they_were_given(sqlite_database):
    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(st.lists(st.fixed_dictionaries({}, optional={"id": VALUES, "output": VALUES}), max_size=4))
    def check(records):
        contents = Contents()
        digest = contents.add(records, "output")
        with sqlite_database.transaction() as session:
            loaded = load_list(session, contents.save(session)[digest], "output")
        assert [[repr(each.get(key, ...)) for key in ("id", "output")] for each in loaded] == [
            [repr(each.get(key, ...)) for key in ("id", "output")] for each in records
        ]

    check()


@pytest.fixture
def first_release(tmp_path):
    path = tmp_path / "sourcedesk.db"
    path.write_bytes(gzip.decompress((FOLDER / "0.1.0" / "sourcedesk.db.gz").read_bytes()))
    return path


def test_an_upgrade_shares_what_turns_repeated_and_shrinks_the_file(first_release):
    with closing(sqlite3.connect(first_release)) as old, old:
        ids = [row[0] for row in old.execute("SELECT trace_id FROM trace_inputs")]
        traces = dict(zip(ids, turns(len(ids), 100_000), strict=True))
        for trace_id, trace in traces.items():
            content = json.dumps(trace.to_dict())
            old.execute("UPDATE trace_inputs SET raw = ?, content = NULL WHERE trace_id = ?", (content, trace_id))
    before = first_release.stat().st_size

    with open_database(f"sqlite:///{first_release}") as database:
        with database.read() as session:
            for trace_id, trace in traces.items():
                loaded = load_trace(session, trace_id)
                assert (loaded.conversation, loaded.tool_calls) == (trace.conversation, trace.tool_calls)
            rows = session.scalar(select(func.count(ContentRow.id)))
        add_trace(database, trace.model_copy(update={"id": "again"}))
        assert (reload(database, "again").state, len(stored_values(database))) == ("queued", rows)
    assert first_release.stat().st_size < before / 2


@pytest.mark.postgres
def test_an_upgrade_on_postgresql_keeps_traces_and_sources(first_release, postgres):
    url = postgres.create_database(migrated=False)
    with (
        Database(f"sqlite:///{first_release}") as old,
        old.connect() as source,
        Database(url) as new,
        new.transaction(may_idle=True) as session,
    ):
        command.upgrade(alembic_config(session.connection()), "0001")
        schema = MetaData()
        schema.reflect(session.connection())
        for table in schema.sorted_tables:
            if table.name != "alembic_version" and (rows := source.execute(select(table)).mappings().all()):
                session.execute(insert(table), [dict(row) for row in rows])

    def contents_of(url):
        with open_database(url) as database, database.read() as session:
            rows = session.scalars(select(TraceRow).filter_by(erased_at=None).order_by(TraceRow.id)).all()
            return [(load_trace(session, row.id), row.run_id and load_report(session, row.run_id)) for row in rows]

    assert contents_of(url) == contents_of(f"sqlite:///{first_release}") != []
