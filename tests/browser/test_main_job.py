"""From an empty install to the export, with the real worker and models."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Review, drop_files
from tests.factories import make_trace

pytestmark = [pytest.mark.browser, pytest.mark.models]

FIRST_RUN_MS = 600_000
"""It may have to download the models."""


def test_examples_and_an_upload_are_verified_reviewed_and_exported(serve_desk, page):
    served = serve_desk(real_models=True)
    page.goto(served.address)
    page.get_by_role("button", name="Load examples").click()
    expect(page.get_by_text("12 answers verified")).to_be_visible(timeout=FIRST_RUN_MS)

    claim = "The Pro plan includes a 60-day refund window."
    trace = make_trace("mine", answer=f"The account is on the Pro plan. {claim}")
    drop_files(page, mine_json=json.dumps(trace.to_dict()))
    page.get_by_role("button", name="Verify 1 answer").click()
    expect(page.locator("section.sd-upload", has_text="mine.json")).to_contain_text("1 held")

    for name, really, credited in [
        ("refund-window", "Refund policy", "Account record"),
        ("medication-as-literature", "Patient chart", "SGLT2"),
    ]:
        Review(page, served, name)
        expect(page.get_by_role("region", name=f"Really says it: {really}")).to_be_visible()
        expect(page.get_by_role("region", name="The answer credits")).to_contain_text(credited)

    desk = Review(page, served, "mine")
    expect(page.locator(".source mark.differs")).to_contain_text("30")
    desk.press("3", "o", "4", "Enter")
    expect(desk.root).to_contain_text("Released mine")

    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    [exported] = map(json.loads, download.value.path().read_text().splitlines())
    assert (exported["id"], exported["answer_label"]) == ("mine", "allow")
    assert [(exported["answer"][label["start"] : label["end"]], label["label"]) for label in exported["labels"]] == [
        (claim, "contradicted")
    ]
