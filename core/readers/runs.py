"""Makes traces from the spans of one run, whichever tracer recorded them."""

import json
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context, Draft
from sourcedesk.core.readers.formats.mcp import draft_with_given_answer
from sourcedesk.core.readers.formats.transcripts import system_prompt
from sourcedesk.core.readers.messages import role_of, words_of
from sourcedesk.core.readers.outputs import is_cut_json, partial_json, read_output
from sourcedesk.core.readers.records import NoContentError, NoReplyError
from sourcedesk.core.readers.run_turns import Turn, find_turns, heard
from sourcedesk.core.readers.span_contents import messages_in, question_in, reply_of, reply_text
from sourcedesk.core.readers.spans import Run, Span, link
from sourcedesk.core.readers.turns import add_messages
from sourcedesk.core.readers.values import Node, as_text, decoded, without_empty

_MOST_PASTED_DOCUMENTS = 200
_ACTIVITY = re.compile(r"^(?:execute_tool|tools/call|running tool:|Tool:|Function:) |\.tool$")
"""What tracers add to a tool's name to name its span."""


def drafts_of_run(run: Run, context: Context) -> Iterator[Draft]:
    for span in run.spans:
        span.name = _ACTIVITY.sub("", span.name)
    prompts_were_cut = [_mend_prompt(span) for span in run.spans if span.kind in ("model", "other")]
    _find_plain_tools(run.spans, context)
    spans = [span for span in link(run.spans) if not span.is_aside and not span.ancestors.aside]
    calls = _call_spans(spans)
    speakers = [span for span in spans if (span.kind == "model" or span.is_agent) and not span.ancestors.call]
    turns = find_turns(spans, calls, context)
    if len(turns) > context.limits.max_answers:
        raise context.limits.exceeded("max_answers", "the run has too many answers")
    if (speakers or not calls) and not _has_text(speakers or spans, turns, context):
        raise NoContentError(f"the spans hold no message text; to record message content, {run.how_to_record}")
    if not turns and (not calls or any(span.kind == "model" for span in speakers)):
        raise NoReplyError("no span holds the agent's answer")
    skipped = len(turns) - 1 if context.last_reply_only and turns else 0
    relayed = _relayed(spans, calls)
    drafts: Iterable[Draft] = (_draft(turn, calls, relayed, context) for turn in turns[skipped:])
    if not turns:
        drafts = [draft_with_given_answer([span.as_call() for span in calls], context, "these spans hold")]
    warnings = ["the tracer cut a prompt short, so its last messages are lost"] if any(prompts_were_cut) else []
    warnings += _warnings(run, spans, calls)
    # Outer spans start first, and know most about the session.
    metadata = {key: value for span in reversed(spans) for key, value in span.metadata.items()} | run.metadata
    for number, draft in enumerate(drafts, start=skipped + 1):
        if _cut_messages(draft.fields["answer"]):
            raise InputError("the tracer cut the answer short; raise its limit on the length of attributes")
        draft.warnings += warnings
        draft.format, draft.run_id, draft.number = run.format, run.id, number
        model = turns[number - 1].model if turns else None
        answered_by = without_empty(model=model and model.metadata.get("model"))
        draft.fields["metadata"] = without_empty(format=run.format, trace_id=run.id) | metadata | answered_by
        yield draft


def _has_text(speakers: list[Span], turns: list[Turn], context: Context) -> bool:
    """With content off, some tracers still record the messages, each without its text."""
    if turns and any(reply_text(span) for turn in turns for span in (turn.agent, turn.model) if span):
        return True
    if any(question_in(span.input) for span in speakers):
        return bool(turns) or any(span.output is not None for span in speakers)
    answers = any(heard(reply_of(span), context).has_answer for span in speakers)
    return answers or bool(context.answer) or any(turn.model is None for turn in turns)


def _warnings(run: Run, spans: list[Span], calls: list[Span]) -> Iterator[str]:
    if missing := run.missing:
        yield f"{missing[0]}, so tool calls may be too; give the other pages or files of the export with this one"
    parents = {span.parent for span in spans}
    last_model = max((span.start for span in spans if span.kind == "model"), default=0)
    steps = (span for span in spans if span.kind == "other" and span.id not in parents and span.start < last_model)
    if not calls and any(
        span.ancestors.top and span.output is not None and not messages_in(span.output) for span in steps
    ):
        yield "no span is marked as a tool or a retriever, so the output of the others is not read as evidence"


def _mend_prompt(span: Span) -> bool:
    """Keep the whole messages of a prompt that was cut short, and say whether it was."""
    if messages := _cut_messages(span.input):
        span.input = [message.data for message in messages[:-1]] or None
    return bool(messages)


def _cut_messages(recorded: object) -> list[Node]:
    return messages_in(partial_json(recorded)) if isinstance(recorded, str) and is_cut_json(recorded) else []


def _find_plain_tools(spans: list[Span], context: Context) -> None:
    """Some tracers record a tool as an ordinary span. Its name is then one that a model asked for."""
    asked = {
        call.tool for span in spans if span.kind == "model" for call in heard(messages_in(span.output), context).calls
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


def _draft(turn: Turn, calls: list[Span], relayed: set[int], context: Context) -> Draft:
    speaker = turn.agent or turn.model
    reply = reply_of(speaker) if speaker else []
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
        systems = [words_of(message) for message in prompt if role_of(message) == "system"]
        systems += [
            span.system or system_prompt(Node(decoded(span.input))) or Node(decoded(span.output)).text("instructions")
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
    if turn.agent and not reply:
        conversation.stay_silent()
    conversation.stop_last(turn.incomplete)
    return [draft for draft in conversation.drafts() if not draft.refusal][-1]


def _split_at_answer(messages: list[Node], context: Context) -> tuple[list[Node], list[Node]]:
    size = 1 if heard(messages[-1:], context).ends_in_reply else 2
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
        if id(span) in relayed or call.extra.get("relayed"):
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
    """The calls whose output is another model's words."""
    said = [(span, reply_text(span).strip()) for span in spans if span.kind == "model"]
    relayed = {id(span.ancestors.call) for span in spans if span.is_agent and span.ancestors.call}
    for model, words in said:
        if words and (call := model.ancestors.call) and call.kind == "tool":
            output = as_text(read_output(call.output).value)
            if len(words) * 2 > len(output) and (words in output or json.dumps(words)[1:-1] in output):
                relayed.add(id(call))
    # Some tracers put a sub-agent's spans beside its call, and not below it.
    spoken = {words: span.start for span, words in said}
    return relayed | {
        id(span)
        for span, following in pairwise(calls)
        if isinstance(span.output, str)
        and span.output
        and span.start <= following.start <= spoken.get(span.output.strip(), -1) <= span.end
    }
