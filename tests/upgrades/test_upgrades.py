"""Every database that an earlier release wrote opens whole, and its queued work gets done."""

import gzip
import json

import pytest

from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.version import VERSION
from sourcedesk.db.access.passwords import sign_in
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.calibrations.upgrades import log_upgrade
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.repairs.reading import latest_repair_id, repair_status
from sourcedesk.db.traces.reports import load_report
from sourcedesk.settings import Settings
from tests.db.test_schema import differences
from tests.factories import ADMIN, actor_of, reload
from tests.lived_in import PASSWORD, QUEUED_TRACES, as_users_see_it
from tests.processes import ForkingDesk
from tests.upgrades.postgres_copy import copy_to_postgres
from tests.upgrades.write import FOLDER

RELEASES = sorted(path.parent.name for path in FOLDER.glob("*/sourcedesk.db.gz"))
WITH_REAL_MODELS = "0.1.0"
"""The later releases wrote their databases with the light ones."""


def stored_by(release):
    return {path.stem: gzip.decompress(path.read_bytes()) for path in (FOLDER / release).glob("*.gz")}


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    (tmp_path / "sourcedesk.db").write_bytes(stored_by(request.param)["sourcedesk.db"])
    return request.param


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


def as_0_1_0_showed_it(database):
    """It gave the original's report for an approved repair, and left the answer out of the labelled traces."""
    view, repaired = as_users_see_it(database), reload(database, "repaired")
    with database.read() as session:
        original = json.loads(load_report(session, repaired.run_id).to_json())
    (outcome,) = (outcome for outcome in view["outcomes"] if outcome["trace_id"] == "repaired")
    outcome |= {"decision": original["decision"], "report": original}
    return view | {"labelled": [trace for trace in view["labelled"] if trace["id"] != "repaired"]}


def test_this_version_has_left_a_database_for_later_ones():
    assert VERSION in RELEASES, "Run python -m tests.upgrades.write"


@pytest.mark.parametrize("engine", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_all_that_was_stored_reads_the_same(release, engine, request, tmp_path):
    seen, url = json.loads(stored_by(release)["seen.json"]), None
    if engine == "postgres":
        url = request.getfixturevalue("postgres").create_database(migrated=False)
        copy_to_postgres(tmp_path / "sourcedesk.db", url)

    with ForkingDesk(tmp_path, url) as desk:
        database = desk.database
        now = as_0_1_0_showed_it(database) if release == "0.1.0" else as_users_see_it(database)
        assert without_new_fields(now, seen) == seen
        assert check_events(database, ADMIN, anchor=seen["events"][-1]["hash"]).problem is None
        assert actor_of(database, Settings(), sign_in(database, Settings(), ADMIN.name, PASSWORD, "")) == ADMIN
        log_upgrade(database, Settings())
        assert not activation.in_force(database, Settings()).calibration.is_retired
        with database.connect() as connection:
            assert differences(connection) == []
            assert engine != "sqlite" or connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []


@pytest.mark.parametrize(
    "release",
    [pytest.param(each, marks=[pytest.mark.models] * (each == WITH_REAL_MODELS)) for each in RELEASES],
    indirect=True,
)
def test_queued_jobs_are_done_under_a_calibration_of_this_release(release, tmp_path):
    with ForkingDesk(tmp_path, light=release != WITH_REAL_MODELS) as desk:
        done = desk.run("worker", "--until-idle")

        assert done.returncode == 0, done.stderr
        right, wrong = (reload(desk.database, name) for name in QUEUED_TRACES)
        assert (right.state, wrong.state) == ("released", "held")
        assert repair_status(desk.database, latest_repair_id(desk.database, "repair-queued")) == "ready"
        own = candidates.load_candidate(desk.database, ADMIN, 1).calibration
        with desk.database.read() as session:
            used = load_report(session, right.run_id).verifier.calibration
    assert used == (shipped_calibration() if own.is_retired else own).id
    assert ("an upgrade changed the calibration" in done.stderr) == own.is_retired
