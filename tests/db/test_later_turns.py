"""An erased turn goes from the turns that repeat it, and stays gone when the chat is sent again."""

import json

import pytest
from sqlalchemy import select

from sourcedesk.db.engine.scrub import scrub
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.events.log import ERASED, record_event
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.blanking import blank
from sourcedesk.db.traces.erased_turns import ERASED_TEXT
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import load_trace
from sourcedesk.db.traces.outcomes import reverify
from tests.db.markers import MARKER, marker_is_in, work
from tests.factories import ADMIN, add_trace, add_verified, make_trace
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


def test_a_greeting_goes_from_its_own_chat_alone_where_ids_tell_chats_apart(sqlite_database):
    hello = ("Hi", "Hello, I am the assistant of Acme Pharmacy. How can I help you today?")
    for session in ("mine", "other"):
        chat = {"metadata": {"session_id": session}}
        add_trace(sqlite_database, make_trace(session, question=hello[0], answer=hello[1], **chat))
        add_trace(sqlite_database, make_trace(f"{session}.2", conversation=exchange(*hello), **chat))

    erase(sqlite_database, ADMIN, ["mine"])
    add_trace(sqlite_database, make_trace(conversation=exchange(*hello), metadata={"session_id": "new"}))

    said = [trace.conversation[0].content for _, trace in stored(sqlite_database) if trace and trace.conversation]
    assert said == [ERASED_TEXT, "Hi", "Hi"]


SESSION = {"metadata": {"conversationId": "c-1"}}
CALL = {"tool_calls": [{"id": "call_Xk29fQw81LmZp04TbRv7", "tool": "get_labs", "output": "Not yet."}]}


@pytest.mark.parametrize(
    ("question", "fields"),
    [
        (f"i am {MARKER.lower()} and i would like to know how much prednisolone i should take", {}),
        (f"Is Jane {MARKER}'s HIV test back?", {}),
        (f"is {MARKER.lower()} positive?", {"answer": f"Yes, {MARKER} is."}),
        (f"{MARKER}?", {"conversation": exchange("I am Jane Doe.", "Go on.")}),
        (f"{MARKER}?", SESSION),
        (f"{MARKER}?", CALL),
    ],
)
def test_a_question_goes_whatever_answer_follows_it(sqlite_database, question, fields):
    asked = {"question": question, "conversation": []} | fields
    answered = asked | {"answer": "Yes."}
    went_on = answered | {"conversation": [*asked["conversation"], *exchange(question, "Yes.")], "question": "When?"}
    add_trace(sqlite_database, make_trace("erased", **asked))
    add_trace(sqlite_database, make_trace("next", **went_on))

    erase(sqlite_database, ADMIN, ["erased"])
    assert marker_is_in(sqlite_database) == set()
    upload(sqlite_database, make_trace("again", **answered).to_dict(), make_trace("next again", **went_on).to_dict())

    assert marker_is_in(sqlite_database) == set()
    erase(sqlite_database, ADMIN, ["again"])
    add_trace(sqlite_database, make_trace("once more", **went_on))
    assert [trace.conversation[-1].content for _, trace in stored(sqlite_database) if trace] == [ERASED_TEXT] * 3


@pytest.mark.parametrize(
    ("question", "mine", "theirs"),
    [
        ("Where is my order?", {}, {}),
        ("Where is my order?", SESSION, {"metadata": {"conversationId": "c-2"}}),
        ("What does the Pro plan cost?", {}, {}),
    ],
)
def test_a_stock_question_stays_in_other_chats(sqlite_database, question, mine, theirs):
    asked, went_on = {"question": question, "answer": "Ask me later."}, {"conversation": exchange(question, "No.")}
    others = [make_trace(**fields, **theirs) for _ in range(2) for fields in (asked, went_on)]
    for trace in (make_trace("mine", question=question, **mine), *others[:2]):
        add_trace(sqlite_database, trace)

    erase(sqlite_database, ADMIN, ["mine"])
    upload(sqlite_database, *(trace.to_dict() for trace in others[2:]))

    assert [trace for _, trace in stored(sqlite_database)[1:]] == others


def test_an_erased_question_may_be_asked_anew_in_another_session_and_is_held_in_its_own(sqlite_database):
    question = "Is Jane Doe's HIV test back?"
    add_trace(sqlite_database, make_trace("erased", question=question, **SESSION))
    erase(sqlite_database, ADMIN, ["erased"])

    for session in ("c-1", "c-2"):
        add_trace(sqlite_database, make_trace(question=question, metadata={"conversationId": session}))
    work(sqlite_database)

    asked = [(trace.question, row.state) for row, trace in stored(sqlite_database) if trace]
    assert asked == [(ERASED_TEXT, "held"), (question, "released")]


def test_a_tools_message_goes_with_its_turn_and_an_older_export_does_not_bring_it_back(sqlite_database):
    said = [*exchange("Any news?"), {"role": "tool", "content": MARKER}, {"role": "assistant", "content": "Yes."}]
    later = make_trace("later", conversation=said).to_dict() | {"sourcedesk": {"reasons": [MARKER]}}
    upload(sqlite_database, make_trace("first", question="Any news?", answer="Yes.").to_dict(), later)
    erase(sqlite_database, ADMIN, ["first"])

    assert (upload(sqlite_database, later).duplicates, marker_is_in(sqlite_database)) == (1, set())


def test_an_answer_that_was_held_is_not_released_for_having_lost_its_evidence(sqlite_database):
    add_trace(sqlite_database, make_trace("first", question="Any news?", answer="Yes.", tool_calls=[]))
    add_verified(sqlite_database, make_trace("held", conversation=exchange("Any news?", "Yes.")))
    erase(sqlite_database, ADMIN, ["first"])

    reverify(sqlite_database, ADMIN, None)
    work(sqlite_database)

    assert [(row.decision, row.state) for row, trace in stored(sqlite_database) if trace] == [("allow", "held")]


def test_what_was_erased_before_there_were_marks_goes_when_its_chat_is_sent_again(database):
    """Release 0.1.0 kept only the name and the fingerprint, and did not read that a reply was cut off."""
    upload(database, chat(3, private=1))
    with database.transaction() as session:
        row = session.get_one(TraceRow, 2)
        record_event(session, ADMIN, ERASED, row.id, details={"cause": "request"})
        row.erased_at = now()
        session.flush()
        blank(session, [row.id])
    cut_off = chat(4, private=1)
    cut_off["messages"][7]["finish_reason"] = "length"

    again = upload(database, cut_off)
    scrub(database)

    assert (again.stored, again.duplicates, marker_is_in(database)) == (1, 3, set())
    assert [call.gap for call in stored(database)[-1][1].tool_calls] == [None, "missing", None, None]
