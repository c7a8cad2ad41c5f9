"""Routes that take traces in. The body is any file that the upload page takes."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sourcedesk.api.context import Submitter, TheDatabase, TheSettings, read_body, respond
from sourcedesk.api.reading import OUTCOME_RESPONSES, Until, Wait, outcome_when_settled
from sourcedesk.core.errors import InputError
from sourcedesk.core.outcomes import Accepted, Outcome, Receipt, Refused
from sourcedesk.core.readers import Record, Refusal, read_file
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.jobs import Lane
from sourcedesk.db.traces.ingest import KEPT_REFUSALS, IdInUseError, Submitted, submit

router = APIRouter(tags=["traces"])

_EXAMPLE = {
    "id": "t-17",
    "question": "Can I still get a refund?",
    "answer": "According to the account record, this plan includes a 30-day refund window.",
    "tool_calls": [
        {"tool": "get_account_record", "arguments": {"id": "A-2210"}, "output": {"plan": "Pro"}},
        {"tool": "get_policy", "title": "Refund policy", "output": "The Pro plan includes a 30-day refund window."},
    ],
}
_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"type": "object", "required": ["answer"]}, "example": _EXAMPLE},
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        },
    }
}


async def _records(
    request: Request,
    settings: TheSettings,
    _checked_before_reading: Submitter,
    question: Annotated[str | None, Query(description="For a raw MCP log, which holds none.")] = None,
    answer: Annotated[str | None, Query(description="For a raw MCP log, which holds none.")] = None,
) -> Iterator[Record | Refusal]:
    body = await read_body(request, settings.max_request_bytes, "SOURCEDESK_MAX_REQUEST_BYTES")
    return read_file(io.BytesIO(body), "request", settings, question, answer)


Records = Annotated[Iterator[Record | Refusal], Depends(_records)]


@router.post(
    "/traces",
    status_code=202,
    response_model=Receipt,
    openapi_extra=_BODY,
    responses={
        200: {"model": Receipt, "description": "All were stored before."},
        409: {"model": Receipt, "description": "A different trace has one of these ids. The others are kept."},
        422: {"model": Receipt, "description": "Some or all were refused. The others are kept."},
    },
)
def submit_traces(actor: Submitter, database: TheDatabase, records: Records) -> Response:
    """Store and queue traces: one, an array, JSON Lines, or any other supported format. Sending again is harmless."""
    accepted: list[Accepted] = []
    refused: list[Refused] = []
    statuses = {200}
    for record in records:
        try:
            if isinstance(record, Refusal):
                raise InputError(record.cause)
            stored = _store(database, actor, record, "bulk")
        except InputError as error:
            statuses.add(409 if isinstance(error, IdInUseError) else 422)
            if len(refused) < KEPT_REFUSALS:
                refused.append(Refused(location=record.location or "request", cause=str(error)))
        else:
            statuses.add(202 if stored.is_new else 200)
            accepted.append(Accepted(trace_id=stored.name, duplicate=not stored.is_new, warnings=record.warnings))
    return respond(Receipt(accepted=tuple(accepted), refused=tuple(refused)), max(statuses))


@router.post("/gate", response_model=Outcome, openapi_extra=_BODY, responses=OUTCOME_RESPONSES)
async def submit_and_wait(
    request: Request,
    actor: Submitter,
    database: TheDatabase,
    records: Records,
    wait: Wait = 30,
    until: Until = "verdict",
) -> Response:
    """Verify one trace ahead of bulk work, and wait for it. Send your user `released_text` only."""
    record = await run_in_threadpool(_only_record, records)
    stored = await run_in_threadpool(_store, database, actor, record, "urgent")
    return await outcome_when_settled(request, database, actor, stored.name, wait, until)


def _only_record(records: Iterator[Record | Refusal]) -> Record:
    match list(islice(records, 2)):
        case [Record() as record]:
            return record
        case [Refusal() as refusal, *_] | [_, Refusal() as refusal]:
            raise InputError(str(refusal))
    raise InputError("This route takes exactly one trace. Send several to /api/v1/traces.")


def _store(database: Database, actor: Actor, record: Record, lane: Lane) -> Submitted:
    return submit(database, actor, record.trace, raw=record.raw, format=record.format, lane=lane)
