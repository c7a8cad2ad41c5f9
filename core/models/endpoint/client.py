"""Requests to an OpenAI-compatible server. No error raised here quotes a key, a request or a reply."""

import ipaddress
import json
import logging
import math
import time
import weakref
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx
from pydantic import SecretStr

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.language_options import LanguageOptions

logger = logging.getLogger(__name__)

_WORTH_RETRYING = frozenset({408, 409, 425, 429, 500, 502, 503, 504, 529})
_ADVICE = {401: "Check the key.", 403: "Check the key.", 404: "Check the address and the model's name."}
_LARGEST_REPLY = 64 * 2**20
_FIRST_PAUSE = 0.5


class RefusedRequestError(ModelError):
    """The server understood the request and will not serve it in this form."""


class UnreachableError(ModelError):
    """Waiting and trying again did not help."""


class _PassingError(Exception):
    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class EndpointClient:
    def __init__(
        self,
        options: LanguageOptions,
        url: str | None,
        key: SecretStr | None,
        *,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        if url is None:
            raise ModelError("A model named `endpoint:…` needs an address: set SOURCEDESK_ENDPOINT_URL.")
        self.url = url
        self._options = options
        self._sleep = sleep
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            timeout=options.endpoint_timeout,
            # Either would take trace text to a host that nobody configured for it.
            follow_redirects=False,
            trust_env=not _is_loopback(url),
        )
        weakref.finalize(self, self._http.close)

    def post(self, path: str, body: dict[str, Any]) -> Any:
        """The JSON reply, after at most `endpoint_retries` further tries."""
        tries = 0
        while True:
            tries += 1
            try:
                return self._post_once(path, body)
            except _PassingError as error:
                self._wait_to_retry(error, tries)

    def _wait_to_retry(self, error: _PassingError, tries: int) -> None:
        longest = self._options.endpoint_longest_wait
        if tries > self._options.endpoint_retries:
            raise UnreachableError(f"The endpoint {self.url} {error} (try {tries} of {tries}).") from None
        pause = min(_FIRST_PAUSE * 2 ** (tries - 1), longest) if error.retry_after is None else error.retry_after
        if pause > longest:
            message = f"The endpoint {self.url} {error}, and asks for a wait of {pause:.0f} seconds."
            raise UnreachableError(message) from None
        logger.info("The endpoint %s %s; trying again in %.1f s", self.url, error, pause)
        self._sleep(pause)

    def _post_once(self, path: str, body: dict[str, Any]) -> Any:
        # A lone surrogate is not UTF-8, and servers refuse its escaped form too.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        deadline = time.monotonic() + self._options.endpoint_timeout
        try:
            with self._http.stream(
                "POST", f"{self.url}/{path}", content=content, headers={"Content-Type": "application/json"}
            ) as response:
                self._require_success(response)
                reply = self._read(response, deadline)
        except httpx.TimeoutException:
            raise _PassingError(f"did not answer within {self._options.endpoint_timeout:g} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _PassingError(f"could not be reached: {type(error).__name__}") from None
        try:
            return json.loads(reply)
        except (ValueError, RecursionError):
            raise ModelError(f"The endpoint {self.url} did not answer with JSON.") from None

    def _require_success(self, response: httpx.Response) -> None:
        status = response.status_code
        if status in _WORTH_RETRYING:
            raise _PassingError(f"answered with status {status}", _seconds(response.headers.get("Retry-After")))
        if not response.is_success:
            kind = RefusedRequestError if status in (400, 422) else ModelError
            raise kind(f"The endpoint {self.url} answered with status {status}. {_ADVICE.get(status, '')}".strip())

    def _read(self, response: httpx.Response, deadline: float) -> bytearray:
        reply = bytearray()
        for chunk in response.iter_bytes():
            reply += chunk
            # httpx times each read alone, so a server that trickles would never time out.
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("")
            if len(reply) > _LARGEST_REPLY:
                raise ModelError(f"The endpoint {self.url} sent more than {_LARGEST_REPLY // 2**20} MB.")
        return reply


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After holds either a number of seconds or a date."""
    if retry_after is None:
        return None
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            moment = parsedate_to_datetime(retry_after)
        except ValueError:
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
