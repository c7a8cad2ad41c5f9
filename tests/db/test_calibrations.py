import pytest

from sourcedesk.core.calibration.candidate import fit_candidate, preview
from sourcedesk.core.calibration.labelled import Labelled
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.calibrations.adapters import options_in_force
from sourcedesk.db.calibrations.redeciding import Redecided, count_open_answers, decide_open_answers
from sourcedesk.db.events.audit import list_events
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.options import ReviewOptions
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import FIRST, MODELS, OPTIONS, SECOND, add_scored, exported, review
from tests.factories import ADMIN, REVIEWER, reload


def save(database, threshold, adapter=None, models=MODELS):
    policies = {name: {"threshold": threshold} for name in ("balanced", "strict")}
    calibration = SHIPPED.revised(name="team", policies=policies, models=models)
    candidates.save_candidate(database, ADMIN, preview(calibration, [], SHIPPED, "balanced"), "file", adapter)
    return calibration.id


def now_on(database):
    force = activation.in_force(database, OPTIONS)
    return force.calibration.id, force.policy


def test_each_roll_back_undoes_one_change_and_all_are_logged(database):
    one, two = save(database, 0.6), save(database, 0.7)
    assert now_on(database) == (SHIPPED.id, "balanced")
    activation.activate(database, ADMIN, OPTIONS, one)
    activation.switch_policy(database, ADMIN, OPTIONS, "strict")
    activation.activate(database, ADMIN, OPTIONS, two)
    for expected in [(two, "balanced"), (one, "strict"), (one, "balanced")]:
        assert now_on(database) == expected
        activation.roll_back(database, ADMIN)
    assert now_on(database) == (SHIPPED.id, "balanced")
    with pytest.raises(CalibrationError, match="nothing to roll back"):
        activation.roll_back(database, ADMIN)
    logged = [(event.kind, event.actor, event.details["calibration"]) for event in list_events(database, ADMIN)]
    assert logged[2:6] == [
        ("calibration_rolled_back", "ada", one),
        ("calibration_activated", "ada", two),
        ("policy_switched", "ada", one),
        ("calibration_activated", "ada", one),
    ]


def test_a_second_click_on_roll_back_undoes_nothing_more(sqlite_database):
    one = save(sqlite_database, 0.6)
    for name in (one, save(sqlite_database, 0.7)):
        activation.activate(sqlite_database, ADMIN, OPTIONS, name)
    seen = activation.changes(sqlite_database, ADMIN)[0].id
    activation.roll_back(sqlite_database, ADMIN, seen)
    with pytest.raises(CalibrationError, match="meanwhile"):
        activation.roll_back(sqlite_database, ADMIN, seen)
    assert now_on(sqlite_database)[0] == one


def test_activating_a_second_copy_of_what_is_in_force_changes_nothing(sqlite_database):
    for _ in range(2):
        activation.activate(sqlite_database, ADMIN, OPTIONS, save(sqlite_database, 0.6))
    activation.roll_back(sqlite_database, ADMIN)
    assert now_on(sqlite_database)[0] == SHIPPED.id


def test_only_an_admin_changes_anything(sqlite_database):
    name = save(sqlite_database, 0.6)
    for attempt in (
        lambda: activation.activate(sqlite_database, REVIEWER, OPTIONS, name),
        lambda: activation.switch_policy(sqlite_database, REVIEWER, OPTIONS, "strict"),
        lambda: activation.roll_back(sqlite_database, REVIEWER),
        lambda: candidates.fit_on_stored_scores(sqlite_database, REVIEWER, OPTIONS),
        lambda: decide_open_answers(sqlite_database, REVIEWER, OPTIONS),
    ):
        with pytest.raises(NotAllowedError):
            attempt()


@pytest.mark.parametrize("role", ["nli", "adapter"])
def test_a_calibration_of_other_models_cannot_be_activated(sqlite_database, role):
    name = save(sqlite_database, 0.6, models=MODELS | {role: "another"})
    with pytest.raises(CalibrationError, match=f"fitted with the {role} model another"):
        activation.activate(sqlite_database, ADMIN, OPTIONS, name)


def test_an_adapter_travels_through_the_database(database, tmp_path):
    adapter = candidates.Adapter(b"\x00weights", ["seen"])
    activation.activate(database, ADMIN, OPTIONS, save(database, 0.6, adapter, models=MODELS | {"adapter": "own"}))
    force = activation.in_force(database, OPTIONS)
    options = options_in_force(database, OPTIONS, force, tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("adapters/*") if str(path) == options.adapter] == [
        adapter.weights
    ]
    assert candidates.adapter_has_seen(database, force.adapter) == {"seen"}


def test_the_database_and_its_export_give_the_same_calibration(sqlite_database):
    for number in range(8):
        name = add_scored(sqlite_database, [-number, 9]).name
        review(sqlite_database, name, "block", {FIRST: "supported", SECOND: "unsupported"})
    other = add_scored(sqlite_database, [9, 9], models=MODELS | {"nli": "another"})
    review(sqlite_database, other.name, "block", {FIRST: "supported"})
    review(sqlite_database, add_scored(sqlite_database, [9, 9]).name, "allow")

    stored, unscored = candidates.fit_on_stored_scores(sqlite_database, ADMIN, OPTIONS)
    examples = [Labelled.of(Trace.parse(out)).stored_example(MODELS) for out in exported(sqlite_database)[:8]]
    assert stored.calibration.id == fit_candidate(examples, SHIPPED, "balanced", MODELS).calibration.id
    assert (stored.calibration.fitted_on["labels"], unscored) == (16, 1)
    with_inferred, _ = candidates.fit_on_stored_scores(sqlite_database, ADMIN, OPTIONS, include_inferred=True)
    assert with_inferred.calibration.fitted_on["labels"] == 18
    key = candidates.save_candidate(sqlite_database, ADMIN, stored, "labels")
    assert candidates.load_candidate(sqlite_database, ADMIN, key).comparison() == stored.comparison()


def test_deciding_again_changes_open_answers_and_nothing_that_a_person_touched(database):
    for name in ("open", "rejected", "being-read"):
        add_scored(database, [-9, 2], name)
    add_scored(database, [-9, 9], "still-bad")
    add_scored(database, [-9, 2], "other-models", MODELS | {"adapter": "another"})
    review(database, "rejected", "block")
    open_answer(database, REVIEWER, ReviewOptions(), "being-read")
    assert count_open_answers(database, ADMIN, OPTIONS) == 0

    activation.activate(database, ADMIN, OPTIONS, save(database, 0.95))
    assert count_open_answers(database, ADMIN, OPTIONS) == 3
    assert decide_open_answers(database, ADMIN, OPTIONS) == Redecided(released=1, still_held=1, queued=1)
    states = [reload(database, name).state for name in ("open", "rejected", "being-read", "still-bad", "other-models")]
    assert states == ["released", "rejected", "held", "held", "held"]
    assert count_open_answers(database, ADMIN, OPTIONS) == 1
