"""Makes traces from the spans of one run, whichever tracer recorded them."""

import json
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft
from sourcedesk.core.readers.formats.mcp import draft_with_given_answer
from sourcedesk.core.readers.messages import add_messages, role_of, text_of
from sourcedesk.core.readers.outputs import is_cut_json, partial_json, read_output
from sourcedesk.core.readers.records import NoContentError, NoReplyError
from sourcedesk.core.readers.span_contents import answer_in, body_of, messages_in, question_in, system_prompt
from sourcedesk.core.readers.spans import Run, Span, link
from sourcedesk.core.readers.values import Node, decoded, without_empty

_MOST_PASTED_DOCUMENTS = 200
_ACTIVITY = re.compile(r"^(?:execute_tool|tools/call|running tool:|Tool:|Function:) |\.tool$")
"""What tracers add to a tool's name to name its span."""
NO_CONTENT = (
    "the spans hold no message text; record message content by setting "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental where the agent runs"
)


@dataclass(frozen=True)
class _Turn:
    agent: Span | None
    """The outermost span, which knows what the user asked and what they were told."""
    model: Span | None
    """The last model call, which knows the history."""
    until: float


def missing_spans(spans: list[Span]) -> list[str]:
    ids = {span.id for span in spans}
    absent = sorted({span.parent for span in spans if span.parent and not span.has_remote_parent} - ids)
    return [f"the parent span {parent[:40]} is missing" for parent in absent]


def drafts_of_run(run: Run, context: Context) -> Iterator[Draft]:
    spans, form, run_id = run.spans, run.format, run.id
    for span in spans:
        span.name = _ACTIVITY.sub("", span.name)
    prompts_were_cut = [_mend_prompt(span) for span in spans if span.kind in ("model", "other")]
    _find_plain_tools(spans, context)
    spans = link(spans)
    calls = _call_spans(spans)
    models = [span for span in spans if span.kind == "model" and not span.ancestors.call]
    turns = _agent_turns(spans, models, context) or _model_turns(models, calls, context)
    if len(turns) > context.limits.max_answers:
        raise context.limits.exceeded("max_answers", "the run has too many answers")
    if not turns and (models or not calls):
        speakers = [span for span in spans if span.kind == "model" or span.is_agent]
        if speakers and all(span.output is None for span in speakers):
            raise NoContentError(NO_CONTENT)
        raise NoReplyError("no span holds the agent's answer")
    skipped = len(turns) - 1 if context.last_reply_only and turns else 0
    if turns and context.last_reply_only and any(span.start > turns[-1].until for span in models):
        raise NoReplyError("the run has no last reply: a model is called after its last answer")
    relayed = _relayed(spans, calls)
    drafts: Iterable[Draft] = (_draft(turn, calls, relayed, context) for turn in turns[skipped:])
    if not turns:
        drafts = [draft_with_given_answer([span.as_call() for span in calls], context, "these spans hold")]
    for number, draft in enumerate(drafts, start=skipped + 1):
        draft.number = number
        if _cut_messages(draft.fields["answer"]):
            raise InputError("the tracer cut the answer short; raise its limit on the length of attributes")
        if any(prompts_were_cut):
            draft.warnings.append("the tracer cut a prompt short, so its last messages are lost")
        draft.format, draft.run_id = form, run_id
        draft.fields["metadata"] = without_empty(format=form, trace_id=run_id)
        yield draft


def _mend_prompt(span: Span) -> bool:
    """Keep the whole messages of a prompt that was cut short, and say whether it was."""
    if messages := _cut_messages(span.input):
        span.input = [message.data for message in messages[:-1]] or None
    return bool(messages)


def _cut_messages(recorded: object) -> list[Node]:
    return messages_in(partial_json(recorded)) if isinstance(recorded, str) and is_cut_json(recorded) else []


def _heard(messages: list[Node], context: Context) -> Conversation:
    conversation = Conversation(context)
    add_messages(conversation, messages)
    return conversation


def _reply_of(span: Span) -> list[Node]:
    if messages := messages_in(span.output):
        return messages
    return [Node({"role": "assistant", "content": text})] if (text := answer_in(span.output)) else []


