"""A database that goes away, fills up, is being created by several processes, or is newer than the code."""

import json

import pytest
from sqlalchemy import text

from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.traces.status import counts
from tests.db.reviewing import review
from tests.factories import add_verified, make_trace, reload
from tests.faults.scene import go_on, queue, said, settled, stalled, start_worker
from tests.faults.scripted import STALL
from tests.faults.small_disk import fill, small_disk
from tests.postgres import PostgresServer, postgres_programs
from tests.processes import PATIENCE, Desk, ForkingDesk


def write_traces(path, *names):
    path.write_text("".join(json.dumps(make_trace(name).to_dict()) + "\n" for name in names))
    return path


@pytest.fixture
def own_postgres():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL's server programs are not installed")
    return PostgresServer


@pytest.mark.postgres
def test_work_goes_on_by_itself_after_postgres_crashes_and_restarts(own_postgres, tmp_path):
    with own_postgres() as server, ForkingDesk(tmp_path, server.create_database()) as desk:
        review(desk.database, add_verified(desk.database, make_trace("decided")).name, "block")
        queue(desk, "struck", word=STALL)
        queue(desk, *(f"behind-{number}" for number in range(8)))
        worker = stalled(desk, start_worker(desk, worker_batch_size=2))

        server.stop()
        go_on(desk)
        said(desk, worker, "waiting for the database")
        refused = desk.run("status")
        server.start()
        queue(desk, "later")

        after = settled(desk)
        assert (after.held, after.rejected, worker.poll()) == (10, 1, None)
        assert refused.returncode == 2
        assert "cannot be reached" in refused.stderr


@pytest.mark.postgres
def test_a_worker_that_is_starting_when_postgres_crashes_waits_for_it(own_postgres, tmp_path):
    with own_postgres() as server, ForkingDesk(tmp_path, server.create_database()) as desk:
        queue(desk, "waiting")
        # With no heartbeat due, the only wait that it can log is for the queue.
        slow = {"nli_model": "python:tests.faults.scripted:SlowToLoadJudge", "worker_timeout_seconds": 3600}
        worker = stalled(desk, start_worker(desk, **slow))

        server.stop()
        go_on(desk)
        said(desk, worker, "waiting for the database")
        server.start()

        assert (settled(desk).held, worker.poll()) == (1, None)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def cramped(request, tmp_path):
    """An install whose database is on a small disk, and that disk. A forked command would not see the mount."""
    with small_disk() as disk:
        if request.param == "sqlite":
            with Desk(tmp_path, f"sqlite:///{disk}/sourcedesk.db") as desk:
                yield desk, disk
        else:
            with (
                request.getfixturevalue("own_postgres")(parent=disk) as server,
                Desk(tmp_path, server.create_database()) as desk,
            ):
                yield desk, disk


def test_a_full_disk_is_named_and_work_goes_on_once_there_is_room(cramped, tmp_path):
    desk, disk = cramped
    queue(desk, "struck", word=STALL)
    queue(desk, "behind")
    worker = stalled(desk, start_worker(desk))
    file = write_traces(tmp_path / "more.jsonl", *(f"more-{number}" for number in range(40)))

    filler = fill(disk)
    refused = desk.run("ingest", file)
    go_on(desk)
    said(desk, worker, "waiting for the database")
    with pytest.raises(StorageUnavailableError, match="full"):
        queue(desk, *(f"filling-{number}" for number in range(1000)))
    assert counts(desk.database).verified == 0
    filler.unlink()

    assert refused.returncode == 2
    assert "disk is full" in refused.stderr
    assert "full" in desk.output(worker)
    assert desk.run("ingest", file).returncode == 0
    after = settled(desk)
    assert (after.released, after.failed, reload(desk.database, "struck").state) == (40, 0, "held")


def test_several_processes_create_the_schema_at_once(empty_database_url, tmp_path):
    with ForkingDesk(tmp_path / "home", empty_database_url) as desk:
        files = [write_traces(tmp_path / f"{number}.jsonl", "shared", f"own-{number}") for number in range(4)]

        processes = [desk.start("ingest", file) for file in files]

        assert [process.wait(PATIENCE) for process in processes] == [0] * 4, [desk.output(p) for p in processes]
        assert counts(desk.database).queued == 5


def test_a_database_newer_than_the_code_stops_old_workers_and_commands(desk):
    queue(desk, "before")
    running = start_worker(desk)
    assert settled(desk).held == 1

    with desk.database.connect() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    queue(desk, "after")
    processes = [running, start_worker(desk), desk.start("status")]

    for process in processes:
        assert process.wait(PATIENCE) == 2
        assert "upgraded by a newer Sourcedesk" in desk.output(process)
    assert (reload(desk.database, "after").state, desk.tracebacks()) == ("queued", [])
