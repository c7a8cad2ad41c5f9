import pytest
from playwright.sync_api import expect

from sourcedesk.db.calibrations.activation import in_force
from tests.upgrades.test_calibrations import OLD, in_force_before_the_upgrade
from tests.worker.test_learning import NICENESS, add_labelled

pytestmark = pytest.mark.browser


def button(page, name):
    return page.get_by_role("button", name=name)


def test_an_admin_is_told_of_a_retirement_and_fits_again_in_one_step(served, new_page, monkeypatch):
    monkeypatch.setattr(served.settings, "learning_niceness", NICENESS)
    add_labelled(served.database, range(100, 130))
    in_force_before_the_upgrade(served.database, OLD.revised(fitted_on={"promise": {"max_miss_rate": 0.1}}))
    page, reviewer = served.sign_in(new_page(), "ada", "admin"), served.sign_in(new_page(), "rosa", "reviewer")

    page.goto(f"{served.address}/queue")
    expect(page.get_by_text(f"cannot use your calibration {OLD.id}")).to_be_visible()
    expect(page.locator(".st-key-upgrade")).to_have_css("position", "fixed")
    expect(page.locator(".sd-policy")).to_contain_text("Strict policy")
    button(page, "Fit again from your labels").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    expect(page.get_by_text("kept to be read and is never applied")).to_be_visible()
    expect(button(page, "Activate")).to_have_count(0)

    reviewer.goto(f"{served.address}/calibration")
    expect(reviewer.get_by_text("Waiting for a worker")).to_be_visible()
    expect(reviewer.get_by_text("cannot use your calibration").or_(button(reviewer, "Stop learning"))).to_have_count(0)

    served.work()
    expect(page.get_by_text("0 labels since the last run. About 50 more will be enough to try again.")).to_be_visible()
    expect(page.get_by_text("recommended:")).to_be_visible()
    expect(page.get_by_text("Clean answers allowed")).to_be_visible()
    assert not in_force(served.database, served.settings).activated
    button(page, "Activate").click()
    expect(page.get_by_text("Promises at most 10% of bad claims missed, on average.")).to_be_visible()
    expect(page.locator(".sd-policy")).to_contain_text("of clean answers, stops")
    expect(page.get_by_text("cannot use your calibration")).to_have_count(0)

    button(page, "Learn from reviews").click()
    button(page, "Stop learning").click()
    expect(button(page, "Learn from reviews")).to_be_visible()
