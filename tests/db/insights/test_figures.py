from datetime import timedelta

import pytest
from sqlalchemy import update

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.insights import reviews, verdicts
from sourcedesk.db.insights.misses import estimated_misses
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.reversal import undo
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.outcomes import apply_report
from tests.db.reviewing import FIRST, SECOND, review, sample
from tests.factories import REVIEWER, VIEWER, add_trace, add_verified, make_report, make_trace


def arrive_earlier(database, trace, **ago):
    with database.transaction() as session:
        session.execute(update(TraceRow).filter_by(id=trace.id).values(created_at=now() - timedelta(**ago)))


def test_verdicts_are_counted_by_day_and_tool_from_the_latest_run(database):
    add_trace(database)
    add_verified(database)
    arrive_earlier(database, add_verified(database), days=3)
    again = make_trace()
    add_verified(database, again)
    with database.transaction() as session:
        apply_report(session, get_trace(session, again.name), make_report(again, ["not_a_claim", "supported"]))

    today = now().date()
    assert verdicts.decisions_by_day(database, VIEWER) == [
        (today - timedelta(days=3), "block", 1),
        (today, "allow", 1),
        (today, "block", 1),
    ]
    assert sorted(verdicts.verdicts_by_tool(database, VIEWER)) == [
        ("get_account_record", "supported", 2),
        ("get_policy", "supported", 1),
        ("get_policy", "wrong_source", 2),
    ]
    assert verdicts.confused_tools(database, VIEWER) == [("get_account_record", "get_policy", 2)]
    assert verdicts.confused_tools(database, VIEWER, QueueFilter(since=today - timedelta(days=1)))[0].answers == 1


def test_overrides_count_standing_reviews_of_holds_only(database):
    for decision, reason in [("allow", "known"), ("allow", "known"), ("allow", "harmless"), ("block", None)]:
        review(database, add_verified(database).name, decision, reason=reason)
    undo(database, REVIEWER, review(database, add_verified(database).name, "allow"), 10)
    spot_check = add_verified(database, verdicts=["supported"])
    sample(database, spot_check.name, 0.5)
    review(database, spot_check.name, "allow", {FIRST: "supported", SECOND: "supported"})
    found = reviews.overrides(database, VIEWER)
    assert (found.by_reason, found.rate) == ({"known": 2, "harmless": 1}, 0.75)


def test_times_are_medians(database):
    for minutes in (1, 2, 4, 100):
        trace = add_verified(database)
        review_id = review(database, trace.name, "block")
        with database.transaction() as session:
            waited = {"created_at": trace.created_at + timedelta(minutes=minutes), "seconds": minutes}
            session.execute(update(ReviewRow).filter_by(id=review_id).values(waited))
    assert reviews.waiting_times(database, VIEWER) == [(now().date(), pytest.approx(180), 4)]
    assert reviews.reading_times(database, VIEWER) == [(now().date(), pytest.approx(3), 4)]


def test_an_answer_counts_once_by_its_latest_repair(database):
    trace = add_verified(database)
    with database.transaction() as session:
        session.add_all(
            RepairRow(trace_id=trace.id, created_by="r", outcome="fallback", status=status)
            for status in ("rejected", "ready")
        )
    assert reviews.repair_outcomes(database, VIEWER) == [("fallback", "open", 1)]


def test_agreement_pairs_each_first_review_with_its_second(database):
    for first, second in [("block", "block"), ("allow", "block")]:
        name = add_verified(database).name
        review(database, name, first, second=True)
        review(database, name, second, {FIRST: "supported", SECOND: "unsupported"}, by=Actor("sam", "reviewer"))
    review(database, add_verified(database).name, "block")
    assert reviews.agreement(database, VIEWER).pairs == {("block", "block"): 1, ("allow", "block"): 1}


def test_kappa_allows_for_chance():
    pairs = {("allow", "allow"): 20, ("allow", "block"): 5, ("block", "allow"): 10, ("block", "block"): 15}
    assert reviews.Agreement(pairs).kappa == pytest.approx(0.4)
    assert reviews.Agreement({("block", "block"): 9}).kappa is None


def test_misses_are_weighted_by_how_their_answers_were_sampled(database):
    assert "too few spot checks" in estimated_misses(database, VIEWER).why_unknown
    for number in range(10):
        held, allowed = add_verified(database), add_verified(database, verdicts=["supported"])
        sample(database, held.name, 0.5)
        sample(database, allowed.name, 0.1)
        review(database, held.name, "block", {FIRST: "supported", SECOND: "wrong_source"})
        missed = number == 0
        labels = {FIRST: "contradicted" if missed else "supported", SECOND: "supported"}
        review(database, allowed.name, "block" if missed else "allow", labels)
    review(database, add_verified(database).name, "block", {SECOND: "wrong_source"})
    found = estimated_misses(database, VIEWER)
    assert (found.spot_checks, found.held_samples) == (10, 10)
    assert found.bad_claims_missed.value == pytest.approx(10 / (10 + 10 * 2))
    assert found.allowed_answers_bad.value == pytest.approx(0.1)
    assert found.bad_claims_missed.high > 0.7
