"""Sends the feed to each webhook: in order, at least once, and for as long as it takes.

Order matters, since a `released` that arrived after its `retracted` would be believed. All progress is in the
webhook's row, so any process carries on where another stopped.
"""

import logging
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import NamedTuple

import httpx
from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.network import failure_cause, http_client, retry_after
from sourcedesk.core.outcomes import Announcement
from sourcedesk.core.signatures import signed_headers
from sourcedesk.core.version import VERSION
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.outbound.feed import announcements_after
from sourcedesk.db.projects.registry import read_projects
from sourcedesk.db.tables.announcements import WebhookRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.scope import within

log = logging.getLogger(__name__)

LONGEST_WAIT_SECONDS = 600
_LONGEST_ASKED_WAIT_SECONDS = 3600
_TURN_SECONDS = 5
_TURN_SIZE = 500


class _Failure(NamedTuple):
    cause: str
    asked_wait: float = 0
    is_gone: bool = False


def deliver_due(database: Database, options: AccessOptions) -> None:
    """Give one turn to each webhook, of any project, that has something waiting. Many processes may call it at once."""
    with database.across_projects().read() as session:
        projects = {project.id: project for project in read_projects(session)}
        active = select(WebhookRow).where(WebhookRow.paused_at.is_(None))
        rested = session.scalars(active.where(WebhookRow.next_attempt_at <= now())).all()
        due = {
            webhook.id: database.within(projects[webhook.project_id])
            for webhook in rested
            if _has_news(session, webhook)
        }
    if due:
        with ThreadPoolExecutor(len(due), "webhook") as pool:
            list(pool.map(lambda webhook_id: _take_turn(due[webhook_id], options, webhook_id), due))


def _has_news(session: Session, webhook: WebhookRow) -> bool:
    with within(session, webhook.project_id):
        return bool(announcements_after(session, webhook.cursor, 1, webhook.types))


def _take_turn(database: Database, options: AccessOptions, webhook_id: int) -> None:
    sender = uuid.uuid4().hex
    with database.transaction() as session:
        webhook = session.get(WebhookRow, webhook_id)
        if webhook is None or webhook.paused_at or webhook.next_attempt_at > now():
            return
        # The time-out applies to connecting, writing and reading, each.
        longest_turn = timedelta(seconds=_TURN_SECONDS + 3 * options.webhook_timeout_seconds)
        webhook.sender, webhook.next_attempt_at = sender, now() + longest_turn
        waiting = announcements_after(session, webhook.cursor, _TURN_SIZE, webhook.types)

    cursor, failure = _send_in_order(webhook, waiting, options.webhook_timeout_seconds)

    with database.transaction() as session:
        webhook = session.get(WebhookRow, webhook_id)
        if webhook is None or webhook.sender != sender:
            return
        earlier_failures = webhook.failures if cursor == webhook.cursor else 0
        wait = _wait_after(failure, earlier_failures, options) if failure else 0
        webhook.cursor, webhook.sender = cursor, None
        webhook.failures, webhook.last_error = (earlier_failures + 1, failure.cause) if failure else (0, None)
        webhook.next_attempt_at = now() + timedelta(seconds=wait)
        if failure and failure.is_gone:
            webhook.paused_at = now()
            record_event(session, SYSTEM, "webhook_paused", details={"webhook": webhook_id})
    if failure:
        retry = {"paused": True} if failure.is_gone else {"retry_seconds": wait}
        log.warning("a webhook delivery failed", extra={"webhook": webhook_id, "cause": failure.cause, **retry})


def _wait_after(failure: _Failure, earlier_failures: int, options: AccessOptions) -> float:
    own: float = min(options.webhook_retry_seconds * 2 ** min(earlier_failures, 20), LONGEST_WAIT_SECONDS)
    return max(own, min(failure.asked_wait, _LONGEST_ASKED_WAIT_SECONDS))


def _send_in_order(webhook: WebhookRow, waiting: list[Announcement], timeout: float) -> tuple[int, _Failure | None]:
    """The cursor of the last announcement that was accepted, and why the next one was not."""
    cursor, deadline = webhook.cursor, time.monotonic() + _TURN_SECONDS
    headers = {"Content-Type": "application/json", "User-Agent": f"Sourcedesk/{VERSION}"}
    try:
        with http_client(webhook.url, use_proxy=False, headers=headers, timeout=timeout) as http:
            for announcement in waiting:
                if failure := _send(http, webhook, announcement):
                    return cursor, failure
                cursor = announcement.cursor
                if time.monotonic() > deadline:
                    break
    except (httpx.HTTPError, UnicodeError, OSError) as error:
        return cursor, _Failure(failure_cause(error))
    return cursor, None


def _send(http: httpx.Client, webhook: WebhookRow, announcement: Announcement) -> _Failure | None:
    body = announcement.to_json().encode()
    headers = signed_headers(webhook.secret, f"msg_{announcement.cursor}", body, time.time())
    # Streamed, so that the reply's body is never read however large it is.
    with http.stream("POST", webhook.url, content=body, headers=headers) as response:
        if response.is_success:
            return None
        status = response.status_code
        return _Failure(f"HTTP {status}", retry_after(response) or 0, is_gone=status == httpx.codes.GONE)
