import csv
import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.trace import Trace
from sourcedesk.db.calibrations.activation import in_force
from sourcedesk.db.traces.reports import load_report
from tests.core.calibration.synthetic import SHIPPED
from tests.db.reviewing import MODELS, SECOND, add_scored, labelled_trace, review
from tests.factories import add_verified, make_trace, reload
from tests.web import DIRECT

pytestmark = pytest.mark.browser


def button(page, name):
    return page.get_by_role("button", name=name)


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path()


def calibration_of_a_new_trace(served):
    trace = make_trace()
    served.ingest([trace])
    with served.database.read() as session:
        verifier = load_report(session, reload(served.database, trace.name).run_id).verifier
    return verifier.calibration, verifier.policy


def test_labels_are_exported_in_the_chosen_format_and_filter(served, page):
    page.goto(f"{served.address}/export")
    expect(page.get_by_text("No labelled trace matches")).to_be_visible()
    for name, decision in (("overridden", "allow"), ("accepted", "block")):
        add_verified(served.database, make_trace(name))
        review(served.database, name, decision, {SECOND: "supported" if decision == "allow" else "wrong_source"})

    page.reload()
    lines = download(page, page.get_by_role("link", name="Download labelled-traces.jsonl")).read_text().splitlines()
    assert [(trace["id"], trace["answer_label"]) for trace in map(json.loads, lines)] == [
        ("overridden", "allow"),
        ("accepted", "block"),
    ]

    page.get_by_role("combobox", name="State").click()
    page.get_by_role("option", name="rejected").click()
    expect(page.get_by_text("1 trace.")).to_be_visible()
    page.get_by_text("Claims as CSV").click()
    with download(page, page.get_by_role("link", name="Download claims.csv")).open(encoding="utf-8-sig") as file:
        rows = [(row["trace_id"], row["label"]) for row in csv.DictReader(file)]
    assert rows == [("accepted", ""), ("accepted", "wrong_source")]

    refused = httpx.get(f"{served.address}/downloads/export?since=yesterday", **DIRECT)
    assert (refused.status_code, refused.text[:30]) == (400, "A filter cannot be used: since")


def test_a_candidate_is_previewed_activated_and_rolled_back(served, page):
    page.goto(f"{served.address}/calibration")
    button(page, "Fit on current labels").click()
    expect(page.get_by_role("alert")).to_contain_text("0 labelled claims, too few to calibrate on")

    served.ingest(Trace.parse(labelled_trace(number, number % 2)) for number in range(100, 148))
    button(page, "Fit on current labels").click()
    expect(page.get_by_text("96 labelled claims, 24 of them bad")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    assert not in_force(served.database, served.settings).activated

    slider = page.get_by_role("slider")
    slider.press("Home")
    expect(page.get_by_text(re.compile(r"At least \d+ more labelled bad claims are needed"))).to_be_visible()
    expect(button(page, "Activate")).to_have_count(0)
    slider.press("End")
    button(page, "Activate").dblclick()
    expect(page.get_by_text("Promises at most 50% of bad claims missed, on average.")).to_be_visible()
    # The earlier drawing's button stays until the page is complete.
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(button(page, "Download")).to_have_count(1)
    name = Calibration.load(download(page, button(page, "Download"))).id
    expect(page.get_by_role("heading", name=f"In force: {name}")).to_be_visible()
    expect(page.locator(".sd-policy")).to_contain_text(re.compile(r"Balanced policy: misses [\d.]+%, false holds"))
    assert calibration_of_a_new_trace(served) == (name, "balanced")

    button(page, "Roll back").click()
    expect(page.get_by_role("heading", name=f"In force: {SHIPPED.id}")).to_be_visible()
    assert calibration_of_a_new_trace(served) == (SHIPPED.id, "balanced")
    expect(page.locator(".st-key-card-history tbody tr")).to_contain_text(["Rolled back", "Activated"])

    button(page, "Switch to strict").click()
    expect(page.locator(".sd-policy")).to_contain_text("Strict policy")
    assert calibration_of_a_new_trace(served) == (SHIPPED.id, "strict")


def test_a_file_is_previewed_and_open_answers_are_decided_again_under_it(served, page, tmp_path):
    for name in ("open", "reviewed"):
        add_scored(served.database, [-9, 4], name)
    review(served.database, "reviewed", "block", {SECOND: "unsupported"})
    lenient = SHIPPED.revised(policies={policy: {"threshold": 0.999} for policy in SHIPPED.policies})
    (tmp_path / "other.json").write_text(lenient.to_json())
    (tmp_path / "lenient.json").write_text(lenient.revised(models=MODELS).to_json())

    page.goto(f"{served.address}/calibration")
    button(page, "More").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "other.json")
    expect(page.get_by_role("alert")).to_contain_text("was fitted with the embedding model")
    page.locator("input[type=file]").set_input_files(tmp_path / "lenient.json")
    expect(page.get_by_text("too few spot checks to estimate misses")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_text("New misses: 1")).to_be_visible()
    changed = page.get_by_role("link", name="The Pro plan includes a 30-day refund window.")
    expect(changed).to_have_attribute("href", "review?trace=reviewed")

    button(page, "Activate").click()
    button(page, "Decide open answers again").click()
    button(page, "Decide 1 again").click()
    expect(page.get_by_text("Decided again: 1 released, 0 still held.")).to_be_visible()
    assert [reload(served.database, name).state for name in ("open", "reviewed")] == ["released", "rejected"]


def test_only_an_admin_changes_the_policy_and_only_a_reviewer_exports(served, new_page):
    served.sign_in(new_page(), "ada", "admin")
    reviewer, viewer = (served.sign_in(new_page(), role, role) for role in ("reviewer", "viewer"))
    reviewer.goto(f"{served.address}/calibration")
    expect(reviewer.get_by_text("No candidate yet")).to_be_visible()
    expect(button(reviewer, re.compile("Switch to|Fit on"))).to_have_count(0)
    address = f"{served.address}/downloads/export"
    assert [page.request.get(address).status for page in (reviewer, viewer)] == [200, 403]
    assert httpx.get(address, **DIRECT).status_code in (303, 401)
