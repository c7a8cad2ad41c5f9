"""Another model's words are neither evidence nor the answer."""

import pytest

from sourcedesk.core.sources import read_sources
from tests.core.readers.reading import trace, traces
from tests.core.readers.samples import ANSWER, KIND
from tests.core.readers.shapes import (
    QUESTION,
    assistant,
    chat_call,
    model_span,
    session_line,
    span,
    text,
    tool,
    tool_span,
    user,
)

RUMOUR = "Parking is free on Sundays."
ASKED, ANSWERED = user(QUESTION), assistant(ANSWER)


def adk_event(author, words):
    return {"author": author, "content": {"role": "user" if author == "user" else "model", "parts": [{"text": words}]}}


def delegation(name, **arguments):
    return [ASKED, assistant(None, chat_call("c", name, arguments)), tool("c", RUMOUR), ANSWERED]


ADVICE = [
    {"type": "server_tool_use", "id": "s", "name": "advisor", "input": {}},
    {"type": "advisor_tool_result", "tool_use_id": "s", "content": {"type": "advisor_result", "text": RUMOUR}},
]
HEARSAY = {
    "advisor": [ASKED, assistant([*ADVICE, text(ANSWER)])],
    "marked summary": [
        {"type": "human", "content": RUMOUR, "additional_kwargs": {"lc_source": "summarization"}},
        ASKED,
        ANSWERED,
    ],
    "summary as system": [
        {"role": "system", "content": f"Summary of the conversation so far: {RUMOUR}"},
        ASKED,
        ANSWERED,
    ],
    "retold by ADK": [ASKED, user([text("For context:"), text(f"[scout] said: {RUMOUR}")]), ANSWERED],
    "earlier ADK agent": [adk_event("user", QUESTION), adk_event("scout", RUMOUR), adk_event("writer", ANSWER)],
    "task tool": delegation("task", subagent_type="scout"),
    "agent as a tool": delegation("research_agent", request="Parking?"),
    "peer": [
        session_line(1, "user", QUESTION),
        session_line(2, "user", RUMOUR, origin={"kind": "peer"}),
        session_line(3, "assistant", ANSWER),
    ],
    "model inside a tool": [
        tool_span(1, "think", {}, RUMOUR, end=3),
        model_span(2, [user("Guess.")], assistant(RUMOUR), parent=1),
        model_span(4, [ASKED], ANSWERED),
    ],
}


@pytest.mark.parametrize("name", HEARSAY)
def test_they_are_shown_and_are_no_evidence(name):
    only = trace(HEARSAY[name])
    assert (only.question, only.answer) == (QUESTION, ANSWER)
    assert [source.pieces for source in read_sources(only) if RUMOUR in source.text] == [[]]


def test_a_lookup_of_an_agent_is_evidence():
    assert not trace(delegation("find_agent", input="Ada")).tool_calls[0].relayed


def test_a_result_that_adk_retells_is_evidence():
    retold = user([text("For context:"), text("[scout] `get_plan` tool returned result: Pro")])
    assert [(c.tool, c.output, c.relayed) for c in trace([ASKED, retold, ANSWERED]).tool_calls] == [
        ("get_plan", "Pro", False)
    ]


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("Write a title for this conversation.", "Refunds"),
        (f"Grade the following answer from 1 to 5.\n{ANSWER}", "It is clear, so 4."),
        (f"Is this polite?\n{ANSWER}", "Yes"),
        (f"Q: {QUESTION}\nA: {ANSWER}", '{"score": 0.9}'),
        ("Suggest three follow-up questions.", "How long does it take?"),
    ],
)
def test_a_model_call_about_the_answer_is_not_the_answer(prompt, said):
    assert trace([model_span(1, [ASKED], ANSWERED), model_span(2, [user(prompt)], assistant(said))]).answer == ANSWER


def test_a_call_below_an_evaluator_is_not_the_answer():
    judged = [span(2, "check", {KIND: "EVALUATOR"}), model_span(3, [user("Well?")], assistant("Fine."), parent=2)]
    assert trace([model_span(1, [ASKED], ANSWERED), *judged]).answer == ANSWER


def test_a_rewrite_or_a_users_own_request_is_an_answer():
    draft = model_span(1, [ASKED], assistant("Refund ok."))
    polished = model_span(2, [user("Evaluate this answer and rewrite it: Refund ok.")], ANSWERED)
    assert trace([draft, polished]).answer == ANSWER
    history = [ASKED, assistant("Refund ok."), user("Summarise this conversation.")]
    assert [each.answer for each in traces([draft, model_span(2, history, ANSWERED)])] == ["Refund ok.", ANSWER]


@pytest.mark.parametrize("feedback", ["Too long.\n\nFix the errors and try again.", "<pyai:retry_feedback>Too long."])
def test_a_rejected_draft_is_no_answer_and_the_feedback_is_not_the_users(feedback):
    history = [ASKED, assistant(RUMOUR), user(feedback)]
    for content in ([*history, ANSWERED], [model_span(1, [ASKED], history[1]), model_span(2, history, ANSWERED)]):
        only = trace(content)
        assert (only.conversation, only.question, only.answer) == ((), QUESTION, ANSWER)
