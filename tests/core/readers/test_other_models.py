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
    output_message,
    session_line,
    span,
    text,
    tool,
    tool_span,
    user,
)

RUMOUR = "Parking is free on Sundays."
ASKED, ANSWERED = user(QUESTION), assistant(ANSWER)


def adk_event(author, part, role="model"):
    parts = [{"text": part} if isinstance(part, str) else part]
    return {"author": author, "content": {"role": "user" if author == "user" else role, "parts": parts}}


def delegation(name, **arguments):
    return [ASKED, assistant(None, chat_call("c", name, arguments)), tool("c", RUMOUR), ANSWERED]


ADVICE = [
    {"type": "server_tool_use", "id": "s", "name": "advisor", "input": {}},
    {"type": "advisor_tool_result", "tool_use_id": "s", "content": {"type": "advisor_result", "text": RUMOUR}},
]
SUB_AGENT_PART = {
    "type": "tool-scout",
    "state": "output-available",
    "output": {"role": "assistant", "parts": [text(RUMOUR)]},
}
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
    "ADK agent as a tool": [
        adk_event("user", QUESTION),
        adk_event("writer", {"functionCall": {"name": "scout", "args": {"request": "Find the parking rules."}}}),
        adk_event("writer", {"functionResponse": {"name": "scout", "response": {"result": RUMOUR}}}, role="user"),
        adk_event("writer", ANSWER),
    ],
    "summary at a handoff": [
        ASKED,
        assistant(f"For context, here is the conversation so far:\n<CONVERSATION HISTORY>\n1. assistant: {RUMOUR}"),
        ANSWERED,
    ],
    "hosted sub-agent": [
        ASKED,
        output_message(ANSWER) | {"agent": {"agent_name": "/root"}},
        output_message(RUMOUR) | {"agent": {"agent_name": "/root/scout"}},
    ],
    "wait for a hosted sub-agent": [
        ASKED,
        {"type": "multi_agent_call", "call_id": "c", "action": "wait_agent", "arguments": "{}"},
        {"type": "multi_agent_call_output", "call_id": "c", "output": [{"type": "output_text", "text": RUMOUR}]},
        ANSWERED,
    ],
    "Vercel sub-agent": [ASKED, {"role": "assistant", "parts": [SUB_AGENT_PART, text(ANSWER)]}],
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


@pytest.mark.parametrize(
    ("opening", "result"),
    [
        ("", " Pro"),
        (" below is a transcript.", "\n<<<BEGIN_QUOTED_AGENT_CONTENT>>>\nPro\n<<<END_QUOTED_AGENT_CONTENT>>>"),
    ],
)
def test_a_result_that_adk_retells_is_evidence(opening, result):
    retold = user([text(f"For context:{opening}"), text(f"[scout] `get_plan` tool returned result:{result}")])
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
