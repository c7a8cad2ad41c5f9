import pytest
from sqlalchemy import select

from sourcedesk.core.errors import InputError
from sourcedesk.db.engine.failures import StorageError
from sourcedesk.db.engine.move import move
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.queue import workers
from sourcedesk.db.repairs.reading import latest_repair_id, repair_status
from sourcedesk.db.tables.base import Base
from sourcedesk.db.traces.status import counts
from tests.db.reviewing import review
from tests.factories import ADMIN, add_trace
from tests.lived_in import as_users_see_it, row_counts
from tests.processes import ForkingDesk

pytestmark = pytest.mark.postgres


@pytest.fixture
def target(postgres_url):
    with open_database(postgres_url) as database:
        yield database


def every_row(database):
    with database.read() as session:
        return {t.name: set(map(repr, session.execute(select(t)))) for t in Base.metadata.sorted_tables}


def test_an_install_moves_whole_and_work_goes_on_there(lived_in_desk, postgres, tmp_path):
    before, rows = as_users_see_it(lived_in_desk.database), every_row(lived_in_desk.database)
    url = postgres.create_database(migrated=False)

    moved = lived_in_desk.run("move", url, check=True)

    assert f"Moved {before['counts']['traces']} traces" in moved.stdout
    assert every_row(lived_in_desk.database) == rows
    with ForkingDesk(tmp_path / "server", url) as new:
        after = as_users_see_it(new.database)
        assert after["events"].pop()["kind"] == "moved"
        assert after == before
        # The open jobs are delivered anew, and the move itself is logged.
        assert {name for name, found in every_row(new.database).items() if found != rows[name]} == {"jobs", "events"}

        add_trace(new.database)
        review(new.database, "drafted", "block")
        new.run("worker", "--until-idle", check=True)

        assert counts(new.database).verified == before["counts"]["traces"] + 1
        assert repair_status(new.database, latest_repair_id(new.database, "repair-queued")) == "ready"
        assert check_events(new.database, ADMIN, anchor=before["events"][-1]["hash"]).problem is None


def test_a_move_that_is_cut_off_leaves_nothing_and_can_be_run_again(lived_in_desk, target):
    def cut_off(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        move(lived_in_desk.database, target, ADMIN, cut_off)
    assert {name: rows for name, rows in row_counts(target).items() if rows} == {"projects": 1}

    move(lived_in_desk.database, target, ADMIN)
    assert counts(target) == counts(lived_in_desk.database)


def test_it_needs_an_empty_postgres_and_a_stopped_install(sqlite_database, target):
    add_trace(sqlite_database)
    add_trace(target)

    with pytest.raises(InputError, match="is not empty"):
        move(sqlite_database, target, ADMIN)
    with pytest.raises(InputError, match="SOURCEDESK_DATABASE_URL"):
        move(target, target, ADMIN)
    with pytest.raises(InputError, match="postgresql://"):
        move(sqlite_database, sqlite_database, ADMIN)
    workers.beat(sqlite_database, "alive", 600, "ready")
    with pytest.raises(StorageError, match="Stop Sourcedesk"):
        move(sqlite_database, target, ADMIN)

    assert counts(target).traces == 1
