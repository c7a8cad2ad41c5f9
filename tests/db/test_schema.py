import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, inspect, text

from sourcedesk.db.engine.failures import NewerSchemaError
from sourcedesk.db.engine.schema import alembic_config, current_revision, is_current, known_revisions, open_database
from sourcedesk.db.queue import dispatch
from sourcedesk.db.tables.base import Base
from sourcedesk.migrations.autogenerate import OPTIONS


def differences(connection):
    context = MigrationContext.configure(connection, opts=OPTIONS | {"compare_server_default": True})
    return compare_metadata(context, Base.metadata)


def test_migrations_and_models_agree(database):
    with database.connect() as connection:
        assert differences(connection) == []


def test_the_comparison_notices_a_difference(database):
    with database.connect() as connection:
        connection.execute(text("ALTER TABLE jobs ADD COLUMN stray TEXT"))
        connection.execute(text("DROP INDEX ix_traces_created_at"))

        assert {difference[0] for difference in differences(connection)} == {"remove_column", "add_index"}


def test_they_agree_on_what_alembic_does_not_compare(database):
    with database.connect() as connection:
        found = inspect(connection)
        for table in Base.metadata.sorted_tables:
            checks = {check.name for check in table.constraints if isinstance(check, CheckConstraint)}
            assert {check["name"] for check in found.get_check_constraints(table.name)} == checks
            assert found.get_pk_constraint(table.name)["constrained_columns"] == table.primary_key.columns.keys()


def test_the_file_names_give_the_revisions_in_alembics_order(sqlite_database):
    with sqlite_database.connect() as connection:
        newest_first = ScriptDirectory.from_config(alembic_config(connection)).walk_revisions()

        assert known_revisions() == [script.revision for script in newest_first][::-1]
        assert current_revision(connection) == known_revisions()[-1]


def test_a_newer_database_is_refused_and_left_as_it_is(database, database_url):
    with database.connect() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(NewerSchemaError, match=r"newer Sourcedesk .*9999"):
        open_database(database_url)

    with database.connect() as connection:
        assert current_revision(connection) == "9999"


def test_the_queue_is_migrated_once_after_an_upgrade_of_dbos_alone(database, database_url, monkeypatch):
    migrated, migrate = [], dispatch.migrate
    monkeypatch.setattr(dispatch, "migrate", lambda database: migrated.append(migrate(database)))
    with database.connect() as connection:
        connection.execute(text("UPDATE queue_migrations SET dbos_version = '3.0.0'"))
    assert not is_current(database)

    for _ in range(2):
        open_database(database_url).close()

    assert len(migrated) == 1
    assert is_current(database)


def test_a_migration_that_fails_half_way_leaves_nothing_behind(empty_database_url, monkeypatch):
    def fail(*_):
        raise RuntimeError("cut off")

    with monkeypatch.context() as patch:
        # The triggers come last, once every table exists.
        patch.setattr("alembic.op.execute", fail)
        with pytest.raises(RuntimeError, match="cut off"):
            open_database(empty_database_url)

    with open_database(empty_database_url) as database, database.connect() as connection:
        assert differences(connection) == []
