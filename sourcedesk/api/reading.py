"""Routes that hand decisions back."""

import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.responses import Response, StreamingResponse

from sourcedesk.api.context import PROJECT_HELP, Reader, TheDatabase, TheSettings, respond
from sourcedesk.core.outcomes import AnnouncementPage, Outcome, WaitUntil
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.audit import export_events
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.feed import announced_state, get_outcome, list_announcements
from sourcedesk.db.repairs.proposals import awaits_proposal, get_proposal, request_proposal

router = APIRouter()

OUTCOME_RESPONSES: dict[int | str, dict[str, Any]] = {
    202: {"model": Outcome, "description": "What was waited for has not happened yet."}
}

_UNSETTLED = {"verdict": ("queued",), "review": ("queued", "held")}


class Parameters(BaseModel):
    """A parameter that is ignored, such as `policy=strict`, would leave its sender believing that it is in force."""

    model_config = ConfigDict(extra="forbid")

    project: str | None = Field(default=None, description=PROJECT_HELP)


class Patience(Parameters):
    wait: float = Field(default=0, ge=0, le=3600, description="Seconds to wait at most.")


class Waiting(Patience):
    until: WaitUntil = Field(default="verdict", description="`review` also waits for a person's decision on a hold.")


class _AnyText(PathConvertor):
    """The stock pattern stops at a line break, and would answer for the trace "t" when asked for "t\\n"."""

    regex = r"[\s\S]+"


register_url_convertor("any_text", _AnyText())


async def wait_while(request: Request, is_unsettled: Callable[[], bool], seconds: float, started: float) -> bool:
    """Whether it still is. Holds no thread and no connection between looks, so thousands can wait at once."""
    while await run_in_threadpool(is_unsettled):
        waited = time.monotonic() - started
        if waited >= seconds or request.app.state.stopping.is_set() or await request.is_disconnected():
            return True
        # Looking again after a tenth of the time so far adds at most a tenth to it.
        await anyio.sleep(min(max(waited / 10, 0.03), 1, seconds - waited))
    return False


async def outcome_when_settled(
    request: Request,
    database: Database,
    actor: Actor,
    name: str,
    waiting: Waiting,
    started: float,
    *,
    with_repair: bool = False,
) -> Response:
    unsettled = _UNSETTLED[waiting.until]
    wait = partial(wait_while, request, seconds=waiting.wait, started=started)
    is_cut_short = False
    if with_repair:
        is_cut_short = await wait(lambda: announced_state(database, actor, name) == "queued")
        await run_in_threadpool(request_proposal, database, actor, name)
        is_cut_short |= await wait(partial(awaits_proposal, database, actor, name))
    await wait(lambda: announced_state(database, actor, name) in unsettled)
    outcome = await run_in_threadpool(get_outcome, database, actor, name)
    if with_repair and outcome.state == "held":
        outcome = outcome.model_copy(update={"repair": await run_in_threadpool(get_proposal, database, actor, name)})
    lacks_its_repair = is_cut_short and outcome.state == "held" and outcome.repair is None
    return await run_in_threadpool(respond, outcome, 202 if outcome.state in unsettled or lacks_its_repair else 200)


@router.get("/traces/{trace_id:any_text}", tags=["traces"], response_model=Outcome, responses=OUTCOME_RESPONSES)
async def get_trace(
    request: Request, actor: Reader, database: TheDatabase, trace_id: str, waiting: Annotated[Waiting, Query()]
) -> Response:
    """A trace's state, report, released text and citations."""
    return await outcome_when_settled(request, database, actor, trace_id, waiting, time.monotonic())


@router.get("/decisions", tags=["decisions"], response_model=AnnouncementPage)
def list_decisions(
    actor: Reader,
    database: TheDatabase,
    settings: TheSettings,
    after: Annotated[int, Query(ge=0, lt=2**63, description="The last cursor that you have dealt with.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 500,
) -> Response:
    """Verdicts, people's decisions, releases and retractions, oldest first. A cursor never skips one."""
    announce_due(database, settings)
    return respond(list_announcements(database, actor, after, limit))


@router.get("/events", tags=["decisions"], response_class=StreamingResponse)
def download_events(actor: Reader, database: TheDatabase) -> StreamingResponse:
    """The whole event log as JSON Lines, for a signed-in admin. No token reaches it."""
    headers = {"Content-Disposition": 'attachment; filename="events.jsonl"'}
    return StreamingResponse(export_events(database, actor), media_type="application/jsonl", headers=headers)
