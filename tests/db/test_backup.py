import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.engine.backup import back_up, restore
from sourcedesk.db.engine.failures import DamagedError, NewerSchemaError, StorageError
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.traces.erasure import erase, erase_expired
from sourcedesk.db.traces.status import backlog, counts
from tests.factories import ADMIN, REVIEWER, add_trace, reload
from tests.lived_in import as_users_see_it, row_counts
from tests.processes import ForkingDesk, wait_for


@pytest.fixture
def backup(sqlite_database, tmp_path):
    """Of a database with one trace."""
    add_trace(sqlite_database)
    back_up(sqlite_database, ADMIN, tmp_path / "backup.db")
    return tmp_path / "backup.db"


def traces_in(path):
    with open_database(f"sqlite:///{path}") as database:
        return counts(database).traces


def test_a_backup_restores_whole_on_a_new_machine_and_its_jobs_get_done(lived_in_desk, tmp_path):
    before = as_users_see_it(lived_in_desk.database)
    lived_in_desk.run("backup", tmp_path / "backup.db", check=True)

    with ForkingDesk(tmp_path / "elsewhere") as new:
        new.run("restore", tmp_path / "backup.db", check=True)
        after = as_users_see_it(new.database)
        new.run("worker", "--until-idle", check=True)

        assert after["events"].pop()["kind"] == "restored"
        assert after == before
        assert (counts(new.database).verified, backlog(new.database).queued) == (before["counts"]["traces"], 0)
        assert check_events(new.database, ADMIN).problem is None
    assert (tmp_path / "backup.db").stat().st_mode & 0o777 == 0o600


def test_backups_taken_while_traces_arrive_are_each_of_one_moment(sqlite_database, tmp_path):
    enough = threading.Event()

    def keep_writing():
        while not enough.is_set():
            add_trace(sqlite_database)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(keep_writing)
        try:
            for number in range(3):
                seen = counts(sqlite_database).traces
                wait_for(lambda seen=seen: counts(sqlite_database).traces > seen)
                back_up(sqlite_database, ADMIN, tmp_path / f"{number}.db")
        finally:
            enough.set()
    writer.result()

    for number in range(3):
        with open_database(f"sqlite:///{tmp_path / f'{number}.db'}") as copy:
            rows = row_counts(copy)
            assert rows["traces"] == rows["trace_inputs"] == rows["jobs"] == rows["events"] > number
            assert check_events(copy, ADMIN).problem is None


def test_a_restore_keeps_what_it_replaces(backup, sqlite_database, sqlite_url):
    add_trace(sqlite_database)
    sqlite_database.close()

    kept = restore(sqlite_url, ADMIN, backup, backup.parent).set_aside

    assert (counts(sqlite_database).traces, traces_in(kept)) == (1, 2)


def test_a_damaged_database_is_set_aside_and_replaced(backup, sqlite_database, sqlite_url):
    sqlite_database.close()
    path = Path(sqlite_database.where)
    path.write_bytes(b"scrambled" * 1000)

    kept = restore(sqlite_url, ADMIN, backup, backup.parent).set_aside

    assert (traces_in(path), kept.read_bytes()) == (1, b"scrambled" * 1000)
    with open_database(sqlite_url) as database:
        erase_expired(database, ADMIN, 30)
        assert kept.exists()
        erase(database, ADMIN, [reload(database, 1).name])
    assert not kept.exists(), "nothing can be erased from it, so it goes whole"


def cut_short(path):
    path.write_bytes(path.read_bytes()[:50_000])


def from_the_future(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (cut_short, DamagedError),
        (lambda path: path.write_bytes(b""), DamagedError),
        (from_the_future, NewerSchemaError),
        (Path.unlink, InputError),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(backup, sqlite_database, sqlite_url, spoil, error):
    add_trace(sqlite_database)
    spoil(backup)

    with pytest.raises(error, match=r"backup\.db"):
        restore(sqlite_url, ADMIN, backup, backup.parent)

    assert counts(sqlite_database).traces == 2


def test_no_restore_while_anything_has_the_database_open(backup, sqlite_database, sqlite_desk):
    counts(sqlite_database)

    refused = sqlite_desk.run("restore", backup)

    assert (refused.returncode, "Stop Sourcedesk" in refused.stderr) == (2, True)


def test_a_backup_overwrites_nothing_and_a_failed_one_leaves_no_file(backup, sqlite_database, tmp_path):
    with pytest.raises(InputError, match="already exists"):
        back_up(sqlite_database, ADMIN, backup)
    with pytest.raises(StorageError, match="cannot be written"):
        back_up(sqlite_database, ADMIN, tmp_path / "nowhere" / "backup.db")
    with pytest.raises(NotAllowedError):
        back_up(sqlite_database, REVIEWER, tmp_path / "other.db")

    assert [path.name for path in tmp_path.glob("*.db*")] == ["backup.db"]


@pytest.mark.postgres
def test_postgres_is_left_to_its_own_tools(backup, postgres_url, tmp_path):
    with open_database(postgres_url) as database, pytest.raises(InputError, match="pg_dump"):
        back_up(database, ADMIN, tmp_path / "other.db")
    with pytest.raises(InputError, match="pg_restore"):
        restore(postgres_url, ADMIN, backup, tmp_path)
