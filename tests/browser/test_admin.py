import json

import httpx
import pytest
from playwright.sync_api import expect

from sourcedesk.client import read_webhook
from sourcedesk.db.outbound.webhooks import list_webhooks
from tests.browser.test_sign_in import sign_in
from tests.factories import ADMIN, add_verified, make_trace, reload
from tests.processes import wait_for
from tests.web import DIRECT, PASSWORD, Receiver

pytestmark = pytest.mark.browser


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


def add_account(page, name, again=None):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    if again:
        page.get_by_label("Password again").fill(again)
    page.get_by_role("button", name="Add account").click()


def test_the_user_of_a_desk_turns_it_into_a_teams(served, page):
    page.goto(f"{served.address}/admin")
    add_account(page, "ada", again=f"{PASSWORD}?")
    expect(page.get_by_text("The two passwords differ")).to_be_visible()
    add_account(page, "ada", again=PASSWORD)
    expect(page).to_have_title("Sign in · Sourcedesk")
    sign_in(page, "ada", PASSWORD)
    expect(page.get_by_role("row", name="ada admin password")).to_be_visible()
    add_account(page, "rosa")
    expect(page.get_by_role("row", name="rosa reviewer password")).to_be_visible()
    choose(page, "Account", "rosa")
    page.get_by_role("button", name="Disable").click()
    expect(page.get_by_role("row", name="rosa reviewer disabled")).to_be_visible()
    page.get_by_role("button", name="Enable").click()
    expect(page.get_by_text("rosa can sign in again")).to_be_visible()

    page.get_by_label("Name", exact=True).fill("vic")
    page.get_by_role("combobox", name="Role", exact=True).click()
    page.get_by_role("option", name="viewer", exact=True).click()
    page.get_by_label("Password", exact=True).fill("short")
    page.get_by_role("button", name="Add account").click()
    expect(page.locator(".sd-error")).to_be_visible()
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Add account").click()
    expect(page.get_by_role("row", name="vic viewer password")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_be_empty()


def test_a_token_and_a_webhook_made_on_the_page_work(served, page):
    page.goto(f"{served.address}/admin")
    page.get_by_role("tab", name="API tokens").click()
    page.get_by_placeholder("support-bot").fill("bot")
    page.get_by_role("button", name="Create token").dblclick()
    bearer = {"Authorization": f"Bearer {page.get_by_text('sd_').inner_text()}"}
    assert httpx.get(f"{served.address}/api/v1/health", headers=bearer, **DIRECT).status_code == 200
    choose(page, "Token", "bot")
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No tokens")).to_be_visible()
    assert httpx.get(f"{served.address}/api/v1/health", headers=bearer, **DIRECT).status_code == 401

    with Receiver() as receiver:
        page.get_by_role("tab", name="Webhooks").click()
        page.get_by_label("URL").fill(receiver.url)
        # Two presses that the browser does not take for a double click.
        page.get_by_label("URL").blur()
        page.get_by_role("button", name="Add webhook").evaluate("b => { b.click(); setTimeout(() => b.click(), 30); }")
        secret = page.get_by_text("whsec_").inner_text()
        add_verified(served.database, make_trace("t"))
        assert read_webhook(secret, *wait_for(lambda: receiver.accepted)[0]).trace_id == "t"
        assert len(list_webhooks(served.database, ADMIN)) == 1
        choose(page, "Webhook", receiver.url)
        page.get_by_role("button", name="Remove").click()
        expect(page.get_by_text("No webhooks")).to_be_visible()


def test_a_trace_is_erased_and_the_event_log_is_browsed_checked_and_exported(served, page):
    awkward = "<img src=x> **t** $1$"
    for name in (awkward, *(f"t-{number}" for number in range(25))):
        add_verified(served.database, make_trace(name, metadata={"customer": name.replace("t", "C")}))
    page.goto(f"{served.address}/admin")
    page.get_by_role("tab", name="Erasure").click()
    page.get_by_label("Trace ids").fill("t-0")
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("Nothing was erased")).to_be_visible()
    expect(page.get_by_label("Trace ids")).to_have_value("t-0")
    page.get_by_label("Trace ids").fill("t-0\ntypo")
    page.get_by_label("to confirm").fill("erase")
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("no trace with the id typo")).to_be_visible()
    expect(page.get_by_label("Trace ids")).to_have_value("t-0\ntypo")
    page.get_by_label("Trace ids").fill("t-0")
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("Erased 1 trace.")).to_be_visible()
    assert reload(served.database, "t-0").erased_at
    expect(page.get_by_label("Trace ids")).to_be_empty()
    page.get_by_text("Metadata", exact=True).click()
    page.get_by_label("Metadata that a trace must have").fill("customer=C-1")
    page.get_by_label("to confirm").fill("erase")
    page.get_by_role("button", name="Erase").click()
    wait_for(lambda: reload(served.database, "t-1").erased_at)
    expect(page.get_by_label("to confirm")).to_be_empty()

    page.get_by_role("tab", name="Event log").click()
    page.get_by_role("button", name="Older").click()
    expect(page.get_by_role("link", name=awkward)).to_have_count(2)
    choose(page, "Kind", "erased")
    expect(page.locator(".sd-table tbody tr")).to_have_count(2)
    page.get_by_role("button", name="Check the chain").click()
    expect(page.get_by_text("events are as they were written")).to_be_visible()
    with page.expect_download() as download:
        page.locator("a[href$='api/v1/events']").click()
    assert [json.loads(line)["kind"] for line in download.value.path().read_text().splitlines()].count("verified") == 26
