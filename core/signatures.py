"""Webhook signatures in the Standard Webhooks scheme, so that its libraries in other languages can check them."""

import base64
import hmac
import secrets
import time
from collections.abc import Mapping

from sourcedesk.core.errors import InputError

_SECRET_PREFIX = "whsec_"
TOLERANCE_SECONDS = 300


def new_signing_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(digest).decode()


def signed_headers(secret: str, message_id: str, body: bytes, sent_at: float) -> dict[str, str]:
    timestamp = str(int(sent_at))
    signature = _signature(secret, message_id, timestamp, body)
    return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": signature}


def check_signature(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """Raise `InputError` unless the holder of the secret sent this body within the last five minutes."""
    given = {name.lower(): value for name, value in headers.items()}
    timestamp = given.get("webhook-timestamp", "")
    expected = _signature(secret, given.get("webhook-id", ""), timestamp, body).encode()
    if not any(hmac.compare_digest(expected, each.encode()) for each in given.get("webhook-signature", "").split()):
        raise InputError("The webhook's signature does not match.")
    if abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        raise InputError("The webhook's timestamp is too far from now; it may be a replay.")
