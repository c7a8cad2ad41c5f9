import re

import pytest
from playwright.sync_api import expect

from sourcedesk.db.reviews.listing import PAGE_SIZE
from tests.browser.pages import Queue, Review
from tests.db.reviews.helpers import add, reviews

pytestmark = pytest.mark.browser


def test_filters_live_in_the_address_and_carry_into_the_review(served, page):
    add(served.database, "refund", risk=0.95)
    add(served.database, "dose", ["contradicted"], 0.9, question="Which dose?", metadata={"ward": "north"})
    add(served.database, "tablets", ["contradicted"], 0.7)
    add(served.database, "fine", ["supported"])
    queue = Queue(page, served)
    queue.lists("refund", "dose", "tablets")
    expect(queue.root).to_contain_text("No worker running")
    expect(queue.root).to_contain_text("Oldest wait")
    queue.tab("Released").click()
    queue.lists("fine")
    queue.tab("Needs review").click()
    page.get_by_label("Metadata").fill("ward=north")
    queue.lists("dose")
    expect(queue.tab("All")).to_have_text("All1")
    page.get_by_label("Metadata").press("Enter")
    page.get_by_label("Metadata").fill("ward=south")
    expect(page).to_have_url(re.compile("meta=ward%3Dnorth&meta=ward%3Dsouth"))
    queue.lists()
    page.get_by_role("button", name="meta: ward=north").click()
    expect(page).to_have_url(re.compile(r"\?meta=ward%3Dsouth$"))
    page.get_by_role("button", name="Clear").click()
    page.keyboard.press("/")
    page.keyboard.type("xr")
    expect(queue.root).to_contain_text("No answers match")
    page.get_by_label("Search").fill("")
    page.get_by_label("Verdict").select_option("Contradicted")
    queue.lists("dose", "tablets")
    expect(page).to_have_url(re.compile(r"/queue\?verdict=contradicted$"))

    page.reload()
    queue.lists("dose", "tablets")
    desk = Review(page, None)
    desk.press("j", "Enter")
    desk.shows("tablets")
    desk.press("a")
    desk.shows("dose")
    desk.press("q")
    queue.lists("dose")
    page.go_back()
    desk.shows("dose")


def test_a_bulk_action_confirms_its_count_and_reaches_every_page(served, page):
    total = PAGE_SIZE + 2
    for number in range(total):
        add(served.database, f"t{number}")
    queue = Queue(page, served)
    page.get_by_role("button", name="Next").click()
    queue.lists(f"t{total - 2}", f"t{total - 1}")
    page.keyboard.press("x")
    page.get_by_role("button", name="Assign").click()
    page.get_by_role("button", name="Confirm 1").click()
    expect(queue.root.locator("tbody")).to_contain_text("Assigned to ada")

    page.get_by_label("Select this page").check()
    page.get_by_role("button", name=f"Select all {total}").click()
    page.get_by_label(f"Select t{total - 1}").uncheck()
    expect(queue.root.locator(".foot")).to_contain_text(f"{total - 1} selected")
    expect(queue.root.locator(".foot")).not_to_contain_text(re.compile("release|override", re.IGNORECASE))
    page.get_by_role("button", name="Accept blocks").click()
    expect(page.locator("dialog")).to_contain_text(f"Accept the block on {total - 1} answers")
    assert reviews(served.database) == []
    page.keyboard.press("Enter")
    queue.lists(f"t{total - 1}")
    expect(queue.tab("Rejected")).to_contain_text(str(total - 1))
