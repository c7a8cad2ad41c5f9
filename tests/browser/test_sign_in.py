import pytest
from playwright.sync_api import expect

from sourcedesk.db.access.accounts import create_account, list_accounts, sign_out_everywhere
from sourcedesk.db.access.actors import SYSTEM
from tests.factories import add_verified, make_trace
from tests.oidc_provider import Provider, new_key
from tests.web import PASSWORD

pytestmark = pytest.mark.browser


def sign_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def expect_the_form(page):
    expect(page).to_have_title("Sign in · Sourcedesk")


def open_account_menu(page):
    page.get_by_role("button", name="Account").click()


def test_a_link_leads_through_sign_in_which_survives_a_reload_until_it_is_revoked(served, page):
    create_account(served.database, SYSTEM, "rosa", "reviewer", PASSWORD)
    add_verified(served.database, make_trace("t"))
    page.goto(f"{served.address}/review?trace=t")
    sign_in(page, "rosa", "not the password")
    expect(page.get_by_role("alert")).to_have_text("That name and password do not match.")
    sign_in(page, "rosa", PASSWORD)
    expect(page.get_by_text("Can I still get a refund?").first).to_be_visible()
    page.reload()
    expect(page.get_by_text("Can I still get a refund?").first).to_be_visible()

    sign_out_everywhere(served.database, SYSTEM, "rosa")
    page.get_by_role("link", name="Queue").first.dispatch_event("click")
    expect_the_form(page)


def test_a_person_changes_their_password_and_signs_out(served, page):
    create_account(served.database, SYSTEM, "vic", "viewer", PASSWORD)
    page.goto(f"{served.address}/queue")
    sign_in(page, "vic", PASSWORD)
    open_account_menu(page)
    page.get_by_role("button", name="Change password").click()
    page.get_by_label("Current password", exact=True).fill(PASSWORD)
    page.get_by_label("New password", exact=True).fill("another long password")
    page.get_by_role("button", name="Change it and sign in again").click()
    expect_the_form(page)
    sign_in(page, "vic", "another long password")
    open_account_menu(page)
    page.get_by_role("button", name="Sign out").click()
    expect_the_form(page)
    assert page.request.get(f"{served.address}/api/v1/decisions").status == 401


def test_single_sign_on(serve_desk, page):
    def sign_on(email):
        provider.email = email
        page.goto(f"{desk.address}/admin")
        page.get_by_role("link", name="Use single sign-on").click()

    with Provider() as provider:
        desk = serve_desk(worker=False, oidc_admins="ada@example.org", **provider.settings)
        provider.signing_key = new_key()
        sign_on("ada@example.org")
        expect(page.get_by_role("alert")).to_have_text("Single sign-on did not finish.")
        provider.signing_key = provider.key
        sign_on("stranger@example.org")
        expect(page.get_by_role("alert")).to_contain_text("stranger@example.org has no account here")
        assert list_accounts(desk.database, SYSTEM) == []
        assert page.request.get(f"{desk.address}/api/v1/decisions").status == 401

        sign_on("ada@example.org")
        expect(page.get_by_role("row", name="ada@example.org admin single sign-on")).to_be_visible()
        page.get_by_role("combobox", name="Account").click()
        page.get_by_role("option", name="ada@example.org").click()
        page.get_by_label("Subject at the provider").fill("id of renamed@example.org")
        page.get_by_role("button", name="Bind").click()
        expect_the_form(page)
        sign_on("ada@example.org")
        expect(page.get_by_role("alert")).to_contain_text("another identity")
        sign_on("renamed@example.org")
        expect(page.get_by_role("row", name="ada@example.org admin single sign-on")).to_be_visible()
