"""A restore takes back no erasure, retraction or revocation, and a webhook's receiver is never misled."""

import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from sourcedesk.client import read_webhook
from sourcedesk.core.knowledge import Document
from sourcedesk.db.access.accounts import create_account, list_accounts, set_disabled, set_password
from sourcedesk.db.access.passwords import SignInError, sign_in
from sourcedesk.db.access.sessions import identify, start_session
from sourcedesk.db.access.tokens import create_token, revoke_token, token_caller
from sourcedesk.db.calibrations.activation import activate, in_force, roll_back, switch_policy
from sourcedesk.db.calibrations.adapters import delete_adapter
from sourcedesk.db.calibrations.candidates import Adapter
from sourcedesk.db.engine.backup import back_up, restore
from sourcedesk.db.engine.safety_record import FOLDER, update_record
from sourcedesk.db.events.audit import check_events, list_events
from sourcedesk.db.knowledge.documents import add_document, describe, last_day_of, list_documents
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.delivery import deliver_due
from sourcedesk.db.outbound.feed import get_outcome, list_announcements
from sourcedesk.db.outbound.webhooks import add_webhook
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.entries import leave_desk
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.reversal import reopen
from sourcedesk.db.spans.receiving import receive_spans
from sourcedesk.db.tables.base import now
from sourcedesk.db.traces.erasure import erase, erase_expired
from sourcedesk.db.traces.outcomes import reverify
from sourcedesk.settings import Settings
from tests.db.markers import MARKER, SETTINGS, marker_is_in, tables_with_marker, work
from tests.db.reviewing import MODELS, review
from tests.db.reviewing import OPTIONS as VERIFIER_OPTIONS
from tests.db.test_calibrations import save
from tests.factories import ADMIN, REVIEWER, add_verified, make_trace, reload
from tests.lived_in import PASSWORD, order, upload
from tests.postgres import postgres_programs
from tests.spans import TRACE_ID, agent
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


def restored(desk, backup):
    update_record(desk.database, desk.home)
    desk.database.close()
    return restore(desk.url, ADMIN, backup, desk.home)


def test_work_that_a_restore_loses_still_keeps_the_verifier_from_releasing(sqlite_desk, tmp_path):
    database = sqlite_desk.database
    for name in ("labelled", "untouched"):
        add_verified(database, make_trace(name))
    take_backup(sqlite_desk, tmp_path / "backup")
    seen = open_answer(database, REVIEWER, OPTIONS, "labelled").seen
    save_work(database, REVIEWER, OPTIONS, seen, Work(labels=[GivenLabel(0, 7, "contradicted")]))
    leave_desk(database, REVIEWER)

    restored(sqlite_desk, tmp_path / "backup")
    reverify(database, ADMIN, None)
    work(database)

    assert [reload(database, name).state for name in ("labelled", "untouched")] == ["held", "released"]


def test_a_replaced_document_and_a_looser_policy_do_not_come_back(sqlite_desk, tmp_path):
    database, today = sqlite_desk.database, now().date()
    for name in ("refunds", "hours"):
        add_document(database, ADMIN, Document(name, "Refunds take 30 days.", ""))
    take_backup(sqlite_desk, tmp_path / "backup")
    add_document(database, ADMIN, Document("refunds", "Refunds take 14 days.", ""))
    describe(database, ADMIN, "hours", owner="ada", last_day=today + timedelta(days=1))
    switch_policy(database, ADMIN, OPTIONS, "strict")

    assert restored(sqlite_desk, tmp_path / "backup").replaced_documents == ["refunds"]

    listed = [(each.status, last_day_of(each.latest)) for each in list_documents(database, ADMIN)]
    assert listed == [("in force", today + timedelta(days=1)), ("withdrawn", None)]
    assert in_force(database, OPTIONS).policy == "strict"


def test_an_adapter_that_was_deleted_is_not_in_force_again(sqlite_desk, tmp_path):
    database = sqlite_desk.database
    name = save(database, 0.6, Adapter(MARKER.encode(), []), models=MODELS | {"adapter": "own"})
    activate(database, ADMIN, VERIFIER_OPTIONS, name)
    take_backup(sqlite_desk, tmp_path / "backup")
    roll_back(database, ADMIN)
    delete_adapter(database, ADMIN, VERIFIER_OPTIONS, name)

    restored(sqlite_desk, tmp_path / "backup")

    assert (in_force(database, OPTIONS).activated, tables_with_marker(database)) == (False, set())


def test_an_erased_turn_that_the_backup_holds_only_as_spans_or_in_a_later_turn_stays_gone(sqlite_desk, tmp_path):
    database, answer = sqlite_desk.database, f"{MARKER} is on the Pro plan."
    said = [{"role": "user", "content": "Can I get a refund?"}, {"role": "assistant", "content": answer}]
    upload(database, order("later", conversation=said))
    receive_spans(database, ADMIN, [agent(answer)], OPTIONS, OPTIONS)
    take_backup(sqlite_desk, tmp_path / "backup")
    work(database)
    erase(database, ADMIN, [TRACE_ID])

    restored(sqlite_desk, tmp_path / "backup")
    work(database)

    assert marker_is_in(database) - {str(tmp_path / "backup")} == set()


def test_what_retention_erased_is_not_taken_for_a_request_afterwards(sqlite_desk, tmp_path):
    database = sqlite_desk.database
    upload(database, private("old"))
    take_backup(sqlite_desk, tmp_path / "backup")
    erase_expired(database, ADMIN, 0)

    assert restored(sqlite_desk, tmp_path / "backup").erased == 1

    assert [event.details["cause"] for event in list_events(database, ADMIN, kind="erased")] == ["retention"]
