"""Knowing an erased turn again, by hashes, where a later turn of its conversation repeats it.

Traces do not say which conversation they belong to. A turn is known by its question and one of its answers, after the
same message of the user's, so "Yes" and "Done" in another conversation are left alone.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.trace import Message, ToolCall, Trace
from sourcedesk.db.tables.base import insert_rows
from sourcedesk.db.tables.safety import ErasedTurnRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import EXPORT_NOTES, in_batches

ERASED_TEXT = "[erased]"
EARLIER_TURN_ERASED = "an earlier turn of this conversation was erased, and is left out"

_ANY_ANSWER = "any"
_TELLING_CHARACTERS = 60
_USER, _AGENT = ("user", "human"), ("assistant", "ai")


@dataclass
class _Turn:
    question: str
    asked_at: int | None = None
    replies: list[int] = field(default_factory=list)
    """Like `asked_at`, positions in the conversation."""


def user_messages(trace: Trace) -> list[str]:
    """What the user said before the question."""
    return [message.content for message in trace.conversation if message.role.lower() in _USER]


def is_telling(text: str) -> bool:
    """Whether it is long enough to be taken for one conversation's own words."""
    return len(text) >= _TELLING_CHARACTERS


def turn_hashes(
    trace: Trace, answers: Iterable[str], calls: Iterable[ToolCall], *, on_request: bool
) -> set[tuple[str, str]]:
    """The `question` and `part` of each row that marks this trace's own turn as erased."""
    if trace.question == ERASED_TEXT:
        return set()
    parts = {*(_hash(answer.strip()) for answer in answers if answer.strip()), *map(_call_hash, calls)}
    # Retention erases every stock question sooner or later, so only a request leaves these wider marks.
    if on_request and is_telling(trace.question):
        parts.add(_ANY_ANSWER)
    if on_request and is_telling(trace.question + trace.answer):
        parts.add(_whole_turn_hash(trace))
    # A chat that is cut to its latest turns may begin with this one.
    befores = {"", *user_messages(trace)[-1:]}
    return {(_question_hash(before, trace.question), part) for before in befores for part in parts}


def store_hashes(session: Session, trace_id: int, hashes: Iterable[tuple[str, str]]) -> None:
    insert_rows(session, ErasedTurnRow, [{"question": q, "part": part, "trace_id": trace_id} for q, part in hashes])


def stored_hashes(session: Session, trace_ids: Iterable[int]) -> defaultdict[int, list[tuple[str, str]]]:
    hashes = defaultdict(list)
    for row in session.scalars(select(ErasedTurnRow).where(ErasedTurnRow.trace_id.in_(trace_ids))):
        hashes[row.trace_id].append((row.question, row.part))
    return hashes


def erased_as(session: Session, trace: Trace) -> TraceRow | None:
    """The erased trace of this very turn. A reader names a turn anew when its chat comes with other metadata."""
    questions = [_question_hash(before, trace.question) for before in ("", *user_messages(trace)[-1:])]
    marked = ErasedTurnRow.question.in_(questions) & (ErasedTurnRow.part == _whole_turn_hash(trace))
    return session.scalar(select(TraceRow).join(ErasedTurnRow).where(marked).limit(1))


def any_erased(session: Session) -> bool:
    return session.scalar(select(ErasedTurnRow.trace_id).limit(1)) is not None


def without_erased_turns(session: Session, trace: Trace) -> Trace | None:
    """The trace with a placeholder for each message and call of an erased turn, or None where it repeats none."""
    if not trace.conversation or not any_erased(session):
        return None
    turns = list(_turns(trace))
    known = _known_parts(session, {_question_hash(b, turn.question) for before, turn in turns for b in (before, "")})
    messages, question, parts, follows_erased = list(trace.conversation), trace.question, set[str](), False
    for before, turn in turns:
        befores = (before, "") if follows_erased else (before,)
        marked = {part for each in befores for part in known[_question_hash(each, turn.question)]}
        answered = any(_hash(messages[reply].content.strip()) in marked for reply in turn.replies)
        follows_erased = answered or (turn.asked_at is not None and _ANY_ANSWER in marked)
        if not follows_erased:
            continue
        parts |= marked
        if turn.asked_at is None and turn.question:
            question = ERASED_TEXT
        for position in (turn.asked_at, *(turn.replies if answered else ())):
            if position is not None:
                messages[position] = Message(role=messages[position].role, content=ERASED_TEXT)
    if not parts:
        return None
    calls = tuple(_erased(call) if _call_hash(call) in parts else call for call in trace.tool_calls)
    # An export's notes hold reasons, which quote the evidence.
    changes = {"conversation": tuple(messages), "question": question, "tool_calls": calls}
    return trace.model_copy(
        update=changes | ({EXPORT_NOTES: None} if EXPORT_NOTES in (trace.model_extra or {}) else {})
    )


def _turns(trace: Trace) -> Iterator[tuple[str, _Turn]]:
    """Each with the user's message before it."""
    before, turn = "", _Turn("")
    for position, message in enumerate(trace.conversation):
        if message.role.lower() in _USER:
            yield before, turn
            before, turn = turn.question, _Turn(message.content, position)
        elif message.role.lower() in _AGENT:
            turn.replies.append(position)
    yield before, turn
    # Where the agent answers one question twice, its first answer ends the conversation of the second.
    yield turn.question, _Turn(trace.question, None, turn.replies)


def _known_parts(session: Session, questions: set[str]) -> defaultdict[str, set[str]]:
    known = defaultdict(set)
    marks = select(ErasedTurnRow.question, ErasedTurnRow.part).distinct()
    for batch in in_batches(list(questions)):
        for question, part in session.execute(marks.where(ErasedTurnRow.question.in_(batch))):
            known[question].add(part)
    return known


def _erased(call: ToolCall) -> ToolCall:
    return ToolCall(tool=call.tool, output="", gap="missing")


def _question_hash(before: str, question: str) -> str:
    return _hash(["" if before == ERASED_TEXT else before.strip(), question.strip()])


def _whole_turn_hash(trace: Trace) -> str:
    last_output = trace.tool_calls[-1].output if trace.tool_calls else None
    return _hash([trace.answer.strip(), last_output])


def _call_hash(call: ToolCall) -> str:
    return _hash([call.tool, call.arguments, call.output])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]
