"""Every database that an earlier release wrote opens whole, and its queued work gets done."""

import gzip
import json

import pytest

from sourcedesk.core.version import VERSION
from sourcedesk.db.access.passwords import sign_in
from sourcedesk.db.access.sessions import identify
from sourcedesk.db.calibrations import activation
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.repairs.reading import latest_repair_id, repair_status
from sourcedesk.db.traces.reports import load_report
from sourcedesk.settings import Settings
from tests.db.test_schema import differences
from tests.factories import ADMIN, reload
from tests.lived_in import PASSWORD, QUEUED_TRACES, as_users_see_it
from tests.processes import Desk
from tests.upgrades.write import FOLDER

RELEASES = sorted(path.parent.name for path in FOLDER.glob("*/sourcedesk.db.gz"))


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    """An install with that release's database, and what that release showed of it."""
    files = {path.stem: gzip.decompress(path.read_bytes()) for path in (FOLDER / request.param).glob("*.gz")}
    (tmp_path / "sourcedesk.db").write_bytes(files["sourcedesk.db"])
    with Desk(tmp_path, light=False) as desk:
        yield desk, json.loads(files["seen.json"])


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


def test_this_version_has_left_a_database_for_later_ones():
    assert VERSION in RELEASES, "Run python -m tests.upgrades.write"


def test_all_that_was_stored_reads_the_same(release):
    desk, seen = release
    now = as_users_see_it(desk.database)

    # 0.1.0 gave the original's report with a released repair, and exported its trace only if it had labels.
    [outcome] = [each for each in now["outcomes"] if each["trace_id"] == "repaired"]
    assert outcome["report"]["answer"] == outcome["released_text"]
    for view in (now, seen):
        next(each for each in view["outcomes"] if each["trace_id"] == "repaired").update(report=None, decision=None)
        view["labelled"] = [each for each in view["labelled"] if each["id"] != "repaired"]
    assert without_new_fields(now, seen) == seen
    assert check_events(desk.database, ADMIN, anchor=seen["events"][-1]["hash"]).problem is None
    assert identify(desk.database, Settings(), sign_in(desk.database, Settings(), ADMIN.name, PASSWORD, "")) == ADMIN
    with desk.database.connect() as connection:
        assert differences(connection) == []
        assert connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []


@pytest.mark.models
def test_queued_jobs_are_done_under_the_calibration_that_was_in_force(release):
    desk, _ = release

    done = desk.run("worker", "--until-idle")

    assert done.returncode == 0, done.stderr
    right, wrong = (reload(desk.database, name) for name in QUEUED_TRACES)
    assert (right.state, wrong.state) == ("released", "held")
    assert repair_status(desk.database, latest_repair_id(desk.database, "repair-queued")) == "ready"
    force = activation.in_force(desk.database, Settings())
    with desk.database.read() as session:
        assert (force.activated, load_report(session, right.run_id).verifier.calibration) == (
            True,
            force.calibration.id,
        )
