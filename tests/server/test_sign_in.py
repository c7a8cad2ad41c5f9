import pytest

from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.server.sign_in import page_here
from tests.web import PASSWORD, web_client


@pytest.fixture
def team(sqlite_database):
    create_account(sqlite_database, SYSTEM, "rosa", "reviewer", PASSWORD)
    return sqlite_database


def test_behind_https_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(team):
    client, form = web_client(team, public_url="https://review.invalid"), {"name": "rosa", "password": PASSWORD}
    response = client.post("/sign-in", data=form | {"next": "/review?trace=a"}, headers={"Host": "review.invalid"})
    assert (response.status_code, response.headers["Location"]) == (303, "/review?trace=a")
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(response.headers["Set-Cookie"].split("; "))


def test_the_form_shows_what_was_typed_as_text_and_then_throttles(team):
    client, form = web_client(team, sign_in_attempts=1), {"name": '"><script>', "password": "wrong"}
    refused, throttled = (client.post("/sign-in", data=form) for _ in range(2))
    assert (refused.status_code, throttled.status_code) == (401, 429)
    assert "<script>" not in refused.text
    assert "Too many failed attempts" in throttled.text


@pytest.mark.parametrize(
    "wanted", ["https://elsewhere.invalid", "//elsewhere.invalid", "/\\elsewhere.invalid", "/\t/x", "/sign-in", None]
)
def test_signing_in_leads_only_to_a_page_here(wanted):
    assert page_here(wanted) == "/"
