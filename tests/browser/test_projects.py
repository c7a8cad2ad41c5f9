"""Every page from another project, and moving between two."""

import re

import pytest
from playwright.sync_api import expect

from sourcedesk.core.knowledge import Document
from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.sessions import SESSION_COOKIE, start_session
from sourcedesk.db.knowledge.documents import add_document
from sourcedesk.db.knowledge.proposals import propose
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.projects.settings import own_tools
from tests.browser.test_roles import PAGES, wait_until_drawn
from tests.db.reviewing import review
from tests.factories import ADMIN, add_verified, make_trace, reload

pytestmark = pytest.mark.browser


def visit(page, path):
    page.evaluate("path => { history.pushState({}, '', path); dispatchEvent(new Event('popstate')) }", path)
    wait_until_drawn(page, path)


def test_no_page_is_sent_anything_of_another_project(served, page):
    finance = served.database.within(add_project(served.database, ADMIN, "finance"))
    calls = [{"tool": "hush_tool", "output": "The hush code is 7."}]
    for name in ("t", "hush-id"):
        secret = make_trace(
            name, question="Hush?", answer="The hush code is 8.", tool_calls=calls, metadata={"hush": 1}
        )
        add_verified(served.database, secret, ["contradicted"])
    review(served.database, "hush-id", "block")
    add_document(served.database, ADMIN, Document("hush", "The hush line is open.", ""))
    propose(served.database, ADMIN, reload(served.database, "t").id, "The hush code is 8.")
    add_verified(finance, make_trace("t"))
    create_account(finance, ADMIN, "fay", "admin", None, project_only=True)
    cookie = start_session(finance, "fay", served.settings)
    page.context.add_cookies([{"name": SESSION_COOKIE, "value": cookie, "url": served.address}])
    sent = []
    page.on("websocket", lambda stream: stream.on("framereceived", lambda frame: sent.append(frame)))

    page.goto(f"{served.address}/insights")
    wait_until_drawn(page, "/insights")
    for path in PAGES:
        visit(page, path)
        expect(page.locator(".sd-error")).to_have_count(0)
    expect(page.get_by_role("tab", name="Members")).to_be_visible()
    expect(page.get_by_role("tab", name="Accounts")).to_have_count(0)
    page.goto(f"{served.address}/review?trace=t&project=default")
    expect(page.locator(".sd-error")).to_have_text("You have no access to a project named default.")

    assert b"refund" in b"".join(sent)
    assert b"hush" not in b"".join(sent).lower()


def test_the_word_appears_only_with_a_second_project_and_each_tab_keeps_its_own(served, page):
    add_verified(served.database, make_trace("t", question="Ours?"))
    page.goto(f"{served.address}/admin")
    expect(page.get_by_role("tab", name="Erasure")).to_be_visible()
    assert "project" not in (page.inner_text("body") + page.url).lower()

    finance = served.database.within(add_project(served.database, ADMIN, "finance"))
    add_verified(finance, make_trace("t", question="Theirs?"))
    other = page.context.new_page()
    other.goto(f"{served.address}/queue")
    other.locator(".sd-projects summary").click()
    expect(other.get_by_role("link", name="Ours?")).to_be_visible()
    other.get_by_role("link", name="finance").click()
    expect(other.get_by_role("link", name="Theirs?")).to_have_attribute("href", re.compile("project=finance"))
    other.get_by_role("link", name="Theirs?").click()
    wait_until_drawn(other, "/review")
    other.reload()
    expect(other.get_by_text("Theirs?").first).to_be_visible()
    other.get_by_role("link", name="Export").first.click()
    expect(other).to_have_url(re.compile(r"/export\?.*project=finance"))

    visit(page, "/queue")
    expect(page.get_by_role("link", name="Ours?")).to_be_visible()
    visit(other, "/admin")
    other.get_by_role("tab", name="Tools").click()
    other.get_by_label("Tool", exact=True).fill("q7")
    other.get_by_label("Kind").fill("ledger")
    other.get_by_role("button", name="Save description").click()
    expect(other.get_by_role("cell", name="ledger")).to_be_visible()
    assert (list(own_tools(finance)), own_tools(served.database)) == (["q7"], {})


def test_a_link_to_a_project_that_is_gone_leads_back_to_the_desk(served, page):
    add_verified(served.database, make_trace("t", question="Ours?"))
    page.goto(f"{served.address}/queue?project=gone")
    page.get_by_role("link", name="Open the desk").click()
    expect(page.get_by_role("link", name="Ours?")).to_be_visible()
