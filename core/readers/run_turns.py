"""Finds which spans of a run hold the answers that its user was given."""

from dataclasses import dataclass

from sourcedesk.core.readers.asides import without_asides
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.records import NoReplyError
from sourcedesk.core.readers.span_contents import messages_in, question_in, reply_of, reply_text
from sourcedesk.core.readers.spans import Span
from sourcedesk.core.readers.stops import incomplete_in
from sourcedesk.core.readers.turns import add_messages
from sourcedesk.core.readers.values import Node
from sourcedesk.core.trace import Incomplete


@dataclass(frozen=True)
class Turn:
    agent: Span | None
    """The outermost span, which knows what the user asked and what they were told."""
    model: Span | None
    """The last model call, which knows the history."""
    until: float

    @property
    def incomplete(self) -> Incomplete | None:
        speaker = self.agent or self.model
        if speaker is None:
            return None
        # An agent passes on its model's words, and seldom why the model stopped.
        passed_on = self.agent and self.model and reply_text(self.model).strip() in reply_text(self.agent)
        return _ending_of(speaker) or (_ending_of(self.model) if self.model and passed_on else None)


def _ending_of(span: Span) -> Incomplete | None:
    if span.error is not None or span.ancestors.failed:
        return "failed"
    return span.incomplete or next(map(incomplete_in, reply_of(span)[-1:]), None)


def heard(messages: list[Node], context: Context) -> Conversation:
    conversation = Conversation(context)
    add_messages(conversation, messages)
    return conversation


def find_turns(spans: list[Span], calls: list[Span], context: Context) -> list[Turn]:
    models = without_asides([span for span in spans if span.kind == "model" and not span.ancestors.call], calls)
    turns = _agent_turns(spans, models, calls, context)
    later = [model for model in models if not turns or model.start > turns[-1].until]
    if not turns or any(model.ancestors.top or _follows_on(model, turns[-1], context) for model in later):
        turns += _model_turns(later, calls, context)
    last = later[-1] if later and not (turns and turns[-1].model is later[-1]) else None
    if last and not _answers(last, context) and (_ending_of(last) or heard(reply_of(last), context).ends_in_reply):
        return [*turns, Turn(None, last, last.finish)]
    is_unfinished = last or (turns and _is_asked_again(spans, turns[-1]))
    if turns and is_unfinished and context.last_reply_only:
        raise NoReplyError("the run has no last reply: the agent goes on after its last answer")
    return turns


def _answers(span: Span, context: Context) -> bool:
    """Whether the span's output ends in an answer."""
    reply = reply_of(span)
    return heard(reply[-1:], context).has_answer or heard(reply[-2:], context).submitted


def _follows_on(model: Span, turn: Turn, context: Context) -> bool:
    answer = {"role": "assistant", "content": reply_text(turn.agent) if turn.agent else ""}
    return answer in heard(messages_in(model.input), context).messages


def _is_asked_again(spans: list[Span], turn: Turn) -> bool:
    later = [span for span in spans if span.start > turn.until]
    unanswered = [span for span in later if span.kind == "other" and not span.ancestors.call and not reply_text(span)]
    return any(span.is_agent or (not span.ancestors.top and question_in(span.input)) for span in unanswered)


def _agent_turns(spans: list[Span], models: list[Span], calls: list[Span], context: Context) -> list[Turn]:
    last_model = {id(model.ancestors.top): model for model in models}
    tops = [span for span in spans if span.kind == "other" and not span.ancestors.top and not span.ancestors.call]
    tops = [top for top in tops if id(top) in last_model] if models else without_asides(tops, calls)
    return [
        Turn(top, last_model.get(id(top)), top.finish)
        for top in tops
        if _answers(top, context) or (top.input is not None and (top.error is not None or _is_silent(top, context)))
    ]


def _is_silent(agent: Span, context: Context) -> bool:
    return agent.is_agent and (agent.output == "" or heard(reply_of(agent)[-1:], context).ends_in_reply)


def _model_turns(models: list[Span], calls: list[Span], context: Context) -> list[Turn]:
    """With no agent span to say so, the answers are the last reply, and each reply that the user then responded to."""
    answering = [model for model in models if _answers(model, context)]
    if not answering:
        submitted = any(span.as_call().final_answer and not span.ancestors.call for span in calls)
        return [Turn(None, models[-1] if models else None, float("inf"))] if submitted else []
    histories = {id(model): heard(messages_in(model.input), context) for model in models}
    responded_to = {
        message["content"]
        for history in histories.values()
        for message in history.messages[: history.question or 0]
        if message["role"] == "assistant"
    }
    # What comes after the last reply that drew on tools may be a second agent, or an aside that was not recognised.
    last_informed = next((model for model in reversed(answering) if histories[id(model)].calls), None)
    return [
        Turn(None, model, model.finish)
        for model in answering
        if model is answering[-1] or model is last_informed or reply_text(model) in responded_to
    ]
