"""What becomes of calibrations when a release brings another verifier, or other shipped weights."""

import pytest

from sourcedesk.core.calibration.candidate import Candidate, preview
from sourcedesk.core.calibration.model import FEATURE_SET, Calibration
from sourcedesk.core.errors import CalibrationError
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.calibrations.adapters import adapter_weights, options_in_force
from sourcedesk.db.calibrations.upgrades import dismiss_upgrade, log_upgrade, standing_upgrade
from sourcedesk.db.events.audit import list_events
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.tables.calibrations import ActivationRow
from sourcedesk.settings import Settings
from sourcedesk.startup import require_ready
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import MODELS, OPTIONS, add_scored
from tests.db.test_calibrations import now_on, save
from tests.factories import ADMIN, add_verified, make_report, make_trace
from tests.fakes import light_verifier

OLD_MODELS = MODELS | {"features": str(FEATURE_SET - 1)}
OLD = SHIPPED.revised(name="team", feature_set=FEATURE_SET - 1, models=OLD_MODELS, weights={"gone": 1})


def in_force_before_the_upgrade(database, calibration, policy="balanced", adapter=None):
    candidate = Candidate(calibration, preview(SHIPPED, [], SHIPPED, policy).held_out)
    key = candidates.save_candidate(database, ADMIN, candidate, "labels", adapter)
    with database.transaction() as session:
        session.add(ActivationRow(action="calibration_activated", calibration_id=key, policy=policy, created_by="ada"))


def logged(database, kind):
    return [event.details for event in list_events(database, ADMIN) if event.kind == kind]


@pytest.mark.parametrize(
    ("promise", "before", "after"),
    [(None, "balanced", "balanced"), (None, "strict", "strict"), ({"max_miss_rate": 0.1}, "balanced", "strict")],
)
def test_the_shipped_calibration_takes_over_at_once_and_that_is_logged_once(database, promise, before, after):
    in_force_before_the_upgrade(database, OLD.revised(fitted_on={"promise": promise}), before)
    assert now_on(database) == (SHIPPED.id, after)

    assert log_upgrade(database, OPTIONS) == standing_upgrade(database, OPTIONS)
    assert log_upgrade(database, OPTIONS) is None

    assert now_on(database) == (SHIPPED.id, after)
    assert logged(database, "calibration_retired") == [{"was": OLD.id, "now": SHIPPED.id, "policy": after}]
    assert ("--max-miss-rate 0.1" in standing_upgrade(database, OPTIONS).command_advice) == bool(promise)


def test_a_retired_calibration_and_its_adapter_stay_readable_and_nothing_brings_them_back(sqlite_database, tmp_path):
    database, old = sqlite_database, OLD.revised(models=OLD_MODELS | {"adapter": "own"})
    in_force_before_the_upgrade(database, old, adapter=candidates.Adapter(b"weights", ["seen"]))

    assert options_in_force(database, OPTIONS, activation.in_force(database, OPTIONS), tmp_path) == OPTIONS
    assert "sourcedesk train" in standing_upgrade(database, OPTIONS).command_advice
    with pytest.raises(CalibrationError, match="another release"):
        activation.activate(database, ADMIN, OPTIONS, old.id)
    with pytest.raises(CalibrationError, match="retired"):
        activation.roll_back(database, ADMIN)
    activation.activate(database, ADMIN, OPTIONS, save(database, 0.6))
    assert standing_upgrade(database, OPTIONS) is None
    activation.roll_back(database, ADMIN)

    assert now_on(database) == (SHIPPED.id, "balanced")
    assert [saved.is_retired for saved in candidates.saved_candidates(database, ADMIN)] == [False, True]
    assert candidates.load_candidate(database, ADMIN, old.id).calibration.to_json() == old.to_json()
    assert adapter_weights(database, ADMIN, old) == b"weights"


def test_an_admin_can_leave_strict_before_the_upgrade_was_logged(sqlite_database):
    in_force_before_the_upgrade(sqlite_database, OLD.revised(fitted_on={"promise": {"max_miss_rate": 0.1}}))
    activation.switch_policy(sqlite_database, ADMIN, OPTIONS, "balanced")
    assert now_on(sqlite_database) == (SHIPPED.id, "balanced")
    assert len(logged(sqlite_database, "calibration_retired")) == 1


def test_an_old_file_is_refused_with_the_step_that_replaces_it(tmp_path):
    (tmp_path / "team.json").write_text(OLD.to_json())
    with pytest.raises(CalibrationError, match=r"team\.json .* `sourcedesk calibrate LABELS --out FILE`"):
        Calibration.load(tmp_path / "team.json")
    verifier = light_verifier()
    with pytest.raises(CalibrationError, match="another release"):
        verifier.use(OLD.revised(models=verifier.models), "balanced")


def test_no_calibration_is_fitted_or_previewed_on_old_features(sqlite_database):
    trace = make_trace(labels=[{"start": 0, "end": 31, "label": "supported"}])
    report = make_report(trace, ["supported"])
    old = report.verifier.model_copy(update={"models": OLD_MODELS})
    add_verified(sqlite_database, trace, report=report.model_copy(update={"verifier": old}))

    (answer,) = candidates.labelled_answers(sqlite_database, ADMIN)
    assert answer.stored_example(MODELS) is None
    previewed = candidates.preview_on_stored_scores(sqlite_database, ADMIN, OPTIONS, SHIPPED.revised(models=MODELS))
    assert previewed.held_out.answers == ()


def test_other_shipped_weights_are_logged_at_start_up_in_the_projects_that_used_the_earlier(sqlite_database):
    database, other = sqlite_database, sqlite_database.within(add_project(sqlite_database, ADMIN, "other"))
    add_scored(database, [0, 0])
    report = make_report(trace := make_trace(), ["supported"])
    earlier = report.verifier.model_copy(update={"calibration": "shipped-00000000"})
    add_verified(other, trace, report=report.model_copy(update={"verifier": earlier}))

    for _ in range(2):
        require_ready(database, Settings())

    assert standing_upgrade(database, OPTIONS) is None
    assert logged(other, "shipped_calibration_changed") == [{"was": "shipped-00000000", "now": SHIPPED.id}]
    assert "replaced the shipped calibration shipped-00000000" in str(standing_upgrade(other, OPTIONS))
    dismiss_upgrade(other, ADMIN, OPTIONS)
    assert standing_upgrade(other, OPTIONS) is None
