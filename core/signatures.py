"""Webhook signatures in the Standard Webhooks scheme, so that its libraries in other languages can check them."""

import base64
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from sourcedesk.core.errors import InputError


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, message_id: str, body: bytes, sent_at: float) -> dict[str, str]:
    signature = Webhook(secret).sign(message_id, datetime.fromtimestamp(int(sent_at), UTC), body)
    return {"webhook-id": message_id, "webhook-timestamp": str(int(sent_at)), "webhook-signature": signature}


def check_signature(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """Raise `InputError` unless the holder of the secret sent this body within the last five minutes."""
    try:
        Webhook(secret).verify(body, dict(headers), json_parse=False)
    except (WebhookVerificationError, EmptyWebhookSecretError, ValueError) as error:
        raise InputError(f"The webhook's signature does not match, or it is a replay: {error}.") from None
