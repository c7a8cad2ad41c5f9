from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

from sourcedesk.core.errors import InputError
from sourcedesk.db.access import accounts, tokens
from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.access.callers import Caller
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.sessions import end_session, start_session
from sourcedesk.db.events.audit import list_events
from sourcedesk.db.outbound import webhooks
from sourcedesk.db.tables.access import SessionRow, TokenRow
from sourcedesk.db.tables.base import now
from tests.factories import ADMIN, REVIEWER, actor_of
from tests.web import PASSWORD

OPTIONS = AccessOptions()


def signed_in(database, name="rosa", role="reviewer"):
    accounts.create_account(database, ADMIN, name, role, None)
    return start_session(database, name, OPTIONS)


def expire(database, table):
    with database.transaction() as session:
        session.execute(update(table).values(expires_at=now() - timedelta(seconds=1)))


def test_with_no_accounts_the_user_of_the_machine_is_the_admin(sqlite_database, monkeypatch):
    monkeypatch.setenv("LOGNAME", "maria")
    assert actor_of(sqlite_database, OPTIONS, None) == Actor("maria", "admin")
    assert actor_of(sqlite_database, AccessOptions(reviewer_name="Dr Li"), None) == Actor("Dr Li", "admin")


def test_the_local_user_cannot_pass_for_the_system():
    assert accounts.local_actor(AccessOptions(reviewer_name="sourcedesk")).name == "sourcedesk (local)"


def test_the_first_account_turns_sign_in_on_for_good(database):
    secret = signed_in(database)
    assert actor_of(database, OPTIONS, secret) == REVIEWER
    accounts.set_disabled(database, ADMIN, "rosa", True)
    assert [actor_of(database, OPTIONS, cookie) for cookie in (secret, None, "a guess")] == [None] * 3


@pytest.mark.parametrize(
    "end",
    [
        lambda database, secret: end_session(database, secret),
        lambda database, _: expire(database, SessionRow),
        lambda database, _: accounts.sign_out_everywhere(database, ADMIN, "Rosa"),
        lambda database, _: accounts.set_role(database, ADMIN, "rosa", "viewer"),
        lambda database, _: accounts.set_password(database, ADMIN, "rosa", PASSWORD),
    ],
    ids=["signing out", "age", "revoking", "a new role", "a new password"],
)
def test_a_session_is_ended_by(sqlite_database, end):
    secret = signed_in(sqlite_database)
    assert actor_of(sqlite_database, OPTIONS, secret) == REVIEWER
    end(sqlite_database, secret)
    assert actor_of(sqlite_database, OPTIONS, secret) is None


def test_the_only_admin_stays_one(database):
    signed_in(database, "ada", "admin")
    with pytest.raises(InputError, match="only admin"):
        accounts.set_role(database, ADMIN, "ada", "viewer")
    with pytest.raises(InputError, match="only admin"):
        accounts.set_disabled(database, ADMIN, "ada", True)
    signed_in(database, "bea", "admin")
    accounts.set_role(database, ADMIN, "ada", "viewer")
    assert [row.role for row in accounts.list_accounts(database, ADMIN)] == ["viewer", "admin"]


@pytest.mark.parametrize("name", ["", "two words", "sourcedesk", "token:bot", "<b>", "a" * 121, "nul\0", " ROSA "])
def test_a_name_that_could_mislead_is_refused(sqlite_database, name):
    signed_in(sqlite_database)
    with pytest.raises(InputError):
        accounts.create_account(sqlite_database, ADMIN, name, "viewer", None)


def test_a_short_password_is_refused(sqlite_database):
    with pytest.raises(InputError, match="12 to"):
        accounts.create_account(sqlite_database, ADMIN, "rosa", "viewer", "eleven char")


def test_the_admin_from_the_settings_is_created_once(sqlite_database):
    options = AccessOptions(admin_password=PASSWORD)
    assert not accounts.create_first_admin(sqlite_database, OPTIONS)
    assert [accounts.create_first_admin(sqlite_database, options) for _ in range(2)] == [True, False]
    assert accounts.has_admin(sqlite_database, OPTIONS)


def test_a_token_has_its_scopes_until_it_is_revoked_or_expires(database):
    first = tokens.create_token(database, ADMIN, "bot", ["submit"])
    second = tokens.create_token(database, ADMIN, "monitor", ["metrics", "read"], days=1)
    assert tokens.token_caller(database, first) == Caller(Actor("token:bot", "reviewer"), {"submit"})
    tokens.revoke_token(database, ADMIN, "bot")
    assert tokens.token_caller(database, first) is None
    assert tokens.token_caller(database, second).scopes == {"metrics", "read"}
    expire(database, TokenRow)
    assert tokens.token_caller(database, second) is None
    assert tokens.list_tokens(database, ADMIN) == []


@pytest.mark.parametrize(
    ("name", "scopes", "days"), [("bot", ["read"], None), ("a", [], None), ("a", ["admin"], None), ("a", ["read"], 0)]
)
def test_a_token_needs_a_free_name_real_scopes_and_a_life(sqlite_database, name, scopes, days):
    tokens.create_token(sqlite_database, ADMIN, "bot", ["read"])
    with pytest.raises(InputError):
        tokens.create_token(sqlite_database, ADMIN, name, scopes, days)


def test_no_password_session_or_token_is_stored_as_it_is(sqlite_database):
    accounts.create_account(sqlite_database, ADMIN, "ada", "admin", PASSWORD)
    secrets = PASSWORD, signed_in(sqlite_database), tokens.create_token(sqlite_database, ADMIN, "bot", ["read"])
    stored = b"".join(path.read_bytes() for path in Path(sqlite_database.where).parent.iterdir())
    assert b"$argon2id$" in stored
    assert [secret for secret in secrets if secret.encode() in stored] == []
    kinds = [event.kind for event in list_events(sqlite_database, ADMIN)]
    assert kinds == ["token_created", "signed_in", "account_created", "account_created"]


ADMINISTRATION = [
    (accounts.list_accounts,),
    (accounts.create_account, "eve", "admin", None),
    (accounts.set_role, "rosa", "admin"),
    (accounts.set_disabled, "rosa", True),
    (accounts.set_password, "rosa", PASSWORD),
    (accounts.sign_out_everywhere, "rosa"),
    (tokens.list_tokens,),
    (tokens.create_token, "bot", ["read"]),
    (tokens.revoke_token, "bot"),
    (webhooks.list_webhooks,),
    (webhooks.add_webhook, "https://receiver.invalid/"),
    (webhooks.retry_webhook, 1),
    (webhooks.remove_webhook, 1),
]


@pytest.mark.parametrize("call", ADMINISTRATION, ids=lambda call: call[0].__name__)
def test_administration_needs_an_admin_below_the_pages_too(sqlite_database, call):
    function, *arguments = call
    with pytest.raises(NotAllowedError):
        function(sqlite_database, REVIEWER, *arguments)
