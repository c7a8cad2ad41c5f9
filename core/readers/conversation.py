"""Follows a conversation as it happened, and makes one trace of each answer with the evidence that came before it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.format import Context, Draft
from sourcedesk.core.readers.records import NoReplyError
from sourcedesk.core.trace import Gap, Incomplete

_GAP_WARNINGS = {
    "missing": "some tool output was not recorded",
    "encrypted": "some tool output is encrypted",
    "truncated": "some tool output was cut short",
    "media": "some tool output is an image or other media",
}
_ENDS_WITH_USER = "it ends with the user's message"
_ENDS_WITH_CALL = "it ends with a tool call, which is not an answer"
_ENDS_WITH_RESULT = "the agent says nothing after its last tool call"


@dataclass
class _Reply:
    """What the agent has said since its last call. It becomes an answer unless another call follows."""

    pieces: list[str] = field(default_factory=list)
    length: int = 0
    citations: list[dict[str, Any]] = field(default_factory=list)
    submitted_after: int | None = None
    """For an answer given through a tool: how many calls came before it."""
    incomplete: Incomplete | None = None
    is_silence: bool = False
    """The agent took its turn, and neither said nor called anything."""


@dataclass(frozen=True)
class _Answer:
    text: str
    citations: list[dict[str, Any]]
    messages: int
    question: int | None
    calls: list[dict[str, Any]]
    incomplete: Incomplete | None


class Conversation:
    def __init__(self, context: Context) -> None:
        self.limits = context.limits
        self._last_reply_only = context.last_reply_only
        self.calls: list[Call] = []
        self.messages: list[dict[str, str]] = []
        self.question: int | None = None
        """Which message the agent is answering."""
        self.calls_before_question = 0
        self.dialects: set[str] = set()
        """The formats whose shapes were met."""
        self.warnings: list[str] = []
        self.searches: dict[str, Call] = {}
        """The search that found each page, by URL or file id, and the latest search of each kind, by tool name."""
        self.documents: list[Call] = []
        """What the user attached and what the provider fetched, in the order in which citations count them."""
        self.passages: list[tuple[str, str]] = []
        """Likewise for search results: the origin that each states, and its source id."""
        self._waiting: dict[str, list[Call]] = defaultdict(list)
        self._this_turn: dict[str, deque[Call]] = defaultdict(deque)
        """The calls since the question, by tool, and all of them under the empty name."""
        self._reply = _Reply()
        self._answers: list[_Answer] = []
        self._since_answer = "the agent says nothing"
        """What has happened since the last answer, as the reason why the conversation does not end in one."""
        self._unknown_role = ""

    def system(self, text: str) -> None:
        if text.strip():
            self.messages.append({"role": "system", "content": text})

    def user(self, text: str) -> None:
        self.end_turn()
        self._since_answer = _ENDS_WITH_USER
        self.question = len(self.messages) if text.strip() else None
        self.calls_before_question = len(self.calls)
        self._this_turn.clear()
        if text.strip():
            self.messages.append({"role": "user", "content": text})

    def say(self, text: str, cited: Sequence[tuple[int, int, str]] = (), separator: str = "") -> None:
        """Add to the agent's reply. `cited` has the start, end and source of each citation within `text`."""
        reply = self._reply
        if reply.submitted_after is not None or not text:
            return
        if reply.pieces and separator:
            reply.pieces.append(separator)
            reply.length += len(separator)
        for start, end, source in cited:
            if source and 0 <= start < min(end, len(text)):
                span = {"start": reply.length + start, "end": reply.length + min(end, len(text))}
                reply.citations.append(span | {"source_ids": [source]})
        reply.pieces.append(text)
        reply.length += len(text)

    def stop(self, incomplete: Incomplete | None) -> None:
        """The agent's reply is not whole, if a reason is given."""
        self._reply.incomplete = self._reply.incomplete or incomplete

    def stay_silent(self) -> None:
        """An empty reply. It is an answer, to be held, only if nothing follows it."""
        self._reply.is_silence = True

    def unknown_speaker(self, role: str) -> None:
        self.end_turn()
        self._unknown_role = role[:20] if role.isidentifier() else "?"
        self._since_answer = f"its last message has the role {self._unknown_role!r}, and not user, assistant or tool"
        if (warning := f"messages with the role {self._unknown_role!r} are not read") not in self.warnings:
            self.warnings.append(warning)

    def drop_reply(self) -> None:
        """What the agent has just said only led up to a call."""
        if self._reply.submitted_after is None:
            self._reply = _Reply()
            self._since_answer = _ENDS_WITH_CALL

    def call(self, call: Call) -> Call:
        if not call.answered:
            self._waiting[call.id].append(call)
            self._this_turn[call.tool].append(call)
            self._this_turn[""].append(call)
        if (answer := call.final_answer) is None:
            self.drop_reply()
            self.calls.append(call)
        elif answer.strip():
            self._reply = _Reply([answer], submitted_after=len(self.calls))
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
        if call.final_answer is None:
            self._since_answer = _ENDS_WITH_RESULT
        return call.answer(output, is_error, gap)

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

    def end_turn(self, is_last: bool = False) -> None:
        reply, self._reply = self._reply, _Reply()
        text = "".join(reply.pieces)
        if not text.strip() and not (is_last and (reply.is_silence or reply.incomplete)):
            return
        self._since_answer = self._unknown_role = ""
        if len(self._answers) == self.limits.max_answers:
            raise self.limits.exceeded("max_answers", "the conversation has too many answers")
        # One call past the limit is enough for this answer to be refused, and the earlier ones stand.
        count = len(self.calls) if reply.submitted_after is None else reply.submitted_after
        calls = [call.fields() for call in self.calls[: min(count, self.limits.max_sources + 1)]]
        self._answers.append(_Answer(text, reply.citations, len(self.messages), self.question, calls, reply.incomplete))
        self.messages.append({"role": "assistant", "content": text})

    def forget_answers(self) -> None:
        """Treat all that the agent has said so far as history."""
        self._answers.clear()
        self._since_answer, self._unknown_role = self._since_answer or "the agent says nothing", ""
        self._reply = _Reply()

    @property
    def has_answer(self) -> bool:
        return bool(self._answers) or self.is_replying

    @property
    def is_replying(self) -> bool:
        return any(piece.strip() for piece in self._reply.pieces)

    @property
    def ends_in_reply(self) -> bool:
        return self.is_replying or self._reply.is_silence or not self._since_answer

    @property
    def submitted(self) -> bool:
        return self._reply.submitted_after is not None

    def drafts(self) -> Iterator[Draft]:
        self.end_turn(is_last=True)
        if not self._answers:
            raise NoReplyError(f"the conversation holds no answer: {self._since_answer}")
        if self._since_answer and (self._last_reply_only or self._unknown_role):
            raise NoReplyError(f"the conversation has no last reply: {self._since_answer}")
        first = len(self._answers) if self._last_reply_only else 1
        for number, answer in enumerate(self._answers[first - 1 :], start=first):
            messages = self.messages[: answer.messages]
            question = "" if answer.question is None else messages.pop(answer.question)["content"]
            fields = {"conversation": messages, "question": question, "answer": answer.text}
            fields |= {"tool_calls": answer.calls, "citations": answer.citations, "incomplete": answer.incomplete}
            yield Draft(fields, [*self.warnings, *gap_warnings(answer.calls)], number=number)


def gap_warnings(calls: Sequence[dict[str, Any]]) -> list[str]:
    gaps = {call.get("gap") for call in calls}
    return [f"{text}; claims that depend on it are held" for gap, text in _GAP_WARNINGS.items() if gap in gaps]
