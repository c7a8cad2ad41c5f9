"""Requests to an OpenAI-compatible server. No error's message quotes a key, or a request or reply with trace text."""

import json
import logging
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import SecretStr
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.language_options import LanguageOptions
from sourcedesk.core.network import failure_cause, http_client, retry_after

logger = logging.getLogger(__name__)

_WORTH_RETRYING = frozenset({408, 409, 425, 429, 500, 502, 503, 504, 529})
_REFUSALS = frozenset({400, 403, 413, 422})
_ADVICE = {401: " Check the key.", 403: " Check the key.", 404: " Check the address and the model's name."}
_LARGEST_REPLY = 64 * 2**20
_LONGEST_QUOTE = 300
_FIRST_PAUSE = 0.5
# Rate limits count by the minute, and the default three pauses then outlast one.
_FIRST_PAUSE_WHEN_LIMITED = 10.0


class EndpointError(ModelError):
    def __init__(self, message: str, explanation: str = "") -> None:
        super().__init__(message)
        self.explanation = explanation
        """The server's own words. They may quote the request, so they are kept out of the message."""


class RefusedRequestError(EndpointError):
    """The server understood the request and will not serve it in this form."""


class UnreachableError(EndpointError):
    """The failure may pass. A caller gets it once waiting and trying again have not helped."""

    def __init__(
        self, message: str, explanation: str = "", asked_wait: float | None = None, first_pause: float = _FIRST_PAUSE
    ) -> None:
        super().__init__(message, explanation)
        self.asked_wait, self.first_pause = asked_wait, first_pause


@contextmanager
def quoting_the_server() -> Iterator[None]:
    """For requests that hold no trace text: a failure then says what the server said."""
    try:
        yield
    except EndpointError as error:
        words = " ".join(error.explanation.split())[:_LONGEST_QUOTE]
        raise ModelError(f"{error} It said: {words}" if words else str(error)) from None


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
        self.url, _, self._query = url.partition("?")
        self._options, self._key, self._sleep = options, key, sleep
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key.get_secret_value()}"
        if key and self._query:
            # Only Azure's deployments take a query, and they look for a key here.
            headers["api-key"] = key.get_secret_value()
        try:
            self._http = http_client(url, headers=headers, timeout=options.endpoint_timeout)
        except (OSError, httpx.InvalidURL) as error:
            raise ModelError(f"The endpoint {self.url} cannot be used: {failure_cause(error)}.") from None
        weakref.finalize(self, self._http.close)

    def post(self, path: str, body: dict[str, Any]) -> Any:
        """The JSON reply, after at most `endpoint_retries` further tries."""
        return Retrying(
            retry=retry_if_exception(self._is_worth_waiting_for),
            stop=stop_after_attempt(self._options.endpoint_retries + 1),
            wait=self._pause,
            before_sleep=lambda tries: logger.info("%s Trying again in %.1f s.", _failure(tries), tries.upcoming_sleep),
            sleep=self._sleep,
            reraise=True,
        )(self._post_once, path, body)

    def _is_worth_waiting_for(self, error: BaseException) -> bool:
        return isinstance(error, UnreachableError) and (error.asked_wait or 0) <= self._options.endpoint_longest_wait

    def _pause(self, tries: RetryCallState) -> float:
        error = _failure(tries)
        own = min(error.first_pause * 2.0 ** (tries.attempt_number - 1), self._options.endpoint_longest_wait)
        return own if error.asked_wait is None else error.asked_wait

    def _post_once(self, path: str, body: dict[str, Any]) -> Any:
        # A lone surrogate is not UTF-8, and servers refuse its escaped form too.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        timeout = self._options.endpoint_timeout
        deadline = time.monotonic() + timeout
        try:
            with self._http.stream("POST", f"{self.url}/{path}", params=self._query, content=content) as response:
                reply = self._read(response, deadline)
        except httpx.TimeoutException:
            raise UnreachableError(f"The endpoint {self.url} did not answer within {timeout:g} seconds.") from None
        except httpx.HTTPError as error:
            raise UnreachableError(f"The endpoint {self.url} could not be reached: {failure_cause(error)}.") from None
        if not response.is_success:
            raise self._error(response, reply.decode(errors="replace"))
        try:
            return json.loads(reply)
        except (ValueError, RecursionError):
            raise ModelError(f"The endpoint {self.url} did not answer with JSON.") from None

    def _error(self, response: httpx.Response, explanation: str) -> EndpointError:
        status = response.status_code
        message = f"The endpoint {self.url} answered with status {status}.{_ADVICE.get(status, '')}"
        if status == httpx.codes.UNAUTHORIZED:
            # Some servers quote a part of the key here.
            return EndpointError(message)
        if self._key:
            explanation = explanation.replace(self._key.get_secret_value(), "…")
        if status not in _WORTH_RETRYING:
            return (RefusedRequestError if status in _REFUSALS else EndpointError)(message, explanation)
        if wait := retry_after(response):
            message += f" It asks for a wait of {wait:.0f} seconds."
        is_limited = status == httpx.codes.TOO_MANY_REQUESTS
        return UnreachableError(message, explanation, wait, _FIRST_PAUSE_WHEN_LIMITED if is_limited else _FIRST_PAUSE)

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


def _failure(tries: RetryCallState) -> UnreachableError:
    error = tries.outcome and tries.outcome.exception()
    assert isinstance(error, UnreachableError)
    return error
