"""A real small model, in this process and behind a real OpenAI-compatible server on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.endpoint.models import EndpointJudge
from sourcedesk.core.models.language import load_language_model
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.repair.loop import repair_answer
from tests.factories import make_trace
from tests.fakes import light_verifier
from tests.processes import wait_for

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = model_folder(MODEL, VerifierOptions())
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, log = f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("serve") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--device", "cpu", "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(port)]

    def is_up():
        assert server.poll() is None, log.read_text()
        try:
            return httpx.get(f"{address}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with log.open("w") as output:
        env = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        server = subprocess.Popen(command, stdout=output, stderr=output, env=env)
    try:
        wait_for(is_up)
        yield VerifierOptions(language_model=f"endpoint:{folder}", endpoint_url=f"{address}/v1", endpoint_timeout=300)
    finally:
        server.kill()
        server.wait()


@pytest.fixture(params=["local", "endpoint"])
def options(request):
    return request.getfixturevalue("served") if request.param == "endpoint" else VerifierOptions(language_model=MODEL)


class Recording:
    def __init__(self, model):
        self._model, self.replies = model, []

    def complete(self, *arguments, **keywords):
        self.replies.append(self._model.complete(*arguments, **keywords))
        return self.replies[-1]


def test_the_model_answers(options):
    assert "Paris" in load_language_model(options).complete("Be brief.", "What is the capital of France?", 12)


def test_whatever_the_model_writes_a_repair_ends_allowed_and_without_the_invention(options):
    model = Recording(load_language_model(options))
    trace = make_trace(answer="The account is on the Pro plan. The refund window lasts forever without conditions.")
    result = repair_answer(trace, light_verifier(), language_model=model)
    assert all(model.replies)
    assert len(model.replies) == 1
    assert (result.outcome, result.report.decision) == ("rewritten", "allow")
    assert result.answer.startswith("The account is on the Pro plan.")
    assert "forever" not in result.answer


def test_claims_split_with_the_model_cover_the_answer(options):
    verifier = light_verifier(options.model_copy(update={"claim_splitter": "language_model"}))
    report = verifier.verify(make_trace(answer="The account is on the Pro plan and has 99 seats."))
    assert report.decision == "block"
    assert " ".join(report.answer[claim.start : claim.end] for claim in report.claims) == report.answer


def test_a_served_model_can_judge(served):
    judge = EndpointJudge(served, served.language_model.removeprefix("endpoint:"))
    [scores] = judge.judge([Pair("The dose is 15 mg.", "The dose is 45 mg.")])
    assert sum(scores[:3]) == pytest.approx(1)
    assert scores.entailment < 0.5


def test_a_model_that_is_not_in_the_models_folder_is_not_looked_for_elsewhere(tmp_path):
    model = load_language_model(VerifierOptions(language_model=MODEL, models_folder=tmp_path))
    with pytest.raises(ModelError, match="download-models"):
        model.complete("Be brief.", "Hello", 4)
