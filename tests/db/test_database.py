import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select, text
from sqlalchemy.exc import IntegrityError

from sourcedesk.db.engine import database as databases
from sourcedesk.db.engine.failures import DamagedError, StorageError, StorageUnavailableError
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.events.audit import list_events
from sourcedesk.db.events.log import record_event
from sourcedesk.db.tables.base import KeptJSON, KeptText
from sourcedesk.db.tables.traces import TraceTextRow, UploadRow
from tests.factories import ADMIN, add_trace
from tests.postgres import free_port


def add_upload(database, **fields):
    with database.transaction() as session:
        session.add(upload := UploadRow(name="traces.jsonl", created_by="ada", **fields))
    return upload.id


def test_sqlite_runs_in_wal_mode_in_a_file_that_only_its_owner_can_read(tmp_path):
    path = tmp_path / "new folder" / "sourcedesk.db"

    with open_database(f"sqlite:///{path}") as database, database.connect() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
        assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.glob("*.db*")} == {0o600}


def test_foreign_keys_are_enforced_and_the_error_quotes_no_text(database):
    with pytest.raises(IntegrityError) as refused, database.transaction() as session:
        session.add(TraceTextRow(trace_id=404, question="", answer="Ms Okafor takes warfarin."))

    assert "Okafor" not in str(refused.value)


def test_writers_take_turns_so_a_read_then_write_loses_no_update(database):
    upload_id = add_upload(database)

    def count_one(_):
        with database.transaction() as session:
            session.get_one(UploadRow, upload_id).stored += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_one, range(40)))

    with database.read() as session:
        assert session.get_one(UploadRow, upload_id).stored == 40


def test_a_reader_keeps_its_snapshot_and_holds_up_no_writer(database):
    uploads = select(func.count()).select_from(UploadRow)

    with database.read() as session:
        assert session.scalar(uploads) == 0
        add_upload(database)
        assert session.scalar(uploads) == 0


@pytest.mark.postgres
def test_a_writer_that_freezes_on_postgres_is_dropped_and_saves_nothing(postgres_url, monkeypatch):
    begin = databases._BEGIN_WRITE[False].replace(f"'{databases.STALLED_WRITER_SECONDS}s'", "'1s'")
    with open_database(postgres_url) as database, ThreadPoolExecutor() as pool:

        def freeze():
            monkeypatch.setitem(databases._BEGIN_WRITE, False, begin)
            with database.transaction() as session:
                monkeypatch.undo()
                record_event(session, ADMIN, "frozen")
                session.flush()
                pool.submit(add_trace, database).result()

        with pytest.raises(StorageUnavailableError):
            freeze()

        assert [event.kind for event in list_events(database, ADMIN)] == ["ingested"]


def test_a_write_transaction_inside_another_is_an_error_and_not_a_deadlock(sqlite_database):
    with sqlite_database.transaction(), pytest.raises(RuntimeError, match="already open"):
        add_upload(sqlite_database)


def test_times_come_back_as_the_same_instant_in_utc(database):
    noon_in_tokyo = datetime(2030, 1, 2, 12, 0, 0, 123456, timezone(timedelta(hours=9)))
    upload_id = add_upload(database, created_at=noon_in_tokyo)

    with database.read() as session:
        stored = session.get_one(UploadRow, upload_id).created_at

    assert (stored, stored.tzinfo) == (noon_in_tokyo, UTC)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.sampled_from('\x00\ud800\udfff\ufdd0\\"0adf é🙂')))
def test_any_string_is_stored_as_valid_text_and_reads_back_the_same(value):
    for column in (KeptText(), KeptJSON()):
        stored = column.process_bind_param(value, None)

        assert b"\x00" not in stored.encode()
        assert column.process_result_value(stored, None) == value


@pytest.mark.parametrize(
    "url", ["", "desk.db", "sqlite://", "sqlite:///:memory:", "mysql://ada@127.0.0.1/desk", "postgresql://"]
)
def test_a_url_of_another_kind_is_refused_with_examples(url):
    with pytest.raises(StorageError, match="must look like"):
        open_database(url)


def test_a_server_that_is_down_is_named_without_the_password():
    port = free_port()

    with pytest.raises(StorageUnavailableError, match=f"127.0.0.1:{port}/desk cannot be reached") as refused:
        open_database(f"postgres://ada:hunter2@127.0.0.1:{port}/desk")

    assert "hunter2" not in str(refused.value)


@pytest.mark.postgres
def test_a_postgres_database_that_does_not_exist_is_named(postgres):
    with pytest.raises(StorageError, match='"misspelt" does not exist'):
        open_database(postgres.url("misspelt"))


@pytest.mark.postgres
def test_a_postgres_database_that_cannot_hold_every_character_is_refused(postgres):
    postgres.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")

    with pytest.raises(StorageError, match=r"LATIN1.*UTF8"):
        open_database(postgres.url("latin"))


def test_a_file_that_is_no_database_is_refused_and_not_touched(tmp_path):
    path = tmp_path / "notes.db"
    path.write_text("Not a database.\n" * 100)

    with pytest.raises(DamagedError, match="not a Sourcedesk database"):
        open_database(f"sqlite:///{path}")

    assert path.read_text() == "Not a database.\n" * 100
