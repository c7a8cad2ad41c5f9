import base64
import hashlib
import hmac
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from sqlalchemy import select, update

from sourcedesk.client import read_webhook
from sourcedesk.core.errors import InputError
from sourcedesk.core.signatures import new_signing_secret, signed_headers
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.delivery import deliver_due
from sourcedesk.db.outbound.webhooks import add_webhook, list_webhooks, remove_webhook, retry_webhook
from sourcedesk.db.tables.announcements import WebhookRow
from sourcedesk.db.tables.base import now
from tests.factories import ADMIN, add_verified, make_trace
from tests.web import Receiver

OPTIONS = AccessOptions(webhook_retry_seconds=600)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


def release(database, name):
    add_verified(database, make_trace(name), ("supported",))
    announce_due(database, OPTIONS)


def received(receiver, secret):
    return [(each.type, each.trace_id) for each in (read_webhook(secret, *request) for request in receiver.accepted)]


def test_a_webhook_is_sent_what_is_new_once_and_in_order(database, receiver):
    release(database, "earlier")
    _, secret = add_webhook(database, ADMIN, receiver.url)
    release(database, "a")
    release(database, "b")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: deliver_due(database, OPTIONS), range(4)))
    assert received(receiver, secret) == [("verdict", "a"), ("released", "a"), ("verdict", "b"), ("released", "b")]
    assert list_webhooks(database, ADMIN)[0].status == "up to date"


def test_it_can_start_from_a_cursor_and_take_only_some_types(sqlite_database, receiver):
    release(sqlite_database, "earlier")
    webhook_id, secret = add_webhook(sqlite_database, ADMIN, receiver.url, ["released"], after=0)
    deliver_due(sqlite_database, OPTIONS)
    remove_webhook(sqlite_database, ADMIN, webhook_id)
    release(sqlite_database, "later")
    deliver_due(sqlite_database, OPTIONS)
    assert received(receiver, secret) == [("released", "earlier")]


@pytest.mark.parametrize("status", [500, 404, 307])
def test_nothing_overtakes_an_announcement_that_was_not_accepted(sqlite_database, receiver, status):
    database = sqlite_database
    webhook_id, secret = add_webhook(database, ADMIN, receiver.url)
    release(database, "a")
    receiver.status = status
    deliver_due(database, OPTIONS)
    deliver_due(database, OPTIONS)
    assert len(receiver.requests) == 1
    assert list_webhooks(database, ADMIN)[0].status.startswith(f"HTTP {status}; 2 waiting")

    receiver.status = 200
    retry_webhook(database, ADMIN, webhook_id)
    deliver_due(database, OPTIONS)
    assert received(receiver, secret) == [("verdict", "a"), ("released", "a")]
    first_try, second_try, _ = (headers["webhook-id"] for headers, _ in receiver.requests)
    assert first_try == second_try


def test_a_receiver_that_is_gone_is_paused_and_loses_nothing(database, receiver):
    eager = AccessOptions(webhook_retry_seconds=1e-6)
    webhook_id, secret = add_webhook(database, ADMIN, receiver.url)
    receiver.status = 410
    for name in "ab":
        release(database, name)
        deliver_due(database, eager)
    assert len(receiver.requests) == 1
    assert list_webhooks(database, ADMIN)[0].status.startswith("paused after HTTP 410; 4 waiting")

    receiver.status = 200
    retry_webhook(database, ADMIN, webhook_id)
    deliver_due(database, eager)
    assert [name for _, name in received(receiver, secret)] == list("aabb")


@pytest.mark.parametrize(("asked", "seconds"), [("900", 900), ("1e30", 3600), ("0", 600), ("soon", 600)])
def test_a_busy_receiver_is_left_alone_as_long_as_it_asks(sqlite_database, receiver, asked, seconds):
    add_webhook(sqlite_database, ADMIN, receiver.url)
    release(sqlite_database, "a")
    receiver.status, receiver.headers = 429, {"Retry_After": asked}
    deliver_due(sqlite_database, OPTIONS)
    with sqlite_database.read() as session:
        wait = session.scalar(select(WebhookRow.next_attempt_at)) - now()
    assert wait.total_seconds() == pytest.approx(seconds, abs=100)


def test_a_receiver_under_a_private_authority_is_reached_once_that_is_trusted(sqlite_database, tmp_path, monkeypatch):
    authority, context, receiver = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Receiver()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ours.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "another.pem")
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    webhook_id, _ = add_webhook(sqlite_database, ADMIN, receiver.url.replace("http", "https"))
    release(sqlite_database, "a")
    with receiver:
        for name, status in [("absent", "cannot be used"), ("another", "not trusted"), ("ours", "up to date")]:
            assert receiver.accepted == []
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / f"{name}.pem"))
            retry_webhook(sqlite_database, ADMIN, webhook_id)
            deliver_due(sqlite_database, OPTIONS)
            assert status in list_webhooks(sqlite_database, ADMIN)[0].status
    assert len(receiver.accepted) == 2


def test_a_receiver_that_is_down_holds_up_no_other(sqlite_database, receiver):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        add_webhook(sqlite_database, ADMIN, f"http://127.0.0.1:{not_listening.getsockname()[1]}/")
        add_webhook(sqlite_database, ADMIN, receiver.url)
        release(sqlite_database, "a")
        deliver_due(sqlite_database, OPTIONS)
    standing = [(webhook.last_error, webhook.waiting) for webhook in list_webhooks(sqlite_database, ADMIN)]
    assert standing == [("ConnectError", 2), (None, 0)]


def test_the_turn_of_a_sender_that_died_is_taken_over(sqlite_database, receiver):
    add_webhook(sqlite_database, ADMIN, receiver.url)
    release(sqlite_database, "a")
    with sqlite_database.transaction() as session:
        session.execute(update(WebhookRow).values(sender="a dead process", next_attempt_at=now()))
    deliver_due(sqlite_database, OPTIONS)
    assert len(receiver.accepted) == 2


def test_a_request_is_signed_as_standard_webhooks_prescribes_and_holds_no_text(sqlite_database, receiver):
    _, secret = add_webhook(sqlite_database, ADMIN, receiver.url)
    release(sqlite_database, "a")
    deliver_due(sqlite_database, OPTIONS)
    headers, body = receiver.accepted[-1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body.decode()}".encode()
    expected = hmac.new(base64.b64decode(secret[len("whsec_") :]), signed, hashlib.sha256).digest()
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"
    assert b"refund" not in body


def test_a_forged_changed_or_old_request_is_refused():
    secret, body = new_signing_secret(), b"{}"
    for headers, cause in [
        ({}, "Missing"),
        (signed_headers(new_signing_secret(), "msg_1", body, time.time()), "No matching"),
        (signed_headers(secret, "msg_1", b"[]", time.time()), "No matching"),
        (signed_headers(secret, "msg_1", body, time.time() - 3600), "too old"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_webhook(secret, headers, body)


@pytest.mark.parametrize(
    "url", ["", "receiver.invalid", "ftp://receiver.invalid", "https://a:b@receiver.invalid", "http://x.invalid:99999"]
)
def test_a_url_that_cannot_be_used_is_refused(sqlite_database, url):
    with pytest.raises(InputError, match="URL"):
        add_webhook(sqlite_database, ADMIN, url)
