"""A training job under real workers."""

import json

import psutil
import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from sourcedesk.core.models.adapter import read_adapter
from sourcedesk.core.models.download import model_folder
from sourcedesk.db.calibrations import candidates
from sourcedesk.db.calibrations.learning import learning_status, start_learning
from sourcedesk.db.queue.jobs import get_job
from sourcedesk.settings import Settings
from tests.db.reviewing import OPTIONS
from tests.factories import ADMIN
from tests.processes import wait_for
from tests.worker.test_learning import NICENESS, add_labelled, folder_of


@pytest.fixture
def small_judge(tmp_path):
    """A real architecture with random weights, deep enough to have layers that are trained."""
    tokenizer = AutoTokenizer.from_pretrained(model_folder(Settings().embedding_model, Settings()))
    labels = {"entailment": 0, "neutral": 1, "contradiction": 2}
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 7}
    config = BertConfig(**sizes, vocab_size=len(tokenizer), label2id=labels, id2label=dict(enumerate(labels)))
    BertForSequenceClassification(config).save_pretrained(tmp_path / "judge")
    tokenizer.save_pretrained(tmp_path / "judge")
    return tmp_path / "judge"


@pytest.mark.models
def test_training_goes_on_from_its_checkpoint_after_the_worker_is_killed(sqlite_desk, small_judge):
    desk, database = sqlite_desk, sqlite_desk.database
    settings = {"NLI_MODEL": small_judge, "LEARNING_NICENESS": NICENESS, "WORKER_TIMEOUT_SECONDS": 2}
    desk.env |= {f"SOURCEDESK_{name}": str(value) for name, value in settings.items()}
    add_labelled(database, range(100, 200))
    job_id = start_learning(database, ADMIN, OPTIONS)
    checkpoint = folder_of(database, desk.home, job_id) / "checkpoint.pt"

    first = desk.start("worker")
    wait_for(checkpoint.exists)
    (learner,) = psutil.Process(first.pid).children()
    first.kill()
    wait_for(lambda: not learner.is_running() or learner.status() == psutil.STATUS_ZOMBIE)

    # The head start is marked with a weight that no training would reach, to be found again in the result.
    state = torch.load(checkpoint)
    state["parameters"][-1][-1] = -40
    torch.save(state, checkpoint)
    desk.start("worker")
    wait_for(lambda: not learning_status(database, ADMIN).is_running)

    job = get_job(database, job_id)
    assert (job.status, job.error, job.crashes) == ("done", None, 1)
    name = candidates.saved_candidates(database, ADMIN)[0].name
    desk.run("calibrations", "export", name, "--out", "copy", check=True)

    assert read_adapter(desk.home / "copy" / "adapter.safetensors")["classifier.bias"][-1] < -39
    assert json.loads((desk.home / "copy" / "calibration.json").read_text())["fitted_on"]["traces"] == 40
    wait_for(lambda: not checkpoint.parent.exists())
    assert desk.tracebacks() == []
