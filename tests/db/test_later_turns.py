"""An erased turn goes from the turns that repeat it, and stays gone when the chat is sent again."""

import json

import pytest
from sqlalchemy import select

from sourcedesk.db.events.audit import check_events
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.erased_turns import ERASED_TEXT
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import load_trace
from sourcedesk.db.traces.outcomes import reverify
from tests.db.markers import MARKER, marker_is_in, work
from tests.factories import ADMIN, add_trace, make_trace
from tests.lived_in import upload


def turn(number, question, output, answer):
    call = {"id": f"c{number}", "function": {"name": "look_up", "arguments": json.dumps({"about": question})}}
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "content": None, "tool_calls": [call | {"type": "function"}]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": output},
        {"role": "assistant", "content": answer},
    ]


def chat(length, private=0):
    """Each answer is borne out by its own call, except the last, which gets the dose of the private turn wrong."""
    turns = [(f"Where is parcel {n}?", f"Parcel {n} is in Leeds.", f"Parcel {n} is in Leeds.") for n in range(length)]
    dose = f"{MARKER} takes prednisolone. The daily dose is 15 mg."
    turns[private] = (f"I am {MARKER}.", dose, f"{MARKER} takes prednisolone.")
    if length > 3:
        turns[3] = ("And the dose?", "Nothing new.", "The daily dose is 45 mg.")
    return {"messages": [message for number, said in enumerate(turns) for message in turn(number, *said)]}


def stored(database):
    with database.read() as session:
        rows = session.scalars(select(TraceRow).order_by(TraceRow.id)).all()
        return [(row, None if row.erased_at else load_trace(session, row.id)) for row in rows]


@pytest.mark.parametrize("private", [0, 1])
def test_a_turn_goes_from_later_turns_and_the_rest_of_them_stays(database, private):
    upload(database, chat(4, private))
    work(database)
    before = stored(database)

    assert erase(database, ADMIN, [before[private][0].name]) == 1

    assert marker_is_in(database) == set()
    after = stored(database)
    assert [row.state for row, _ in after] == [row.state for row, _ in before]
    (_, was), (row, now) = before[-1], after[-1]
    assert [m.content for m in now.conversation] == [
        ERASED_TEXT if MARKER in m.content else m.content for m in was.conversation
    ]
    assert [new == old for new, old in zip(now.tool_calls, was.tool_calls, strict=True)] == [
        n != private for n in range(4)
    ]
    assert "15 mg" not in get_outcome(database, ADMIN, row.name).to_json()
    assert check_events(database, ADMIN).problem is None

    again = upload(database, chat(5, private))
    reverify(database, ADMIN, None)
    work(database)

    assert (again.stored, again.duplicates, again.refused) == (1, 4, 0)
    assert (marker_is_in(database), check_events(database, ADMIN).problem) == (set(), None)


def test_turns_erased_one_after_another_all_stay_gone_even_from_a_chat_cut_short(sqlite_database):
    upload(sqlite_database, chat(3, private=1))
    for row, _ in stored(sqlite_database)[:2]:
        erase(sqlite_database, ADMIN, [row.name])

    upload(sqlite_database, chat(5, private=1))
    said = [m for m in chat(3, private=1)["messages"][4:8] if m["role"] != "tool" and m["content"]]
    add_trace(sqlite_database, make_trace("cut-short", conversation=said))

    assert marker_is_in(sqlite_database) == set()


def test_a_chat_sent_again_under_another_id_does_not_store_the_turn_anew(sqlite_database):
    messages = chat(2)["messages"]
    messages[3]["content"] += " It is taken with breakfast, every day."
    upload(sqlite_database, {"id": "first", "messages": messages[:4]})
    erase(sqlite_database, ADMIN, [stored(sqlite_database)[0][0].name])

    again = upload(sqlite_database, {"id": "second", "messages": messages})

    assert (again.stored, again.duplicates, marker_is_in(sqlite_database)) == (1, 1, set())


def exchange(*texts):
    return [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]


def test_the_same_words_in_another_conversation_are_left_alone(sqlite_database):
    mine = make_trace("mine", conversation=exchange("Cancel order 1.", "Sure?"), question="Yes", answer="Done.")
    other = make_trace("other", conversation=exchange("Cancel order 2.", "Sure?", "Yes", "Done."))
    add_trace(sqlite_database, mine)
    add_trace(sqlite_database, other)

    erase(sqlite_database, ADMIN, ["mine"])

    assert stored(sqlite_database)[1][1] == other


def test_a_long_question_goes_even_where_the_user_was_shown_another_answer(sqlite_database):
    question = f"My name is {MARKER}, and I would like to know how much prednisolone I should take."
    add_trace(sqlite_database, make_trace("held", question=question))
    add_trace(sqlite_database, make_trace("next", conversation=exchange(question, "A colleague will reply.")))

    erase(sqlite_database, ADMIN, ["held"])

    assert marker_is_in(sqlite_database) == set()