def _answers(span: Span, context: Context) -> bool:
    """Whether the span's output ends in an answer."""
    reply = _reply_of(span)
    return _heard(reply[-1:], context).has_answer or _heard(reply[-2:], context).submitted


def _find_plain_tools(spans: list[Span], context: Context) -> None:
    """Some tracers record a tool as an ordinary span. Its name is then one that a model asked for."""
    asked = {
        call.tool for span in spans if span.kind == "model" for call in _heard(messages_in(span.output), context).calls
    }
    asked -= {Call.to(span.name).tool for span in spans if span.kind == "tool"}
    for span in spans:
        if span.kind == "other" and Call.to(span.name).tool in asked:
            span.kind = "tool"


def _call_spans(spans: list[Span]) -> list[Span]:
    """One span for each call, although the framework, the MCP client and the server may each record it."""
    calls = []
    outermost: dict[int, Span] = {}
    for span in spans:
        if span.kind not in ("tool", "retriever"):
            continue
        above = span.ancestors.call
        if above and above.kind == span.kind and (span.kind == "retriever" or above.name.endswith(span.name)):
            kept = outermost[id(span)] = outermost.get(id(above), above)
            kept.server = kept.server or span.server
            if kept.output is None:
                kept.output, kept.error = span.output, span.error if kept.error is None else kept.error
        else:
            calls.append(span)
    return calls


def _agent_turns(spans: list[Span], models: list[Span], context: Context) -> list[_Turn]:
    last_model = {id(model.ancestors.top): model for model in models}
    tops = [span for span in spans if span.kind == "other" and not span.ancestors.top and not span.ancestors.call]
    return [
        _Turn(top, last_model.get(id(top)), top.finish)
        for top in tops
        if (id(top) in last_model or not models) and _answers(top, context)
    ]


def _model_turns(models: list[Span], calls: list[Span], context: Context) -> list[_Turn]:
    """With no agent span to say so, the answers are the last reply, and each reply that the user then responded to."""
    answering = [model for model in models if _answers(model, context)]
    if not answering:
        submitted = any(span.as_call().final_answer and not span.ancestors.call for span in calls)
        return [_Turn(None, models[-1] if models else None, float("inf"))] if submitted else []
    histories = {id(model): _heard(messages_in(model.input), context) for model in answering}
    responded_to = {
        message["content"]
        for history in histories.values()
        for message in history.messages[: history.question or 0]
        if message["role"] == "assistant"
    }
    # What comes after the last reply that drew on tools may be a second agent, or only a guard or a title.
    last_informed = next((model for model in reversed(answering) if histories[id(model)].calls), None)
    return [
        _Turn(None, model, model.finish)
        for model in answering
        if model is answering[-1] or model is last_informed or text_of(body_of(_reply_of(model)[-1])) in responded_to
    ]


def _draft(turn: _Turn, calls: list[Span], relayed: set[int], context: Context) -> Draft:
    speaker = turn.agent or turn.model
    reply = _reply_of(speaker) if speaker else []
    prompt = messages_in(turn.model.input) if turn.model else []
    question = question_in(turn.agent.input) if turn.agent else ""
    if not question and turn.model and turn.model.ancestors.top:
        question = question_in(turn.model.ancestors.top.input)
    if any(role_of(message) == "user" for message in reply):  # A graph's final state, with the whole conversation.
        history, reply = _split_at_answer(reply, context)
    else:
        history = prompt or (messages_in(turn.agent.input) if turn.agent else [])
        if turn.agent:
            steps, reply = _split_at_answer(reply, context)
            history = prompt or history + steps
    conversation = Conversation(context)
    if not any(role_of(message) == "system" for message in history):
        systems = [text_of(body_of(message)) for message in prompt if role_of(message) == "system"]
        systems += [
            span.system or system_prompt(span.input) or Node(decoded(span.output)).text("instructions")
            for span in (turn.model, turn.agent)
            if span
        ]
        conversation.system(next(filter(None, systems), ""))
    add_messages(conversation, history)
    conversation.forget_answers()
    earlier = calls[: bisect_right(calls, turn.until, key=lambda span: span.start)]
    asked = question or ("" if history or not turn.model else question_in(turn.model.input))
    _settle_question(conversation, asked, earlier)
    _add_calls(conversation, earlier, relayed, take_final_answer=turn.agent is None)
    add_messages(conversation, reply)
    *_, draft = conversation.drafts()
    return draft


