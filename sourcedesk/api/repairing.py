"""The Repairs page as routes. The rules are in `db`, so they are those of the page."""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sourcedesk.api.context import Reviewer, SmallBodyRoute, TheDatabase, TheSettings, respond
from sourcedesk.api.desk_views import repair_view
from sourcedesk.api.reading import Patience, wait_while
from sourcedesk.api.reviewing import ANSWER, as_last_read
from sourcedesk.core.desk import AnswerStep, Approving, DeskRepair, Editing, Rejecting
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.deciding import approve_repair, reject_repair
from sourcedesk.db.repairs.reading import open_repair, repair_status
from sourcedesk.db.repairs.revising import edit_by_hand

router = APIRouter(tags=["desk"], route_class=SmallBodyRoute)

_UNDER_WAY = ("queued", "verifying")
_STILL_UNDER_WAY = {"model": DeskRepair, "description": "It is still being made or verified."}


@router.post(f"{ANSWER}/repair", response_model=DeskRepair, responses={202: _STILL_UNDER_WAY})
def repair_answer(
    request: Request, actor: Reviewer, database: TheDatabase, trace_id: str, step: AnswerStep
) -> Response:
    """Ask for a repair that follows the labels, or get the one that is open. It releases nothing."""
    answer = as_last_read(request, database, actor, trace_id, step)
    return _show(database, actor, start_repair(database, actor, answer.trace.id))


@router.get("/repairs/{repair_id}", response_model=DeskRepair, responses={202: _STILL_UNDER_WAY})
async def get_repair(
    request: Request, actor: Reviewer, database: TheDatabase, repair_id: int, given: Annotated[Patience, Query()]
) -> Response:
    """A repair with its text, its edits and what is still held. It can wait until the text has been verified."""
    started = time.monotonic()
    shown = await run_in_threadpool(_show, database, actor, repair_id)
    if shown.status_code == 200 or not given.wait:
        return shown
    await wait_while(request, lambda: repair_status(database, repair_id) in _UNDER_WAY, given.wait, started)
    return await run_in_threadpool(_show, database, actor, repair_id)


@router.post("/repairs/{repair_id}/text", response_model=DeskRepair, responses={202: _STILL_UNDER_WAY})
def edit_repair(
    actor: Reviewer, database: TheDatabase, settings: TheSettings, repair_id: int, step: Editing
) -> Response:
    """Put your own text in its place. It is verified before it can be approved."""
    settings.check_lengths(step.text, calls=None)
    edit_by_hand(database, actor, repair_id, step.version, step.text)
    return _show(database, actor, repair_id)


@router.post("/repairs/{repair_id}/approval", response_model=DeskRepair, name="approve_repair")
def approve(actor: Reviewer, database: TheDatabase, repair_id: int, step: Approving) -> Response:
    """Release this version of the text in the answer's place."""
    approve_repair(database, actor, repair_id, step.version, reason=step.reason, note=step.note)
    return _show(database, actor, repair_id)


@router.post("/repairs/{repair_id}/rejection", response_model=DeskRepair, name="reject_repair")
def reject(actor: Reviewer, database: TheDatabase, repair_id: int, step: Rejecting) -> Response:
    """Close the repair. The answer stays as it was, and can be repaired again."""
    reject_repair(database, actor, repair_id, step.version, step.note)
    return _show(database, actor, repair_id)


def _show(database: Database, actor: Actor, repair_id: int) -> Response:
    repair = repair_view(open_repair(database, actor, repair_id))
    return respond(repair, 202 if repair.status in _UNDER_WAY else 200)
