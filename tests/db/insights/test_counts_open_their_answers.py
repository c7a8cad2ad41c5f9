import pytest

from sourcedesk.dashboard.views.insights import panels
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.insights.comparison import compare
from sourcedesk.db.insights.scope import verified
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.listing import list_queue
from sourcedesk.db.tables.repairs import RepairRow
from tests.db.reviewing import FIRST, SECOND, review, sample
from tests.factories import ADMIN, VIEWER, add_trace, add_verified, make_report, make_trace

SAM = Actor("sam", "reviewer")
LABELS = {"allow": {FIRST: "supported", SECOND: "supported"}, "block": {FIRST: "supported", SECOND: "unsupported"}}


def add(database, prompt, verdicts=("supported", "wrong_source")):
    return add_verified(database, make_trace(metadata={"prompt": prompt, "tags": ["a", "a"]}), verdicts)


@pytest.fixture
def busy(database):
    """Has something for every chart, and answers that a careless count would take in."""
    add_trace(database)
    add(database, "v1", ["wrong_source"])
    add(database, "v2", ["supported"])
    add_verified(database, make_trace(tool_calls=[]), ["unsupported"])
    trace = make_trace()
    claims = tuple(claim.model_copy(update={"stated_source_ids": ()}) for claim in make_report(trace).claims)
    add_verified(database, trace, report=make_report(trace, claims=claims))
    for verdict in ("supported", "wrong_source"):
        sample(database, add(database, "v2", [verdict]).name, 0.5)
    for first, second in [("block", "block"), ("allow", "allow"), ("allow", "block"), ("block", None)]:
        name = add(database, "v1").name
        review(database, name, first, reason="known", second=True)
        if second:
            review(database, name, second, LABELS[second], by=SAM, reason="known")
    repaired = add(database, "v2")
    with database.transaction() as session:
        for outcome, status in (("fallback", "rejected"), (None, "queued")):
            session.add(RepairRow(trace_id=repaired.id, created_by="rosa", outcome=outcome, status=status))
    return database


def opened(database, filters):
    page = list_queue(database, VIEWER, QueueFilter.parse(filters.as_query()))
    assert page.total == len(page.rows)
    return page.total


def test_every_bar_and_cell_opens_as_many_answers_as_it_shows(busy):
    charted = set()
    for chosen in ({}, {"meta": "prompt=v1"}, {"tool": "get_policy"}, {"verdict": "supported", "state": "held"}):
        filters = verified(QueueFilter.parse({"state": "all"} | chosen))
        for panel in panels(busy, VIEWER, filters):
            marks = [(opened(busy, filters.narrowed(**mark.filters)), mark.filters) for mark in panel.marks]
            assert marks == panel.marks
            if marks and "verdict" not in marks[0][1]:
                assert opened(busy, filters.narrowed(**panel.filters)) == sum(answers for answers, _ in marks)
            charted |= {panel.title} if marks else set()
    assert len(charted) == 7, "all but the misses, which need more spot checks"


def test_versions_are_compared_and_each_count_opens_its_answers(busy):
    first, second = compare(busy, VIEWER, "prompt").groups

    # Two blind samples and a pending second review are left out.
    assert (first.value, first.answers) == ("v1", {"report": 4, "review": 3, "hold": 4, "fault": 1, "wrong_source": 4})
    assert (second.value, second.answers) == (
        "v2",
        {"report": 2, "review": 0, "hold": 1, "fault": 0, "wrong_source": 1},
    )
    assert second.share("hold") == pytest.approx((0.5, 0.0126, 0.9874), abs=1e-4)
    for group in (first, second):
        own = verified(QueueFilter(state="all", meta=[f"prompt={group.value}"]))
        assert {fact: opened(busy, own.narrowed(has=fact)) for fact in group.answers} == group.answers
    assert [group.answers["report"] for group in compare(busy, VIEWER, "tags").groups] == [6]
    assert compare(busy, ADMIN, "prompt", QueueFilter(state="all", q="nothing")).groups == []
