import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Queue
from tests.browser.test_admin import choose
from tests.db.reviewing import review
from tests.factories import add_verified, make_trace

pytestmark = pytest.mark.browser

TOOL = "<b>$x$</b> %{y} &amp;"


def filters_after_clicking(page, served, title, mark):
    page.goto(f"{served.address}/insights")
    card = page.locator('[class*="st-key-card-"]', has=page.get_by_role("heading", name=title))
    # Plotly takes clicks on a layer above its marks.
    card.locator(mark).first.click(force=True)
    page.wait_for_url("**/queue?*")
    filters = dict(parse_qsl(urlsplit(page.url).query))
    return {name: value for name, value in filters.items() if name not in ("state", "since", "has")}


def test_charts_show_names_as_text_and_lead_to_their_answers(served, page):
    page.goto(f"{served.address}/insights")
    expect(page.get_by_text("Nothing to show yet")).to_be_visible()
    calls = [{"tool": TOOL, "output": "Pro plan."}, {"tool": "get_policy", "output": "30 days."}]
    add_verified(served.database, make_trace("confused", tool_calls=calls, question="Which was confused?"))
    add_verified(served.database, make_trace("invented", question="Which was invented?"), ["unsupported"])
    review(served.database, "invented", "allow", reason="harmless")

    page.reload()
    expect(page.locator(".ytick", has_text=TOOL)).to_have_count(2)
    expect(page.get_by_text("too few spot checks to estimate misses")).to_be_visible()

    filters = filters_after_clicking(page, served, "Credited against real source", ".scatterlayer .point")
    assert filters == {"verdict": "wrong_source", "credited_tool": TOOL, "tool": "get_policy"}
    expect(page.get_by_text("Which was confused?")).to_be_visible()
    expect(page.get_by_text("Which was invented?")).to_have_count(0)

    assert filters_after_clicking(page, served, "Overrides by reason", ".point path") == {"reason": "harmless"}
    expect(page.get_by_text("Which was invented?")).to_be_visible()
    expect(page.get_by_text("Which was confused?")).to_have_count(0)


def test_the_queues_filters_carry_into_a_comparison_and_an_export(served, page):
    for name, prompt, ward, verdict in [
        ("old", "<b>1</b>", "north", "wrong_source"),
        ("new", "2", "north", "supported"),
        ("elsewhere", "2", "south", "wrong_source"),
    ]:
        add_verified(served.database, make_trace(name, metadata={"prompt": prompt, "ward": ward}), [verdict])
    queue = Queue(page, served, state="all", meta="ward=north")
    page.get_by_role("link", name="Insights on these").click()
    expect(page.get_by_text("allowed 50% of 2 answers")).to_be_visible()
    choose(page, "Split by", "prompt")
    row = page.get_by_role("row", name="<b>1</b>")
    expect(row).to_contain_text("1 · 100.0% (2.5% to 100.0%)")
    choose(page, "Verdict", "Wrong source")
    expect(page.get_by_text("allowed 0% of 1 answer.")).to_be_visible()
    row.get_by_role("link").last.click()
    queue.lists("old")

    page.get_by_role("link", name="Export these").click()
    expect(page.get_by_text("No labelled trace matches")).to_be_visible()
    for name in ("old", "elsewhere"):
        review(served.database, name, "block")
    expect(page.get_by_text("1 trace.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert json.loads(download.value.path().read_text())["id"] == "old"
