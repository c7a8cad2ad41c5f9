from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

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
    return {name: value for name, value in filters.items() if name not in ("state", "since")}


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

    assert filters_after_clicking(page, served, "Overrides by reason", ".point path") == {
        "reason": "harmless",
        "decision": "block",
    }
    expect(page.get_by_text("Which was invented?")).to_be_visible()
    expect(page.get_by_text("Which was confused?")).to_have_count(0)
