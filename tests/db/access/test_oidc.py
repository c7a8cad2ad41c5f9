import pytest

from sourcedesk.core.errors import InputError, SourcedeskError
from sourcedesk.db.access.accounts import create_account, set_disabled
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.oidc import admit, bind_subject
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.passwords import SignInError
from tests.factories import ADMIN, actor_of

PROVIDER = {"oidc_issuer": "https://id.invalid", "oidc_client_id": "desk", "oidc_client_secret": "secret"}
OPTIONS = AccessOptions(**PROVIDER, oidc_admins="Boss@example.org")
ROSA = Actor("rosa@example.org", "reviewer")


def claims(**changes):
    usual = {"iss": "https://id.invalid", "sub": "1", "email": ROSA.name, "email_verified": True}
    return {name: value for name, value in (usual | changes).items() if value is not None}


def sign_on(database, options=OPTIONS, **changes):
    return actor_of(database, options, admit(database, options, claims(**changes)))


@pytest.fixture
def team(sqlite_database):
    create_account(sqlite_database, ADMIN, ROSA.name, ROSA.role, None)
    return sqlite_database


def test_a_provider_turns_sign_in_on_before_any_account_exists(sqlite_database):
    assert actor_of(sqlite_database, OPTIONS, None) is None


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
        ({"email_verified": None, "xms_edov": False}, "no verified email"),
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


def test_a_disabled_account_stays_out(team):
    set_disabled(team, ADMIN, ROSA.name, True)
    with pytest.raises(SignInError, match="disabled"):
        sign_on(team)


def test_binding_replaces_the_identity_and_ends_its_sessions(team):
    secret = admit(team, OPTIONS, claims())
    bind_subject(team, ADMIN, OPTIONS, ROSA.name, " 2 ")
    assert actor_of(team, OPTIONS, secret) is None
    assert sign_on(team, sub="2", iss="https://id.invalid/", email=None) == ROSA
    with pytest.raises(SignInError, match="another identity"):
        sign_on(team)


def test_only_an_admin_binds_and_a_subject_has_one_account(team):
    sign_on(team)
    create_account(team, ADMIN, "vic", "viewer", None)
    for options, subject, cause in [
        (OPTIONS, "1", ROSA.name),
        (OPTIONS, " ", "Give"),
        (AccessOptions(), "2", "set up"),
    ]:
        with pytest.raises(InputError, match=cause):
            bind_subject(team, ADMIN, options, "vic", subject)
    with pytest.raises(SourcedeskError, match="admin"):
        bind_subject(team, ROSA, OPTIONS, "vic", "2")
