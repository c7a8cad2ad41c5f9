import json

import pytest

from sourcedesk.core.calibration.candidate import preview
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.traces.reports import load_report
from sourcedesk.settings import Settings
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import MODELS, OPTIONS, labelled_trace
from tests.factories import ADMIN, add_trace, reload
from tests.processes import ForkingDesk, wait_for


def verified(database):
    name = add_trace(database).name
    run_id = wait_for(lambda: reload(database, name).run_id)
    with database.read() as session:
        return load_report(session, run_id)


def test_a_running_worker_follows_activation_policy_and_roll_back(sqlite_desk):
    database = sqlite_desk.database
    hold_all = SHIPPED.revised(models=MODELS, policies={"balanced": {"threshold": 0}, "strict": {"threshold": 0}})
    key = candidates.save_candidate(database, ADMIN, preview(hold_all, [], SHIPPED, "balanced"), "file")
    sqlite_desk.start("worker")

    def outcome():
        report = verified(database)
        return report.decision, report.verifier.calibration, report.verifier.policy

    assert outcome() == ("allow", SHIPPED.id, "balanced")
    activation.activate(database, ADMIN, OPTIONS, key)
    assert outcome() == ("block", hold_all.id, "balanced")
    activation.roll_back(database, ADMIN)
    activation.switch_policy(database, ADMIN, OPTIONS, "strict")
    assert outcome()[1:] == (SHIPPED.id, "strict")


@pytest.mark.models
def test_a_trained_adapter_is_previewed_activated_and_rolled_back_under_a_running_worker(tmp_path):
    labels = tmp_path / "labels.jsonl"
    labels.write_text("".join(json.dumps(labelled_trace(number, number % 2)) + "\n" for number in range(100, 114)))
    with ForkingDesk(tmp_path / "home", light=False) as desk:
        database = desk.database
        trained = desk.run("train", labels, "--epochs", 1, "--out", tmp_path / "out")
        assert trained.returncode == 0, trained.stderr
        assert "Training on 8 traces. 6 are held out" in trained.stderr
        assert "Training: step" in trained.stderr
        candidate = candidates.load_candidate(database, ADMIN, 1)
        adapter = candidate.calibration.models["adapter"]
        assert adapter != SHIPPED.models.get("adapter")
        assert (tmp_path / "out" / "calibration.json").read_text() == candidate.calibration.to_json()
        assert candidates.adapter_has_seen(database, adapter).isdisjoint(a.key for a in candidate.held_out.answers)

        desk.start("worker")
        before = verified(database)
        activation.activate(database, ADMIN, Settings(), 1)
        after = verified(database)
        activation.roll_back(database, ADMIN)
        again = verified(database)
    assert (after.verifier.models["adapter"], after.verifier.calibration) == (adapter, candidate.calibration.id)
    assert after.claims[0].candidates != before.claims[0].candidates
    assert (again.verifier, again.claims) == (before.verifier, before.claims)
