from pathlib import Path

import pytest
from playwright.sync_api import expect

from sourcedesk.core.trace import Trace
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.db.repairs.revising import revert_edit
from tests.browser.pages import Review
from tests.core.repair.cases import REPAIRED, blocked_trace
from tests.factories import REVIEWER, reload
from tests.processes import wait_for

pytestmark = pytest.mark.browser


def button(page, name):
    return page.get_by_role("button", name=name)


def status(page):
    return page.locator(".sd-repairs .top")


def repaired(served, **fields):
    served.ingest([Trace.parse(blocked_trace(**fields))])
    repair_id = start_repair(served.database, REVIEWER, fields.get("name", "dose"))
    served.work()
    return repair_id


def save(page, served, text):
    expect(button(page, "Edit")).to_be_enabled()
    page.keyboard.press("e")
    page.get_by_label("Answer", exact=True).fill(text)
    button(page, "Save and verify").click()
    expect(status(page)).to_contain_text("Verifying")
    expect(button(page, "Approve")).to_have_count(0)
    served.work()
    expect(status(page)).to_contain_text("Awaits approval")


def test_a_repair_is_started_read_edited_by_hand_and_approved(served, page):
    served.ingest([Trace.parse(blocked_trace())])
    Review(page, served, "dose").press("r")
    expect(page.get_by_text("Repair started")).to_be_visible()

    page.get_by_role("link", name="Repairs").first.click()
    expect(status(page)).to_contain_text("Repairing")
    served.work()
    expect(status(page)).to_contain_text("Verifies as allowed")
    expect(page.locator(".diff del")).to_have_text(["45", "1", "Penguins migrate across deserts."])
    expect(page.locator(".diff ins")).to_have_text(["15", "2"])
    expect(page.locator(".edit").first).to_contain_text("get_medications says 15 mg")
    expect(page.locator(".edit mark").first).to_have_text("15 mg")
    expect(page.locator(".result p")).to_have_text(REPAIRED)
    assert reload(served.database, "dose").state == "held"

    save(page, served, REPAIRED.replace("15 mg", "25 mg"))
    expect(status(page)).to_contain_text("Still held")
    expect(button(page, "Approve")).to_have_count(0)
    by_hand = REPAIRED.replace("Ilse Brandt takes", "Ilse Brandt now takes")
    save(page, served, by_hand)
    expect(page.locator(".diff ins").first).to_contain_text("now")
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.press("a")

    expect(page.get_by_text("ada approved this")).to_be_visible()
    page.keyboard.press("v")
    expect(page.locator(".version")).to_have_count(3)
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        button(page, "Download released text").click()
    assert Path(download.value.path()).read_text() == by_hand
    assert reload(served.database, "dose").state == "released"


def test_text_that_is_held_again_after_a_revert_needs_an_override_with_a_reason(served, new_page):
    repair_id = repaired(served)
    page = new_page(dark=True)
    page.goto(f"{served.address}/repairs?trace=dose")
    expect(button(page, "Approve")).to_be_enabled()
    button(page, "Revert").first.click()
    expect(status(page)).to_contain_text("Verifying")
    served.work()
    button(page, "Override").click()
    button(page, "Another reason").click()
    expect(button(page, "Release")).to_be_disabled()
    button(page, "True, though no source says so").click()
    button(page, "Release").click()
    expect(page.get_by_text("although it was still held")).to_be_visible()
    released = open_repair(served.database, REVIEWER, repair_id).released
    assert (released.text, released.override_reason) == (REPAIRED.replace("15 mg", "45 mg"), "known")


def test_an_approval_of_text_that_a_colleague_has_since_changed_is_refused(served, page):
    repair_id = repaired(served)
    page.goto(f"{served.address}/repairs")
    expect(button(page, "Approve")).to_be_enabled()
    revert_edit(
        served.database, REVIEWER, repair_id, open_repair(served.database, REVIEWER, repair_id).versions[0].id, 0
    )
    button(page, "Approve").click()
    expect(page.locator(".toast")).to_contain_text("changed while you had it open")
    assert reload(served.database, "dose").state == "held"


def test_markup_in_a_trace_stays_text_and_keys_move_between_repairs(served, page):
    markup = "<img src=x onerror=alert(1)> ![a](/a.png) **$1$**"
    repaired(served)
    second = repaired(served, name=markup, question=markup, answer=f"Penguins migrate across deserts {markup}.")
    page.goto(f"{served.address}/repairs")
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.press("j")
    expect(page.locator(".question p")).to_have_text(markup)
    expect(page.locator(".diff .markdown")).to_contain_text(markup.replace("**", ""))
    expect(status(page)).to_contain_text("Fallback")
    expect(page.get_by_text("The question is left unanswered")).to_be_visible()
    expect(page.get_by_test_id("stMainBlockContainer").locator("img")).to_have_count(0)
    expect(button(page, "Reject")).to_be_enabled()
    page.keyboard.press("x")
    wait_for(lambda: open_repair(served.database, REVIEWER, second).repair.status == "rejected")


def test_letters_typed_right_after_e_are_text_and_the_draft_outlives_moving_away(served, page):
    repair_id = repaired(served)
    repaired(served, name="other")
    page.goto(f"{served.address}/repairs")
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.type("e a tax")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(status(page).locator("h1")).to_have_text("other")
    page.keyboard.press("k")
    button(page, "Go on editing").click()
    expect(page.get_by_label("Answer", exact=True)).to_have_value(f"{REPAIRED} a tax")
    assert open_repair(served.database, REVIEWER, repair_id).repair.status == "ready"