def _split_at_answer(messages: list[Node], context: Context) -> tuple[list[Node], list[Node]]:
    size = 1 if _heard(messages[-1:], context).has_answer else 2
    return messages[:-size], messages[-size:]


def _settle_question(conversation: Conversation, question: str, calls: list[Span]) -> None:
    """Take out of the prompts what the application put there, or retrieved text would count as the user's word."""
    outputs = [read_output(span.as_call().output).value for span in calls if span.kind == "retriever"]
    retrieved = [found.text("text") for output in outputs for found in Node(output).children("results")]
    pasted = [form for text in retrieved[:_MOST_PASTED_DOCUMENTS] if len(text) >= 20 for form in _as_pasted(text)]
    for message in conversation.messages:
        for text in pasted:
            message["content"] = message["content"].replace(text, "")
    if not question.strip():
        return
    messages = conversation.messages
    holders = [at for at, each in enumerate(messages) if each["role"] == "user" and question.strip() in each["content"]]
    if holders:
        # After the question, a user message is the framework reporting back to the model.
        start = holders[-1] + (not calls and messages[holders[-1]]["content"].strip() != question.strip())
        messages[start:] = [each for each in messages[start:] if each["role"] == "system"]
    conversation.question = len(messages)
    messages.append({"role": "user", "content": question})


def _as_pasted(text: str) -> list[str]:
    """A template may print a document as it is, as JSON, or as Python shows it."""
    return list(
        dict.fromkeys((text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]))
    )


def _add_calls(conversation: Conversation, spans: list[Span], relayed: set[int], take_final_answer: bool) -> None:
    """Add the calls that the history lacks, and what a span knows beyond it to those that it has."""
    known: dict[tuple[str, ...], deque[Call]] = defaultdict(deque)
    for position, call in enumerate(conversation.calls):
        for key in _keys(call)[: 3 if position >= conversation.calls_before_question else 2]:
            known[key].append(call)
    matched: set[int] = set()
    for span in spans:
        call = span.as_call()
        if call.final_answer is not None:
            if take_final_answer and not span.ancestors.call:
                conversation.call(call)
            continue
        twin = _take_twin(known, _keys(call)[: 2 if span.ancestors.call else 3], matched)
        if twin is None:
            conversation.calls.append(twin := call)
        elif twin.answered and twin.gap != "missing":
            twin.is_error |= call.is_error
        elif call.answered:
            twin.answer(call.output, call.is_error)
        twin.server = twin.server or call.server
        if id(span) in relayed:
            twin.extra["relayed"] = True
        twin.changed()


def _keys(call: Call) -> list[tuple[str, ...]]:
    return [
        ("id", call.id or str(id(call))),
        (call.tool, "with", json.dumps(call.arguments, sort_keys=True)),
        (call.tool,),
    ]


def _take_twin(
    known: dict[tuple[str, ...], deque[Call]], keys: list[tuple[str, ...]], matched: set[int]
) -> Call | None:
    for key in keys:
        while known.get(key):
            if id(twin := known[key].popleft()) not in matched:
                matched.add(id(twin))
                return twin
    return None


def _relayed(spans: list[Span], calls: list[Span]) -> set[int]:
    """The calls that are sub-agents: their output is a model's words, and the calls that it made are in the run too."""
    spoken = {
        text_of(body_of(reply[-1])): span.start for span in spans if span.kind == "model" and (reply := _reply_of(span))
    }
    delegating = {id(span.ancestors.call) for span in spans if span.is_agent and span.ancestors.call}
    return (delegating & {id(span.ancestors.call) for span in calls}) | {
        id(span)
        for span, following in pairwise(calls)
        if isinstance(span.output, str)
        and span.output
        and span.start <= following.start <= spoken.get(span.output, -1) <= span.end
    }
