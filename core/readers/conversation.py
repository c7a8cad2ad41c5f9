"""Follows a conversation as it happened, and makes one trace of each answer with the evidence that came before it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.format import Context, Draft
from sourcedesk.core.readers.records import NoReplyError
from sourcedesk.core.readers.reply import Cited, Reply
from sourcedesk.core.readers.values import as_text
from sourcedesk.core.trace import Gap, Incomplete

_GAP_WARNINGS = {
    "missing": "some tool output was not recorded",
    "encrypted": "some tool output is encrypted",
    "truncated": "some tool output was cut short",
    "media": "some tool output is an image or other media",
}
_NOTHING_SAID = "the agent says nothing"
_ENDS_WITH_USER = "it ends with the user's message"
_ENDS_WITH_CALL = "it ends with a tool call, which is not an answer"
_ENDS_WITH_RESULT = "the agent says nothing after its last tool call"
_ENDS_WITH_REJECTION = "the framework rejected the agent's last reply"


@dataclass(frozen=True)
class _Answer:
    text: str
    reply: Reply
    messages: int
    question: int | None
    calls: list[dict[str, Any]]


class Conversation:
    def __init__(self, context: Context) -> None:
        self.limits = context.limits
        self.calls: list[Call] = []
        self.messages: list[dict[str, str]] = []
        self.question: int | None = None
        """Which message the agent is answering."""
        self.calls_before_question = 0
        self.dialects: set[str] = set()
        """The formats whose shapes were met."""
        self.metadata: dict[str, Any] = {}
        self.warnings: list[str] = []
        self.searches: dict[str, Call] = {}
        """The search that found each page, by URL or file id, and the latest search of each kind, by tool name."""
        self.documents: list[Call] = []
        """What the user attached and what the provider fetched, in the order in which citations count them."""
        self.passages: list[tuple[str, str]] = []
        """Likewise for search results: the origin that each states, and its source id."""
        self._last_reply_only = context.last_reply_only
        self._waiting: dict[str, list[Call]] = defaultdict(list)
        self._this_turn: dict[str, deque[Call]] = defaultdict(deque)
        """The calls since the question, by tool, and all of them under the empty name."""
        self._reply = Reply()
        self._answers: list[_Answer] = []
        self._since_answer = _NOTHING_SAID
        """Why the conversation does not end in its latest answer. Empty where it does."""
        self._has_unread_message = False

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def system(self, text: str) -> None:
        if text.strip():
            self.messages.append({"role": "system", "content": text})

    def user(self, text: str) -> None:
        self.expect_reply(_ENDS_WITH_USER)
        self.question = len(self.messages) if text.strip() else None
        self.calls_before_question = len(self.calls)
        self._this_turn.clear()
        if text.strip():
            self.messages.append({"role": "user", "content": text})

    def relay(self, speaker: str, text: str) -> None:
        """Another model's words in the user's place, to which the agent has yet to reply."""
        self.expect_reply("it ends with another model's words")
        self.calls.append(Call.relayed(speaker, text))

    def unread(self, role: str) -> None:
        """A message whose speaker is unknown. It may be the agent, so no earlier reply counts as the last."""
        named = f"the role {role[:20]!r}" if role.replace("-", "_").isidentifier() else "no role"
        self.expect_reply(f"its last message has {named}, in place of user, assistant or tool")
        self.warn(f"messages with {named} are not read")
        self._has_unread_message = True

    def expect_reply(self, because: str = _NOTHING_SAID) -> None:
        """Whatever the agent has said so far is not its last reply."""
        self.end_turn()
        self._since_answer = because

    def say(self, text: str, cited: Sequence[Cited] = (), separator: str = "") -> None:
        """Add to the agent's reply. Citations count from the start of `text`."""
        submission = self._reply.submission
        if not text or (submission and (submission.names_its_answer or not text.strip())):
            return
        if submission:  # The agent goes on, so that was an ordinary tool with a misleading name.
            self.calls.append(submission)
            self._reply = Reply()
        self._reply.add(text, cited, separator)

    def stop(self, incomplete: Incomplete | None) -> None:
        """The agent's reply is not whole, if a reason is given."""
        self._reply.incomplete = self._reply.incomplete or incomplete

    def stay_silent(self) -> None:
        """An empty reply. It is an answer, to be held, only if nothing follows it."""
        self._reply.is_silence = True

    def drop_reply(self) -> None:
        """What the agent has just said only led up to a call."""
        if not self.submitted:
            self._reply, self._since_answer = Reply(), _ENDS_WITH_CALL

    def reject_reply(self) -> None:
        """The framework sent the latest reply back to the model, so the user never saw it."""
        self.end_turn()
        if not self._since_answer:
            del self.messages[self._answers.pop().messages]
        self._since_answer = _ENDS_WITH_REJECTION

    def call(self, call: Call, inside_reply: bool = False) -> Call:
        """`inside_reply` is for a call that is made and answered within one message."""
        if not call.answered:
            self._waiting[call.id].append(call)
            self._this_turn[call.tool].append(call)
            self._this_turn[""].append(call)
        self._since_answer = _ENDS_WITH_CALL
        if (answer := call.final_answer) is not None:
            if answer.strip():
                self._reply = Reply([answer], submission=call, calls_before=len(self.calls))
            return call
        if self._reply.submission and not self._reply.submission.names_its_answer:
            self.calls.append(self._reply.submission)
            self._reply = Reply()
        if inside_reply and not self.submitted:
            self._reply.pause_for_call()
        else:
            self.drop_reply()
        self.calls.append(call)
        return call

    def result(self, call_id: str, output: Any, is_error: bool = False, tool: str = "", gap: Gap | None = None) -> Call:
        """Pair a result with the latest unanswered call of its id, else with this turn's earliest of its tool."""
        waiting = self._waiting.get(call_id, []) if call_id else []
        while waiting and waiting[-1].answered:
            waiting.pop()
        call = waiting.pop() if waiting else self._earliest_unanswered(call_id, Call.to(tool).tool)
        if call is None:
            call = Call.to(tool, call_id=call_id)
            if call.final_answer is None:
                self.calls.append(call)
        self._since_answer = _ENDS_WITH_RESULT
        if not self._reply.pieces or (is_error and call is self._reply.submission):
            self._reply = Reply()
        return call.answer(output, is_error, gap)

    def accept_call(self, call_id: str, tool: str) -> None:
        """The framework took this call's arguments for the answer, whatever the tool is called."""
        call = self.result(call_id, None, tool=tool)
        self.calls[:] = (other for other in self.calls if other is not call)
        answer = call.final_answer or as_text(call.arguments)
        self._reply = Reply([answer], is_silence=True, submission=call, calls_before=len(self.calls))

    def awaits(self, call_id: str) -> bool:
        return bool(self._waiting.get(call_id))

    def _earliest_unanswered(self, call_id: str, tool: str) -> Call | None:
        calls = self._this_turn[tool if tool in self._this_turn else ""]
        while calls and calls[0].answered:
            calls.popleft()
        # Some tracers record a Responses call by its item's id, and the result by the call's.
        if not calls or (call_id and calls[0].id and not calls[0].id.startswith("fc_")):
            return None
        calls[0].id = call_id or calls[0].id
        return calls[0]

    def end_turn(self, keep_empty: bool = False) -> None:
        reply, self._reply = self._reply, Reply()
        if not reply.has_words and not (keep_empty and (reply.is_silence or reply.incomplete)):
            return
        if len(self._answers) == self.limits.max_answers:
            raise self.limits.exceeded("max_answers", "the conversation has too many answers")
        self._since_answer, self._has_unread_message = "", False
        # One call past the limit is enough for this answer to be refused, and the earlier ones stand.
        count = reply.calls_before if reply.submission else len(self.calls)
        calls = [call.fields() for call in self.calls[: min(count, self.limits.max_sources + 1)]]
        self._answers.append(_Answer(text := reply.text, reply, len(self.messages), self.question, calls))
        self.messages.append({"role": "assistant", "content": text})

    def stop_last(self, incomplete: Incomplete | None) -> None:
        """The recording as a whole says that it ended badly, which falls on its last reply."""
        if incomplete and not self._since_answer and not self._reply.pieces and not self._reply.is_silence:
            self._answers[-1].reply.incomplete = self._answers[-1].reply.incomplete or incomplete
        else:
            self.stop(incomplete)

    def forget_answers(self) -> None:
        """Treat all that the agent has said so far as history."""
        self._answers.clear()
        self._reply, self._since_answer, self._has_unread_message = Reply(), _NOTHING_SAID, False

    @property
    def has_answer(self) -> bool:
        return bool(self._answers) or self.is_replying

    @property
    def is_replying(self) -> bool:
        return self._reply.has_words

    @property
    def ends_in_reply(self) -> bool:
        """Even in one that is empty."""
        return self.is_replying or self._reply.is_silence or bool(self._reply.incomplete) or not self._since_answer

    @property
    def submitted(self) -> bool:
        return self._reply.submission is not None

    def drafts(self, form: str = "", label: str = "") -> Iterator[Draft]:
        self.end_turn(keep_empty=True)
        if not self._answers:
            raise NoReplyError(f"the conversation holds no answer: {self._since_answer}")
        no_last_reply = NoReplyError(f"the conversation has no last reply: {self._since_answer}")
        if self._since_answer and self._last_reply_only:
            raise no_last_reply
        first = len(self._answers) if self._last_reply_only else 1
        for number, answer in enumerate(self._answers[first - 1 :], start=first):
            messages = self.messages[: answer.messages]
            question = "" if answer.question is None else messages.pop(answer.question)["content"]
            fields = {
                "conversation": messages,
                "question": question,
                "answer": answer.text,
                "incomplete": answer.reply.incomplete,
                "tool_calls": answer.calls,
                "citations": answer.reply.citations,
                "metadata": {"format": form} | self.metadata,
            }
            yield Draft(fields, [*self.warnings, *gap_warnings(answer.calls)], form, label=label, number=number)
        if self._has_unread_message:
            yield Draft({"metadata": {}}, number=len(self._answers) + 1, refusal=no_last_reply)


def gap_warnings(calls: Sequence[dict[str, Any]]) -> list[str]:
    gaps = {call.get("gap") for call in calls}
    return [f"{text}; claims that depend on it are held" for gap, text in _GAP_WARNINGS.items() if gap in gaps]
