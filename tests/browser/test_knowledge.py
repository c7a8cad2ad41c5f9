"""From a held claim to a standing fact and back, on a desk with two projects."""

import pytest
from playwright.sync_api import expect

from sourcedesk.db.projects.registry import add_project
from tests.browser.pages import Review, drop_files
from tests.factories import ADMIN, add_trace, make_trace, reload

pytestmark = pytest.mark.browser

PHONE = "Our support line is 0800 555 0199."
ANSWER = f"The account is on the Pro plan. {PHONE}"


def state_of_a_new_answer(desk, database, name, answer=ANSWER):
    add_trace(database, make_trace(name, answer=answer))
    desk.work()
    return reload(database, name).state


def test_a_fact_from_a_review_passes_the_next_answer_in_that_project_only(served, page):
    support, finance = served.database, served.database.within(add_project(served.database, ADMIN, "finance"))
    assert [state_of_a_new_answer(served, support, name) for name in ("reviewed", "waiting")] == ["held", "held"]

    review = Review(page, served, "reviewed")
    review.press("y")
    expect(review.toast).to_contain_text("Proposed as a fact")
    review.label_is("Supported")
    assert state_of_a_new_answer(served, support, "before") == "held"

    page.goto(f"{served.address}/knowledge")
    page.get_by_role("tab", name="Often held").click()
    expect(page.get_by_role("row", name=f"{PHONE} 3 3 1 0")).to_be_visible()
    page.get_by_role("tab", name="Proposals").click()
    expect(page.get_by_label("Wording")).to_have_value(PHONE)
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.get_by_role("button", name="See what it would release").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    served.work()
    expect(page.get_by_text("It would release 2 waiting answers.")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Approved as knowledge:fact-1.")).to_be_visible()

    assert state_of_a_new_answer(served, support, "next") == "released"
    assert state_of_a_new_answer(served, finance, "next") == "held"
    assert [reload(support, name).state for name in ("reviewed", "waiting")] == ["held", "released"]

    page.get_by_role("tab", name="Documents and facts").click()
    page.get_by_role("link", name="fact-1").click()
    page.get_by_role("button", name="Withdraw", exact=True).click()
    page.get_by_role("button", name="Withdraw it").click()
    expect(page.get_by_role("cell", name="Withdrawn")).to_be_visible()
    expect(page.get_by_text("3 released answers relied on fact-1.")).to_be_visible()
    assert state_of_a_new_answer(served, support, "after") == "held"

    page.goto(f"{served.address}/knowledge?project=finance")
    expect(page.get_by_text("No documents or facts")).to_be_visible()


def test_a_document_is_added_on_the_page_and_its_text_stays_text(served, page):
    page.goto(f"{served.address}/knowledge")
    drop_files(page, **{"*contact*_md": f"**$5** <img src=x> {PHONE}"})
    expect(page.get_by_text("*contact*.md")).to_be_visible()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("*contact* is now at version 1.")).to_be_visible()
    page.get_by_role("link", name="*contact*").click()
    expect(page.locator(".sd-text", has_text=f"**$5** <img src=x> {PHONE}")).to_be_visible()

    assert state_of_a_new_answer(served, served.database, "wrong", ANSWER.replace("0199", "0100")) == "held"
    expect(Review(page, served, "wrong").root).to_contain_text("knowledge:*contact* (version 1)")
