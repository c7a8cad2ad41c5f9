from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from argon2 import PasswordHasher
from sqlalchemy import update

from sourcedesk.db.access import credentials
from sourcedesk.db.access.accounts import create_account, set_disabled, set_password
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.passwords import SignInError, ThrottledError, change_own_password, sign_in
from sourcedesk.db.tables.access import SignInAttemptRow
from sourcedesk.db.tables.base import now
from tests.factories import ADMIN, REVIEWER, actor_of
from tests.web import PASSWORD

OPTIONS = AccessOptions(sign_in_attempts=2)


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr(credentials, "_hasher", PasswordHasher(time_cost=1, memory_cost=64, parallelism=1))
    monkeypatch.setattr(credentials, "_decoy_hash", lambda: credentials.hash_password("matches no account"))


@pytest.fixture
def attempt(database):
    create_account(database, ADMIN, "rosa", "reviewer", PASSWORD)

    def try_to_sign_in(name="rosa", password=PASSWORD, address="desk 1"):
        try:
            return actor_of(database, OPTIONS, sign_in(database, OPTIONS, name, password, address))
        except SignInError as error:
            return "throttled" if isinstance(error, ThrottledError) else str(error)

    return try_to_sign_in


def test_a_refusal_does_not_say_what_was_wrong(database, attempt):
    create_account(database, ADMIN, "sso@example.org", "viewer", None)
    assert attempt(" Rosa ") == REVIEWER
    refusals = [attempt(password="wrong"), attempt("nobody\0\ud800"), attempt("sso@example.org", "")]
    set_disabled(database, ADMIN, "rosa", True)
    assert {*refusals, attempt()} == {"That name and password do not match."}


def test_guessing_locks_the_name_for_a_while_from_every_address(database, attempt):
    attempt(password="one", address="a")
    attempt(password="two", address="b")
    assert attempt(address="c") == "throttled"
    with database.transaction() as session:
        session.execute(update(SignInAttemptRow).values(at=now() - timedelta(seconds=OPTIONS.sign_in_lock_seconds + 1)))
    assert attempt() == REVIEWER


def test_an_admin_lifts_a_lock_by_setting_a_password(database, attempt):
    assert [attempt(password="wrong") for _ in range(3)][-1] == "throttled"
    set_password(database, ADMIN, "rosa", "another long password")
    assert attempt(password="another long password") == REVIEWER


def test_guesses_sent_all_at_once_are_counted(attempt):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda number: attempt(password=f"guess {number}"), range(8)))
    assert results.count("throttled") == 8 - OPTIONS.sign_in_attempts


def test_one_address_cannot_try_a_password_on_many_names(attempt):
    results = [attempt(f"name-{number}") for number in range(21)]
    assert results.index("throttled") == 20
    assert attempt(address="desk 2") == REVIEWER


def test_changing_ones_password_needs_the_present_one_and_ends_sessions(database, attempt):
    secret = sign_in(database, OPTIONS, "rosa", PASSWORD, "desk 1")
    with pytest.raises(SignInError):
        change_own_password(database, OPTIONS, REVIEWER, "wrong", "another long password")
    change_own_password(database, OPTIONS, REVIEWER, PASSWORD, "another long password")
    assert actor_of(database, OPTIONS, secret) is None
    assert attempt(password="another long password") == REVIEWER
