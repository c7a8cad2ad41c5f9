from datetime import timedelta

import pytest
from sqlalchemy import select, update

from sourcedesk.core.calibration.candidate import preview
from sourcedesk.core.limits import MIB
from sourcedesk.core.options import ToolDescription
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.projects.settings import describe_tool, set_retention
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.reports import load_report
from sourcedesk.settings import Settings
from sourcedesk.worker import verifiers
from sourcedesk.worker.lines import Line
from sourcedesk.worker.run import work_until_idle
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import MODELS, OPTIONS
from tests.factories import ADMIN, add_trace, make_trace, reload
from tests.fakes import light_verifier
from tests.lived_in import order, upload


def add(database, name):
    return database.within(add_project(database, ADMIN, name))


def report(database, name="t"):
    with database.read() as session:
        return load_report(session, reload(database, name).run_id)


def test_each_project_is_verified_under_its_own_calibration_and_policy(sqlite_database):
    strict, wary = add(sqlite_database, "strict"), add(sqlite_database, "wary")
    hold_all = SHIPPED.revised(models=MODELS, policies={"balanced": {"threshold": 0}, "strict": {"threshold": 0}})
    key = candidates.save_candidate(wary, ADMIN, preview(hold_all, [], SHIPPED, "balanced"), "file")
    activation.activate(wary, ADMIN, OPTIONS, key)
    activation.switch_policy(strict, ADMIN, OPTIONS, "strict")
    for database in (wary, strict, sqlite_database):
        add_trace(database, make_trace("t"))

    work_until_idle(sqlite_database, Settings(**OPTIONS.model_dump()), Verifier(OPTIONS))

    ours, theirs = report(sqlite_database), report(wary)
    assert (ours.decision, ours.verifier.calibration, ours.verifier.policy) == ("allow", SHIPPED.id, "balanced")
    assert (theirs.decision, theirs.verifier.calibration) == ("block", hold_all.id)
    assert report(strict).verifier.policy == "strict"


def test_a_tool_description_holds_in_its_project_alone(sqlite_database):
    finance = add(sqlite_database, "finance")
    describe_tool(finance, ADMIN, "q7", ToolDescription(aliases=("Bluebook",)))
    calls = [
        {"id": "a", "tool": "q7", "output": "The parcel weighs 20 kg."},
        {"id": "b", "tool": "get_policy", "output": "Refunds take ten days."},
    ]
    trace = make_trace("t", answer="According to the Bluebook, the parcel weighs 20 kg.", tool_calls=calls)
    for database in (finance, sqlite_database):
        add_trace(database, trace)

    work_until_idle(sqlite_database, Settings(), light_verifier())

    assert report(finance).claims[0].stated_source_ids == ("a",)
    assert report(sqlite_database).claims[0].stated_source_ids == ()


def test_each_project_keeps_traces_for_its_own_period_or_else_the_desks(sqlite_database):
    brief, long = add(sqlite_database, "brief"), add(sqlite_database, "long")
    set_retention(brief, ADMIN, 1)
    set_retention(long, ADMIN, 90)
    for database in (brief, long, sqlite_database):
        for days in (5, 50):
            row = add_trace(database, make_trace(f"{days}-days"))
            with database.transaction() as session:
                came_in = now() - timedelta(days=days)
                session.execute(update(TraceRow).filter_by(id=row.id).values(created_at=came_in))

    work_until_idle(sqlite_database, Settings(retention_days=30), light_verifier())

    def erased(database):
        return [reload(database, name).erased_at is not None for name in ("5-days", "50-days")]

    assert list(map(erased, (brief, sqlite_database, long))) == [[True, True], [False, True], [False, False]]


@pytest.mark.parametrize(("turn_seconds", "order"), [(0, [1, 2, 3, 1, 2, 1]), (600, [1, 1, 1, 2, 2, 3])])
def test_projects_take_turns_in_a_line(turn_seconds, order):
    line, served = Line(), []
    owners = [1] * 6 + [2] * 3 + [3]
    line.add(JobRow(id=n, project_id=owner, lane="bulk", kind="verify", crashes=0) for n, owner in enumerate(owners))
    while line.wait_for_jobs(0):
        with line.batch(2, turn_seconds) as batch:
            [project] = {job.project_id for job in batch}
            served.append(project)
    assert served == order


def test_a_backlog_does_not_starve_a_project_that_came_after_it(desk):
    finance = add(desk.database, "finance")
    upload(desk.database, *(order(f"backlog-{number}") for number in range(40)))
    upload(finance, order("late-1"), order("late-2"))

    desk.run("worker", "--until-idle", env={"SOURCEDESK_WORKER_BATCH_SIZE": "2"}, check=True)

    with desk.database.across_projects().read() as session:
        owners = session.scalars(select(RunRow.project_id).order_by(RunRow.id)).all()
    assert len(owners) == 42
    assert owners[:20].count(finance.project.id) == 2


def test_judges_stay_loaded_up_to_the_limit_and_a_gated_one_goes_last(sqlite_database, monkeypatch):
    loads = []

    class Heavy(Verifier):
        def __init__(self, options, calibration=None):
            self.options = options

        def use(self, calibration, policy):
            pass

        def load(self):
            loads.append(self.options.adapter)

    monkeypatch.setattr("sourcedesk.core.verify.verifier.Verifier", Heavy)
    monkeypatch.setattr(verifiers, "_resident_bytes", lambda: len(loads) * 100 * MIB)
    pool = verifiers.Verifiers(Heavy(Settings()), memory_mib=250)

    for adapter in ("gated", "a", "a", "b", "gated", "b", "a"):
        pool.for_project(sqlite_database, Settings(adapter=adapter), is_gated=adapter == "gated")

    assert loads == ["gated", "a", "b", "a"]
