"""From a held answer to its receipt."""

import hashlib
import json
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from sourcedesk.core.trace import Trace
from sourcedesk.db.tables.announcements import PendingAnnouncementRow
from sourcedesk.db.tables.base import now
from tests.browser.pages import Review
from tests.core.repair.cases import ORIGINAL, blocked_trace

pytestmark = pytest.mark.browser

NAME = "ward 7/dose?"


def test_a_held_answer_is_repaired_released_cited_and_proved(served, page):
    served.ingest([Trace.parse(blocked_trace(NAME))])
    desk = Review(page, served, NAME)
    link = page.get_by_role("link", name="Receipt")
    expect(link).to_have_count(0)
    page.locator(".claims .item", has_text="45 mg").click()
    desk.press("d", "f", "Enter", "Enter")
    expect(page.locator(".result")).to_contain_text("Repairing")
    served.work()
    expect(page.locator(".diff ins")).to_have_text("15")
    desk.is_ready()
    desk.press("Enter")
    desk.shows("")

    mended = ORIGINAL.replace("45 mg", "15 mg")
    Review(page, served, NAME).press("z")
    expect(desk.sheet).to_contain_text("15 mg once daily.[1]")
    with page.expect_download() as started:
        desk.press("d")
    assert "15 mg once daily.[^1]" in (markdown := started.value.path().read_text())
    desk.press("Escape")

    with page.expect_popup() as opened:
        link.click()
    receipt = opened.value
    expect(receipt.get_by_role("heading", level=1)).to_have_text(f"Receipt for {NAME}")
    with served.database.transaction() as session:
        # The undo window ends, and the page notices by itself.
        session.execute(update(PendingAnnouncementRow).values(due_at=now() - timedelta(seconds=1)))
    expect(receipt.locator("#released")).to_have_text(mended)
    expect(receipt.get_by_role("list", name="Claims").locator("blockquote").first).to_contain_text("dose: 15 mg")

    record = json.loads(served.run("receipt", NAME, "--json", check=True).stdout)
    assert (record["state"], record["released_text"], record["report"]["answer"]) == ("released", mended, mended)
    assert (record["sha256"], record["citations"]["markdown"]) == (
        hashlib.sha256(mended.encode()).hexdigest(),
        markdown,
    )
    for shown in (record["sha256"], record["log"]["event_hash"], record["report"]["verifier"]["calibration"], "ada"):
        expect(receipt.locator("body")).to_contain_text(shown)
