"""Models that are missing or damaged. Traces wait, and none is decided without them."""

import shutil

import pytest

from sourcedesk.core.models.download import model_folder
from sourcedesk.core.options import DEFAULT_NLI_MODEL, VerifierOptions
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.traces.status import backlog, counts
from tests.faults.scene import queue, settled, start_worker
from tests.processes import PATIENCE, wait_for


@pytest.fixture(scope="module")
def damaged_model(tmp_path_factory):
    """The real NLI model, as a download that was cut off leaves it."""
    folder = tmp_path_factory.mktemp("damaged") / "nli"
    whole = model_folder(DEFAULT_NLI_MODEL, VerifierOptions())
    shutil.copytree(whole, folder, ignore=shutil.ignore_patterns("*.safetensors", "*.bin"))
    with (whole / "model.safetensors").open("rb") as weights:
        (folder / "model.safetensors").write_bytes(weights.read(2**20))
    return folder


def test_a_missing_model_is_named_and_traces_stay_queued(desk, tmp_path):
    queue(desk, "waiting")

    worker = start_worker(desk, "--until-idle", nli_model=DEFAULT_NLI_MODEL, adapter="none", models_folder=tmp_path)

    assert worker.wait(PATIENCE) == 2
    assert f"The model {DEFAULT_NLI_MODEL} is not in {tmp_path}" in desk.output(worker)
    assert (counts(desk.database).queued, backlog(desk.database).queued, desk.tracebacks()) == (1, 1, [])


@pytest.mark.models
def test_a_worker_with_a_damaged_model_says_so_and_leaves_the_work_to_a_sound_one(sqlite_desk, damaged_model):
    desk = sqlite_desk
    queue(desk, "waiting")

    broken = start_worker(desk, nli_model=damaged_model)
    problem = wait_for(lambda: next((row.problem for row in live_workers(desk.database)), None))

    assert f"The model {damaged_model} could not be loaded" in problem
    assert (counts(desk.database).queued, backlog(desk.database).running) == (1, 0)
    start_worker(desk, "--until-idle")
    assert (settled(desk).held, broken.poll()) == (1, None)
