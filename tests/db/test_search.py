import gzip
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.db.engine.backup import back_up, restore
from sourcedesk.db.engine.move import move
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.listing import list_queue
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.search import indexed_words
from tests.factories import ADMIN, add_trace, make_trace
from tests.upgrades.write import FOLDER

ANSWERS = {
    "t-17": "Your **refund** of $1,250.00 for order A-2210 goes to jo@example.org.",
    "t-18": "Die Ärztin sagt: Straße 17. ВОЗВРАТ одобрен.",
    "t-19": "您的退款已批准。A refund was issued under 2210.",
}
SEARCHES = {
    "order refund": ["t-17"],
    "REFU": ["t-17", "t-19"],
    "refund straße": [],
    "where refund": ["t-17", "t-19"],
    "t-17": ["t-17"],
    "a-2210": ["t-17"],
    "2210": ["t-17", "t-19"],
    "$1,250": ["t-17"],
    "jo@example.org": ["t-17"],
    "arztin STRASSE возврат": ["t-18"],
    "退款已批准": ["t-19"],
    "款退": [],
    '"refund" (order*': ["t-17"],
    "refund OR ärztin": [],
    "' & | :* \\ \x00": [],
}


def found(database, words):
    return [row.name for row in list_queue(database, ADMIN, QueueFilter(state="all", q=words)).rows]


def add_answers(database):
    for name, answer in ANSWERS.items():
        add_trace(database, make_trace(name, question="Where is it?", answer=answer))


def test_every_word_must_begin_a_word_of_the_id_the_question_or_the_answer(database):
    add_answers(database)
    assert {words: found(database, words) for words in SEARCHES} == SEARCHES


def test_any_text_is_stored_and_found_by_itself(database):
    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.text(max_size=30))
    def check(text):
        trace = add_trace(database, make_trace(answer=f"It is {text} here."))
        assert trace.name in found(database, f"{text} here")

    check()


def test_a_text_with_more_words_than_an_index_entry_holds_is_cut():
    words = indexed_words("first", " ".join(f"{number:064}" for number in range(20_000)))
    assert "'first'" in words
    assert len(words) < 2**20


def index_bytes(database):
    with database.connect() as connection:
        if database.is_sqlite:
            return b"".join(connection.exec_driver_sql("SELECT block FROM trace_search_data").scalars())
        connection.exec_driver_sql("CHECKPOINT")
        return connection.exec_driver_sql("SELECT pg_read_binary_file(pg_relation_filepath('trace_search'))").scalar()


def test_erasure_takes_a_word_out_of_the_index_itself(database):
    add_answers(database)
    add_trace(database, make_trace("private", answer="Quexford takes 15 mg."))
    assert b"quexford" in index_bytes(database)

    erase(database, ADMIN, ["private"])

    assert b"uexford" not in index_bytes(database)
    assert [found(database, words) for words in ("quexford", "private", "order")] == [[], ["private"], ["t-17"]]


def test_search_works_after_a_backup_is_restored(sqlite_database, tmp_path):
    add_answers(sqlite_database)
    back_up(sqlite_database, ADMIN, tmp_path / "backup.db")
    restore(url := f"sqlite:///{tmp_path / 'new.db'}", ADMIN, tmp_path / "backup.db", tmp_path)
    with open_database(url) as restored:
        add_trace(restored, make_trace("later", answer="One more order."))
        assert found(restored, "order") == ["t-17", "later"]


@pytest.mark.postgres
def test_search_works_after_a_move_to_postgresql(sqlite_database, postgres_url):
    add_answers(sqlite_database)
    with open_database(postgres_url) as target:
        move(sqlite_database, target, ADMIN)
        assert {words: found(target, words) for words in SEARCHES} == SEARCHES


def test_what_the_first_release_stored_is_found(tmp_path):
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress((FOLDER / "0.1.0" / "sourcedesk.db.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as old:
        texts = old.execute("SELECT name, answer FROM traces JOIN trace_texts ON trace_id = id").fetchall()
    with open_database(f"sqlite:///{path}") as database:
        assert texts
        assert all(name in found(database, answer[:200]) for name, answer in texts)
