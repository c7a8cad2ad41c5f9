import pytest
from sqlalchemy import select

from sourcedesk.core.report import Credit, Finding, Mismatch, SourceSpan
from sourcedesk.db.tables.traces import TraceTextRow
from sourcedesk.db.tables.verification import RunRow, VerdictRow
from sourcedesk.db.traces.lookup import add_answer_version, get_trace, load_trace
from sourcedesk.db.traces.reports import claim_ids, latest_run, load_report, store_report
from tests.factories import REVIEWER, add_verified, make_report, make_trace

AWKWARD = "nul \x00, lone \ud83d and \udc00, the escape \ufdd00000, é, 🙂, 100%_\\ and '\""


def test_a_report_reads_back_equal_in_every_field(database):
    trace = make_trace()
    plain = make_report(trace)
    rich = plain.claims[1].model_copy(
        update={
            "credits": (Credit(start=0, end=3, style="phrase", source_ids=("call_1",)),),
            "mismatches": (
                Mismatch(start=1, end=2, kind="number", evidence=SourceSpan(source_id="a", start=0, end=1)),
            ),
            "working": ("49 - 31 = 18",),
            "features": {"entailment": 0.123456789012345},
            "if_held": Finding(verdict="unsupported", reason="No."),
        }
    )
    source = plain.sources[0].model_copy(update={"arguments": {"z": 1, "a": [None]}, "gap": "truncated", "url": "u"})
    report = plain.model_copy(update={"claims": (plain.claims[0], rich), "sources": (source, plain.sources[1])})

    row = add_verified(database, trace, report=report)

    with database.read() as session:
        assert load_report(session, row.run_id).to_json() == report.to_json()
        verdict = session.get(VerdictRow, claim_ids(session, row.run_id)[1])
    assert (verdict.stated_tool, verdict.source_tool) == ("get_account_record", "get_policy")


def test_nul_and_lone_surrogates_survive_in_every_text_and_can_be_searched_for(database):
    call = {"id": AWKWARD, "tool": AWKWARD, "arguments": {AWKWARD: AWKWARD}, "output": AWKWARD}
    trace = make_trace(AWKWARD, question=AWKWARD, answer=AWKWARD, tool_calls=[call], metadata={AWKWARD: AWKWARD})

    row = add_verified(database, trace)

    with database.read() as session:
        assert get_trace(session, AWKWARD).id == row.id
        assert load_trace(session, row.id) == trace
        assert load_report(session, row.run_id) == make_report(trace)
        matching = select(TraceTextRow.trace_id).where(TraceTextRow.answer.contains("\x00, lone \ud83d"))
        assert session.scalar(matching) == row.id


def test_runs_share_their_sources_until_those_are_read_differently(database):
    trace = make_trace()
    report = make_report(trace)
    reread = report.model_copy(update={"sources": (report.sources[0].model_copy(update={"text": "Laid out anew"}),)})
    first = add_verified(database, trace)

    with database.transaction() as session:
        assert store_report(session, first, report).sources_id == session.get(RunRow, first.run_id).sources_id
        run = store_report(session, first, reread)
        assert load_report(session, run.id).sources == reread.sources
        assert load_report(session, first.run_id).sources == report.sources


def test_a_report_is_stored_only_against_the_text_that_it_is_about(sqlite_database):
    row = add_verified(sqlite_database)
    edited = make_report(make_trace(answer="Edited."))

    with sqlite_database.transaction() as session:
        version = add_answer_version(session, row, "Edited.", "edit", REVIEWER)
        with pytest.raises(ValueError, match="not about"):
            store_report(session, row, edited)
        run = store_report(session, row, edited, answer_version_id=version.id)
        assert (version.number, latest_run(session, version.id).id) == (2, run.id)
        assert get_trace(session, row.id).run_id == row.run_id
