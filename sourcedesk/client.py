"""A client of the HTTP API, for agents and for review tools. It imports no model, database or web framework."""

import dataclasses
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from sourcedesk.core.desk import ClaimLabel, DeskAnswer, DeskRepair, QueueListing
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.network import failure_cause, http_client, retry_after
from sourcedesk.core.outcomes import Announcement, AnnouncementPage, Outcome, Payload, Submission, WaitUntil
from sourcedesk.core.receipts.receipt import Receipt
from sourcedesk.core.signatures import check_signature
from sourcedesk.core.trace import Trace

__all__ = [
    "Announcement",
    "ApiError",
    "ClaimLabel",
    "Client",
    "DeskAnswer",
    "DeskRepair",
    "Outcome",
    "Receipt",
    "read_webhook",
]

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
    """`url` and `token` default to `SOURCEDESK_URL` and `SOURCEDESK_TOKEN`.

    A token works in its own project, so `project` is needed only with none.
    """

    def __init__(self, url: str | None = None, token: str | None = None, project: str | None = None) -> None:
        self._url = (url or os.environ.get("SOURCEDESK_URL") or DEFAULT_URL).rstrip("/")
        token = token or os.environ.get("SOURCEDESK_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else None
        self._http = http_client(
            self._url, base_url=f"{self._url}/api/v1", headers=headers, params={"project": project} if project else None
        )

    def submit(self, *traces: Recording) -> list[str]:
        """Queue traces and return their ids. If one is refused, `ApiError` says why and the others are kept."""
        body = "\n".join(map(_as_json, traces))
        return [each.trace_id for each in self._call(Submission, "POST", "/traces", body=body).accepted]

    def gate(
        self, trace: Recording, timeout: float = 30, until: WaitUntil = "verdict", *, repair: bool = False
    ) -> Outcome:
        """Submit a conversation and wait for the verdict on its last reply, or for its review too.

        Send only `released_text`. When time runs out the outcome is still `queued` or `held`, and has none.
        With `repair`, a held answer comes with a proposed text, and with its faults in words for a second try.
        """
        return self._call(Outcome, "POST", "/gate", body=_as_json(trace), wait=timeout, until=until, repair=repair)

    def get(self, trace_id: str, wait: float = 0, until: WaitUntil = "verdict") -> Outcome:
        return self._call(Outcome, "GET", f"/traces/{_escaped(trace_id)}", wait=wait, until=until)

    def receipt(self, trace_id: str) -> Receipt:
        return self._call(Receipt, "GET", f"/receipts/{_escaped(trace_id)}")

    def receipt_page(self, trace_id: str) -> str:
        """The receipt as one self-contained page of HTML."""
        return b"".join(self._download(f"/receipts/{_escaped(trace_id)}", format="html")).decode()

    def decisions(self, after: int = 0) -> Iterator[Announcement]:
        """Everything announced since the cursor `after`, oldest first."""
        while True:
            page = self._call(AnnouncementPage, "GET", "/decisions", after=after)
            yield from page.decisions
            if not page.more:
                return
            after = page.cursor

    def queue(self, page: int = 1, **filters: Any) -> QueueListing:
        """The filters are those in the Queue page's address. By default, the answers that wait for review."""
        return self._call(QueueListing, "GET", "/queue", page=page, **filters)

    def answer(self, trace_id: str) -> DeskAnswer:
        """An answer to review. Each step takes it as last read, and fails with status 409 if it has moved on."""
        return self._call(DeskAnswer, "GET", f"/answers/{_escaped(trace_id)}")

    def label(self, answer: DeskAnswer, *labels: ClaimLabel, removed: Sequence[ClaimLabel] = ()) -> DeskAnswer:
        return self._on_answer(DeskAnswer, answer, "labels", labels=labels, removed=removed)

    def decide(
        self, answer: DeskAnswer, decision: Literal["allow", "block"], reason: str | None = None, note: str = ""
    ) -> DeskAnswer:
        """`allow` releases the answer, and needs a reason. `block` rejects it."""
        return self._on_answer(DeskAnswer, answer, "decision", decision=decision, reason=reason, note=note)

    def reopen(self, answer: DeskAnswer) -> DeskAnswer:
        return self._on_answer(DeskAnswer, answer, "reopening")

    def repair(self, answer: DeskAnswer, wait: float = 60) -> DeskRepair:
        """Ask for a repair that follows the labels. When time runs out its status is still `queued`."""
        return self.get_repair(self._on_answer(DeskRepair, answer, "repair").id, wait)

    def get_repair(self, repair_id: int, wait: float = 0) -> DeskRepair:
        return self._call(DeskRepair, "GET", f"/repairs/{repair_id}", wait=wait)

    def edit_repair(self, repair: DeskRepair, text: str, wait: float = 60) -> DeskRepair:
        return self.get_repair(self._on_repair(repair, "text", text=text).id, wait)

    def approve_repair(self, repair: DeskRepair, reason: str | None = None, note: str = "") -> DeskRepair:
        """Release `repair.text`. If it is still held, that needs a reason."""
        return self._on_repair(repair, "approval", reason=reason, note=note)

    def reject_repair(self, repair: DeskRepair, note: str = "") -> DeskRepair:
        return self._on_repair(repair, "rejection", note=note)

    def export(self, format: str = "jsonl", **filters: Any) -> Iterator[bytes]:
        """The file, piece by piece: `jsonl`, `csv`, `parquet` or `released`."""
        return self._download("/export", format=format, **filters)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _on_answer(self, shape: type[_Reply], answer: DeskAnswer, step: str, **fields: Any) -> _Reply:
        path = f"/answers/{_escaped(answer.trace_id)}/{step}"
        return self._call(shape, "POST", path, _as_json({"version": answer.version, **fields}))

    def _on_repair(self, repair: DeskRepair, step: str, **fields: Any) -> DeskRepair:
        path = f"/repairs/{repair.id}/{step}"
        return self._call(DeskRepair, "POST", path, _as_json({"version": repair.version, **fields}))

    def _call(self, shape: type[_Reply], method: str, path: str, body: str | None = None, **query: Any) -> _Reply:
        with self._request(method, path, body, query) as response:
            return _read(response, shape)

    def _download(self, path: str, **query: Any) -> Iterator[bytes]:
        with self._request("GET", path, None, query) as response:
            if not response.is_success:
                _read(response, Payload)
            yield from response.iter_bytes()

    @contextmanager
    def _request(self, method: str, path: str, body: str | None, query: Mapping[str, Any]) -> Iterator[httpx.Response]:
        """A busy server is simply asked again: every route is idempotent, or refuses a step that it has taken."""
        timeout = _RESPONSE_SECONDS + query.get("wait", 0)
        given = {name: value for name, value in query.items() if value is not None}
        headers = {"Content-Type": "application/json"} if body else None
        request = self._http.build_request(method, path, content=body, params=given, headers=headers, timeout=timeout)
        retrying = Retrying(
            retry=retry_if_result(lambda response: response.status_code in (429, 503)),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            before_sleep=lambda tries: _last_response(tries).close(),
            retry_error_callback=_last_response,
        )
        try:
            with closing(retrying(self._http.send, request, stream=True)) as response:
                yield response
        except httpx.HTTPError as error:
            raise ApiError(f"Sourcedesk at {self._url} did not answer: {failure_cause(error)}.") from None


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


def _escaped(trace_id: str) -> str:
    # Dots are escaped too, or an id of ".." would be read as a step up the path.
    return quote(trace_id, safe="", errors="surrogatepass").replace(".", "%2E")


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
        content = json.loads(response.read())
    except ValueError:
        raise ApiError(f"The server answered {status}, and not with JSON.", status) from None
    try:
        if response.is_success:
            return shape.model_validate(content)
        if isinstance(content, dict) and "detail" in content:
            raise ApiError(str(content["detail"]), status)
        refused = Submission.model_validate(content).refused
    except ValidationError:
        raise ApiError(f"The server answered {status}, and not as Sourcedesk does.", status) from None
    raise ApiError("; ".join(f"{each.location}: {each.cause}" for each in refused), status)
