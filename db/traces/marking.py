"""Marking a turn as erased, and finding the stored traces that may repeat it."""

from collections.abc import Collection, Sequence

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from sourcedesk.core.trace import ToolCall, Trace
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import database_of
from sourcedesk.db.events.log import ERASED, record_event
from sourcedesk.db.tables.traces import (
    INDEXED_CHARACTERS,
    AnswerVersionRow,
    TraceInputRow,
    TraceMetadataRow,
    TraceRow,
    TraceTextRow,
)
from sourcedesk.db.traces.chats import ChatId, OwnWords, chat_ids, own_words, random_call_ids, user_messages
from sourcedesk.db.traces.contents import (
    beginnings_of,
    lists_holding,
    lists_with_items,
    load_list,
    longest_stored,
)
from sourcedesk.db.traces.erased_turns import (
    erased_on_request,
    store_hashes,
    stored_hashes,
    turn_hashes,
)
from sourcedesk.db.traces.later_turns import remove_erased_turns
from sourcedesk.db.traces.lookup import find_traces
from sourcedesk.db.traces.search import mentions
from sourcedesk.db.traces.store import Arrival

_SEARCHED_CHARACTERS = 200


def mark_erased(session: Session, trace_id: int, trace: Trace, *, on_request: bool) -> set[int]:
    """Returns the traces that may repeat its turn."""
    versions = session.scalars(select(AnswerVersionRow.text).where(AnswerVersionRow.trace_id == trace_id))
    answers, calls_id = {trace.answer, *versions} - {""}, _calls_list(session, trace_id, trace)
    own, found = OwnWords(), set[int]()
    if on_request:
        same_chat, answered = _of_same_chat(session, trace, calls_id) | {trace_id}, _answers_to(session, trace.question)
        own = own_words(trace, {answer for other, answer in answered.items() if other not in same_chat})
        with_question = {*answered, *session.scalars(_with_message([trace.question]))}
        found = with_question if own.question_in_place else with_question & same_chat
    with_answer = _with_message(answers)
    if (ids := chat_ids(trace)) and not own.exchange:
        with_answer = with_answer.where(TraceInputRow.trace_id.not_in(_with_id(ids[0], is_same=False)))
    calls = _own_calls(session, trace_id, trace, calls_id)
    store_hashes(session, trace_id, turn_hashes(trace, answers, calls, own, on_request=on_request))
    return found.union(session.scalars(with_answer)) - {trace_id}


def mark_if_unmarked(session: Session, actor: Actor, arrivals: Sequence[Arrival]) -> None:
    """Release 0.1.0 left no marks of what it erased. Sending such a trace again supplies the text to make them of."""
    names = {name: arrival for arrival in arrivals for name in (arrival.name, arrival.name_if_whole)}
    erased = {name: row for name, row in find_traces(session, names).items() if row.erased_at is not None}
    for name, row in erased.items():
        arrival = names[name]
        # People use their own ids again for other traces. A recording's id stands for one run.
        is_same = row.fingerprint in (arrival.fingerprint, arrival.trace.as_if_whole().fingerprint)
        if stored_hashes(session, [row.id]) or not (is_same or arrival.input["format"] != "native"):
            continue
        on_request = bool(erased_on_request(session, [row.id]))
        details = {"cause": "request" if on_request else "retention"}
        record_event(session, actor, ERASED, row.id, before=row.state, after=row.state, details=details)
        for trace_id in sorted(mark_erased(session, row.id, arrival.trace, on_request=on_request)):
            remove_erased_turns(session, actor, session.get_one(TraceRow, trace_id))


def _with_message(texts: Collection[str]) -> Select[int]:
    holding = lists_holding({*texts, *(text.strip() for text in texts)})
    return select(TraceInputRow.trace_id).where(TraceInputRow.conversation_id.in_(holding))


def _with_id(chat: ChatId, *, is_same: bool) -> Select[int]:
    has_value = TraceMetadataRow.value == chat.value[:INDEXED_CHARACTERS]
    return select(TraceMetadataRow.trace_id).filter_by(key=chat.key).where(has_value if is_same else ~has_value)


def _answers_to(session: Session, question: str) -> dict[int, str]:
    """By trace. The index of words spares reading every question."""
    has_words = mentions(question[:_SEARCHED_CHARACTERS], database_of(session).is_sqlite)
    asking = select(TraceRow.id, TraceTextRow.answer).join(TraceTextRow).where(TraceTextRow.question == question)
    return dict(session.execute(asking.where(has_words, TraceRow.erased_at.is_(None))).all())


def _of_same_chat(session: Session, trace: Trace, calls_id: int | None) -> set[int]:
    queries = [_with_id(chat, is_same=True) for chat in chat_ids(trace)[:1]]
    if calls_id and random_call_ids(trace.tool_calls):
        going_on = TraceInputRow.tool_calls_id.in_(lists_with_items([calls_id]))
        queries.append(select(TraceInputRow.trace_id).where(going_on))
    return {trace_id for query in queries for trace_id in session.scalars(query)}


def _calls_list(session: Session, trace_id: int, trace: Trace) -> int | None:
    if stored := session.get(TraceInputRow, trace_id):
        return stored.tool_calls_id
    return longest_stored(session, [call.model_dump(exclude_defaults=True) for call in trace.tool_calls], "output")


def _own_calls(session: Session, trace_id: int, trace: Trace, calls_id: int | None) -> tuple[ToolCall, ...]:
    """Its calls, less those that an earlier turn which is still stored had made already."""
    asked = set(user_messages(trace))
    if calls_id is None or not asked:
        return trace.tool_calls
    said = {message.content.strip() for message in trace.conversation}
    others = select(TraceInputRow.tool_calls_id, TraceTextRow.answer).where(
        TraceTextRow.trace_id == TraceInputRow.trace_id,
        TraceInputRow.trace_id != trace_id,
        TraceInputRow.tool_calls_id.in_(beginnings_of(calls_id)),
        TraceTextRow.question.in_(asked),
    )
    earlier = [list_id or 0 for list_id, answer in session.execute(others) if answer.strip() in said]
    return trace.tool_calls[len(load_list(session, max(earlier, default=None), "output")) :]
