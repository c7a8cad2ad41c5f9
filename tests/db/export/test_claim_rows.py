import codecs
import csv
import io

import pytest
from pyarrow import parquet

from sourcedesk.db.export import spreadsheet
from sourcedesk.db.export.claim_rows import ClaimRecord
from sourcedesk.db.export.spreadsheet import EXCEL_CELL_LIMIT, as_csv, as_parquet
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.outcomes import apply_report
from tests.db.reviewing import SECOND, exported, review
from tests.factories import add_trace, add_verified, make_report, make_trace


def read_csv(data):
    assert data.startswith(codecs.BOM_UTF8)
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def cell(text):
    return read_csv(b"".join(as_csv([ClaimRecord("t", 0, 1, text)])))[0]["answer_text"]


def test_a_row_has_the_claim_its_sources_scores_verdict_and_label(database):
    add_verified(database, make_trace("t"))
    labels = {SECOND: ("wrong_source", ("call_2",)), (4, 11): "contradicted", (12, 14): "unsupported"}
    review(database, "t", "allow", labels, reason="harmless", note="Fine, «really».")
    rows = read_csv(exported(database, "csv"))
    assert [(row["answer_text"][:11], row["verdict"], row["label"]) for row in rows] == [
        ("The account", "supported", "contradicted"),
        ("is", "", "unsupported"),
        ("The Pro pla", "wrong_source", "wrong_source"),
    ]
    expected = {
        "evidence": "The Pro plan includes a 30-day refund window.",
        "stated_source_ids": "call_1",
        "routed_source_id": "call_2",
        "corrected_source_ids": "call_2",
        "entailment": "0.9",
        "held": "true",
        "label_origin": "person",
        "reviewer": "rosa",
        "answer_label": "allow",
        "reason": "harmless",
        "note": "Fine, «really».",
        "sampling": "queue",
    }
    assert {name: rows[2][name] for name in expected} == expected
    table = parquet.read_table(io.BytesIO(exported(database, "parquet"))).to_pylist()
    assert [(row["held"], row["risk"], row["label_start"]) for row in table] == [
        (False, 0.02, 4),
        (None, None, 12),
        (True, 0.9, 32),
    ]
    assert table[2]["labelled_at"].isoformat(timespec="seconds") == rows[2]["labelled_at"]


def test_a_label_is_set_beside_the_verdict_that_its_reviewer_saw(sqlite_database):
    trace = make_trace("t")
    add_verified(sqlite_database, trace)
    review(sqlite_database, "t", "allow")
    with sqlite_database.transaction() as session:
        apply_report(session, get_trace(session, "t"), make_report(trace, ["supported"]))
    row = read_csv(exported(sqlite_database, "csv"))[1]
    assert (row["verdict"], row["label"], row["label_origin"]) == ("wrong_source", "supported", "inferred")


def test_claims_that_share_a_span_keep_their_own_labels(sqlite_database):
    trace = make_trace("t")
    report = make_report(trace)
    add_verified(sqlite_database, trace, report=report.model_copy(update={"claims": report.claims[1:] * 2}))
    review(sqlite_database, "t", "block", [GivenLabel(*SECOND, "contradicted", claim=1)])
    assert [row["label"] for row in read_csv(exported(sqlite_database, "csv"))] == ["", "contradicted"]


def test_labels_of_an_unverified_trace_still_get_rows_whatever_their_own_fields_hold(sqlite_database):
    label = {"start": 0, "end": 3, "label": "supported", "reviewer": {"id": 7}, "labelled_at": 5}
    add_trace(sqlite_database, make_trace(labels=[label], sourcedesk={"sampling": 1, "reviews": 2}))
    (row,) = parquet.read_table(io.BytesIO(exported(sqlite_database, "parquet"))).to_pylist()
    assert (row["answer_text"], row["label"], row["verdict"], row["labelled_at"]) == ("The", "supported", None, None)


@pytest.mark.parametrize("text", ["=1+1", "+1", "- a bullet", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"])
def test_a_cell_that_looks_like_a_formula_stays_text(text):
    assert cell(text) == "'" + text


def test_other_text_is_unchanged_but_for_what_no_file_can_hold():
    assert cell('a = "b",\r\nµg 😀') == 'a = "b",\r\nµg 😀'
    assert cell("a\x00b\ud800") == "a\ufffdb\ufffd"


def test_a_cell_longer_than_excel_allows_says_that_it_was_cut():
    text = cell("😀" * 20_000)
    assert len(text.encode("utf-16-le")) // 2 <= EXCEL_CELL_LIMIT
    assert text.endswith("the Parquet export has it whole]")


@pytest.mark.parametrize("count", [0, 25])
def test_parquet_is_written_one_row_group_at_a_time(monkeypatch, count):
    monkeypatch.setattr(spreadsheet, "_ROW_GROUP", 10)
    pieces = list(as_parquet(ClaimRecord("=t", number, number, "x") for number in range(count)))
    assert len(pieces) == -(-count // 10) + 1
    table = parquet.read_table(io.BytesIO(b"".join(pieces)))
    assert table.column_names == list(ClaimRecord._fields)
    assert table.select(["trace_id", "start"]).to_pylist() == [{"trace_id": "=t", "start": n} for n in range(count)]
