"""Knowing an erased turn again, by hashes, where a later turn of its conversation repeats it.

A turn is known by its question, after the same message of the user's, and by one of its answers. Retention erases every
stock question sooner or later, so only a request marks a question whatever its answer. Each mark has a reach: one
chat's id, the chats that carry no id, or all of them. So "Yes" and "Done" in another conversation are left alone.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.trace import Message, ToolCall, Trace
from sourcedesk.db.events.log import ERASED
from sourcedesk.db.tables.base import insert_rows
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.safety import ErasedTurnRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.chats import USER_ROLES, OwnWords, chat_ids, message_before, random_call_ids
from sourcedesk.db.traces.lookup import EXPORT_NOTES, in_batches

ERASED_TEXT = "[erased]"
EARLIER_TURN_ERASED = "an earlier turn of this conversation was erased, and is left out"

_ALL_CHATS, _UNNAMED_CHATS = "*", ""
_REPEATED, _ASKED_AGAIN = "repeated", "asked again"
"""The marks of a question that stands in a trace's conversation, and of one that is a trace's own."""
_SYSTEM_ROLES = ("system", "developer")


@dataclass
class _Turn:
    question: str
    asked_at: int | None = None
    replies: list[int] = field(default_factory=list)
    """Like `asked_at`, positions in the conversation."""


def turn_hashes(
    trace: Trace, answers: Iterable[str], calls: Collection[ToolCall], own: OwnWords, *, on_request: bool
) -> set[tuple[str, str]]:
    """The `question` and `part` of each row that marks this trace's own turn as erased."""
    ids = chat_ids(trace)
    # A chat that is resumed may get a new id.
    reaches = (_ALL_CHATS,) if own.exchange or not ids else (ids[0].value, _UNNAMED_CHATS)
    parts = {mark for answer in answers if answer.strip() for mark in _marks(answer.strip(), reaches)}
    parts.update(map(_call_hash, calls), [_whole_turn_hash(trace)] if own.exchange else [])
    # A chat that is cut to its latest turns may begin with this one.
    at_start, in_place = (_question_hash(before, trace.question) for before in ("", message_before(trace)))
    marks = {*product((at_start, in_place), parts)}
    if on_request and trace.question.strip() not in ("", ERASED_TEXT):
        chat = {each.value for each in ids[:1]} | random_call_ids(calls)
        # Another session that asks the same anew keeps its question, since its answer could not be checked without.
        session = chat - {each.value for each in ids if not each.is_session}
        marks.update(
            product([at_start], _marks(_REPEATED, [_ALL_CHATS] if own.question else chat)),
            product([in_place], _marks(_REPEATED, [_ALL_CHATS] if own.question_in_place else chat)),
            product([in_place], _marks(_ASKED_AGAIN, {*chat, _UNNAMED_CHATS} if own.question_in_place else session)),
        )
    return marks


def store_hashes(session: Session, trace_id: int, hashes: Iterable[tuple[str, str]]) -> None:
    """Those that it has already are passed over."""
    if new := set(hashes):
        new.difference_update(stored_hashes(session, [trace_id])[trace_id])
    insert_rows(session, ErasedTurnRow, [{"question": q, "part": part, "trace_id": trace_id} for q, part in new])


def stored_hashes(session: Session, trace_ids: Iterable[int]) -> defaultdict[int, list[tuple[str, str]]]:
    hashes = defaultdict(list)
    for row in session.scalars(select(ErasedTurnRow).where(ErasedTurnRow.trace_id.in_(trace_ids))):
        hashes[row.trace_id].append((row.question, row.part))
    return hashes


def erased_as(session: Session, trace: Trace) -> TraceRow | None:
    """The erased trace of this very turn. A reader names a turn anew when its chat comes with other metadata."""
    if not _any_erased(session):
        return None
    questions = [_question_hash(before, trace.question) for before in ("", message_before(trace))]
    marked = ErasedTurnRow.question.in_(questions) & (ErasedTurnRow.part == _whole_turn_hash(trace))
    return session.scalar(select(TraceRow).join(ErasedTurnRow).where(marked).limit(1))


def erased_on_request(session: Session, trace_ids: Iterable[int]) -> set[int]:
    """Those of these traces that someone asked to have erased, as against by retention."""
    events = select(EventRow).where(EventRow.kind == ERASED, EventRow.trace_id.in_(trace_ids))
    return {event.trace_id or 0 for event in session.scalars(events) if event.details.get("cause") == "request"}


def _any_erased(session: Session) -> bool:
    return session.scalar(select(ErasedTurnRow.trace_id).limit(1)) is not None


def without_erased_turns(session: Session, trace: Trace) -> Trace | None:
    """The trace with a placeholder for each message and call of an erased turn, or None where it repeats none."""
    if not _any_erased(session):
        return None
    turns = list(_turns(trace))
    questions = {_question_hash(b, q) for before, t in turns for b in (before, "") for q in (t.question, ERASED_TEXT)}
    known = _known_parts(session, questions)
    if not known:
        return None
    reaches = {_ALL_CHATS, *([chat.value for chat in chat_ids(trace)] or [_UNNAMED_CHATS])}
    repeated, asked_again = (_marks(w, reaches | random_call_ids(trace.tool_calls)) for w in (_REPEATED, _ASKED_AGAIN))
    messages, changes, parts, follows_erased = list(trace.conversation), dict[str, object](), set[str](), False
    for before, turn in turns:
        befores = (before, "") if follows_erased else (before,)
        marked = {part for each in befores for part in known[_question_hash(each, turn.question)]}
        if is_asked := not marked.isdisjoint(asked_again if turn.asked_at is None else repeated):
            # Another answer to it was stored without the question, and may have been erased since.
            marked.update(*(known[_question_hash(each, ERASED_TEXT)] for each in befores))
        answered = bool(marked) and any(marked & _marks(messages[at].content.strip(), reaches) for at in turn.replies)
        follows_erased = answered or is_asked
        if not follows_erased:
            continue
        parts |= marked
        if turn.asked_at is None and turn.question:
            # "Yes" cannot be checked without its question, so the verifier must hold the reply.
            changes |= {"question": ERASED_TEXT, "incomplete": trace.incomplete or "question_erased"}
        for position in (turn.asked_at, *(turn.replies if answered else ())):
            if position is not None:
                messages[position] = Message(role=messages[position].role, content=ERASED_TEXT)
    if not parts:
        return None
    calls = tuple(_erased(call) if _call_hash(call) in parts else call for call in trace.tool_calls)
    # An export's notes hold reasons, which quote the evidence.
    if EXPORT_NOTES in (trace.model_extra or {}):
        changes[EXPORT_NOTES] = None
    return trace.model_copy(update=changes | {"conversation": tuple(messages), "tool_calls": calls})


def _turns(trace: Trace) -> Iterator[tuple[str, _Turn]]:
    """Each with the user's message before it."""
    before, turn = "", _Turn("")
    for position, message in enumerate(trace.conversation):
        if message.role.lower() in USER_ROLES:
            yield before, turn
            before, turn = turn.question, _Turn(message.content, position)
        elif message.role.lower() not in _SYSTEM_ROLES:
            turn.replies.append(position)
    yield before, turn
    # Where the agent answers one question twice, its first answer ends the conversation of the second.
    yield turn.question, _Turn(trace.question, None, turn.replies)


def _marks(what: str, reaches: Iterable[str]) -> set[str]:
    return {_hash([what, reach]) for reach in reaches}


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
