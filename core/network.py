"""What every HTTP caller here shares."""

import ipaddress
import math
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def http_client(url: str, *, use_proxy: bool = True, **options: Any) -> httpx.Client:
    """A client for `url` that follows no redirect, and sends nothing meant for this machine to a proxy.

    It trusts the authorities in `SSL_CERT_FILE` or `SSL_CERT_DIR`, which httpx would drop along with the proxy.
    Raises `OSError` where that file cannot be used.
    """
    address = httpx.URL(url)
    return httpx.Client(
        verify=httpx.create_ssl_context() if address.scheme == "https" else True,
        trust_env=use_proxy and not is_loopback(address.host),
        follow_redirects=False,
        **options,
    )


def failure_cause(error: Exception) -> str:
    """Why a request got no answer. The error's own message may quote the address, which may hold a key."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted (SSL_CERT_FILE names a private authority)"
    if isinstance(error, OSError):
        return f"SSL_CERT_FILE cannot be used ({type(error).__name__})"
    return type(error).__name__


def retry_after(response: httpx.Response) -> float | None:
    """The seconds that the server asks to be left alone. Its header holds either a number or a date."""
    value = response.headers.get("Retry-After", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            moment = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else None
