"""Endpoints that behave as their makers' documentation says: reasoning models, Azure, and small embedding batches."""

import json
import math

import pytest

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.endpoint.models import EndpointEmbedder, EndpointJudge
from sourcedesk.core.models.language import load_language_model
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.doctor import examine
from tests.core.models.scripted_endpoint import in_turn, saying, scripted_endpoint
from tests.factories import make_trace
from tests.fakes import LIGHT_MODELS_ENV, light_verifier
from tests.processes import Desk

KEY = "key-for-this-test"
PAIR = Pair("The dose is 5 mg.", "The dose is 45 mg.")
LIKELY_NO = {"content": [{"top_logprobs": [{"token": "No", "logprob": math.log(0.7)}]}]}


@pytest.fixture
def server():
    with scripted_endpoint() as server:
        server.options = VerifierOptions(endpoint_url=server.url, endpoint_key=KEY, language_model="endpoint:chat")
        yield server


def refusing(message, status=400):
    return status, {}, {"error": {"message": message}}


def hosted_reasoning_model(body):
    if "max_tokens" in body:
        return refusing("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return refusing("Unsupported value: 'temperature' does not support 0 with this model.")
    if "logprobs" in body:
        return refusing("You are not allowed to request logprobs from this model", 403)
    return saying("No", finish_reason="stop") if body["max_completion_tokens"] > 3000 else cut_off("")


def cut_off(text):
    return saying(text, finish_reason="length")


def thinking(unfinished, finished):
    return lambda body: saying(finished, finish_reason="stop") if body["max_tokens"] > 500 else cut_off(unfinished)


@pytest.mark.parametrize(
    "model",
    [
        hosted_reasoning_model,
        thinking(None, "No"),
        thinking("<think>Yes, let me see", "<think>Yes, let me see.</think>No"),
        thinking("Let me see", "Let me see.</think>\n\nNo"),
    ],
    ids=["refuses fields", "thinks apart", "thinks aloud", "thinks with no opening tag"],
)
def test_a_reasoning_model_judges_and_rewrites_and_its_form_is_learnt_once(server, model):
    server.respond = model
    judge = EndpointJudge(server.options, "chat")
    judge.check()
    server.requests.clear()
    assert judge.judge([PAIR])[0].contradiction > 0.9
    assert len(server.requests) == 1
    assert load_language_model(server.options).complete("Be brief.", "Is it?", 20) == "No"


def test_the_probabilities_of_a_first_token_that_is_no_verdict_are_not_used(server):
    offered = [{"token": word, "logprob": log} for word, log in [("<think>", 0), ("Yes", -12), ("No", -20)]]
    server.respond = in_turn(saying("<think>Hm.</think>No", logprobs={"content": [{"top_logprobs": offered}]}))
    assert EndpointJudge(server.options, "chat").judge([PAIR])[0].contradiction > 0.9


def test_a_verdict_counts_though_its_explanation_was_cut_off(server):
    server.respond = in_turn(cut_off("No, because the"))
    assert EndpointJudge(server.options, "chat").judge([PAIR])[0].contradiction > 0.9


@pytest.mark.parametrize("with_more_room", [cut_off("The dose is 4"), refusing("The context is 2048 tokens.")])
def test_a_rewrite_that_was_cut_off_is_not_used(server, with_more_room):
    server.respond = in_turn(cut_off("The dose is 4"), with_more_room)
    assert load_language_model(server.options).complete("Correct it.", "The dose is 5 mg.", 20) == ""


@pytest.mark.parametrize(
    ("response", "cause"), [(cut_off(""), "thought for"), (saying(None, finish_reason="content_filter"), "filter")]
)
def test_a_missing_reply_is_explained(server, response, cause):
    server.respond = lambda body: response
    with pytest.raises(ModelError, match=cause):
        EndpointJudge(server.options, "chat").judge([PAIR])


def test_a_refusal_about_something_else_leaves_probabilities_on(server):
    server.respond = in_turn(refusing("Please try again."), saying("No"), saying("No", logprobs=LIKELY_NO))
    judge = EndpointJudge(server.options, "chat")
    assert [judge.judge([PAIR])[0].contradiction for _ in range(2)] == pytest.approx([0.96, 1])
    assert ["logprobs" in body for _, _, body in server.requests] == [True, False, True]


def test_an_azure_deployment_gets_its_version_and_its_key(server):
    address = f"{server.url}/deployments/chat/?api-version=2024-10-21"
    server.respond = in_turn(saying("Hello."))
    options = VerifierOptions(endpoint_url=address, endpoint_key=KEY, language_model="endpoint:chat")
    assert load_language_model(options).complete("Be brief.", "Hi", 20) == "Hello."
    assert server.requests[0][0] == "/v1/deployments/chat/chat/completions?api-version=2024-10-21"
    assert server.last_headers["api-key"] == KEY


@pytest.mark.parametrize(("most", "status"), [(32, 413), (16, 400), (5, 422), (1, 413)])
def test_embeddings_are_asked_for_in_batches_that_the_server_takes(server, most, status):
    def respond(body):
        rows = [{"embedding": [int(text), 1]} for text in body["input"]]
        return refusing(f"maximum allowed batch size {most}", status) if len(rows) > most else (200, {}, {"data": rows})

    server.respond = respond
    embedder, texts = EndpointEmbedder(server.options, "embed"), list(map(str, range(40)))
    assert [x / y for x, y in embedder.embed(texts)] == pytest.approx(list(range(40)))
    server.requests.clear()
    embedder.embed(texts)
    assert all(len(body["input"]) <= most for _, _, body in server.requests)


@pytest.mark.parametrize("role", ["embedding_model", "nli_model", "claim_splitter"])
def test_an_endpoint_that_cannot_do_the_job_stops_the_start_with_its_own_words(server, role):
    server.respond = lambda body: refusing(f"The key {KEY} has no such deployment.", 404)
    light = {name.removeprefix("SOURCEDESK_").lower(): value for name, value in LIGHT_MODELS_ENV.items()}
    chosen = {role: "language_model" if role == "claim_splitter" else "endpoint:chat"}
    with pytest.raises(ModelError, match="has no such deployment") as failure:
        Verifier(server.options.model_copy(update=light | chosen)).load()
    assert KEY not in str(failure.value)


def test_a_splitter_that_fails_later_holds_the_answer_and_its_refusal_is_not_quoted(server):
    server.respond = in_turn(saying("White."), refusing("Cannot split: the account is on the Pro plan."))
    verifier = light_verifier(server.options.model_copy(update={"claim_splitter": "language_model"}))
    report = verifier.verify(make_trace())
    assert report.decision == "unavailable"
    assert report.error.endswith("answered with status 400.")


def test_doctor_and_a_starting_worker_report_a_language_model_that_cannot_rewrite(server, tmp_path, monkeypatch):
    server.respond = lambda body: refusing("This is not a chat model.", 404)
    with Desk(tmp_path) as desk:
        desk.env |= {"SOURCEDESK_ENDPOINT_URL": server.url, "SOURCEDESK_LANGUAGE_MODEL": "endpoint:chat"}
        desk.run("ingest", "-", input=json.dumps(make_trace().to_dict()), check=True)
        worker = desk.run("worker", "--until-idle")
        assert (worker.returncode, "not a chat model" in worker.stderr) == (0, True)
        for name, value in desk.env.items():
            monkeypatch.setenv(name, value)
    *_, failed = examine(with_models=True)
    assert (failed.check, failed.status, "not a chat model" in failed.message) == ("language model", "failed", True)
    server.respond = lambda body: saying("Yes")
    assert [*examine(with_models=True)][-1].status == "ok"
