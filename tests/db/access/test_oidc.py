import time

import pytest

from sourcedesk.db.access.accounts import create_account, set_disabled, sign_out_everywhere
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.oidc import admit
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.passwords import SignInError
from sourcedesk.db.access.sessions import identify, redeem_ticket
from tests.factories import ADMIN

PROVIDER = {"oidc_issuer": "https://id.invalid", "oidc_client_id": "desk", "oidc_client_secret": "secret"}
OPTIONS = AccessOptions(**PROVIDER, oidc_admins="Boss@example.org")
ROSA = Actor("rosa@example.org", "reviewer")


def claims(**changes):
    usual = {"iss": "https://id.invalid", "sub": "1", "iat": time.time(), "email": ROSA.name, "email_verified": True}
    return {name: value for name, value in (usual | changes).items() if value is not None}


def sign_on(database, options=OPTIONS, **changes):
    return identify(database, options, redeem_ticket(database, options, admit(database, options, claims(**changes))))


@pytest.fixture
def team(sqlite_database):
    create_account(sqlite_database, ADMIN, ROSA.name, ROSA.role, None)
    return sqlite_database


def test_a_provider_turns_sign_in_on_before_any_account_exists(sqlite_database):
    assert identify(sqlite_database, OPTIONS, None) is None


def test_the_role_comes_from_the_account_or_the_settings(team):
    assert sign_on(team) == ROSA
    assert sign_on(team, sub="2", email="boss@example.org").role == "admin"
    open_to_all = AccessOptions(**PROVIDER, oidc_default_role="viewer")
    assert sign_on(team, open_to_all, sub="3", email="new@example.org").role == "viewer"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"email": "stranger@example.org"}, "has no account"),
        ({"email_verified": False}, "no verified email"),
        ({"email_verified": "false"}, "no verified email"),
        ({"email_verified": None}, "no verified email"),
        ({"email": None}, "no verified email"),
        ({"iat": 1}, "too old"),
    ],
)
def test_who_is_refused(team, changes, cause):
    with pytest.raises(SignInError, match=cause):
        sign_on(team, **changes)


def test_an_account_follows_the_identity_and_not_the_address(team):
    sign_on(team)
    assert sign_on(team, email="renamed@example.org") == ROSA
    with pytest.raises(SignInError, match="another identity"):
        sign_on(team, sub="2")


def test_revoking_holds_against_what_the_provider_said_before(team):
    sign_out_everywhere(team, ADMIN, ROSA.name)
    with pytest.raises(SignInError, match="too old"):
        sign_on(team, iat=time.time() - 5)
    set_disabled(team, ADMIN, ROSA.name, True)
    with pytest.raises(SignInError, match="disabled"):
        sign_on(team)


def test_a_ticket_is_no_session_and_works_once(team):
    ticket = admit(team, OPTIONS, claims())
    assert identify(team, OPTIONS, ticket) is None
    assert redeem_ticket(team, OPTIONS, ticket)
    assert redeem_ticket(team, OPTIONS, ticket) is None
