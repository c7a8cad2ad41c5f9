"""Single sign-on against a provider on loopback that behaves as Google, Okta and Entra say that they do."""

import socket
import time

import httpx
import pytest

from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.oidc import bind_subject
from sourcedesk.db.access.sessions import SESSION_COOKIE, identify
from sourcedesk.settings import Settings
from tests.factories import ADMIN
from tests.oidc_provider import Provider
from tests.web import DIRECT, web_client

ROSA = "rosa@example.org"
UNVERIFIED = {"email_verified": None}


@pytest.fixture(scope="module")
def running_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.email, running_provider.id_token, running_provider.user_info = ROSA, {}, {}
    return running_provider


@pytest.fixture
def browser(sqlite_database, provider):
    create_account(sqlite_database, ADMIN, ROSA, "reviewer", None)
    client = web_client(sqlite_database, **provider.settings)
    client.signed_in = lambda: getattr(
        identify(sqlite_database, Settings(), client.cookies.get(SESSION_COOKIE)), "name", None
    )
    return client


def visit_provider(browser, wanted="/queue"):
    """The address to which the provider sends the browser back."""
    address = browser.get("/sign-in/oidc", params={"next": wanted}).headers["Location"]
    return httpx.get(address, **DIRECT).headers["Location"]


def sign_on(browser):
    return browser.get(visit_provider(browser))


@pytest.mark.parametrize(
    ("id_token", "user_info"),
    [({}, None), (UNVERIFIED, {}), (UNVERIFIED | {"email": None}, {}), (UNVERIFIED | {"xms_edov": True}, UNVERIFIED)],
    ids=["Google", "Okta", "Okta's thin token", "Entra with a verified domain"],
)
def test_a_verified_address_finds_the_account(browser, provider, id_token, user_info):
    provider.id_token, provider.user_info = id_token, user_info
    assert sign_on(browser).headers["Location"] == "/queue"
    assert browser.signed_in() == ROSA


@pytest.mark.parametrize("email", [ROSA, None])
def test_entra_signs_in_once_an_admin_has_bound_the_subject(browser, provider, sqlite_database, email):
    provider.user_info = UNVERIFIED | {"email": email, "sub": "AAAAAAAAAAAAAAAAAAAAAIkzqFVr-_x"}
    provider.id_token = provider.user_info | {"iat": int(time.time()) - 301}
    assert provider.id_token["sub"] in sign_on(browser).text
    assert browser.signed_in() is None

    bind_subject(sqlite_database, ADMIN, Settings(**provider.settings), ROSA, provider.id_token["sub"])
    provider.user_info = None
    sign_on(browser)
    assert browser.signed_in() == ROSA


@pytest.mark.parametrize(
    ("id_token", "user_info"),
    [
        ({"email_verified": False}, {}),
        (UNVERIFIED, {"sub": "somebody else"}),
        (UNVERIFIED, {"email": "other@example.org"}),
        ({"aud": "another client"}, {}),
        ({"iss": "https://elsewhere.invalid"}, {}),
        ({"nonce": "of another sign-on"}, {}),
        ({"exp": 1}, {}),
        ({"sub": None}, {}),
    ],
)
def test_what_does_not_vouch_for_this_person_here_and_now_is_refused(browser, provider, id_token, user_info):
    provider.id_token, provider.user_info = id_token, user_info
    assert sign_on(browser).status_code == 401
    assert browser.signed_in() is None


def test_the_way_back_works_once_and_only_in_the_browser_that_asked(browser, provider, sqlite_database):
    back = visit_provider(browser)
    assert web_client(sqlite_database, **provider.settings).get(back).status_code == 401
    assert [browser.get(back).status_code for _ in range(2)] == [303, 401]


def test_two_tabs_each_come_back_to_their_own_page(browser):
    pages = ["/review?trace=a:b%20c", "/admin"]
    ways_back = [visit_provider(browser, page) for page in pages]
    assert [browser.get(back).headers["Location"] for back in ways_back] == pages


def test_a_provider_that_refuses_or_is_down_leads_back_to_the_form(browser, provider, sqlite_database, caplog):
    refused = browser.get(visit_provider(browser).replace("code=", "error=access_denied&was="))
    assert "did not finish" in refused.text
    assert any("access_denied" in getattr(record, "cause", "") for record in caplog.records)

    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        down = provider.settings | {"oidc_issuer": f"http://127.0.0.1:{not_listening.getsockname()[1]}"}
        assert "did not finish" in web_client(sqlite_database, **down).get("/sign-in/oidc").text
