"""A client of the HTTP API, for agents. It imports no model, database or web framework."""

import dataclasses
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.network import failure_cause, http_client, retry_after
from sourcedesk.core.outcomes import Announcement, AnnouncementPage, Outcome, Payload, Receipt, WaitUntil
from sourcedesk.core.signatures import check_signature
from sourcedesk.core.trace import Trace

__all__ = ["Announcement", "ApiError", "Client", "Outcome", "read_webhook"]

DEFAULT_URL = "http://127.0.0.1:8501"
_RESPONSE_SECONDS = 60
_ATTEMPTS = 3
_LONGEST_PAUSE_SECONDS = 10

Recording = Trace | Mapping[str, Any] | Sequence[Any]
"""A trace, or a conversation as its provider or framework has it, such as a list of messages."""

_Reply = TypeVar("_Reply", bound=Payload)


class ApiError(SourcedeskError):
    """The server refused a request, or could not be reached (`status` is then None)."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """`url` and `token` default to `SOURCEDESK_URL` and `SOURCEDESK_TOKEN`."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._url = (url or os.environ.get("SOURCEDESK_URL") or DEFAULT_URL).rstrip("/")
        token = token or os.environ.get("SOURCEDESK_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else None
        self._http = http_client(self._url, base_url=f"{self._url}/api/v1", headers=headers)

    def submit(self, *traces: Recording) -> list[str]:
        """Queue traces and return their ids. If one is refused, `ApiError` says why and the others are kept."""
        body = "\n".join(map(_as_json, traces))
        return [each.trace_id for each in self._call(Receipt, "POST", "/traces", body=body).accepted]

    def gate(self, trace: Recording, timeout: float = 30, until: WaitUntil = "verdict") -> Outcome:
        """Submit a conversation and wait for the verdict on its last reply, or for its review too.

        Send only `released_text`. When time runs out the outcome is still `queued` or `held`, and has none.
        """
        return self._call(Outcome, "POST", "/gate", body=_as_json(trace), wait=timeout, until=until)

    def get(self, trace_id: str, wait: float = 0, until: WaitUntil = "verdict") -> Outcome:
        # Dots are escaped too, or an id of ".." would be read as a step up the path.
        path = "/traces/" + quote(trace_id, safe="", errors="surrogatepass").replace(".", "%2E")
        return self._call(Outcome, "GET", path, wait=wait, until=until)

    def decisions(self, after: int = 0) -> Iterator[Announcement]:
        """Everything announced since the cursor `after`, oldest first."""
        while True:
            page = self._call(AnnouncementPage, "GET", "/decisions", after=after)
            yield from page.decisions
            if not page.more:
                return
            after = page.cursor

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, shape: type[_Reply], method: str, path: str, body: str | None = None, **query: Any) -> _Reply:
        """Every route is idempotent, so a busy server is simply asked again."""
        timeout = _RESPONSE_SECONDS + query.get("wait", 0)
        retrying = Retrying(
            retry=retry_if_result(lambda response: response.status_code in (429, 503)),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            retry_error_callback=_last_response,
        )
        try:
            response = retrying(self._http.request, method, path, content=body, params=query, timeout=timeout)
        except httpx.HTTPError as error:
            raise ApiError(f"Sourcedesk at {self._url} did not answer: {failure_cause(error)}.") from None
        return _read(response, shape)


def read_webhook(secret: str, headers: Mapping[str, str], body: bytes) -> Announcement:
    """The announcement in a webhook request. Raises `InputError` if its signature is wrong or old."""
    check_signature(secret, headers, body)
    return Announcement.model_validate(json.loads(body))


def _last_response(tries: RetryCallState) -> httpx.Response:
    assert tries.outcome is not None
    response: httpx.Response = tries.outcome.result()
    return response


def _pause(tries: RetryCallState) -> float:
    asked = retry_after(_last_response(tries))
    return min(tries.attempt_number if asked is None else asked, _LONGEST_PAUSE_SECONDS)


def _as_json(recording: Recording) -> str:
    return json.dumps(recording, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, Trace):
        return value.to_dict()
    if isinstance(value, BaseModel):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return dict(value) if isinstance(value, Mapping) else str(value)


def _read(response: httpx.Response, shape: type[_Reply]) -> _Reply:
    status = response.status_code
    try:
        content = json.loads(response.content)
    except ValueError:
        raise ApiError(f"The server answered {status}, and not with JSON.", status) from None
    try:
        if response.is_success:
            return shape.model_validate(content)
        if isinstance(content, dict) and "detail" in content:
            raise ApiError(str(content["detail"]), status)
        refused = Receipt.model_validate(content).refused
    except ValidationError:
        raise ApiError(f"The server answered {status}, and not as Sourcedesk does.", status) from None
    raise ApiError("; ".join(f"{each.location}: {each.cause}" for each in refused), status)
