"""Learning from reviews, with real workers and the process that they start."""

import psutil
import pytest

from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.calibrations.adapters import count_erased_traces, delete_adapter, options_in_force
from sourcedesk.db.calibrations.learning import learning_status, start_learning, stop_learning
from sourcedesk.db.calibrations.learning_files import delete_stale_files, job_folder
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.queue.jobs import get_job
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.traces.erasure import erase, erase_expired
from sourcedesk.settings import Settings
from sourcedesk.worker import learning
from sourcedesk.worker.run import work_until_idle
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import FIRST, MODELS, OPTIONS, SECOND, add_scored, labelled_trace, review
from tests.db.test_calibrations import now_on, save
from tests.factories import ADMIN, REVIEWER, add_verified, make_report, reload
from tests.fakes import light_verifier
from tests.upgrades.test_calibrations import OLD, OLD_MODELS, in_force_before_the_upgrade

# Other tests keep every core busy, and would starve a process of the default priority.
NICENESS = 1


def add_labelled(database, numbers):
    """As an earlier release scored them."""
    for number in numbers:
        report = make_report(trace := Trace.parse(labelled_trace(number, number % 2)))
        verifier = report.verifier.model_copy(update={"models": OLD_MODELS})
        add_verified(database, trace, report=report.model_copy(update={"verifier": verifier}))


def folder_of(database, home, job_id):
    with database.read() as session:
        return job_folder(session, home, job_id)


def test_a_retired_promise_is_fitted_again_without_a_trace_that_is_erased_meanwhile(database, tmp_path, monkeypatch):
    other = database.within(add_project(database, ADMIN, "other"))
    add_labelled(database, range(50, 56))
    add_labelled(other, range(100, 130))
    in_force_before_the_upgrade(other, OLD.revised(fitted_on={"promise": {"max_miss_rate": 0.2}}))
    job_id = start_learning(other, ADMIN, OPTIONS)
    assert start_learning(other, ADMIN, OPTIONS) == job_id
    assert not learning_status(database, ADMIN).is_running
    priorities = set()

    def between_steps(context):
        learners = [child for child in psutil.Process().children() if "learner" in child.cmdline()[-1]]
        priorities.update(learner.nice() for learner in learners)
        erase(other, ADMIN, ["t100"])

    monkeypatch.setattr(learning, "_give_way", between_steps)
    settings = Settings(**OPTIONS.model_dump(exclude_unset=True), home=tmp_path, learning_niceness=NICENESS)
    work_until_idle(database, settings, light_verifier())

    job = get_job(other, job_id)
    assert (job.status, job.error) == ("done", None)
    candidate = candidates.load_candidate(other, ADMIN, job.result["calibration"])
    assert (candidate.calibration.fitted_on["traces"], candidate.promise.max_miss_rate) == (29, 0.2)
    assert candidate.calibration.suits(MODELS)
    assert now_on(other) == (SHIPPED.id, "strict")
    assert candidates.saved_candidates(database, ADMIN) == []
    assert priorities == {max(NICENESS, psutil.Process().nice())}
    assert list(tmp_path.glob("learning/*")) == []

    assert (learning_status(other, ADMIN).new_labels, learning_status(other, ADMIN).is_worth_a_try) == (0, False)
    add_labelled(other, range(200, 225))
    assert learning_status(other, ADMIN).is_worth_a_try


def test_inferred_labels_count_only_when_asked_for_and_only_an_admin_starts_or_stops(sqlite_database):
    database = sqlite_database
    for _ in range(6):
        labels = [GivenLabel(*FIRST, "supported", inferred=True), GivenLabel(*SECOND, "unsupported")]
        review(database, add_scored(database, [-9, 9]).name, "block", labels)
    assert learning_status(database, ADMIN).new_labels == 6
    with pytest.raises(CalibrationError, match="6 labelled claims, too few"):
        start_learning(database, ADMIN, OPTIONS)
    with pytest.raises(NotAllowedError):
        start_learning(database, REVIEWER, OPTIONS, include_inferred=True)

    job = get_job(database, start_learning(database, ADMIN, OPTIONS, include_inferred=True))

    found = [candidates.labelled_among(database, job.arguments["traces"], asked) for asked in (False, True)]
    assert [sum(len(answer.trace.labels) for answer in answers) for answers in found] == [6, 12]
    with pytest.raises(NotAllowedError):
        stop_learning(database, REVIEWER, job.id)
    stop_learning(database, ADMIN, job.id)
    assert not learning_status(database, ADMIN).is_running


def test_a_checkpoint_goes_with_any_of_its_traces_even_while_no_worker_runs(sqlite_desk):
    database, home = sqlite_desk.database, sqlite_desk.home
    add_labelled(database, range(100, 106))
    unlabelled = add_verified(database)
    job_id = start_learning(database, ADMIN, OPTIONS)
    (folder := folder_of(database, home, job_id)).mkdir(parents=True)
    (folder / "checkpoint.pt").touch()

    erase(database, ADMIN, [unlabelled.name])
    delete_stale_files(database, home)
    assert folder.exists()
    sqlite_desk.run("erase", "t103", check=True)
    assert not folder.exists()

    (folder := folder_of(database, home, job_id)).mkdir()
    erase_expired(database, ADMIN, 0)
    delete_stale_files(database, home)
    assert folder.exists()
    stop_learning(database, ADMIN, job_id)
    delete_stale_files(database, home)
    assert not folder.exists()


def test_erasure_deletes_an_untried_adapter_and_an_admin_deletes_one_that_was_in_force(database, tmp_path):
    add_labelled(database, [1, 2])

    def trained(name, on):
        adapter = candidates.Adapter(b"weights", [reload(database, on).fingerprint])
        return save(database, 0.6, adapter, models=MODELS | {"adapter": name})

    used, untried, unrelated = trained("used", "t1"), trained("untried", "t1"), trained("unrelated", "t2")
    activation.activate(database, ADMIN, OPTIONS, used)
    options_in_force(database, OPTIONS, activation.in_force(database, OPTIONS), tmp_path)
    erase(database, ADMIN, ["t1"])

    assert count_erased_traces(database, "used") == 1
    with pytest.raises(CalibrationError, match="was deleted"):
        activation.activate(database, ADMIN, OPTIONS, untried)
    with pytest.raises(CalibrationError, match="is in force"):
        delete_adapter(database, ADMIN, OPTIONS, used)
    activation.activate(database, ADMIN, OPTIONS, unrelated)
    delete_adapter(database, ADMIN, OPTIONS, used)
    delete_stale_files(database, tmp_path)
    assert list(tmp_path.glob("adapters/*")) == []
    activation.roll_back(database, ADMIN)
    assert now_on(database)[0] == SHIPPED.id
