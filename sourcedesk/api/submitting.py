"""Routes that take traces in. The body is any file that the upload page takes."""

import io
import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sourcedesk.api.context import Body, Submitter, TheDatabase, TheSettings, respond
from sourcedesk.api.reading import OUTCOME_RESPONSES, Parameters, Waiting, outcome_when_settled
from sourcedesk.core.errors import InputError
from sourcedesk.core.outcomes import Accepted, Outcome, Refused, Submission
from sourcedesk.core.readers import Record, Refusal, read_file, read_last_reply
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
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


class _Intake(Parameters):
    question: str | None = Field(default=None, description="For a raw MCP log, which holds none.")
    answer: str | None = Field(default=None, description="For a raw MCP log, which holds none.")


class _Gating(Waiting, _Intake):
    wait: float = Field(default=30, ge=0, le=3600, description="Seconds to wait at most.")
    repair: bool = Field(default=False, description="For a held answer, also wait for a repair. It releases nothing.")


@router.post(
    "/traces",
    status_code=202,
    response_model=Submission,
    openapi_extra=_BODY,
    responses={
        200: {"model": Submission, "description": "All were stored before."},
        409: {"model": Submission, "description": "A different trace has one of these ids. The others are kept."},
        422: {"model": Submission, "description": "Some or all were refused. The others are kept."},
    },
)
def submit_traces(
    actor: Submitter, database: TheDatabase, settings: TheSettings, body: Body, given: Annotated[_Intake, Query()]
) -> Response:
    """Store and queue traces: one, an array, JSON Lines, or any other supported format. Sending again is harmless."""
    accepted: list[Accepted] = []
    refused: list[Refused] = []
    statuses = {200}
    for record in read_file(io.BytesIO(body), "request", settings, given.question, given.answer):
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
    return respond(Submission(accepted=tuple(accepted), refused=tuple(refused)), max(statuses))


@router.post("/gate", response_model=Outcome, openapi_extra=_BODY, responses=OUTCOME_RESPONSES)
async def submit_and_wait(
    request: Request,
    actor: Submitter,
    database: TheDatabase,
    settings: TheSettings,
    body: Body,
    given: Annotated[_Gating, Query()],
) -> Response:
    """Verify the last reply of a conversation in any format, and wait for it. Send your user `released_text` only."""
    started = time.monotonic()
    reply = await run_in_threadpool(read_last_reply, body, "request", settings, given.question, given.answer)
    if isinstance(reply, Refusal):
        raise InputError(str(reply))
    stored = await run_in_threadpool(_store, database, actor, reply, "live")
    return await outcome_when_settled(request, database, actor, stored.name, given, started, with_repair=given.repair)


def _store(database: Database, actor: Actor, record: Record, lane: Literal["live", "bulk"]) -> Submitted:
    return submit(
        database, actor, record.trace, raw=record.raw, format=record.format, warnings=record.warnings, lane=lane
    )
