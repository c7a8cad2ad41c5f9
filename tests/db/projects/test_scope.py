import pytest
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import aliased

from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.tables.base import Base, ErasableJSON, ErasableText
from sourcedesk.db.tables.contents import ContentRow
from sourcedesk.db.tables.scope import DeskWide, InProject, within
from sourcedesk.db.tables.traces import RefusalRow, TraceRow, UploadRow
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import load_trace
from sourcedesk.db.traces.status import counts
from tests.factories import ADMIN, add_trace, add_verified, make_trace, reload
from tests.scope_guard import unscoped_tables


@pytest.fixture
def finance(database):
    return database.within(add_project(database, ADMIN, "finance"))


def test_every_table_is_in_a_project_or_declared_desk_wide():
    rows = {mapper.local_table: mapper.class_ for mapper in Base.registry.mappers}
    assert set(rows) == set(Base.metadata.sorted_tables)
    for table, row in rows.items():
        assert issubclass(row, InProject) != issubclass(row, DeskWide), f"{row.__name__} needs InProject or DeskWide"
        if issubclass(row, DeskWide):
            assert not [key for key in table.foreign_keys if issubclass(rows[key.column.table], InProject)], table
            assert not [c for c in table.columns if isinstance(c.type, ErasableText | ErasableJSON)], table


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("SELECT count(*) \nFROM traces", ["traces"]),
        ("SELECT traces.id, traces.name \nFROM traces \nWHERE likely(traces.project_id = ?)", []),
        ("SELECT 1 \nFROM traces JOIN runs ON runs.id = traces.run_id \nWHERE traces.project_id = ?", ["runs"]),
        ("SELECT 1 \nFROM traces, traces AS traces_1 \nWHERE traces.project_id = ?", ["traces_1"]),
        ("DELETE FROM jobs WHERE jobs.id IN (SELECT jobs.id \nFROM jobs) AND jobs.project_id = ?", ["jobs"]),
        ("UPDATE jobs SET status=?", ["jobs"]),
        ("SELECT workers.id \nFROM workers", []),
    ],
)
def test_the_guard_that_watches_every_test_knows_an_escape(sql, tables):
    assert unscoped_tables(sql) == tables


def test_the_same_trace_in_two_projects_is_two_traces_that_share_nothing(database, finance):
    trace = make_trace("t")
    ours, theirs = add_verified(database, trace), add_trace(finance, trace)

    assert (counts(database).held, counts(database).queued) == (1, 0)
    assert (counts(finance).held, counts(finance).queued) == (0, 1)
    with pytest.raises(NotFoundError):
        reload(finance, ours.id)

    erase(database, ADMIN, ["t"])
    with database.read() as session:
        assert session.scalar(select(func.count(ContentRow.id))) == 0
    with finance.read() as session:
        assert load_trace(session, theirs.id).to_dict() == trace.to_dict()
    assert check_events(database, ADMIN).problem is None


def test_every_row_that_is_stored_gets_its_project(database, finance):
    add_verified(finance)
    with database.across_projects().read() as session:
        scoped = [table for table in Base.metadata.sorted_tables if "project_id" in table.columns]
        found = {table.name: set(session.scalars(select(table.c.project_id))) - {None} for table in scoped}
    assert set().union(*found.values()) == {finance.project.id}
    assert all(found[name] for name in ("traces", "contents", "claims", "verdicts", "jobs", "events"))


def test_subqueries_aliases_updates_and_deletes_keep_to_the_project(database, finance):
    add_trace(database)
    with database.transaction() as session:
        session.add(upload := UploadRow(name="ours", created_by="ada"))
        session.flush()
        session.add(RefusalRow(upload_id=upload.id, file="", location="", cause=""))
    with finance.transaction() as session:
        assert session.scalar(select(func.count()).where(TraceRow.state == "queued")) == 0
        assert session.scalar(select(select(aliased(TraceRow).id).exists())) is False
        session.execute(update(UploadRow).values(name="theirs"))
        session.execute(delete(RefusalRow))
    with database.read() as session:
        assert session.execute(select(UploadRow.name).join(RefusalRow)).all() == [("ours",)]


def test_across_projects_a_row_must_be_given_one(database, finance):
    with pytest.raises(Exception, match="needs a project"), database.across_projects().transaction() as session:
        session.add(UploadRow(name="whose", created_by="ada"))

    with database.across_projects().transaction() as session, within(session, finance.project.id):
        session.add(UploadRow(name="theirs", created_by="ada"))
    with finance.read() as session:
        assert session.scalars(select(UploadRow.name)).all() == ["theirs"]
