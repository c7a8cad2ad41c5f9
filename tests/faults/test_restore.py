"""A restore takes back no erasure, retraction or revocation, and a webhook's receiver is never misled."""

import shutil
import subprocess
from pathlib import Path

import pytest

from sourcedesk.client import read_webhook
from sourcedesk.db.access.accounts import create_account, list_accounts, set_disabled, set_password
from sourcedesk.db.access.passwords import SignInError, sign_in
from sourcedesk.db.access.sessions import identify, start_session
from sourcedesk.db.access.tokens import create_token, revoke_token, token_caller
from sourcedesk.db.engine.backup import back_up, restore
from sourcedesk.db.engine.safety_record import FOLDER, update_record
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.delivery import deliver_due
from sourcedesk.db.outbound.feed import get_outcome, list_announcements
from sourcedesk.db.outbound.webhooks import add_webhook
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.reversal import reopen
from sourcedesk.db.traces.erasure import erase
from sourcedesk.settings import Settings
from tests.db.markers import MARKER, SETTINGS, marker_is_in, work
from tests.db.reviewing import review
from tests.factories import ADMIN, REVIEWER, reload
from tests.lived_in import PASSWORD, order, upload
from tests.postgres import postgres_programs
from tests.web import Receiver

OPTIONS = Settings(**SETTINGS)


def private(name):
    return order(name, right=True, question=f"Where is the order of {MARKER}?")


def retract(database, name):
    reopen(database, REVIEWER, open_answer(database, REVIEWER, OPTIONS, name).seen)


def settle(desk):
    work(desk.database, home=desk.home)
    announce_due(desk.database, OPTIONS)
    deliver_due(desk.database, OPTIONS)
    update_record(desk.database, desk.home)


def take_backup(desk, path):
    if desk.database.is_sqlite:
        back_up(desk.database, ADMIN, path)
    else:
        subprocess.run([postgres_programs() / "pg_dump", "-Fc", "-f", path, desk.url], check=True)


def put_back(desk, path):
    desk.database.close()
    if desk.database.is_sqlite:
        return desk.run("restore", path, check=True)
    subprocess.run([postgres_programs() / "pg_restore", "--clean", "-d", desk.url, path], check=True)
    refused = desk.run("worker", "--until-idle")
    assert (refused.returncode, "restore --finish" in refused.stderr) == (2, True)
    return desk.run("restore", "--finish", check=True)


def test_a_restore_takes_back_no_safety_action(desk, tmp_path):
    database, backup = desk.database, tmp_path / "backup"
    with Receiver() as receiver:
        _, secret = add_webhook(database, ADMIN, receiver.url)
        for name, role in (("ada", "admin"), ("leaver", "reviewer")):
            create_account(database, ADMIN, name, role, None)
        cookie, token = start_session(database, "leaver", OPTIONS), create_token(database, ADMIN, "agent", ["read"])
        rights = ("stays", "retracted", "retracted-later")
        upload(database, *(order(name, right=True) for name in rights), order("overridden"), private("erased"))
        settle(desk)
        upload(database, order("queued", right=True))
        take_backup(desk, backup)

        late = [order("late", right=True), private("late-erased")]
        upload(database, *late, private("late-private"))
        settle(desk)
        for name in ("retracted", "queued", "late"):
            retract(database, name)
        review(database, "overridden", "allow")
        erase(database, ADMIN, ["erased", "late-erased"])
        revoke_token(database, ADMIN, "agent")
        set_disabled(database, ADMIN, "leaver", True)
        settle(desk)
        heard_before = len(receiver.accepted)

        said = put_back(desk, backup).stderr

        assert "Erased 1 trace and withheld 3 answers again" in said
        assert (token_caller(database, token), identify(database, OPTIONS, cookie)) == (None, None)
        assert [account.disabled for account in list_accounts(database, ADMIN)] == [False, True]
        assert upload(database, *late, private("erased")).duplicates == 2
        if database.is_sqlite:
            assert erase(database, ADMIN, ["late-private"]) == 1, "it is only in the file that was set aside"
            assert upload(database, private("late-private")).duplicates == 1
        retract(database, "retracted-later")
        settle(desk)

    assert (marker_is_in(database), check_events(database, ADMIN).problem) == (set(), None)
    held = ("retracted", "retracted-later", "overridden", "queued", "late")
    assert {name: get_outcome(database, ADMIN, name).state for name in held} == dict.fromkeys(held, "held")
    assert get_outcome(database, ADMIN, "stays").released_text
    heard = [read_webhook(secret, *request) for request in receiver.accepted]
    cursors, ids = [each.cursor for each in heard], [headers["webhook-id"] for headers, _ in receiver.accepted]
    assert (cursors, len(set(ids))) == (sorted(set(cursors)), len(ids))
    believed = {each.trace_id: each.type for each in heard if each.type in ("released", "retracted")}
    assert [believed[name] for name in (*held, "stays")] == [*["retracted"] * len(held), "released"]
    assert "released" not in {each.type for each in heard[heard_before:]}
    assert list_announcements(database, ADMIN, after=cursors[heard_before - 1]).decisions == tuple(heard[heard_before:])


def test_sign_in_and_holds_survive_a_damaged_database_and_a_second_restore(sqlite_desk, tmp_path):
    desk, database, backup = sqlite_desk, sqlite_desk.database, tmp_path / "backup"
    upload(database, order("queued", right=True))
    take_backup(desk, backup)
    settle(desk)
    retract(database, "queued")
    create_account(database, ADMIN, "ada", "admin", PASSWORD)
    set_password(database, ADMIN, "ada", f"not {PASSWORD}")
    settle(desk)
    database.close()
    Path(database.where).write_bytes(b"scrambled" * 1000)

    for _ in range(2):
        database.close()
        restore(desk.url, ADMIN, backup, desk.home)
        settle(desk)

        assert (reload(database, "queued").state, identify(database, OPTIONS, None)) == ("held", None)
    assert sign_in(database, OPTIONS, "ada", f"not {PASSWORD}", "")
    with pytest.raises(SignInError):
        sign_in(database, OPTIONS, "ada", PASSWORD, "")


def test_a_backup_from_before_anything_happened_leaves_sign_in_on(sqlite_desk, tmp_path):
    take_backup(sqlite_desk, tmp_path / "backup")
    create_account(sqlite_desk.database, ADMIN, "ada", "admin", None)
    sqlite_desk.database.close()

    restore(sqlite_desk.url, ADMIN, tmp_path / "backup", sqlite_desk.home)

    assert identify(sqlite_desk.database, OPTIONS, None) is None


def test_with_the_disk_lost_it_says_what_it_cannot_know_and_still_repeats_no_cursor(sqlite_desk, tmp_path):
    desk, database = sqlite_desk, sqlite_desk.database
    upload(database, order("a", right=True))
    settle(desk)
    take_backup(desk, tmp_path / "backup")
    upload(database, order("b", right=True))
    settle(desk)
    cursor = list_announcements(database, ADMIN).cursor
    database.close()
    Path(database.where).unlink()
    shutil.rmtree(desk.home / FOLDER)

    said = put_back(desk, tmp_path / "backup").stderr
    retract(database, "a")
    settle(desk)

    assert "No safety record" in said
    assert "sign-in is off" in said
    assert [each.type for each in list_announcements(database, ADMIN, cursor).decisions] == ["decision", "retracted"]
