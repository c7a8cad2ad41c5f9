import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import QueueEntryRow
from tests.browser.pages import Review
from tests.db.reviews.helpers import FIRST, SECOND, SECOND_WRONG, add, add_sampled, labels, review, reviews
from tests.factories import reload

pytestmark = pytest.mark.browser


def test_two_reviewers_at_once_get_different_answers_and_never_overwrite_each_other(served, new_page):
    add(served.database, "first", risk=0.9)
    add(served.database, "second", risk=0.8)
    rosa = Review(served.sign_in(new_page(), "rosa", "reviewer"), served)
    rosa.shows("first")
    rosa.press("n")
    rosa.page.keyboard.type("nearly there")
    rosa.press("Enter")
    rosa.wait_until_saved()
    carl = Review(served.sign_in(new_page(), "carl", "reviewer"), served)
    carl.shows("second")

    carl = Review(carl.page, served, "first")
    expect(carl.root).to_contain_text("rosa has this answer open")
    expect(carl.page.get_by_role("button", name="Accept block")).to_be_hidden()
    with served.database.transaction() as session:
        session.execute(update(QueueEntryRow).values(reserved_until=now()))
    carl.page.get_by_role("button", name="Accept block").click()
    carl.shows("second")

    rosa.press("o", "1", "Enter")
    expect(rosa.root).to_contain_text("carl accepted the block")
    expect(rosa.toast).to_contain_text("changed while you had it open")
    assert [(row.reviewer, row.decision) for row in reviews(served.database)] == [("carl", "block")]


def test_a_spot_check_hides_the_verdict_and_asks_for_every_label(served, page):
    add_sampled(served.database, "allowed", ["supported"])
    received = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(bytes(frame))))
    desk = Review(page, served, "allowed")
    expect(desk.root).to_contain_text("Blind review")
    desk.press("a")
    expect(desk.toast).to_contain_text("2 claims still to label")
    desk.press("4", "f")
    desk.wait_until_saved()
    assert any(b"30-day refund" in frame for frame in received)
    assert not any(telling in frame for frame in received for telling in (b"The claim is", b'"risk"', b'"verdict"'))

    desk.press("a")
    expect(desk.toast).to_contain_text("The verifier had allowed allowed")
    assert reload(served.database, "allowed").state == "rejected"
    assert labels(served.database) == [(FIRST, "unsupported", "person"), (SECOND, "supported", "person")]
    assert [(row.sampling, row.sampling_probability) for row in reviews(served.database)] == [("spot_check", 1)]


def test_a_second_review_that_disagrees_is_adjudicated(served, page):
    add(served.database, "disputed")
    twice = ReviewOptions(second_review_share=1)
    review(served.database, "disputed", note="not in the record", options=twice, labels=SECOND_WRONG)
    desk = Review(page, served)
    desk.shows("disputed")
    expect(desk.root).not_to_contain_text("not in the record")
    desk.press("f", "Enter")
    desk.shows("")
    assert reload(served.database, "disputed").state == "rejected"

    page.get_by_role("link", name="Adjudication").click()
    expect(page.get_by_role("row", name="disputed")).to_contain_text("ada would release it")
    expect(page.get_by_role("row", name="disputed")).to_contain_text("rosa: Unsupported · ada: Supported")
    page.get_by_role("link", name="Work through them").click()
    desk.shows("disputed")
    expect(desk.root).to_contain_text("rosa accepted the block. “not in the record”")
    expect(desk.finding).to_contain_text("rosa")
    desk.press("g", "Enter")
    desk.shows("")
    assert reload(served.database, "disputed").state == "released"


def test_a_second_tab_wipes_no_label_and_releases_nothing_that_the_first_found_wrong(served, page):
    add(served.database, "t")
    first, second = Review(page, served, "t"), Review(page.context.new_page(), served, "t")
    first.press("d")
    first.wait_until_saved()
    second.press("k", "f", "Enter")
    expect(second.toast).to_contain_text("in another tab")
    expect(second.root.locator(".sd-badge.mine")).to_have_text("✕ Wrong")
    assert labels(served.database) == [(SECOND, "wrong_source", "person")]
    assert reload(served.database, "t").state == "held"


def test_a_colleagues_label_shows_its_author_and_no_key_changes_it(served, page):
    add(served.database, "t")
    review(served.database, "t", labels=SECOND_WRONG[1:])
    desk = Review(page, served, "t")
    expect(desk.finding.locator(".opinion")).to_have_text("rosa?Unsupported")
    desk.press("1", "g", "4", "p", "Enter")
    expect(page.get_by_role("button", name="Repair 1 claim")).to_be_enabled()
    assert labels(served.database) == [(SECOND, "unsupported", "person")]

    desk.press("g")
    desk.wait_until_saved()
    assert labels(served.database) == [(SECOND, "unsupported", "person"), (SECOND, "supported", "person")]


def test_undoing_a_failed_spot_check_shows_the_text_and_asks_before_it_releases(served, page):
    add_sampled(served.database, "allowed", ["supported"])
    desk = Review(page, served, "allowed")
    desk.press("g", "d", "Enter")
    desk.shows("")
    desk.press("u")
    expect(desk.sheet.locator(".released-text")).to_contain_text("30-day refund window")
    assert reload(served.database, "allowed").state == "rejected"
    desk.is_ready()
    desk.press("Enter")
    desk.shows("allowed")
    assert reload(served.database, "allowed").state == "released"
