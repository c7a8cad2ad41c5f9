from collections import Counter
from datetime import timedelta

import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.accounts import create_account, set_disabled, set_role
from sourcedesk.db.access.actors import SYSTEM, NotAllowedError
from sourcedesk.db.reviews import listing
from sourcedesk.db.reviews.bulk import apply_batch, plan_bulk
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.handover import skip
from sourcedesk.db.reviews.listing import filter_choices, list_queue
from sourcedesk.db.reviews.opening import open_answer, open_next
from sourcedesk.db.tables.base import now
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.status import backlog
from tests.db.reviews.helpers import COLLEAGUE, OPTIONS, add, add_sampled, labels, review
from tests.factories import ADMIN, REVIEWER, VIEWER, add_trace, reload


def names(database, page=1, **filters):
    return [row.name for row in list_queue(database, REVIEWER, QueueFilter.parse(filters), page).rows]


def apply(database, plan, assignee=None):
    return sum(apply_batch(database, REVIEWER, plan, batch, assignee) for batch in plan.batches())


def test_the_order_is_risk_then_age_across_pages(database, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    for name, risk in (("low", 0.6), ("old", 0.9), ("new", 0.9), ("top", 0.99), ("mid", 0.7)):
        add(database, name, risk=risk)
    add(database, "allowed", ["supported"])
    assert [names(database, page) for page in (1, 2, 3, 99)] == [["top", "old"], ["new", "mid"], ["low"], ["low"]]
    assert open_next(database, REVIEWER, OPTIONS).trace.name == "top"


def test_each_filter_finds_its_answers(database):
    add(database, "refund", metadata={"agent": {"name": "support"}})
    lab = [{"tool": "get_labs", "output": "x"}]
    add(database, "dose", ["contradicted"], question="Ärztin: 50% of the dose?", tool_calls=lab, risk=0.8)
    add(database, "done")
    review(database, "done", "allow", reason="harmless")
    add_trace(database)
    tomorrow = now().date() + timedelta(days=1)

    assert names(database, verdict="contradicted") == names(database, tool="get_labs") == ["dose"]
    assert names(database, q="50%") == names(database, q="ärztin") == names(database, q="DOSE") == ["dose"]
    assert names(database, q="d_se") == []
    assert names(database, meta="agent.name=support") == names(database, meta="agent.name") == ["refund"]
    assert names(database, tool="get_policy", credited_tool="get_account_record") == ["refund"]
    assert names(database, tool="get_account_record", verdict="wrong_source") == []
    assert (
        names(database, state="all", reviewer="rosa")
        == names(database, state="released", reason="harmless")
        == ["done"]
    )
    assert (names(database, since=tomorrow), names(database, until=tomorrow)) == ([], ["refund", "dose"])
    page = list_queue(database, REVIEWER, QueueFilter())
    assert +Counter(page.counts) == {"open": 2, "held": 2, "released": 1, "queued": 1, "all": 4}
    assert page.oldest == reload(database, "refund").created_at
    choices = filter_choices(database)
    assert (choices.tools, choices.reviewers) == (["get_account_record", "get_labs", "get_policy"], ["rosa"])


@pytest.mark.parametrize("values", [{"state": "gone"}, {"since": "soon"}, {"upload": "9" * 30}, {"tool": ["a", "b"]}])
def test_a_filter_that_makes_no_sense_is_named(values):
    with pytest.raises(InputError, match=next(iter(values))):
        QueueFilter.parse(values)


def test_a_skipped_answer_comes_last_for_that_reviewer_only(database):
    first, second = add(database, "first", risk=0.99), add(database, "second")
    skip(database, REVIEWER, first.id)
    assert open_next(database, REVIEWER, OPTIONS).trace.name == "second"
    skip(database, REVIEWER, second.id)
    assert open_next(database, REVIEWER, OPTIONS, leaving=second.id).trace.name == "first"
    skip(database, REVIEWER, first.id)
    assert open_next(database, COLLEAGUE, OPTIONS).trace.name == "first"


def test_bulk_accept_leaves_out_what_needs_a_look_or_changed_since_the_count(database):
    for name in ("plain", "overridden", "reserved"):
        add(database, name)
    add_sampled(database, "sampled")
    open_answer(database, COLLEAGUE, OPTIONS, "reserved")
    plan = plan_bulk(database, REVIEWER, "accept", QueueFilter())
    assert (len(plan.versions), plan.left_out) == (2, 2)
    review(database, "overridden", "allow", ADMIN, reason="harmless")
    add(database, "newcomer")

    assert apply(database, plan) == 1
    assert (names(database, state="rejected"), labels(database)) == (["plain"], [])
    with pytest.raises(NotAllowedError):
        plan_bulk(database, VIEWER, "accept", QueueFilter())


def test_an_assigned_answer_comes_first_for_its_assignee_and_not_at_all_for_others(sqlite_database):
    create_account(sqlite_database, SYSTEM, "carl", "reviewer", None)
    add(sqlite_database, "risky", risk=0.99)
    plan = plan_bulk(sqlite_database, REVIEWER, "assign", [add(sqlite_database, "assigned").id])
    with pytest.raises(InputError, match="no account"):
        apply(sqlite_database, plan, "nobody")
    apply(sqlite_database, plan, "carl")

    assert open_next(sqlite_database, REVIEWER, OPTIONS, leaving=reload(sqlite_database, "risky").id) is None
    assert open_next(sqlite_database, COLLEAGUE, OPTIONS).trace.name == "assigned"


def test_bulk_reverify_queues_one_job_an_answer(sqlite_database):
    plan = plan_bulk(sqlite_database, REVIEWER, "reverify", [add(sqlite_database, name).id for name in "ab"])
    assert (apply(sqlite_database, plan), backlog(sqlite_database).queued) == (2, 2)


def test_an_erased_answer_is_listed_but_never_offered(sqlite_database):
    add_sampled(sqlite_database, "t")
    erase(sqlite_database, ADMIN, ["t"])
    assert open_next(sqlite_database, REVIEWER, OPTIONS) is None
    [row] = list_queue(sqlite_database, REVIEWER, QueueFilter(state="all")).rows
    assert (row.status, row.answer) == ("Text erased", "")


def test_every_metadata_filter_applies(database):
    add(database, "both", metadata={"agent": "a", "sum=1": "x=y "})
    add(database, "first", metadata={"agent": "a"})
    add(database, "second", metadata={"agent": "b", "sum=1": "x=y "})
    assert names(database, meta=["agent = a", "sum=1=x=y "]) == ["both"]


def test_each_tab_counts_what_it_lists_under_the_filters_and_gives_no_blind_verdict_away(database):
    for name, verdict in (("held", "unsupported"), ("allowed", "supported")):
        add(database, name, [verdict], question="Which dose?")
        add_sampled(database, f"blind-{name}", [verdict], question="Which dose?")
        add(database, f"other-{name}", [verdict])
    counts = list_queue(database, REVIEWER, QueueFilter(q="dose")).counts
    assert +Counter(counts) == {"open": 3, "held": 1, "released": 1, "blind": 2, "all": 4}
    for filters in ({"q": "dose"}, {"verdict": "unsupported"}):
        counts = list_queue(database, REVIEWER, QueueFilter(**filters)).counts
        assert counts == {state: len(names(database, state=state, **filters)) for state in counts}


def test_a_search_keeps_the_order_of_the_queue(database):
    for number, risk in enumerate((0.6, 0.99, 0.7, 0.7)):
        add(database, f"held-{number}", risk=risk, question="Which dose?")
        add_sampled(database, f"blind-{number}", ["supported"], question="Which dose?")
    assert len(names(database)) == 8
    assert names(database, q="dose") == names(database)


def test_a_plan_for_everything_leaves_out_what_was_unticked(sqlite_database):
    first, second = (add(sqlite_database, name).id for name in "ab")
    plan = plan_bulk(sqlite_database, REVIEWER, "accept", QueueFilter(), unticked={first})
    assert (list(plan.versions), plan.left_out) == ([second], 0)


@pytest.mark.parametrize(("change", "value"), [(set_disabled, True), (set_role, "viewer")])
def test_the_answers_of_someone_who_can_no_longer_review_return_to_the_team(sqlite_database, change, value):
    create_account(sqlite_database, SYSTEM, "carl", "reviewer", None)
    assigned, opened = add(sqlite_database, "assigned"), add(sqlite_database, "opened")
    apply(sqlite_database, plan_bulk(sqlite_database, REVIEWER, "assign", [assigned.id]), "carl")
    open_answer(sqlite_database, COLLEAGUE, OPTIONS, "opened")
    assert open_next(sqlite_database, REVIEWER, OPTIONS) is None

    change(sqlite_database, ADMIN, "carl", value)

    assert open_next(sqlite_database, REVIEWER, OPTIONS).trace.id == assigned.id
    assert open_next(sqlite_database, REVIEWER, OPTIONS, leaving=assigned.id).trace.id == opened.id
