"""The webhooks that an admin has set."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

import httpx
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.core.outcomes import AnnouncementType
from sourcedesk.core.signatures import new_signing_secret
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.tables.announcements import AnnouncementRow, WebhookRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.scope import within

ANNOUNCEMENT_TYPES: tuple[AnnouncementType, ...] = get_args(AnnouncementType)


@dataclass(frozen=True)
class Webhook:
    id: int
    url: str
    types: tuple[str, ...]
    cursor: int
    waiting: int
    failures: int
    last_error: str | None
    paused: bool

    @property
    def status(self) -> str:
        if self.paused:
            return f"paused after {self.last_error}; {self.waiting:,} waiting until it is retried"
        if self.failures:
            return f"{self.last_error}; {self.waiting:,} waiting after {self.failures:,} failed tries"
        return f"{self.waiting:,} waiting" if self.waiting else "up to date"


def add_webhook(
    database: Database, actor: Actor, url: str, types: Collection[str] = ANNOUNCEMENT_TYPES, after: int | None = None
) -> tuple[int, str]:
    """Returns its id and its signing secret. It is sent what follows the cursor `after`: by default, what is new."""
    actor.require("admin")
    wanted = [kind for kind in ANNOUNCEMENT_TYPES if kind in types]
    if not wanted or not set(types) <= set(wanted):
        raise InputError(f"A webhook needs one or more of the types {', '.join(ANNOUNCEMENT_TYPES)}.")
    webhook = WebhookRow(url=_usable_url(url), secret=new_signing_secret(), types=wanted, created_by=actor.name)
    with database.transaction() as session:
        latest = session.scalar(select(func.max(AnnouncementRow.id))) or 0
        webhook.cursor = latest if after is None else min(after, latest)
        session.add(webhook)
        session.flush()
        # The rest of a URL often holds a key of the receiver's.
        details = {"webhook": webhook.id, "host": httpx.URL(webhook.url).host}
        record_event(session, actor, "webhook_added", details=details)
    return webhook.id, webhook.secret


def list_webhooks(database: Database, actor: Actor) -> list[Webhook]:
    actor.require("admin")
    with database.read() as session:
        return [_described(session, row) for row in session.scalars(select(WebhookRow).order_by(WebhookRow.id)).all()]


def remove_webhook(database: Database, actor: Actor, webhook_id: int) -> None:
    actor.require("admin")
    with database.transaction() as session:
        session.delete(_get(session, webhook_id))
        record_event(session, actor, "webhook_removed", details={"webhook": webhook_id})


def retry_webhook(database: Database, actor: Actor, webhook_id: int) -> None:
    """Cut the wait after a failure short, and end a pause."""
    actor.require("admin")
    with database.transaction() as session:
        webhook = _get(session, webhook_id)
        webhook.paused_at = None
        if webhook.sender is None:
            webhook.next_attempt_at = now()


def _get(session: Session, webhook_id: int) -> WebhookRow:
    if webhook := session.get(WebhookRow, webhook_id):
        return webhook
    raise NotFoundError(f"There is no webhook {webhook_id}.")


def _described(session: Session, row: WebhookRow) -> Webhook:
    waiting, paused = _waiting(session, row), row.paused_at is not None
    return Webhook(row.id, row.url, tuple(row.types), row.cursor, waiting, row.failures, row.last_error, paused)


def _waiting(session: Session, webhook: WebhookRow) -> int:
    unsent = select(func.count()).where(AnnouncementRow.id > webhook.cursor, AnnouncementRow.type.in_(webhook.types))
    with within(session, webhook.project_id):
        return session.scalar(unsent) or 0


def _usable_url(url: str) -> str:
    try:
        parsed = httpx.URL(url.strip())
        usable = parsed.scheme in ("http", "https") and bool(parsed.host) and 0 < (parsed.port or 80) < 2**16
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise InputError("A webhook's URL must look like https://host/path.")
    if parsed.userinfo:
        raise InputError("A webhook's URL cannot hold a password. The receiver should check the signature instead.")
    return str(parsed)
